package policy

import (
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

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
	first := g[0]
	last := g[len(g)-1]
	starred := len(g) > 1
	return (strings.HasPrefix(first, head) || starred && strings.HasPrefix(head, first)) &&
		(strings.HasSuffix(last, tail) || starred && strings.HasSuffix(tail, last))
}

// matchText reports whether s matches a pattern in which * is any text and ?
// is any one byte.
func matchText(pattern, s string) bool {
	p := 0
	i := 0
	star := -1
	resume := 0
	for i < len(s) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, i
			p++
		case p < len(pattern) && (pattern[p] == s[i] || pattern[p] == '?'):
			p, i = p+1, i+1
		case star >= 0:
			resume++
			p, i = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// overlap reports whether some text fits both words, which may have holes.
func overlap(a, b string) bool {
	one := rune(shell.GlobOne[0])
	isStar := func(word []rune, i int) bool {
		return i < len(word) && word[i] != one && word[i] < ' ' && !shell.Known(string(word[i]))
	}
	x, y := []rune(a), []rune(b)
	// fits[j] says whether x[i:] and y[j:] overlap, and below is the same for i+1.
	rows := make([]bool, 2*(len(y)+1))
	fits, below := rows[:len(y)+1], rows[len(y)+1:]
	for i := len(x); i >= 0; i-- {
		fits, below = below, fits
		for j := len(y); j >= 0; j-- {
			switch {
			case i == len(x) && j == len(y):
				fits[j] = true
			case isStar(x, i) || isStar(y, j):
				fits[j] = i < len(x) && below[j] || j < len(y) && fits[j+1]
			default:
				fits[j] = i < len(x) && j < len(y) && (x[i] == y[j] || x[i] == one || y[j] == one) && below[j+1]
			}
		}
	}
	return fits[0]
}
