package dialect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// matching says how an agent reads a matcher. All of them mind case.
type matching struct {
	plain, separators string // a pattern of letters, digits and plain is a list of names
	trimmed           bool
	anchored          bool
	javaScript        bool
	literalIfInvalid  bool
	exactEvents       bool // outside tool events a pattern is one exact string
}

// A Matcher reports whether a hook is for a tool name or a payload value.
type Matcher func(string) bool

// Matcher compiles a pattern as the agent would for this event.
func (d *Dialect) Matcher(pattern string, e *Event) (Matcher, error) {
	m := d.matching
	if m.trimmed {
		pattern = strings.TrimSpace(pattern)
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

	expr, err := translate(pattern, m.javaScript)
	if err != nil {
		return nil, err
	}
	re, err := regexp.Compile(expr)
	if err == nil && m.anchored {
		re, err = regexp.Compile("^(?:" + expr + ")$")
	}
	switch {
	case err == nil:
		return re.MatchString, nil
	case m.literalIfInvalid && !strings.ContainsAny(pattern, `\{`):
		// With neither, what Go refuses JavaScript refuses too.
		return oneOf(pattern), nil
	}
	return nil, fmt.Errorf("the matcher %q cannot be used: %w", pattern, err)
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// translate rewrites a JavaScript or Rust regex for Go, and refuses what Go
// lacks or would read with another meaning.
func translate(pattern string, javaScript bool) (string, error) {
	var out strings.Builder
	inClass := false
	for rest := pattern; rest != ""; {
		starts := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(rest, p) })
		}
		n, as, lacking := 1, "", ""
		switch {
		case starts(`\u`) && len(rest) >= 6 && rest[2] != '{':
			n, as = 6, `\x{`+rest[2:6]+"}"
		case starts(`\`) && len(rest) > 1:
			if n = 2; strings.ContainsAny(rest[1:2], "123456789k") {
				lacking = "a backreference"
			} else if javaScript && strings.ContainsAny(rest[1:2], "AzpPQEac") {
				lacking = "the escape " + rest[:2]
			}
		case inClass:
			if javaScript && starts("[:") || !javaScript && starts("&&", "--", "~~") {
				lacking = "a class that Go reads differently"
			}
			inClass = !starts("]")
		case starts("(?=", "(?!", "(?<=", "(?<!"):
			lacking = "lookahead or lookbehind"
		case javaScript && starts("(?") && !starts("(?:", "(?<"):
			lacking = "flags"
		case javaScript && starts("[^]"):
			n, as = 3, `[\s\S]`
		case starts("["):
			inClass = true
		}
		if lacking != "" {
			return "", fmt.Errorf("the matcher %q uses %s, which cannot be run here: list the names instead", pattern, lacking)
		}
		if as == "" {
			as = rest[:n]
		}
		out.WriteString(as)
		rest = rest[n:]
	}
	return out.String(), nil
}
