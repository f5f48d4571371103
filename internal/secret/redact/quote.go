package redact

import "strings"

// maxEscapes is how many backslashes a quote has in JSON quoted three times.
const maxEscapes = 7

// quoteAt returns the length of the quote at i with its backslashes, or 0.
func quoteAt(s string, i int) int {
	n := 0
	for n < maxEscapes && at(s, i+n) == '\\' {
		n++
	}
	if isQuote(at(s, i+n)) {
		return n + 1
	}
	return 0
}

// stringAt returns the extent of the text in the quotes that open at i. The end
// of the line closes a string that was cut off.
func stringAt(s string, i int) (start, end int, ok bool) {
	n := quoteAt(s, i)
	if n == 0 {
		return 0, 0, false
	}
	if quote := s[i : i+n]; strings.HasPrefix(s[i+n:], quote) && strings.HasPrefix(s[i+2*n:], quote) {
		i += 2 * n // triple quotes
	}
	start = i + n
	mark := s[start-1]
	escapes := n - 1
	slashes := 0
	for end = start; end < len(s) && s[end] != '\n' && s[end] != '\r'; end++ {
		// At each level of quoting, a backslash in the value doubles.
		if s[end] == mark && (slashes < escapes || slashes%(2*escapes+2) == escapes) {
			return start, end - min(slashes, escapes), true
		}
		slashes++
		if s[end] != '\\' {
			slashes = 0
		}
	}
	return start, end, true
}

// wrappers come before a string literal and leave its text as it is.
var wrappers = [...]string{
	"b", "r", "u", "L", "N", "E", "@",
	"[]byte(", "String::from(", "Some(", "SecretStr(", "new String(", "aws.String(", "Buffer.from(",
}

// unwrap returns where the quote is if a wrapped literal starts at i, or else i.
func unwrap(s string, i int) int {
	if at(s, i) == '$' && at(s, i+1) == '\'' { // a shell's string with escapes
		return i + 1
	}
	for _, w := range &wrappers {
		if at(s, i) == w[0] && strings.HasPrefix(s[i:], w) && quoteAt(s, i+len(w)) > 0 &&
			isAlnum(at(s, i+len(w)+quoteAt(s, i+len(w)))) {
			return i + len(w)
		}
	}
	return i
}
