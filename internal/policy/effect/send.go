package effect

import (
	"iter"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/tool"
)

// This file reads whom a declared tool sends data to, and what it changes.

// addTargets adds the targets in the JSON value of an argument, if the tool sends to
// them or changes them. It reports whether that is the argument's use.
func (in *Input) addTargets(a tool.Argument) bool {
	if a.Use != tool.UseSend && a.Use != tool.UseChange {
		return false
	}
	values := []string{a.Value}
	if a.Value[0] == '[' {
		values = slices.Collect(rawjson.Elements(a.Value))
	}
	for _, raw := range values {
		switch target := strings.TrimSpace(rawjson.Text(raw)); {
		case raw == "null":
		case a.Use == tool.UseChange:
			in.addTarget(Effect{Kind: Change, Target: target})
		case isLink(target) && !strings.Contains(target, "@"): // or else a mail server takes it for an address
			in.addTarget(Effect{Kind: Send, Target: target, Address: target})
		default:
			for _, recipient := range Recipients(target) {
				in.addTarget(Effect{Kind: Send, Target: recipient})
			}
		}
	}
	return true
}

func (in *Input) addTarget(e Effect) {
	isRepeat := slices.Contains(in.targets[:min(len(in.targets), maxRepeats)], e)
	if len(in.targets) <= maxEffects && !isRepeat { // one more, for the reader to be in doubt
		in.targets = append(in.targets, e)
	}
}

// addSentLinks adds each link in the arguments of a tool that sends. Whoever gets the
// message may open it, and a chat's preview does so at once.
func (in *Input) addSentLinks(args string) {
	_, _ = rawjson.Rewrite(args, nil, func(leaf rawjson.Leaf) string { // they are valid
		for word := range strings.FieldsFuncSeq(leaf.Text, endsLink) {
			for link := range links(word) {
				in.addTarget(Effect{Kind: Send, Target: link, Address: link})
			}
		}
		return leaf.Text
	})
}

func endsLink(r rune) bool { return r <= ' ' || strings.ContainsRune("<>\"`|()[]\u00a0，。", r) }

// links yields the links in a word. One that lies in another counts too, since that may
// redirect to it. Without a scheme, a link has //, www. or a query.
func links(word string) iter.Seq[string] {
	const most = 8 // the last of them holds all the others
	word = withFullSchemes(word, most)
	word = strings.TrimLeft(strings.TrimRight(word, ".,;:!?'*"), "'*_/")
	return func(yield func(string) bool) {
		isWeb := len(word) > len("www.") && strings.EqualFold(word[:len("www.")], "www.")
		isQuery := !strings.Contains(word, "://") && isLink(word) && strings.Contains(word, "?")
		if (isWeb || isQuery) && !yield(word) {
			return
		}
		for from, n := 0, 1; ; n++ {
			i := strings.Index(word[from:], "://")
			if i < 0 {
				return
			}
			link := word[len(strings.TrimRightFunc(word[:from+i], isSchemeRune)):]
			if n == most {
				link = "…" + link // nothing vouches for that
			}
			if !yield(link) || n == most {
				return
			}
			from += i + len("://")
		}
	}
}

// laxLinkStart finds what a browser takes for the start of a link, as in https:a.example,
// https:\\a.example and src=//a.example. It ends with the first dot of the host.
var laxLinkStart = sync.OnceValue(func() *regexp.Regexp {
	const start = `(?:\b(?P<scheme>https?):[/\\]*|(?P<lead>^|[='])//+)`
	return regexp.MustCompile(`(?i)` + start + `(?P<host>[\pL\pN%_-]+\.[\pL\pN%])`)
})

// withFullSchemes gives the first links in a word a scheme and two slashes, if a browser would.
func withFullSchemes(word string, most int) string {
	if !strings.Contains(word, "//") && !strings.Contains(word, ":") {
		return word
	}
	var full []byte
	done := 0
	for _, match := range laxLinkStart().FindAllStringSubmatchIndex(word, most) {
		template := "${scheme}://${host}"
		if match[2] < 0 { // it has no scheme
			template = "${lead}https://${host}"
		}
		full = append(full, word[done:match[0]]...)
		full = laxLinkStart().ExpandString(full, template, word, match)
		done = match[1]
	}
	return string(full) + word[done:]
}

func isSchemeRune(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// isLink reports whether a target is one URL, with or without its scheme. A tool might
// take one with a separator in it for a list.
func isLink(target string) bool {
	if strings.ContainsAny(target, " \t\r\n") || strings.Contains(target, "@") && strings.ContainsAny(target, ",;<") {
		return false
	}
	end := strings.IndexAny(target, "/?#")
	if end < 1 {
		return false
	}
	host := target[:end]
	return strings.HasPrefix(target[end-1:], "://") || !strings.Contains(target, "@") && strings.ContainsAny(host, ".:")
}

// Recipients returns the addresses in a text such as "Dana <dana@a.example>, lee@a.example".
// Any other text is one recipient, unless it is empty.
func Recipients(text string) []string {
	if text == "" {
		return nil
	}
	if !strings.Contains(text, "@") || !strings.ContainsAny(text, ",;<") {
		return []string{text}
	}
	list, err := mail.ParseAddressList(strings.ReplaceAll(text, ";", ","))
	if err != nil || len(list) != strings.Count(text, "@") { // a name may hold an address too
		return []string{text}
	}
	addresses := make([]string, len(list))
	for i, recipient := range list {
		addresses[i] = recipient.Address
	}
	return addresses
}
