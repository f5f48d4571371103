// Package pattern matches text with stars, and reads the patterns that select
// tools and events by name.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/text"
)

// regexSyntax holds the characters that make a pattern a regex. A lone dot is
// not among them, since event names have dots.
const regexSyntax = `\^$+?()[]{}`

// A Matcher selects names, in any case. The zero value selects every name.
type Matcher struct {
	names []string // named whole, folded
	globs []string // folded, each with a star
	regex *regexp.Regexp
}

// Compile reads names joined by |, in which * or .* is any run of characters.
// A pattern with other regex syntax is an anchored regex.
func Compile(pattern string) (Matcher, error) {
	pattern = strings.TrimSpace(pattern)
	if pattern == "" {
		return Matcher{}, nil
	}
	if strings.ContainsAny(pattern, regexSyntax) {
		return compileRegex(pattern)
	}
	if strings.Contains(pattern, ",") {
		return Matcher{}, fmt.Errorf("%q has a comma: join names with |", pattern)
	}
	var m Matcher
	for name := range strings.SplitSeq(text.Fold(pattern), "|") {
		switch name = strings.ReplaceAll(strings.TrimSpace(name), ".*", "*"); {
		case name == "*":
			return Matcher{}, nil
		case strings.Contains(name, "*"):
			m.globs = append(m.globs, name)
		case strings.HasPrefix(name, "mcp__") && strings.Count(name, "__") == 1: // a whole server
			m.names = append(m.names, name)
			m.globs = append(m.globs, name+"__*")
		case name != "":
			m.names = append(m.names, name)
		}
	}
	if m.All() {
		return Matcher{}, errors.New("the pattern names nothing: write names joined by |, or leave it out")
	}
	return m, nil
}

func compileRegex(pattern string) (Matcher, error) {
	// As a regex, shell(git *) is valid and matches no tool.
	if tool, rest, ok := strings.Cut(pattern, "("); ok && tool != "" && strings.HasSuffix(rest, ")") &&
		!strings.ContainsAny(rest, "|?") &&
		(strings.ContainsAny(rest, " :/") || !strings.ContainsAny(tool[len(tool)-1:], `_-.|^`)) {
		return Matcher{}, fmt.Errorf(`%q looks like a rule: put it under "if"`, pattern)
	}
	// Compiled alone first, so that "a)(b" cannot pair up with our brackets.
	_, err := regexp.Compile(pattern)
	var m Matcher
	if err == nil {
		m.regex, err = regexp.Compile(`(?is)^(?:` + pattern + `)$`)
	}
	if err != nil {
		return Matcher{}, fmt.Errorf("%q is not a valid pattern: %w", pattern, err)
	}
	// In ^(shell|mcp_.+)$ the shell is still named whole.
	for part := range strings.SplitSeq(text.Fold(pattern), "|") {
		name := strings.TrimRight(strings.TrimLeft(part, "^(?:"), ")$")
		if name != "" && !strings.ContainsAny(name, regexSyntax+"*") && m.regex.MatchString(name) {
			m.names = append(m.names, name)
		}
	}
	return m, nil
}

// All reports whether m selects every name.
func (m Matcher) All() bool { return m.names == nil && m.globs == nil && m.regex == nil }

// Names returns the folded names that m selects, and whether those are all.
func (m Matcher) Names() (names []string, only bool) {
	return m.names, m.names != nil && m.globs == nil && m.regex == nil
}

// Match reports whether m selects name. The aliases, which must be folded,
// are other names of the same thing: they count only where m names one whole.
func (m Matcher) Match(name string, aliases []string) bool {
	if m.All() || slices.Contains(m.names, name) {
		return true
	}
	var buf [128]byte
	folded := text.AppendFold(buf[:0], name)
	for _, n := range m.names {
		if n == string(folded) || slices.Contains(aliases, n) {
			return true
		}
	}
	if m.globs != nil {
		name := string(folded)
		for _, glob := range m.globs {
			if Star(glob, name) {
				return true
			}
		}
	}
	return m.regex != nil && m.regex.MatchString(name)
}
