package redact

import "strings"

// A binding is what joins a name to its value. It decides how much a value
// must look like a secret, since code and prose bind names too.
type binding uint8

const (
	unbound  binding = iota
	setting          // NAME=x or --name=x
	equals           // name=x, also a keyword argument
	colon            // name: x, also a type or a sentence
	spaced           // name = x or --name x, also a variable or a sentence
	declared         // name := x or name => x, which only code writes
)

// maxEscapes is how many backslashes a quote has in JSON quoted three times.
const maxEscapes = 7

// assignment looks for a value after the name from start to end.
func (sc *scanner) assignment(start, end int) {
	s := sc.s
	bound, value := bindingAfter(s, start, end)
	if bound == unbound {
		return
	}
	if !SecretKey(s[start:end]) {
		// The name may have taken in the letter of a \n or the end of a colour code.
		if start = skipToWord(s, start, end); !SecretKey(s[start:end]) {
			return
		}
	}
	if n := quoteAt(s, value); n > 0 {
		sc.quotedValue(value+n, s[value:value+n])
	} else if bound != declared {
		sc.bareValue(start, end, bound, value)
	}
}

// skipToWord returns where a second word starts in the first few bytes of a
// name, or else end.
func skipToWord(s string, start, end int) int {
	for i := start + 1; i < min(end, start+4); i++ {
		if startsWord(s, i) {
			return i
		}
	}
	return end
}

// bindingAfter reads what follows the name from start to end, and returns
// where its value begins.
func bindingAfter(s string, start, end int) (bound binding, value int) {
	i := end + quoteAt(s, end)
	if i > end && at(s, i) == ']' {
		i++
	}
	op := skip(s, i, isBlank)
	isFlag := at(s, start) == '-'
	switch c, next := at(s, op), at(s, op+1); {
	case c == ':' && next == '=', c == '=' && next == '>':
		return declared, skip(s, op+2, isBlank)
	case c == next && (c == ':' || c == '='):
		return unbound, 0
	case c == ':':
		// A path, an image or a resource name goes on after a colon.
		if op == end && !isBlank(next) && in("/:", at(s, start-1)) {
			return unbound, 0
		}
		return colon, skip(s, op+1, isBlank)
	case c == '=' && op > i:
		return spaced, skip(s, op+1, isBlank)
	case c == '=' && (isFlag || count(s[start:end], isLower) == 0):
		return setting, op + 1
	case c == '=':
		return equals, op + 1
	case isFlag && i == end && op > i && c != '-':
		return spaced, op
	}
	return unbound, 0
}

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

// quotedValue judges the value at start, which follows the given quote.
func (sc *scanner) quotedValue(start int, quote string) {
	s := sc.s
	mark, escapes := quote[len(quote)-1], len(quote)-1
	end, slashes := start, 0
	for ; end < len(s) && s[end] != '\n' && s[end] != '\r'; end++ {
		// At each level of quoting, a backslash in the value doubles.
		if s[end] == mark && (slashes < escapes || slashes%(2*escapes+2) == escapes) {
			end -= min(slashes, escapes)
			break
		}
		if slashes++; s[end] != '\\' {
			slashes = 0
		}
	}
	if value := s[start:end]; !isPlaceholder(value[schemeLength(value):]) && !isBetweenStrings(value) {
		sc.add(start, end)
	}
}

// bareValue judges the unquoted value at start of the name from name to nameEnd.
func (sc *scanner) bareValue(name, nameEnd int, bound binding, start int) {
	s := sc.s
	scheme := s[start : start+schemeLength(s[start:])]
	start += len(scheme)
	end := sc.bareEnd(start)

	// The start of a value tells enough, and one may hold many more names.
	const enough = 128
	value, rest := s[start:min(end, start+enough)], s[end:]
	if value == "" || isPlaceholder(s[start:min(sc.bare.stop, start+enough)]) || listed(keywords, value) {
		return
	}
	var secret bool
	switch _, noun := cutLastWord(s[name:nameEnd]); {
	case bound == colon && strings.EqualFold(noun, "cookie") && strings.Contains(value, "="):
		sc.cookieEnd = skip(s, max(end, sc.cookieEnd), inHeader)
		secret, end = true, sc.cookieEnd
	case scheme == "Bearer " || scheme == "Basic ":
		secret = !isWords(value) || at(rest, 0) != ' '
	case bound == setting:
		secret = true
	case isExpression(value, rest):
	case bound == equals:
		secret = !isWords(value) || !in(",)", at(rest, 0))
	case isWords(value):
		// Only a line of its own, as in YAML, sets a word apart from prose.
		secret = bound == colon && scheme == "" && startsLine(s, name) && endsLine(rest)
	default:
		secret = !isQuantity(value, at(s, start-1) == ':' && nameEnd == start-1)
	}
	if secret {
		sc.add(start, end)
	}
}

// An extent is the reach of an unquoted value.
type extent struct {
	end  int // without the punctuation of the text around it
	stop int // with it
}

// bareEnd returns the end of the unquoted value at start.
func (sc *scanner) bareEnd(start int) int {
	if s := sc.s; start >= sc.bare.stop {
		stop := start
		for stop < len(s) && !endsBare(s, stop) {
			stop++
		}
		sc.bare = extent{start + len(strings.TrimRight(s[start:stop], ".,;:)]}")), stop}
	}
	return max(start, sc.bare.end)
}

func endsBare(s string, i int) bool {
	switch c := s[i]; c {
	case '\\':
		return escapeAt(s, i) || quoteAt(s, i) > 0
	case '&', ';', ',':
		// A password may hold these, so they end it only before another pair.
		next := skip(s, i+1, isName)
		return next > i+1 && at(s, next) == '=' || c == '&' && at(s, i+1) == '&' || c == ',' && isQuote(at(s, i+1))
	default:
		return c <= ' ' || isQuote(c)
	}
}

// inHeader reports whether c continues a header, which may stand in a string.
func inHeader(c byte) bool { return c >= ' ' && c != '\\' && !isQuote(c) }

func startsLine(s string, i int) bool {
	i = skipBack(s, i, func(c byte) bool { return isBlank(c) || in("-+>", c) })
	return i == 0 || s[i-1] == '\n' || s[i-1] == '\\' || isQuote(s[i-1])
}

func endsLine(rest string) bool {
	i := skip(rest, 0, isBlank)
	endsString := quoteAt(rest, 0) > 0 && !isLetter(at(rest, 1)) // and is no apostrophe
	return endsString || i == len(rest) || in("\r\n#", rest[i]) || escapeAt(rest, i)
}
