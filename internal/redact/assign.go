package redact

import "strings"

// assignment looks for a value after the name from start to end.
func (sc *scanner) assignment(start, end int) {
	switch name := sc.s[start:end]; {
	case isValueField(name), name == "string" && at(sc.s, start-1) == '<':
		sc.valueField(start, end)
		return
	case isLabelField(name):
		sc.labelField(start, end)
	}
	if k := keyAt(sc.s, start, end); k.strength != ordinary {
		sc.valueOf(k, start, end)
	}
}

// keyAt judges the name from start to end by itself and by what is around it.
func keyAt(s string, start, end int) key {
	k := keyOf(s[start:end])
	if k.strength >= vague {
		return k
	}
	before, after := at(s, start-1), at(s, end)
	switch {
	case after == '=' && (before == '?' || before == '&') && endsIn(k.name, "sig signature"):
		k.strength = firm // of a signed URL
	case k.strength == hinted && listed("pwd pass", k.name):
		// These are passwords among the other parts of a login, and else a
		// directory or a verb.
		bound, value := bindingAfter(s, start, end)
		if after == '=' && (k.name == "Pwd" || at(s, skipBack(s, start, isBlank)-1) == ';') {
			k.strength = firm
		} else if bound != adjacent && quoteAt(s, value) > 0 {
			k.strength = vague
		}
	case before == '\\' || before == '%' || before == '[' || before == ';':
		// The name may have taken in the letter of a \n or the end of a colour code.
		if inner := keyOf(s[skipToWord(s, start, end):end]); inner.strength > k.strength {
			return inner
		}
	}
	return k
}

