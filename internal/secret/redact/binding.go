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
	spaced           // name = x, NAME ?= x or --name x, also a variable or a sentence
	declared         // name := x, name => x or name: string = x, which only code writes
	element          // <name>x</name>
	called           // name(x)
	paired           // "name", x
	adjacent         // name x, which is mostly prose
)

// mayBind reports whether a binding can start with c.
func mayBind(c byte) bool {
	switch c {
	case ' ', '\t', ':', '=', '"', '\'', '`', '\\', '>', '(', '[', '?', '+', '|', '<':
		return true
	}
	return false
}

// bindingAfter reads what follows the name from start to end, and returns
// where its value begins.
func bindingAfter(s string, start, end int) (bound binding, value int) {
	if value, ok := afterTag(s, start, end); ok {
		return element, value
	}
	if value, ok := afterType(s, end); ok {
		return declared, value
	}
	i := end + quoteAt(s, end)
	quoted := i > end
	if quoted && at(s, i) == ']' {
		i++
	}
	op := skip(s, i, isBlank)
	isFlag, isEnv := at(s, start) == '-', count(s[start:end], isLower) == 0
	if n := operatorLength(s[op:]); n > 0 {
		bound = declared
		if s[op:op+n] == "?=" || isEnv && s[op] != '=' { // make
			bound = spaced
		}
		return bound, skip(s, op+n, isBlank)
	}
	switch c, next := at(s, op), at(s, op+1); {
	case c == next && (c == ':' || c == '='):
		return unbound, 0
	case c == ':':
		// A path, an image or a resource name goes on after a colon.
		if op == end && !isBlank(next) && in("/:", at(s, start-1)) && !afterGrep(s, start) {
			return unbound, 0
		}
		if strings.HasPrefix(s[op:], ":** ") { // Markdown
			op += len("**")
		}
		return colon, skip(s, op+1, isBlank)
	case c == '=' && next == '(' && quoteAt(s, op+2) > 0: // a tuple
		return called, op + 2
	case c == '=' && (op > i || isBlank(next) && quoteAt(s, op+2) > 0):
		return spaced, skip(s, op+1, isBlank)
	case c == '=' && (isFlag || isEnv):
		return setting, op + 1
	case c == '=':
		return equals, op + 1
	case c == '(' && op == end:
		return called, skip(s, op+1, isBlank)
	case c == ',' && quoted:
		return paired, skip(s, op+1, isSpace)
	case op == i || c == '-':
		return unbound, 0
	case isFlag && !quoted:
		return spaced, op
	}
	return adjacent, op
}

// operatorLength returns the length of the assignment operator of two or more
// bytes that s starts with, or 0.
func operatorLength(s string) int {
	for _, op := range [...]string{":=", "::=", "?=", "+=", "??=", "||=", "=>", "<- "} {
		if strings.HasPrefix(s, op) {
			return len(op)
		}
	}
	return 0
}

// afterTag returns the end of the opening XML tag that the name from start to
// end is that of.
func afterTag(s string, start, end int) (value int, ok bool) {
	if at(s, start-1) == ':' { // a namespace
		start = skipBack(s, start-1, isName)
	}
	if at(s, start-1) != '<' || !in("> ", at(s, end)) {
		return 0, false
	}
	i := skip(s, end, func(c byte) bool { return c != '<' && c != '>' })
	return i + 1, at(s, i) == '>' && s[i-1] != '/'
}

// afterType returns where the value is if the type of a string and an equals
// sign follow the name that ends at i: `: &str =`, ` string =` or `[32] =`.
func afterType(s string, i int) (value int, ok bool) {
	const (
		longest = 48
		types   = "string str bytes byte text varchar nvarchar final any"
	)
	if !in(": [?", at(s, i)) {
		return 0, false
	}
	op := skip(within(s, i, longest), i+1, func(c byte) bool { return isIdent(c) || in(" :.&'?|[]<>()", c) })
	if at(s, op) != '=' || in("=>", at(s, op+1)) {
		return 0, false
	}
	value = skip(s, op+1, isBlank)
	switch typ := strings.TrimRight(s[i:op], " :"); {
	case quoteAt(s, unwrap(s, value)) == 0:
	case at(typ, 0) == '[':
		ok = count(typ, isLower) == 0 && strings.HasSuffix(typ, "]")
	default:
		ok = hasWord(typ, types) && (typ[0] != ' ' || count(typ, isBlank) <= 2)
	}
	return value, ok
}
