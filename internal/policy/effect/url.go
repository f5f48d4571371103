package effect

import (
	"net/url"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// url adds the effects of opening a URL, which may lack its scheme.
func (r *reader) url(address string, guessed bool) {
	address = strings.Map(plainURLRune, strings.TrimSpace(address))
	if scheme, path, _ := strings.Cut(address, ":"); strings.EqualFold(scheme, "file") {
		for _, name := range filesOf(path) {
			r.file(name, Effect{Kind: Read, Guessed: guessed})
		}
		return
	}
	first := len(r.Effects)
	for _, host := range Hosts(address) {
		r.fetch(host, guessed)
	}
	for i := first; i < len(r.Effects); i++ {
		r.Effects[i].Address = address
	}
}

// filesOf returns the files that a URL may name with what follows its "file:". A parser drops
// a host, a query and a fragment, and a program that only cuts the scheme off keeps them.
func filesOf(rest string) []string {
	rest = strings.TrimPrefix(rest, "//localhost")
	parsed := rest
	if end := strings.IndexAny(parsed, "?#"); end >= 0 {
		parsed = parsed[:end]
	}
	if authority, ok := strings.CutPrefix(parsed, "//"); ok {
		if host, path, ok := strings.Cut(authority, "/"); ok && !strings.HasSuffix(host, ":") { // which is a drive
			parsed = path
		}
	}
	absolute := func(path string) string { return unescape("/" + strings.TrimLeft(path, "/")) }
	return slices.Compact([]string{absolute(rest), absolute(parsed)})
}

// plainURLRune maps a character as a URL parser does. A shell leaves a glob
// that matches no file as it is.
func plainURLRune(c rune) rune {
	switch {
	case c == '\t' || c == '\n' || c == '\r' || c == '\u00ad' || c == '\u200b':
		return -1
	case c == '。' || c == '｡':
		return '.'
	case '！' <= c && c <= '～':
		return c - '！' + '!'
	case c == rune(shell.GlobOne[0]):
		return '?'
	}
	return c
}

// hostOf returns the host of a URL in lower case. It is by hand because
// net/url refuses what agents' parsers accept, and a URL may have wildcards.
func hostOf(address, ends string) string {
	scheme, rest, _ := strings.Cut(address, ":")
	if strings.HasPrefix(rest, "//") && !strings.ContainsAny(scheme, "/?#@") ||
		listed(strings.ToLower(scheme), "http https ws wss ftp") {
		address = rest
	}
	address = strings.TrimLeft(address, `/\`)
	if end := strings.IndexAny(address, ends); end >= 0 {
		address = address[:end]
	}
	host := address[strings.LastIndex(address, "@")+1:]
	if bracketed, ok := strings.CutPrefix(host, "["); ok {
		host, _, _ = strings.Cut(bracketed, "]")
	} else {
		host, _, _ = strings.Cut(host, ":")
	}
	return strings.TrimRight(strings.ToLower(unescape(host)), ".")
}

func unescape(s string) string {
	if decoded, err := url.PathUnescape(s); err == nil {
		return decoded
	}
	return s
}

// Hosts returns the hosts that a URL may lead to: two, where parsers differ.
func Hosts(address string) []string {
	// To a browser a backslash ends the host, and to curl it does not.
	address = strings.Map(plainURLRune, strings.TrimSpace(address))
	hosts := slices.Compact([]string{hostOf(address, "/?#"), hostOf(address, `/?#\`)})
	return slices.DeleteFunc(hosts, func(host string) bool { return host == "" })
}