// valueOf judges what is bound to the name from start to end as a value of k.
func (sc *scanner) valueOf(k key, start, end int) {
	s := sc.s
	switch bound, value := bindingAfter(s, start, end); bound {
	case unbound:
	case element:
		sc.elementValue(k, value)
	case called, paired:
		sc.argumentValue(k, start, bound, value)
	case adjacent:
		sc.adjacentValue(k, start, value)
	default:
		if from, to, ok := stringAt(s, unwrap(s, value)); ok {
			sc.literal(k, from, to)
		} else if bound == colon && in("|>", at(s, value)) {
			sc.blockValue(k, value)
		} else {
			sc.bareValue(k, start, end, bound, value)
		}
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

// literal judges a value whose ends are marked, by quotes or by tags.
func (sc *scanner) literal(k key, start, end int) {
	if value := sc.s[start:end]; !isBetweenStrings(value) && k.holdsInText(value) {
		sc.add(start, end)
	}
}

// elementValue judges the text of the XML element that goes on at start.
func (sc *scanner) elementValue(k key, start int) {
	const cdata = "<![CDATA["
	s := sc.s
	if start = skip(s, start, isSpace); strings.HasPrefix(s[start:], cdata) {
		start += len(cdata)
	}
	stop := skip(s, start, func(c byte) bool { return c != '<' })
	if at(s, stop+1) == '/' {
		text := strings.TrimSuffix(strings.TrimRight(s[start:stop], " \t\r\n"), "]]>")
		sc.literal(k, start, start+len(text))
	}
}

// blockValue judges the YAML block scalar whose indicator is at i. It takes the
// lines that hold one word each.
func (sc *scanner) blockValue(k key, i int) {
	s := sc.s
	for i = skip(s, i+1, func(c byte) bool { return in("+-", c) }); in("\r\n", at(s, i)); {
		start := skip(s, i, isSpace)
		i = skip(s, start, func(c byte) bool { return inField(c) && c != ':' })
		if !isBlank(s[start-1]) || !endsLine(s[i:]) {
			return
		}
		sc.literal(k, start, i)
	}
}

// argumentValue judges the string at value, which follows the name at start in
// a call: setPassword("x") or set("password", "x").
func (sc *scanner) argumentValue(k key, start int, bound binding, value int) {
	const setters = "set setenv putenv put add define env getenv with"
	s := sc.s
	from, to, ok := stringAt(s, unwrap(s, value))
	if !ok {
		return
	}
	after := to + quoteAt(s, to)
	var sets bool
	switch {
	case bound == paired:
		// Without a call in front, the two may be items of a list of names.
		open := skipBack(s, start, func(c byte) bool { return isQuote(c) || isSpace(c) || c == '\\' }) - 1
		sets = at(s, open) == '(' && hasWord(s[skipBack(s, open, isName):open], setters) ||
			strings.HasPrefix(k.name, "--") && followsOption(k, s[from:to])
	case at(s, after) == ',' && endsIn(k.name, "auth credential credentials"):
		// SetBasicAuth("user", "password")
		if from, to, ok = stringAt(s, skip(s, after+1, isBlank)); !ok {
			return
		}
		sets = hasWord(k.name, "basic network password")
		k.strength = firm
	default:
		method := k.name[strings.LastIndexByte(k.name, '.')+1:]
		sets = at(s, after) == ')' && (hasWord(method, "set with") || strings.EqualFold(method, "password"))
	}
	if !sets {
		k.strength = hinted
	}
	sc.literal(k, from, to)
}

// adjacentValue judges what follows the name at start with only blanks between:
// PASSWORD 'x' in SQL, a #define, or a line of a .netrc file or a Dockerfile.
func (sc *scanner) adjacentValue(k key, start, value int) {
	s := sc.s
	if k.strength == hinted {
		return
	}
	if strings.HasPrefix(s[value:], "is ") {
		value += len("is ")
	} else if k.name == "PASSWORD" && strings.HasPrefix(s[value:], "FOR ") { // FOR user = 'x'
		value = skip(s, value+strings.IndexByte(within(s, value, longestLogin)[value:], '=')+1, isBlank)
	}
	from, to, quoted := sc.argument(unwrap(s, value))
	word := strings.TrimRight(s[from:to], ".,")
	before, _ := fieldBefore(s, start)
	switch {
	case quoted && (isEnvName(k.name) || k.name == "password" && listed("with login encrypted", before)):
		sc.literal(k, from, to)
	case quoted:
		sc.literal(key{k.name, hinted}, from, to)
	case k.name == "password" && inNetrc(s, start) && (endsLine(s[to:]) || !isWords(word)),
		k.name == "requirepass" && endsLine(s[to:]), before == "ENV" && endsLine(s[to:]):
		sc.password(from, to)
	case isGenerated(word), k.strength == firm && isGibberish(word):
		sc.add(from, from+len(word))
	}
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
	end := sc.bareEnd(start)

	// The start of a value tells enough, and one may hold many more names.
	const enough = 128
	value, rest := s[start:min(end, start+enough)], s[end:]
	if value == "" || isPlaceholder(s[start:min(sc.bare.stop, start+enough)]) || listed(keywords, value) || isVersion(value) {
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
		apart := strings.HasPrefix(k.name, "-") && bound == spaced || endsLine(rest) && startsLine(s, name)
		secret = apart && scheme == "" && k.holdsWord(value, bound)
	case isIdentifier(value) && mentionsSecret(value) && (bound == spaced || in(",;)", at(rest, 0))):
	default:
		secret = !isQuantity(value, at(s, start-1) == ':' && nameEnd == start-1)
	}
	if secret {
		sc.add(start, end)
	}
}

// connectionValue returns the end of the value at start if the name before it
// follows another setting in an ADO or ODBC connection string. There a value
// may hold spaces and, in braces, semicolons.
func connectionValue(s string, name, start int) (end int, ok bool) {
	s = within(s, start, longestLogin)
	if at(s, name-1) != ';' || at(s, start-1) != '=' {
		return 0, false
	}
	if at(s, start) == '{' {
		end = skip(s, start, func(c byte) bool { return inHeader(c) && c != '}' })
		return end + 1, at(s, end) == '}'
	}
	end = skip(s, start, func(c byte) bool { return inHeader(c) && c != ';' })
	value := s[start:end]
	return end, at(s, end) == ';' && !strings.Contains(value, "=") && !isExpression(value, s[end:])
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
		if c == ';' && next > i+1 && at(s, next) == ' ' { // User Id=
			next = skip(s, next+1, isName)
		}
		return next > i+1 && at(s, next) == '=' || c == '&' && at(s, i+1) == '&' || c == ',' && isQuote(at(s, i+1))
	case '<':
		return at(s, i+1) == '/' // a closing tag
	default:
		return c <= ' ' || isQuote(c)
	}
}

// inHeader reports whether c continues a header, which may stand in a string.
func inHeader(c byte) bool { return c >= ' ' && c != '\\' && !isQuote(c) }
