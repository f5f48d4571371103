// Package text folds, cuts and quotes strings that come from outside.
package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Mark stands where text was cut.
const Mark = "…[cut]"

const markLen = 6 // characters in Mark

// AppendFold appends a form of s that is the same for exactly the strings
// that [strings.EqualFold] holds equal. ASCII letters become lower case.
func AppendFold(dst []byte, s string) []byte {
	for _, r := range s {
		if r >= utf8.RuneSelf {
			// SimpleFold climbs through the cases of r, then wraps to the least.
			next := unicode.SimpleFold(r)
			for next > r {
				r, next = next, unicode.SimpleFold(next)
			}
			r = next
		}
		if 'A' <= r && r <= 'Z' {
			r += 'a' - 'A'
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// Fold returns s as [AppendFold] writes it.
func Fold(s string) string { return string(AppendFold(nil, s)) }

// Head returns the start of s as valid UTF-8 of at most limit characters,
// the [Mark] of a cut included.
func Head(s string, limit int) string { return cut(s, limit, limit-markLen) }

// Tail is like [Head], but keeps the end.
func Tail(s string, limit int) string { return cut(s, limit, 0) }

// Ends is like [Head], but keeps the start and the end.
func Ends(s string, limit int) string { return cut(s, limit, (limit-markLen)/2) }

func cut(s string, limit, head int) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if len(s) <= limit || utf8.RuneCountInString(s) <= limit {
		return s
	}
	// The middle need not be read, except for a margin in which characters may join.
	const margin = 1024
	tail := limit - markLen - head
	start := s[:min(len(s), head*utf8.UTFMax+margin)]
	end := strings.ToValidUTF8(s[max(0, len(s)-tail*utf8.UTFMax-margin):], "")
	kept, _ := cutAfter(start, head, false)
	_, last := cutAfter(end, utf8.RuneCountInString(end)-tail, true)
	return kept + Mark + last
}

// cutAfter cuts s after n characters. Where that would part a letter from its
// accent or split an emoji, it cuts before that, or with beyond, after it.
func cutAfter(s string, n int, beyond bool) (before, after string) {
	after = s
	for state := -1; n > 0 && after != ""; {
		cluster, rest, _, next := uniseg.FirstGraphemeClusterInString(after, state)
		if n -= utf8.RuneCountInString(cluster); n < 0 && !beyond {
			break
		}
		after, state = rest, next
	}
	return s[:len(s)-len(after)], after
}

// JoinLines returns b on the line after a.
func JoinLines(a, b string) string {
	if a == "" || b == "" || strings.HasSuffix(a, "\n") {
		return a + b
	}
	return a + "\n" + b
}

// Printable returns s as one line that is safe on a terminal: control and
// formatting characters are spelled out as Go escapes.
func Printable(s string) string { return escape(s, "") }

// PrintableLines is like [Printable], but keeps line breaks and tabs, and the
// joiners that some scripts and emoji need.
func PrintableLines(s string) string {
	return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t\u200c\u200d")
}

func escape(s, kept string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) || strings.ContainsRune(kept, r) {
			b.WriteRune(r)
			continue
		}
		b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
	}
	return b.String()
}
