package redact

import "strings"

// lowerBit is what sets an ASCII letter in lower case.
const lowerBit = 0x20

func isLower(c byte) bool  { return c-'a' < 26 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return isLower(c | lowerBit) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isSpace(c byte) bool  { return isBlank(c) || c == '\n' || c == '\r' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }

func isHex(c byte) bool          { return isDigit(c) || (c|lowerBit)-'a' < 6 }
func isUpperOrDigit(c byte) bool { return isUpper(c) || isDigit(c) }
func isIdent(c byte) bool        { return isAlnum(c) || c == '_' }
func isBase64(c byte) bool       { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isBase64URL(c byte) bool    { return isIdent(c) || c == '-' }
func isName(c byte) bool         { return isBase64URL(c) || c == '.' }
func isPath(c byte) bool         { return isName(c) || c == '/' }

func in(set string, c byte) bool { return strings.IndexByte(set, c) >= 0 }

// at returns s[i], or 0 outside s.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// skip returns the end of the bytes from i on that are ok.
func skip(s string, i int, ok func(byte) bool) int {
	for i < len(s) && ok(s[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the bytes before i that are ok.
func skipBack(s string, i int, ok func(byte) bool) int {
	for i > 0 && ok(s[i-1]) {
		i--
	}
	return i
}

func all(s string, ok func(byte) bool) bool { return skip(s, 0, ok) == len(s) }

func count(s string, ok func(byte) bool) (n int) {
	for i := range len(s) {
		if ok(s[i]) {
			n++
		}
	}
	return n
}

// escapeAt reports whether s spells out a line break or a tab at i.
func escapeAt(s string, i int) bool { return at(s, i) == '\\' && in("nrt", at(s, i+1)) }

// within returns s up to reach bytes past i, which bounds a look ahead.
func within(s string, i, reach int) string { return s[:min(len(s), i+reach)] }

// fieldBefore returns the bytes between spaces that end before i, if they are
// near, and where they start.
func fieldBefore(s string, i int) (field string, start int) {
	const reach = 128
	from := max(i-reach, 0)
	near := s[from:i]
	end := skipBack(near, len(near), isSpace)
	start = skipBack(near, end, func(c byte) bool { return !isSpace(c) })
	return near[start:end], from + start
}
