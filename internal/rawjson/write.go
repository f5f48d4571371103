package rawjson

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendString appends s as a JSON string with no needless escapes. Bytes
// that are not UTF-8 become U+FFFD.
func AppendString(dst []byte, s string) []byte {
	dst = append(slices.Grow(dst, len(s)+2), '"')
	if skipPlain(s, 0) == len(s) && utf8.ValidString(s) {
		return append(append(dst, s...), '"')
	}
	for _, r := range s {
		dst = appendRune(dst, r)
	}
	return append(dst, '"')
}

// Quote returns s as [AppendString] writes it.
func Quote(s string) string { return string(AppendString(nil, s)) }

func appendRune(dst []byte, r rune) []byte {
	if r >= utf8.RuneSelf && !utf16.IsSurrogate(r) || r < utf8.RuneSelf && !needsEscape(byte(r)) {
		return utf8.AppendRune(dst, r)
	}
	if i := strings.IndexRune("\"\\\b\f\n\r\t", r); i >= 0 {
		return append(dst, '\\', `"\bfnrt`[i])
	}
	return fmt.Appendf(dst, `\u%04x`, r)
}

// AppendCompact appends the valid JSON value raw on one line and with no
// needless escapes, so that a script that searches the text finds what a
// parser would.
func AppendCompact(dst []byte, raw string) []byte {
	dst = slices.Grow(dst, len(raw))
	quoted, kept := false, 0
	for i := 0; i < len(raw); {
		switch c := raw[i]; {
		case c == '\\':
			r, size := unescape(raw[i:])
			dst = appendRune(append(dst, raw[kept:i]...), r)
			i += size
			kept = i
		case c <= ' ' && !quoted:
			dst = append(dst, raw[kept:i]...)
			i++
			kept = i
		default:
			quoted = quoted != (c == '"')
			i++
		}
		if quoted {
			i = skipPlain(raw, i)
		}
	}
	return append(dst, raw[kept:]...)
}

// Marshal encodes v as [AppendCompact] would write it. A value that nests too
// deep, or whose MarshalJSON panics, is an error.
func Marshal(v any) (raw string, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("encoding %T panicked: %v", v, p)
		}
	}()
	if message, ok := v.(json.RawMessage); ok {
		if raw = string(message); Valid(raw) == nil {
			return string(AppendCompact(nil, raw)), nil
		}
	}
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return "", err
	}
	raw = strings.TrimSuffix(b.String(), "\n")
	if err := Valid(raw); err != nil {
		return "", err
	}
	if !strings.Contains(raw, `\u`) && !strings.Contains(raw, `\/`) { // the only escapes that can be needless
		return raw, nil
	}
	return string(AppendCompact(nil, raw)), nil
}

// Equal reports whether two texts differ at most in spelling and key order.
func Equal(a, b string) bool {
	const large = 64 << 10 // decoded, a text takes many times its size
	if a == b {
		return true
	}
	if len(a) > large && Check(a) == nil && Check(b) == nil && leafSum(a) != leafSum(b) {
		return false
	}
	var x, y any
	return Unmarshal(a, &x) == nil && Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

// leafSum is the same for equal values that repeat no key.
func leafSum(raw string) (sum uint64) {
	_, _ = Rewrite(raw, nil, func(leaf Leaf) string {
		hash := uint64(len(leaf.Text))
		for i := range len(leaf.Text) {
			hash = hash*31 + uint64(leaf.Text[i])
		}
		sum += hash
		return leaf.Text
	})
	return sum
}
