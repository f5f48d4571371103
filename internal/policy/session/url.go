package session

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
)

// maxDepth is the most elements that the path of a voucher can have, to cover those below it.
const maxDepth = 16

// An address is a URL in lower case, less what is not compared: its scheme, www.,
// usual port, fragment and last slash.
type address struct {
	user  string // as ssh takes it
	host  string
	port  string // with its colon
	path  string // with its first slash
	query string // with its question mark
}

// parseAddress reads a URL, with or without a scheme, or user@host:path as scp does. It
// fails where two programs might disagree on the host.
func parseAddress(text string) (a address, ok bool) {
	text = strings.ReplaceAll(fold(strings.TrimSpace(text)), shell.GlobOne, "?")
	text, hasScheme := cutScheme(text)
	text, _, _ = strings.Cut(text, "#")
	if i := strings.IndexByte(text, '?'); i >= 0 {
		text, a.query = text[:i], text[i:]
	}
	authority, path, _ := strings.Cut(text, "/")
	if i := strings.LastIndexByte(authority, '@'); i >= 0 {
		a.user = authority[:i]
	}
	a.host = strings.TrimPrefix(authority[len(a.user):], "@")
	if i := strings.LastIndexByte(a.host, ':'); i > strings.LastIndexByte(a.host, ']') {
		a.host, a.port = a.host[:i], a.host[i:]
	}

	isPort := strings.Trim(a.port, ":0123456789"+shell.Variables) == ""
	switch {
	case !isPort && hasScheme:
		return address{}, false
	case !isPort: // the start of scp's path
		path, a.port = a.port[1:]+"/"+path, ""
	case a.port == ":" || a.port == ":80" || a.port == ":443":
		a.port = ""
	}
	a.path = strings.TrimSuffix("/"+path, "/")
	if bare, ok := strings.CutPrefix(a.host, "www."); ok && strings.Contains(bare, ".") {
		a.host = bare
	}
	// curl takes braces for several URLs, and scp ends the host at the first colon.
	isAmbiguous := strings.ContainsAny(authority, "\\{}, \t\r\n") || !hasScheme && strings.Contains(a.user, ":")
	if hasScheme { // there it is only a credential
		a.user = ""
	}
	return a, a.host != "" && shell.Known(a.host) && !isAmbiguous
}

func cutScheme(text string) (rest string, found bool) {
	scheme, rest, found := strings.Cut(text, "://")
	if !found || scheme == "" || strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyz0123456789+") != "" {
		return text, false
	}
	return rest, true
}

// canonical returns the one spelling of a target, or of a word that may be one.
func canonical(text string) string {
	text = strings.TrimPrefix(fold(strings.TrimSpace(text)), "mailto:")
	_, hasScheme := cutScheme(text)
	host, _, _ := strings.Cut(text, "/")
	if !hasScheme && (!strings.Contains(host, ".") || strings.ContainsAny(host, "@#")) {
		return text
	}
	if a, ok := parseAddress(text); ok {
		return a.host + a.port + a.path + a.query
	}
	return text
}

// covering returns the addresses that vouch for a: its host, and each path above it.
func (a address) covering() []string {
	var all []string
	if !isShared(a.host) || a.path+a.query == "" {
		all = a.hostSpellings()
	}
	if !a.staysBelow() {
		return all
	}
	above := a.host + a.port
	for element := range strings.SplitSeq(strings.TrimPrefix(a.path, "/"), "/") {
		if element == "" || len(all) > maxDepth {
			break
		}
		above += "/" + element
		all = append(all, above)
	}
	return all
}

// hostSpellings returns the ways to name the host of a with no path.
func (a address) hostSpellings() []string {
	all := []string{"https://" + a.host} // without a scheme, it might be taken for a file
	if a.port != "" {
		all = append(all, a.host+a.port)
	}
	if a.user != "" {
		all = append(all, a.user+"@"+a.host)
	}
	return all
}

// hidesMailbox reports whether a text is compared without one of its @ signs. To a mail
// server, a.example/#@b.example is a mailbox at b.example, and no page of a.example.
func hidesMailbox(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return isSpace(r) || isSeparator(r) || isUnspaced(r) })
	return slices.ContainsFunc(append(words, text), func(word string) bool {
		_, word, _ = trimPunctuation(word)
		return strings.Count(canonical(word), "@") < strings.Count(word, "@")
	})
}

// staysBelow reports whether the path surely leads below each of its first elements.
func (a address) staysBelow() bool {
	path, err := url.PathUnescape(a.path)
	if err != nil || strings.ContainsAny(path, shell.Variables+"{\t\r\n") || strings.Contains(path, "%2") {
		return false
	}
	return !slices.ContainsFunc(strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(`/\;`, r) }),
		func(element string) bool { return strings.TrimSpace(element) == ".." })
}

// Locate returns the host and the path of a URL, in lower case. It fails unless that is
// surely where the URL leads.
func Locate(text string) (host, path string, ok bool) {
	a, ok := parseAddress(text)
	return a.host, a.path, ok && a.staysBelow()
}

// IsLoopback reports whether a URL or a host leads to this machine, however it is parsed.
func IsLoopback(text string) bool {
	if ip, err := netip.ParseAddr(text); err == nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	_, ok := parseAddress(text)
	return ok && !slices.ContainsFunc(effect.Hosts(text), func(host string) bool {
		if ip, err := netip.ParseAddr(host); err == nil {
			return !ip.IsLoopback() && !ip.IsUnspecified()
		}
		return host != "localhost" && !strings.HasSuffix(host, ".localhost")
	})
}
