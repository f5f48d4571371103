package redact

import "strings"

const (
	pemDashes = "-----"
	pemBegin  = pemDashes + "BEGIN"
	pemEnd    = pemDashes + "END"
)

// privateKey looks at the PEM header at start. A header with no key after it,
// as in code that parses keys, is left alone.
func (sc *scanner) privateKey(start int) {
	s := sc.s
	label, body := pemLabel(s, start+len(pemBegin))
	if !strings.Contains(label, "PRIVATE KEY") {
		return
	}
	limit := len(s)
	if n := strings.Index(s[body:], pemDashes); n >= 0 {
		limit = body + n
	}
	end := body + keyLength(s[body:limit])
	if end == body {
		return
	}
	if strings.HasPrefix(s[limit:], pemEnd) {
		_, end = pemLabel(s, limit+len(pemEnd))
	}
	sc.spans = append(sc.spans, span{start, end, PrivateKey})
}

// pemLabel returns the label at start and the end of the dashes after it.
func pemLabel(s string, start int) (label string, end int) {
	end = skip(s, start, func(c byte) bool { return c == ' ' || isUpperOrDigit(c) })
	return s[start:end], len(s) - len(strings.TrimPrefix(s[end:], pemDashes))
}

// keyLength returns how much of body is key, which tells where one ends whose
// footer was cut off.
func keyLength(body string) (end int) {
	// Full lines count whatever stands between them: line numbers, quotes or,
	// before the first, the headers of an encrypted key.
	const fullLine, firstGap, laterGap = 32, 160, 32
	for i, gap := 0, firstGap; i < len(body) && i-end <= gap; i++ {
		start := i
		if i = skip(body, i, isBase64); i-start >= fullLine {
			end, gap = i, laterGap
		}
	}
	// A short line counts if nothing else is on it.
	for {
		start := end
		for at(body, start) == ' ' || in("\n\r\t", at(body, start)) || escapeAt(body, start) {
			start++
			if body[start-1] == '\\' {
				start++
			}
		}
		stop := skip(body, start, isBase64)
		inSentence := end == 0 && body[:start] == " " || at(body, stop) == ' '
		if stop == start || inSentence || in(":-", at(body, stop)) {
			return end
		}
		end = stop
	}
}
