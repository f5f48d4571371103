package redact

import "strings"

// An unquoted is a value with no quotes around it, and what the text says of it.
type unquoted struct {
	key    key
	bound  binding
	scheme string // such as "Bearer ", before the value
	value  string // its start, which tells enough: a long one may hold many more names
	rest   string // the text after it

	name, nameEnd, start int // offsets in the text
}

// bareValue judges the unquoted value at start of the name from name to nameEnd.
func (sc *scanner) bareValue(k key, name, nameEnd int, bound binding, start int) {
	s := sc.s
	scheme := s[start : start+schemeLength(s[start:])]
	start += len(scheme)
	if end, ok := connectionValue(s, name, start); ok && k.strength == firm && bound != colon {
		sc.password(start, end)
		return
	}

	const enough = 128
	end := sc.bareEnd(start)
	value := s[start:min(end, start+enough)]
	withPunctuation := s[start:min(sc.bare.stop, start+enough)]
	if value == "" || isPlaceholder(withPunctuation) || isDescription(value) {
		return
	}
	if k.isCurrency(value) || scheme == "" && k.isHeaderName(value) {
		return
	}
	if stop, ok := sc.passphraseEnd(k, bound, name, start, end); ok {
		sc.add(start, stop)
		return
	}

	u := unquoted{
		key: k, bound: bound, scheme: scheme, value: value, rest: s[end:],
		name: name, nameEnd: nameEnd, start: start,
	}
	switch {
	case u.isCookieHeader():
		sc.cookieEnd = skip(s, max(end, sc.cookieEnd), inHeader)
		sc.add(start, sc.cookieEnd)
	case u.isSecret(s):
		sc.add(start, end)
	}
}

// needsProof reports whether the name and its binding say too little, so that the value must look like a secret.
func (u *unquoted) needsProof() bool { return u.key.strength == hinted || u.bound == declared }

// isCookieHeader reports whether the value starts a list of cookies, all of which are secret.
func (u *unquoted) isCookieHeader() bool {
	return !u.needsProof() && u.bound == colon && endsIn(u.key.name, "cookie") && strings.Contains(u.value, "=")
}

// isSecret tells a secret from the code and prose of the text s. The first case that fits decides.
func (u *unquoted) isSecret(s string) bool {
	switch {
	case u.needsProof():
		return key{u.key.name, hinted}.holdsInText(u.value) && !isExpression(u.value, u.rest)
	case u.scheme == "Bearer " || u.scheme == "Basic ":
		isSentence := isWords(u.value) && u.endsAt(" ")
		return !isSentence
	case u.bound == setting:
		return true
	case isExpression(u.value, u.rest):
		return false
	case isGibberish(u.value):
		return true
	case u.bound == equals:
		isKeywordArgument := isWords(u.value) && u.endsAt(",)")
		return !isKeywordArgument
	case isWords(u.value):
		return u.scheme == "" && u.standsApart(s) && u.key.holdsWord(u.value, u.bound)
	case u.namesVariable() || u.isConstant():
		return false
	}
	touchesName := at(s, u.start-1) == ':' && u.nameEnd == u.start-1
	return !isQuantity(u.value, touchesName)
}

// endsAt reports whether one of the characters follows the value.
func (u *unquoted) endsAt(characters string) bool { return in(characters, at(u.rest, 0)) }

// standsApart reports whether a word is set apart from the prose of the text s.
func (u *unquoted) standsApart(s string) bool {
	if isBlank(s[u.start-1]) {
		followsOption := u.key.name[0] == '-' && u.bound == spaced
		if followsOption || endsLine(u.rest) && startsLine(s, u.name) { // a line of its own, as in YAML
			return true
		}
	}
	// A word of this length is rare in prose and in code, so the end of an entry is enough.
	return u.key.strength == firm && len(u.value) >= longWord && all(u.value, isLower) && endsEntry(u.rest)
}

func (u *unquoted) namesVariable() bool {
	return isVariable(u.value) && (u.bound == spaced || u.endsAt(",;)") || isEnvName(u.value))
}

// isConstant reports whether the value is a small number in code.
func (u *unquoted) isConstant() bool {
	isSmall := len(u.value) <= len("65535") && all(u.value, isDigit)
	return isSmall && (u.key.strength == vague || u.endsAt(",;"))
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
