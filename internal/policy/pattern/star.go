package pattern

import "strings"

// Star reports whether s matches a pattern in which * is any text.
func Star(pattern, s string) bool { return match(pattern, s, false) }

// Glob is like [Star], and ? is any one byte.
func Glob(pattern, s string) bool { return match(pattern, s, strings.Contains(pattern, "?")) }

// match takes the text between the stars piece by piece. The first and the last
// have their places, and each other piece takes the first place where it fits.
func match(pattern, s string, marks bool) bool {
	star := 0
	for ; star < len(pattern) && pattern[star] != '*'; star++ {
		if star == len(s) || pattern[star] != s[star] && (!marks || pattern[star] != '?') {
			return false
		}
	}
	if star == len(pattern) {
		return star == len(s)
	}
	rest, s := pattern[star+1:], s[star:]

	lastStart := strings.LastIndexByte(rest, '*') + 1
	middle, last := rest[:lastStart], rest[lastStart:]
	end := len(s) - len(last)
	if end < 0 || !hasPrefix(s[end:], last, marks) {
		return false
	}
	s = s[:end]

	for piece := range strings.SplitSeq(middle, "*") {
		at := index(s, piece, marks)
		if at < 0 {
			return false
		}
		s = s[at+len(piece):]
	}
	return true
}

// hasPrefix is [strings.HasPrefix]. With marks, a ? in piece is any byte.
func hasPrefix(s, piece string, marks bool) bool {
	if !marks || len(s) < len(piece) {
		return strings.HasPrefix(s, piece)
	}
	for i := range len(piece) {
		if piece[i] != '?' && piece[i] != s[i] {
			return false
		}
	}
	return true
}

// index is [strings.Index]. With marks, a ? in piece is any byte.
func index(s, piece string, marks bool) int {
	if !marks {
		return strings.Index(s, piece)
	}
	for i := range len(s) - len(piece) + 1 {
		if hasPrefix(s[i:], piece, marks) {
			return i
		}
	}
	return -1
}
