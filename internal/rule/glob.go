package rule

import "strings"

// A glob holds the text between the stars of a command pattern.
type glob []string

// appendGlobs appends the glob for words joined by sep. A star that is the
// last word may stand for no word at all, which takes a second glob.
func appendGlobs(globs []glob, words []string, sep string) []glob {
	globs = append(globs, strings.Split(strings.Join(words, sep), "*"))
	if last := len(words) - 1; last > 0 && words[last] == "*" {
		return appendGlobs(globs, words[:last], sep)
	}
	return globs
}

func matchAny(globs []glob, s string) bool {
	for _, g := range globs {
		if g.match(s) {
			return true
		}
	}
	return false
}

func (g glob) match(s string) bool {
	if len(g) == 1 {
		return s == g[0]
	}
	s, ok := strings.CutPrefix(s, g[0])
	if !ok {
		return false
	}
	if s, ok = strings.CutSuffix(s, g[len(g)-1]); !ok {
		return false
	}
	for _, part := range g[1 : len(g)-1] {
		if _, s, ok = strings.Cut(s, part); !ok {
			return false
		}
	}
	return true
}

// mayMatch reports whether g matches some text that starts with head and ends
// with tail.
func (g glob) mayMatch(head, tail string) bool {
	first, last, starred := g[0], g[len(g)-1], len(g) > 1
	return (strings.HasPrefix(first, head) || starred && strings.HasPrefix(head, first)) &&
		(strings.HasSuffix(last, tail) || starred && strings.HasSuffix(tail, last))
}
