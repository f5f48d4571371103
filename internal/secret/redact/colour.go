package redact

import (
	"cmp"
	"slices"
	"strings"
)

// This file masks text that has a terminal's colour codes in it, which may
// stand inside a name, between a name and its value, or inside a token. The
// commands that make a hyperlink or set a window's title count as codes too.

func hasCode(s string) bool {
	if !strings.Contains(s, "\x1b") && !strings.Contains(s, `\u001b`) && !strings.Contains(s, `\x1b`) {
		return false
	}
	_, end := nextCode(s)
	return end > 0
}

// nextCode returns the extent of the first code in s, or 0 and 0. Its escape
// character may be spelled out, as JSON and Go do.
func nextCode(s string) (start, end int) {
	for i := 0; ; {
		n := strings.IndexAny(s[i:], "[]")
		if n < 0 {
			return 0, 0
		}
		bracket := i + n
		i = bracket + 1
		start = escapeBefore(s[:bracket])
		if start == bracket {
			continue
		}
		if s[bracket] == ']' {
			if _, end = oscEnd(s, start, bracket); end > 0 {
				return start, end
			}
			continue
		}
		last := skip(s, i, func(c byte) bool { return isDigit(c) || in(";:?", c) })
		if in("mKJHABCDGhl", at(s, last)) {
			return len(strings.TrimSuffix(s[:start], "\x1b(B")), last + 1 // as tput resets
		}
	}
}

// oscEnd returns the end of the text of an operating system command, such as a
// hyperlink, and the end of its terminator, or 0 and 0 if it has none. Its escape
// character goes from start to bracket.
func oscEnd(s string, start, bracket int) (textEnd, end int) {
	escape := s[start:bracket]
	slashes := skip(escape, 0, func(c byte) bool { return c == '\\' })
	textEnd = skip(s, bracket, func(c byte) bool { return c >= ' ' && (slashes == 0 || c != '\\') })
	rest := s[textEnd:]
	if after, ok := strings.CutPrefix(rest, escape); ok {
		n := max(2*slashes, 1) // a backslash, quoted as often as the escape character
		if len(after) < n || strings.Count(after[:n], `\`) != n {
			return 0, 0
		}
		return textEnd, textEnd + len(escape) + n
	}
	if at(rest, 0) == '\a' {
		return textEnd, textEnd + 1
	}
	for _, bell := range [...]string{"a", "u0007", "x07"} {
		if slashes > 0 && strings.HasPrefix(rest, escape[:slashes]) && strings.HasPrefix(rest[slashes:], bell) {
			return textEnd, textEnd + slashes + len(bell)
		}
	}
	return 0, 0
}

// insideCodes masks the text that a terminal does not show, such as the address of a hyperlink.
func (m *masker) insideCodes(s string, p place) string {
	var secrets []span
	for read := 0; len(secrets) <= maxSpans; {
		start, end := nextCode(s[read:])
		if end == 0 || m.watch.Stop(end) {
			break
		}
		start, read = read+start, read+end
		if bracket := start + strings.IndexAny(s[start:read], "[]"); s[bracket] == ']' {
			textEnd, _ := oscEnd(s, start, bracket)
			text := bracket + 1
			for _, found := range m.find(s[text:textEnd], p) {
				secrets = append(secrets, span{text + found.start, text + found.end, found.kind})
			}
		}
	}
	return m.cover(s, secrets)
}

// escapeBefore returns the start of the escape character that ends s, or len(s).
func escapeBefore(s string) int {
	switch at(s, len(s)-1) {
	case '\x1b':
		return len(s) - 1
	case 'b':
		for _, spelling := range [...]string{`\u001b`, `\x1b`} {
			if strings.HasSuffix(s, spelling) {
				return skipBack(s, len(s)-len(spelling), func(c byte) bool { return c == '\\' })
			}
		}
	}
	return len(s)
}

// A code is the place of a colour code.
type code struct {
	start, end int // in the coloured text
	at         int // in the text without codes
}

func withoutCodes(s string) (plain string, codes []code) {
	var b strings.Builder
	kept := 0
	for start, end := nextCode(s); end > 0; start, end = nextCode(s[kept:]) {
		b.WriteString(s[kept : kept+start])
		if last := len(codes) - 1; start == 0 && last >= 0 {
			codes[last].end = kept + end
		} else {
			codes = append(codes, code{kept + start, kept + end, b.Len()})
		}
		kept += end
	}
	b.WriteString(s[kept:])
	return b.String(), codes
}

// coloured masks s as a terminal shows it, and keeps its codes.
func (m *masker) coloured(s string, p place) string {
	s = m.insideCodes(s, p)
	plain, codes := withoutCodes(s)
	spans := m.find(plain, p)
	// A code may be all that parts a token from the word before it.
	for _, found := range m.scan(s, p) {
		i, follows := slices.BinarySearchFunc(codes, found.start, func(c code, start int) int {
			return cmp.Compare(c.end, start)
		})
		if follows && (i+1 == len(codes) || found.end <= codes[i+1].start) {
			spans = append(spans, span{codes[i].at, codes[i].at + found.end - found.start, found.kind})
		}
	}
	if strings.Contains(s, "\x1b") && isDocument(plain) {
		// JSON tells more than its text. Where the two disagree, the colours go.
		masked := m.content(plain, p)
		if masked == plain {
			return s
		}
		if masked != new(masker).cover(plain, slices.Clone(spans)) {
			return masked
		}
	}
	spans = m.withoutSpared(plain, spans)
	if len(spans) == 0 || m.watch.Err() != nil {
		return s
	}
	return m.paint(s, plain, codes, merge(spans, len(plain)))
}

// paint masks the secrets in plain, and puts back the codes of s. Those that
// stood inside a secret follow its mask.
func (m *masker) paint(s, plain string, codes []code, secrets []span) string {
	var b strings.Builder
	b.Grow(len(s) + len(Mask))
	kept := 0
	copyTo := func(end int) {
		for ; len(codes) > 0 && codes[0].at <= end; codes = codes[1:] {
			next := max(kept, codes[0].at)
			b.WriteString(plain[kept:next])
			b.WriteString(s[codes[0].start:codes[0].end])
			kept = next
		}
		b.WriteString(plain[kept:end])
	}
	for _, secret := range secrets {
		copyTo(secret.start)
		b.WriteString(Mask)
		kept = secret.end
		m.note(plain[secret.start:secret.end], secret.kind)
	}
	copyTo(len(plain))
	return b.String()
}
