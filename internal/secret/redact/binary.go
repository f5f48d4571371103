package redact

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/text"
)

// This file keeps binary data from being masked as text, and finds the text
// that bytes and base64 hold.

// bytes masks the text that b holds. Binary data is a secret only by its place.
func (m *masker) bytes(b []byte, p place) (masked []byte, changed bool) {
	if p.secret && !m.addedOnly && text.IsBinary(b) && (p.strength >= vague || !text.HasSignature(b)) {
		m.note(string(b), Credential)
		return []byte(Mask), true
	}
	for _, mark := range text.MissingMarks(b) {
		wide, found := text.Edit(append([]byte(mark), b...), func(s string) string { return m.plain(s, p) })
		if found {
			b = wide[len(mark):]
			changed = true
		}
	}
	masked, found := text.Edit(b, func(s string) string { return m.plain(s, p) })
	return masked, changed || found
}

func saysBase64(name string) bool {
	return strings.Contains(name, "ase64") || strings.HasPrefix(name, "b64")
}

// file masks s if it is a file in base64, as its place or a data: URL says.
func (m *masker) file(s string, p place) (masked string, ok bool) {
	header := dataHeader(s)
	declared := header != "" || m.blobs[s] || saysBase64(p.name) || p.hasFileIn(p.name)
	if !declared && p.name != "blob" {
		return s, false
	}
	b, encoding, err := text.DecodeBase64(s[len(header):])
	if err != nil {
		return s, false
	}
	if !m.blobs[s] {
		if p.secret && p.holds(s) {
			return s, false
		}
		p = place{}
	}
	if b, changed := m.bytes(b, p); changed {
		return header + wrappedLike(s[len(header):], encoding.EncodeToString(b)), true
	}
	// A token is valid base64 too, and is shorter than any file.
	const longestToken = 256
	return s, m.blobs[s] || declared && len(s) > longestToken
}

// wrappedLike breaks encoded into lines as long as the first of model.
func wrappedLike(model, encoded string) string {
	width := strings.IndexAny(model, "\r\n")
	if width <= 0 {
		return encoded
	}
	lineBreak := "\n"
	if model[width] == '\r' {
		lineBreak = "\r\n"
	}
	var b strings.Builder
	for ; len(encoded) > width; encoded = encoded[width:] {
		b.WriteString(encoded[:width])
		b.WriteString(lineBreak)
	}
	b.WriteString(encoded)
	if strings.HasSuffix(model, lineBreak) {
		b.WriteString(lineBreak)
	}
	return b.String()
}

// dataHeader returns the "data:image/png;base64," that s starts with, if any.
func dataHeader(s string) string {
	const marker, reach = ";base64,", 128
	if !strings.HasPrefix(s, "data:") {
		return ""
	}
	i := strings.Index(within(s, 0, reach), marker)
	if i < 0 || !all(s[:i], inField) {
		return ""
	}
	return s[:i+len(marker)]
}

// startsFile reports whether s starts with the base64 of an image or the like.
func startsFile(s string) bool {
	const length = 8
	var head [length]byte
	n, _ := base64.StdEncoding.Decode(head[:], []byte(within(s, 0, length))) // what decodes is enough
	return text.HasSignature(head[:n])
}

func inBase64(c byte) bool { return isBase64URL(c) || c == '+' || c == '/' }

// outsideBase64 drops the spans that chance has written into the base64 of
// binary data, such as "+LTAI…+".
func outsideBase64(s string, spans []span) []span {
	if len(spans) == 0 || len(spans) > maxSpans { // the scan of so many was cut short
		return spans
	}
	sortSpans(spans)
	kept := spans[:0]
	for len(spans) > 0 {
		start, end := base64Around(s, spans[0].start)
		n := 1
		for n < len(spans) && spans[n].start < end {
			n++
		}
		inside := spans[:n]
		if isEncodedData(s, start, end, inside) {
			padded := skip(s, end, func(c byte) bool { return c == '=' })
			inside = slices.DeleteFunc(inside, func(found span) bool {
				isLineAfter := at(s, found.start-1) == '\n' && found.end >= end
				return found.start > start && found.end <= padded && !isLineAfter
			})
		}
		kept, spans = append(kept, inside...), spans[n:]
	}
	return kept
}

// base64Around returns the extent of the base64 at i, which goes on after each full line.
func base64Around(s string, i int) (start, end int) {
	isFull := func(width int) bool { return width >= 60 && width%4 == 0 }
	start, end = skipBack(s, i, inBase64), skip(s, i, inBase64)
	for line := start; isFull(end - line); {
		line = len(s) - len(strings.TrimPrefix(strings.TrimPrefix(s[end:], "\r"), "\n"))
		if !inBase64(at(s, line)) {
			break
		}
		end = skip(s, line, inBase64)
	}
	for at(s, start-1) == '\n' {
		lineEnd := len(strings.TrimSuffix(s[:start-1], "\r"))
		line := skipBack(s, lineEnd, inBase64)
		if !isFull(lineEnd - line) {
			break
		}
		start = line
	}
	return start, end
}

// isEncodedData reports whether the text from start to end is base64, and not a
// path or a list of tokens. The spans in it are no evidence.
func isEncodedData(s string, start, end int, spans []span) bool {
	const enough = 96
	run := s[start:end]
	if strings.HasSuffix(s[:start], ";base64,") || startsFile(run) {
		return true
	}
	if len(run) < enough || strings.ContainsAny(run, "+/") && strings.ContainsAny(run, "-_") {
		return false
	}
	length, small := 0, 0
	add := func(part string) {
		length += len(part)
		small += count(part, func(c byte) bool { return isLower(c) || isDigit(c) })
	}
	for _, found := range spans {
		add(s[start:max(start, found.start)])
		start = min(max(start, found.end), end)
	}
	add(s[start:end])
	return length >= enough && small*10 < length*7
}

// IsEncodedData reports whether s is the base64 of binary data, by how it reads.
func IsEncodedData(s string) bool { return isEncodedData(s, 0, len(s), nil) }
