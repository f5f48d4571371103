package session

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A digester hides the text that a session remembers. It is the session's id, so that
// equal words of two sessions have nothing in common.
type digester string

// digestLen is the length of a digest, as 8 bytes in base64.
const digestLen = 11

// value returns the same digest for all spellings of one target.
func (d digester) value(text string) string {
	sum := sha256.Sum256([]byte(string(d) + "\x00" + canonical(text)))
	return base64.RawURLEncoding.EncodeToString(sum[:8])
}

// words returns text with a digest in place of each word. The punctuation between
// words stays, and any run of spaces is one. So where a text stands as whole words
// in another, its result is a part of the other's.
func (d digester) words(text string) string {
	var b strings.Builder
	for field := range strings.FieldsFuncSeq(text, isSpace) {
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		for field != "" {
			end := wordEnd(field)
			before, word, after := trimPunctuation(field[:end])
			b.WriteString(before)
			switch {
			case isFileName(word):
				b.WriteString(d.value("file " + word)) // which no URL equals
			case word != "":
				b.WriteString(d.value(word))
			}
			b.WriteString(after)

			rest := strings.TrimLeftFunc(field[end:], isSeparator)
			b.WriteString(field[end : len(field)-len(rest)])
			field = rest
		}
	}
	return b.String()
}

// wordEnd returns where the word at the start of s ends. In scripts that are written
// without spaces, that is also where an address starts or ends.
func wordEnd(s string) int {
	first, _ := utf8.DecodeRuneInString(s)
	for i, r := range s {
		if isSeparator(r) || isUnspaced(r) != isUnspaced(first) {
			return i
		}
	}
	return len(s)
}

// trimPunctuation takes off what a sentence puts around a word. Inside a word it
// stays, since bob@a.example.test is not bob@a.example with more after it.
func trimPunctuation(s string) (before, word, after string) {
	word = strings.TrimLeft(s, "'‘*#@")
	before = s[:len(s)-len(word)]
	word = strings.TrimRight(word, ".:!?*'’")
	word = strings.TrimSuffix(strings.TrimSuffix(word, "'s"), "’s")
	return before, word, s[len(before)+len(word):]
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff' }

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// isSeparator reports whether r is in no address, name or id.
func isSeparator(r rune) bool {
	return strings.ContainsRune(",;()<>[]{}\"`|“”„«»—…，。、；：！？（）「」『』【】", r)
}

func isUnspaced(r rune) bool {
	return r >= 0x0e00 && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) || r == 'ー')
}

// fold returns s in lower case. A letter such as the Kelvin sign stays as it is, since
// a mail server need not take it for the k that it looks like.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); r < utf8.RuneSelf || lower >= utf8.RuneSelf {
			return lower
		}
		return r
	}, s)
}
