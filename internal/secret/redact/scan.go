package redact

import "strings"

// A scanner finds the built-in formats in a text.
//
// It stays linear because whatever looks ahead either looks a fixed distance,
// stops where the next look of its sort would begin, or remembers where it
// stopped.
type scanner struct {
	s         string
	spans     []span
	isCommand bool // whether s is known to be what a shell runs

	tokenEnd  int     // of the last token
	cookieEnd int     // of the last cookie header
	bare      extent  // the last unquoted value
	half      half    // the last label or value that lacks the other
	command   command // the last program that takes a password
}

// scan returns the secrets in s, which may overlap. Every format is announced
// by a name, that is a run of letters, digits and "_-.", so it steps from name
// to name, and most are dismissed by their length and the byte after them.
//
// It ends early once it has more than maxSpans, or when w says so.
func scan(s string, w *Watch) []span {
	return (&scanner{s: s}).run(w)
}

func (sc *scanner) run(w *Watch) []span {
	s := sc.s
	for end, counted := 0, 0; end < len(s) && len(sc.spans) <= maxSpans; {
		if end-counted > 4096 {
			if w.Stop(end - counted) {
				break
			}
			counted = end
		}
		start := skip(s, end, func(c byte) bool { return !isName(c) })
		if start-end >= len("<<<") {
			if i := strings.Index(s[end:start], "<<<"); i >= 0 {
				sc.hereString(end + i)
			}
		}
		end = skip(s, start, isName)
		name, next := s[start:end], at(s, end)
		if mayHoldToken(name, next) {
			sc.tokens(start, end)
			sc.jwts(start, end)
		}
		switch {
		case next == ':' && strings.HasPrefix(s[end:], "://"):
			sc.urlPassword(end + len("://"))
			continue
		case at(s, start-1) == '{' && at(s, start-2) == '$' && sc.expansion(start-len("${")):
			continue
		case next == ':' && at(s, start-1) == ':':
			sc.pgpass(start, end)
		case strings.HasSuffix(s[:start], ":*:"):
			sc.pgpass(start-len("*:"), start-len(":"))
		case next == '}' && at(s, start-1) == ':':
			sc.bracedVariable(start, end)
		case next == ':' && name == "jdbc":
			sc.oraclePassword(end)
		case at(s, start-1) == '@' && next == '(':
			sc.mysqlPassword(start, end)
		case at(s, start) == '-':
			sc.option(start, end)
		}
		if next == ' ' {
			sc.keyword(start, end)
		} else if isQuote(next) || next == '\n' || next == '\r' {
			sc.program(start, end)
		}
		sc.assignment(start, end)
	}
	return sc.spans
}

// keyword looks at a name that a space follows.
func (sc *scanner) keyword(start, end int) {
	switch name := sc.s[start:end]; {
	case strings.HasSuffix(name, pemBegin):
		sc.privateKey(end - len(pemBegin))
	case strings.HasSuffix(name, "Bearer") || name == "bearer":
		sc.bearer(end + 1)
	case name == "BY" || name == "by":
		sc.identifiedBy(start, end)
	default:
		sc.program(start, end)
	}
}

// add notes a credential, unless it is masked already.
func (sc *scanner) add(start, end int) {
	if start < end && sc.s[start:end] != Mask {
		sc.spans = append(sc.spans, span{start, end, Credential})
	}
}

// bearer looks for a token after the word "Bearer", which prose uses too.
func (sc *scanner) bearer(start int) {
	const shortest = 8
	end := skip(sc.s, start, func(c byte) bool { return isName(c) || isBase64(c) || in("~|", c) })
	token := strings.TrimRight(sc.s[start:end], ".")
	if len(token) >= shortest && !isWords(token) && !strings.Contains(strings.TrimRight(token, "="), "=") {
		sc.add(start, start+len(token))
	}
}
