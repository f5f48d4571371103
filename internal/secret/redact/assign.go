package redact

import "strings"

// assignment looks for a value after the name from start to end.
func (sc *scanner) assignment(start, end int) {
	switch name := sc.s[start:end]; {
	case len(name) < len("key") || !mayBind(at(sc.s, end)):
		return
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
		if sc.shellValue(k, bound, value) {
			return
		}
		switch from, to, quoted := stringAt(s, unwrap(s, value)); {
		case quoted:
			sc.literal(k, from, to)
		case bound == colon && in("|>", at(s, value)):
			sc.blockValue(k, skip(s, value+1, func(c byte) bool { return in("+-", c) }))
		case bound == colon && in("\r\n", at(s, value)):
			sc.blockValue(key{k.name, hinted}, value) // or the body of an if
		default:
			sc.bareValue(k, start, end, bound, value)
		}
	}
}

// shellValue judges the value at i if it is in a form that only a shell has, and
// reports whether it is.
func (sc *scanner) shellValue(k key, bound binding, i int) bool {
	if sc.fallback(k, i+quoteAt(sc.s, i)) {
		return true
	}
	if bound != setting && bound != equals && at(k.name, 0) != '-' {
		return false
	}
	start, end, ok := piecesAt(sc.s, unwrap(sc.s, i))
	if !ok || isPlaceholder(sc.s[start+quoteAt(sc.s, start):end]) {
		return false
	}
	sc.literal(k, start, end)
	return true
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
	stop := skip(s, start, func(c byte) bool { return c != '<' && c != '>' })
	text, closed := strings.CutSuffix(s[start:stop], "]]")
	if closed || strings.HasPrefix(s[stop:], "</") {
		sc.literal(k, start, start+len(strings.TrimRight(text, " \t\r\n")))
	}
}

// blockValue judges a YAML value that starts on the line after i. It takes the
// indented lines that hold one word each.
func (sc *scanner) blockValue(k key, i int) {
	s := sc.s
	for in("\r\n", at(s, i)) {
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
	after := skip(s, to+quoteAt(s, to), isBlank)
	var sets bool
	switch {
	case bound == paired:
		// Without a call in front, the two may be items of a list of names.
		open := skipBack(s, start, func(c byte) bool { return isQuote(c) || isSpace(c) || c == '\\' }) - 1
		sets = at(s, open) == '(' && hasWord(s[skipBack(s, open, isName):open], setters) ||
			strings.HasPrefix(k.name, "--") && followsOption(k, s[from:to])
		if at(s, open) == 'b' { // Python's bytes
			open--
		}
		sets = sets || k.precedes(s[from:to], opensPair(s, open))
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
	if sets {
		sc.literal(k, from, to)
	} else if k.strength != hinted || bound != paired {
		sc.literal(key{k.name, hinted}, from, to)
	}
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
	case quoted && (isEnvName(k.name) || k.name == "password" && inUserStatement(s, start)):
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
