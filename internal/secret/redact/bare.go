package redact

import "strings"

// bareValue judges the unquoted value at start of the name from name to nameEnd.
func (sc *scanner) bareValue(k key, name, nameEnd int, bound binding, start int) {
	s := sc.s
	scheme := s[start : start+schemeLength(s[start:])]
	start += len(scheme)
	if end, ok := connectionValue(s, name, start); ok && k.strength == firm && bound != colon {
		sc.password(start, end)
		return
	}
	end := sc.bareEnd(start)

	// The start of a value tells enough, and one may hold many more names.
	const enough = 128
	value, rest := s[start:min(end, start+enough)], s[end:]
	if value == "" || isPlaceholder(s[start:min(sc.bare.stop, start+enough)]) || isDescription(value) {
		return
	}
	if stop, ok := sc.passphraseEnd(k, bound, name, start, end); ok {
		sc.add(start, stop)
		return
	}
	var secret bool
	switch {
	case k.strength == hinted || bound == declared:
		secret = key{k.name, hinted}.holdsInText(value) && !isExpression(value, rest)
	case bound == colon && endsIn(k.name, "cookie") && strings.Contains(value, "="):
		sc.cookieEnd = skip(s, max(end, sc.cookieEnd), inHeader)
		secret, end = true, sc.cookieEnd
	case scheme == "Bearer " || scheme == "Basic ":
		secret = !isWords(value) || at(rest, 0) != ' '
	case bound == setting:
		secret = true
	case isExpression(value, rest):
	case isGibberish(value):
		secret = true
	case bound == equals:
		secret = !isWords(value) || !in(",)", at(rest, 0))
	case isWords(value):
		// Only an option or a line of its own, as in YAML, sets a word apart from prose.
		apart := isBlank(s[start-1]) && (k.name[0] == '-' && bound == spaced || endsLine(rest) && startsLine(s, name))
		// A word of this length is rare in both, so the end of an entry is enough.
		apart = apart || k.strength == firm && len(value) >= longWord && all(value, isLower) && endsEntry(rest)
		secret = apart && scheme == "" && k.holdsWord(value, bound)
	case isVariable(value) && (bound == spaced || in(",;)", at(rest, 0)) || isEnvName(value)):
	case all(value, isDigit) && len(value) <= len("65535") && (k.strength == vague || in(",;", at(rest, 0))): // a constant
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
	s := sc.s
	if start >= sc.bare.stop {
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
		return startsPair(s, i+1) || c == '&' && at(s, i+1) == '&' || c == ',' && isQuote(at(s, i+1))
	case '<':
		return at(s, i+1) == '/' // a closing tag
	default:
		return c <= ' ' || isQuote(c)
	}
}

// startsPair reports whether a name and its sign follow the separator before i.
func startsPair(s string, i int) bool {
	separator, end := s[i-1], skip(s, i, isName)
	if end == i {
		return false
	}
	if separator == ';' && at(s, end) == ' ' { // User Id=
		end = skip(s, end+1, isName)
	}
	return at(s, end) == '=' || separator == ',' && at(s, end) == ':'
}

// inHeader reports whether c continues a header, which may stand in a string.
func inHeader(c byte) bool { return c >= ' ' && c != '\\' && !isQuote(c) }
