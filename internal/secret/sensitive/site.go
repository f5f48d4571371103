package sensitive

import "strings"

// A site is a place in a text where data might start.
type site struct {
	text  string
	start int
	key   string // the nearest key above the text
}

// at returns the byte at an offset from the start, or 0 outside the text.
func (s site) at(offset int) byte {
	if i := s.start + offset; uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

// next returns the n bytes from the start on.
func (s site) next(n int) string { return s.text[s.start : s.start+n] }

// before returns up to n bytes that precede the start.
func (s site) before(n int) string { return s.text[max(s.start-n, 0):s.start] }

func (s site) startsWord() bool {
	c := s.at(0)
	return (!isAlnum(s.at(-1)) || s.afterEscape()) && (isAlnum(c) || c == '+' || c == '(')
}

// afterEscape reports whether a line break or a tab is spelled out just before.
func (s site) afterEscape() bool { return s.at(-2) == '\\' && in("nrt", s.at(-1)) }

// standsAlone reports whether the next n bytes are more than a piece of an id,
// a path, a version or a decimal.
func (s site) standsAlone(n int) bool {
	joinedBefore := in("-_/", s.at(-1)) && isAlnum(s.at(-2)) || s.at(-1) == '.' && isDigit(s.at(-2))
	joinedAfter := in("-_", s.at(n)) && isAlnum(s.at(n+1)) || s.at(n) == '.' && isDigit(s.at(n+1))
	return !joinedBefore && !joinedAfter && !isAlnum(s.at(n))
}

// shaped returns the length of the first of the shapes that stands here and
// is valid, or 0. In a shape, # is any digit.
func (s site) shaped(valid func(number string) bool, shapes ...string) int {
	for _, shape := range shapes {
		n := 0
		for n < len(shape) && (shape[n] == '#' && isDigit(s.at(n)) || shape[n] != '#' && shape[n] == s.at(n)) {
			n++
		}
		if n == len(shape) && s.standsAlone(n) && valid(s.next(n)) {
			return n
		}
	}
	return 0
}

// bare returns the digits that stand here alone, if there are no more than
// any class has.
func (s site) bare() string {
	const longest = 19
	n := 0
	for n < longest && isDigit(s.at(n)) {
		n++
	}
	if n == 0 || !s.standsAlone(n) {
		return ""
	}
	return s.next(n)
}

// labelled reports whether the key, or the text just before, has one of the
// words. Without one, bare digits may be an id.
func (s site) labelled(words ...string) bool {
	const reach = 32
	key := s.key[max(len(s.key)-reach, 0):]
	for _, word := range words {
		if hasWord(key, word) || hasWord(s.before(reach), word) {
			return true
		}
	}
	return false
}

// hasWord finds "ssn" in userSSN and ssn_1, but not in classname.
func hasWord(s, word string) bool {
	for i := 0; i+len(word) <= len(s); i++ {
		here := site{text: s, start: i}
		starts := !isLetter(here.at(-1)) || isLower(here.at(-1)) && isUpper(here.at(0))
		if starts && !isLower(here.at(len(word))) && strings.EqualFold(here.next(len(word)), word) {
			return true
		}
	}
	return false
}

func isLower(c byte) bool  { return c-'a' < 26 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isHex(c byte) bool    { return isDigit(c) || c-'a' < 6 || c-'A' < 6 }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }

func in(set string, c byte) bool { return strings.IndexByte(set, c) >= 0 }
