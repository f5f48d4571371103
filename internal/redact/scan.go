package redact

import "strings"

// A scanner finds the built-in formats in a text.
//
// It stays linear because whatever looks ahead either looks a fixed distance,
// stops where the next look of its sort would begin, or remembers where it
// stopped.
type scanner struct {
	s     string
	spans []span

	tokenEnd  int    // of the last token
	cookieEnd int    // of the last cookie header
	bare      extent // the last unquoted value
}

// scan returns the secrets in s, which may overlap. Every format is announced
// by a name, that is a run of letters, digits and "_-.", so it steps from name
// to name, and most are dismissed by their length and the byte after them.
func scan(s string) []span {
	sc := scanner{s: s}
	for end := 0; end < len(s); {
		start := skip(s, end, func(c byte) bool { return !isName(c) })
		end = skip(s, start, isName)
		name := s[start:end]
		if len(name) >= shortestToken {
			sc.tokens(start, end)
			sc.jwts(start, end)
		}
		switch next := at(s, end); {
		case next == ':' && strings.HasPrefix(s[end:], "://"):
			sc.urlPassword(end + len("://"))
		case next == ' ' && strings.HasSuffix(name, pemBegin):
			sc.privateKey(end - len(pemBegin))
		case next == ' ' && (strings.HasSuffix(name, "Bearer") || name == "bearer"):
			sc.bearer(end + 1)
		default:
			sc.assignment(start, end)
		}
	}
	return sc.spans
}

func (sc *scanner) add(start, end int) { sc.spans = append(sc.spans, span{start, end, Credential}) }

// urlPassword looks for user:password@ in the authority that begins at start.
func (sc *scanner) urlPassword(start int) {
	end := skip(sc.s, start, func(c byte) bool { return c > ' ' && c != '/' && !isQuote(c) })
	authority := sc.s[start:end]
	from, to := strings.IndexByte(authority, ':')+1, strings.LastIndexByte(authority, '@')
	if from == 0 || to < from {
		return
	}
	// People leave these characters unescaped in a password, so they end the
	// authority only after a port.
	password := authority[from:to]
	if port := skip(password, 0, isDigit); port > 0 && in("?#,", at(password, port)) {
		return
	}
	if !isPlaceholder(password) {
		sc.add(start+from, start+to)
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
