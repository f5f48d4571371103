package redact

import "strings"

// This file finds the passwords that are known by their place in a way to
// reach a server, and not by a name.

// longestLogin bounds the look for a user and a password.
const longestLogin = 256

// password masks what can only be a password, unless it stands for one.
func (sc *scanner) password(start, end int) {
	if s := sc.s[start:end]; !isPlaceholder(s) && !listed(keywords, s) && !listed("password passwd pass", s) {
		sc.add(start, end)
	}
}

func inField(c byte) bool { return c > ' ' && c != '\\' && !isQuote(c) }

// urlPassword looks for user:password@ in the authority that begins at start.
func (sc *scanner) urlPassword(start int) {
	end := skip(sc.s, start, func(c byte) bool { return c > ' ' && c != '/' && !isQuote(c) })
	authority := sc.s[start:end]
	from, to := strings.IndexByte(authority, ':')+1, strings.LastIndexByte(authority, '@')
	if from == 0 || to < from {
		if to > 0 && isGenerated(authority[:to]) { // a token in place of the user
			sc.add(start, start+to)
		}
		return
	}
	// People leave these characters unescaped in a password, so they end the
	// authority only after a port.
	password := authority[from:to]
	if port := skip(password, 0, isDigit); port > 0 && in("?#,", at(password, port)) {
		return
	}
	sc.password(start+from, start+to)
}

// oraclePassword looks for user/password@ after the "jdbc" that ends at i.
func (sc *scanner) oraclePassword(i int) {
	s := within(sc.s, i, longestLogin)
	if !strings.HasPrefix(s[i:], ":oracle:") {
		return
	}
	address := s[i:skip(s, i, inField)]
	if from, to := strings.IndexByte(address, '/')+1, strings.IndexByte(address, '@'); 0 < from && from < to {
		sc.password(i+from, i+to)
	}
}

// mysqlPassword looks for user:password@tcp(host), given the name after the @.
func (sc *scanner) mysqlPassword(start, end int) {
	if network := sc.s[start:end]; network != "tcp" && network != "unix" {
		return
	}
	field, from := fieldBefore(sc.s, start-1)
	user := skipBack(field, len(field), inField)
	if colon := strings.IndexByte(field[user:], ':'); colon >= 0 {
		sc.password(from+user+colon+1, from+len(field))
	}
}

// pgpass looks for host:port:database:user:password, given the user.
func (sc *scanner) pgpass(start, end int) {
	inPart := func(c byte) bool { return isName(c) || c == '*' }
	s := within(sc.s, end, longestLogin)
	database := skipBack(s, start-1, inPart)
	if database == start-1 || at(s, database-1) != ':' {
		return
	}
	port := skipBack(s, database-1, inPart)
	if at(s, port-1) != ':' {
		return
	}
	switch number := s[port : database-1]; {
	case number == "*" && at(s, skipBack(s, port-1, inPart)-1) != ':': // an ARN has more parts
	case len(number) <= len("15432") && all(number, isDigit) && strings.Contains(number, "543"), number == "6432":
	default:
		return
	}
	if stop := skip(s, end+1, inField); endsLine(s[stop:]) {
		sc.password(end+1, stop)
	}
}

// inNetrc reports whether the word "password" at i belongs to an entry of a
// .netrc file. Prose says "login and password" too, so the machine is needed.
func inNetrc(s string, i int) bool {
	var login, machine bool
	for range 8 { // with room for line numbers
		var field string
		field, i = fieldBefore(s, i)
		login = login || field == "login"
		machine = machine || field == "default" || strings.HasSuffix(field, "machine")
	}
	return login && machine
}

// inUserStatement reports whether i is in SQL that sets up a login.
func inUserStatement(s string, i int) bool {
	const reach = 96
	before := s[max(i-reach, 0):i]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	return hasWord(before, "create alter grant") && hasWord(before, "user role login to")
}

// identifiedBy looks for SQL's IDENTIFIED [WITH plugin] BY, given the BY.
func (sc *scanner) identifiedBy(start, end int) {
	s := sc.s
	word, i := fieldBefore(s, start)
	if with, j := fieldBefore(s, i); strings.EqualFold(with, "with") {
		word, _ = fieldBefore(s, j)
	}
	if !strings.EqualFold(word, "identified") {
		return
	}
	// A comment says "identified by" too, so lower case needs a statement.
	isSQL := word == "IDENTIFIED" || inUserStatement(s, start)
	value := skip(s, end, isBlank)
	from, to, quoted := sc.argument(value)
	if isSQL && (quoted || at(s, to) == ';' || !isWords(s[from:to])) {
		sc.password(from, to)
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
