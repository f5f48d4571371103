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

// Unmarshal is like [json.Unmarshal], but a number that lands in an interface
// stays a [json.Number] and so keeps every digit.
func Unmarshal(raw string, v any) error {
	if err := Valid(raw); err != nil {
		return err
	}
	dec := json.NewDecoder(strings.NewReader(raw))
	dec.UseNumber()
	return dec.Decode(v)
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

// An Object builds a JSON object, key by key. The zero value is empty.
type Object struct{ buf []byte }

// Grow makes room for n more bytes.
func (o *Object) Grow(n int) { o.buf = slices.Grow(o.buf, n) }

// Raw adds a key with a valid JSON value.
func (o *Object) Raw(key, raw string) { o.buf = AppendCompact(o.key(key), raw) }

// String adds a key with a string.
func (o *Object) String(key, s string) { o.buf = AppendString(o.key(key), s) }

// Open adds a key with an object, which takes the keys added before
// [Object.Close].
func (o *Object) Open(key string) { o.buf = append(o.key(key), '{') }

// Close ends the object that [Object.Open] began.
func (o *Object) Close() { o.buf = append(o.buf, '}') }

// Bytes ends the object and returns it.
func (o *Object) Bytes() []byte {
	if len(o.buf) == 0 {
		return []byte("{}")
	}
	return append(o.buf, '}')
}

func (o *Object) key(key string) []byte {
	switch {
	case len(o.buf) == 0:
		o.buf = append(o.buf, '{')
	case o.buf[len(o.buf)-1] != '{':
		o.buf = append(o.buf, ',')
	}
	return append(AppendString(o.buf, key), ':')
}
