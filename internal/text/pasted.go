package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain undoes what a document does to typed text: it drops invisible
// characters, and turns other spaces, curly quotes and long dashes into those
// of a keyboard.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
			return r
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.IsSpace(r):
			return ' '
		case IsLongDash(r):
			return '-'
		case strings.ContainsRune("‘’‚‛", r):
			return '\''
		case strings.ContainsRune("“”„‟«»", r):
			return '"'
		case '！' <= r && r <= '～': // the full-width forms of ASCII
			return r - '！' + '!'
		}
		return r
	}, s)
}

// IsLongDash reports whether r is a dash other than a keyboard's.
func IsLongDash(r rune) bool { return r != '-' && unicode.Is(unicode.Dash, r) }
