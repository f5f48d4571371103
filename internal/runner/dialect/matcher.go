package dialect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// matching says how an agent reads a matcher. All of them mind case.
type matching struct {
	plain, separators string // a pattern of letters, digits and plain is a list of names
	trimmed           bool
	anchored          bool
	looseLists        bool // spaces around a |, and an empty side of one, count for nothing
	javaScript        bool
	literalIfInvalid  bool
	exactEvents       bool // outside tool events a pattern is one exact string
	commands          bool // a pattern is tried on the command, not on the tool's name
}

// A Matcher reports whether a hook is for a tool name or a payload value.
type Matcher func(string) bool

// Matcher compiles a pattern as the agent would for this event.
func (d *Dialect) Matcher(pattern string, e *Event) (Matcher, error) {
	m := d.matching
	if m.trimmed {
		pattern = strings.TrimSpace(pattern)
	}
	if m.looseLists {
		pattern = tidyList(pattern)
	}
	oneOf := func(names ...string) Matcher { return func(s string) bool { return slices.Contains(names, s) } }
	switch {
	case pattern == "" || pattern == "*" || e.Subject == "":
		return func(string) bool { return true }, nil
	case m.exactEvents && e.Subject != ToolName:
		return oneOf(pattern), nil
	case m.plain != "" && strings.Trim(pattern, alphanumeric+m.plain) == "":
		names := strings.FieldsFunc(pattern, func(r rune) bool { return strings.ContainsRune(m.separators, r) })
		for i := range names {
			names[i] = strings.TrimSpace(names[i])
		}
		return oneOf(names...), nil
	}

	expr, backtracks, err := translate(pattern, m.javaScript)
	if err != nil {
		return nil, err
	}
	anchor := func(expr string) string {
		if m.anchored {
			return "^(?:" + expr + ")$"
		}
		return expr
	}
	// The bare pattern is tried first, since a)(b is valid between anchors.
	if _, err = regexp.Compile(expr); err == nil && !backtracks {
		var re *regexp.Regexp
		if re, err = regexp.Compile(anchor(expr)); err == nil {
			return re.MatchString, nil
		}
	}
	if m.javaScript {
		if _, err = regexp2.Compile(pattern, regexp2.ECMAScript); err == nil {
			return backtracking(anchor(pattern))
		}
	}
	if m.literalIfInvalid && !strings.ContainsAny(pattern, `\{`) {
		// With neither, what both engines refuse JavaScript refuses too.
		return oneOf(pattern), nil
	}
	return nil, fmt.Errorf("the matcher %q cannot be used: %w", pattern, err)
}

// tidyList trims the entries of a list such as "a | b |". It leaves a pattern alone in which
// a | may be something else than their separator.
func tidyList(pattern string) string {
	if strings.HasPrefix(pattern, "^") || strings.ContainsAny(pattern, `([\`) {
		return pattern
	}
	var entries []string
	for entry := range strings.SplitSeq(pattern, "|") {
		switch entry = strings.TrimSpace(entry); entry {
		case "*":
			return entry
		case "":
		default:
			entries = append(entries, entry)
		}
	}
	return strings.Join(entries, "|")
}

// backtracking compiles what Go's regexp cannot. A match that runs out of time
// counts, so that no name can be made to skip a gate.
func backtracking(pattern string) (Matcher, error) {
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, fmt.Errorf("the matcher %q cannot be used: %w", pattern, err)
	}
	re.MatchTimeout = 250 * time.Millisecond
	return func(s string) bool {
		ok, err := re.MatchString(s)
		return ok || err != nil
	}, nil
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// translate rewrites a JavaScript or Rust regex for Go, and refuses what would be
// read with another meaning. It reports whether the regex needs an engine that
// backtracks, which only JavaScript has.
func translate(pattern string, javaScript bool) (expr string, backtracks bool, err error) {
	var out strings.Builder
	inClass := false
	for rest := pattern; rest != ""; {
		starts := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(rest, p) })
		}
		n := 1
		as := ""
		lacking := ""
		switch {
		case starts(`\u`) && len(rest) >= 6 && rest[2] != '{':
			n, as = 6, `\x{`+rest[2:6]+"}"
		case starts(`\`) && len(rest) > 1:
			n = 2
			if strings.ContainsAny(rest[1:2], "123456789k") {
				lacking, backtracks = unless(javaScript, "a backreference"), true
			} else if javaScript && strings.ContainsAny(rest[1:2], "AzZGpPQEae") {
				lacking = "the escape " + rest[:2]
			}
		case inClass:
			if javaScript && starts("[:") || !javaScript && starts("&&", "--", "~~") {
				lacking = "a class that Go reads differently"
			}
			inClass = !starts("]")
		case starts("(?=", "(?!", "(?<=", "(?<!"):
			lacking, backtracks = unless(javaScript, "lookahead or lookbehind"), true
		case javaScript && starts("(?") && !starts("(?:", "(?<"):
			lacking = "flags"
		case javaScript && starts("[^]"):
			n, as = 3, `[\s\S]`
		case starts("["):
			inClass = true
		}
		if lacking != "" {
			return "", false, fmt.Errorf("the matcher %q uses %s, which cannot be run here: list the names instead",
				pattern, lacking)
		}
		if as == "" {
			as = rest[:n]
		}
		out.WriteString(as)
		rest = rest[n:]
	}
	return out.String(), backtracks, nil
}

func unless(supported bool, feature string) string {
	if supported {
		return ""
	}
	return feature
}
