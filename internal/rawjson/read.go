package rawjson

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// IsObject reports whether the JSON value raw is an object.
func IsObject(raw string) bool { return (&scanner{s: raw}).peek() == '{' }

// Members yields the decoded keys and raw values of the object raw, in order,
// repeats included. It yields nothing for any other value, and stops where
// raw is invalid.
func Members(raw string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		sc := scanner{s: raw}
		for separator := byte('{'); sc.peek() == separator; separator = ',' {
			key, ok := sc.next()
			if !ok || key[0] != '"' || sc.peek() != ':' {
				return
			}
			if value, ok := sc.next(); !ok || !yield(unquote(key), value) {
				return
			}
		}
	}
}

// Elements yields the raw values of the array raw, as [Members] does those of
// an object.
func Elements(raw string) iter.Seq[string] {
	return func(yield func(value string) bool) {
		sc := scanner{s: raw}
		for separator := byte('['); sc.peek() == separator; separator = ',' {
			if value, ok := sc.next(); !ok || !yield(value) {
				return
			}
		}
	}
}

// Scalars yields the [Text] of each element of the array that raw starts with. An
// object or an array among them ends it, and is not read.
func Scalars(raw string) iter.Seq[string] {
	return func(yield func(text string) bool) {
		sc := scanner{s: raw}
		for separator := byte('['); sc.peek() == separator; separator = ',' {
			ahead := scanner{s: raw, i: sc.i + 1}
			if c := ahead.peek(); c == '{' || c == '[' {
				return
			}
			if value, ok := sc.next(); !ok || !yield(Text(value)) {
				return
			}
		}
	}
}

// next steps over one byte of punctuation and returns the value after it.
func (sc *scanner) next() (string, bool) {
	sc.i++
	sc.peek()
	start := sc.i
	err := sc.value(0)
	return sc.s[start:sc.i], err == nil
}

// Field returns the raw value of the first key of the object raw that equals
// key in any case, or "" if there is none.
func Field(raw, key string) string {
	for k, value := range Members(raw) {
		if strings.EqualFold(k, key) {
			return value
		}
	}
	return ""
}

// String decodes the valid JSON value raw if it is a string.
func String(raw string) (s string, ok bool) {
	if len(raw) < 2 || raw[0] != '"' {
		return "", false
	}
	return unquote(raw), true
}

// Text returns a JSON string decoded, null as "", and any other value as it
// is written.
func Text(raw string) string {
	if s, ok := String(raw); ok || raw == "null" {
		return s
	}
	return raw
}

// unquote decodes a valid JSON string. As in encoding/json, half a surrogate
// pair becomes U+FFFD.
func unquote(quoted string) string {
	s := quoted[1 : len(quoted)-1]
	i := strings.IndexByte(s, '\\')
	if i < 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for ; i >= 0; i = strings.IndexByte(s, '\\') {
		r, size := unescape(s[i:])
		b.WriteString(s[:i])
		b.WriteRune(r)
		s = s[i+size:]
	}
	b.WriteString(s)
	return b.String()
}

// unescape decodes the valid escape that s starts with. Half a surrogate pair
// is returned as it is.
func unescape(s string) (r rune, size int) {
	r, ok := hexEscape(s)
	if !ok {
		return rune("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, s[1])]), 2
	}
	if low, ok := hexEscape(s[6:]); ok {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func hexEscape(s string) (rune, bool) {
	if len(s) < 6 || s[0] != '\\' || s[1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}
