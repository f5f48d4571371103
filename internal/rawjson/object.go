package rawjson

import (
	"slices"
	"strconv"
	"time"
)

// An Object builds a JSON object, key by key. The zero value is empty.
type Object struct{ buf []byte }

// Grow makes room for n more bytes.
func (o *Object) Grow(n int) { o.buf = slices.Grow(o.buf, n) }

// Raw adds a key with a valid JSON value.
func (o *Object) Raw(key, raw string) { o.buf = AppendCompact(o.key(key), raw) }

// String adds a key with a string.
func (o *Object) String(key, s string) { o.buf = AppendString(o.key(key), s) }

// Int adds a key with a number.
func (o *Object) Int(key string, n int64) { o.buf = strconv.AppendInt(o.key(key), n, 10) }

// Time adds a key with a time, as [time.Time.MarshalJSON] writes it.
func (o *Object) Time(key string, t time.Time) {
	o.buf = append(t.AppendFormat(append(o.key(key), '"'), time.RFC3339Nano), '"')
}

// Optional adds a key with a string, unless that is empty.
func (o *Object) Optional(key, s string) {
	if s != "" {
		o.String(key, s)
	}
}

// Flag adds a key with true, if it is set.
func (o *Object) Flag(key string, set bool) {
	if set {
		o.buf = append(o.key(key), "true"...)
	}
}

// Objects adds a key with a list of n objects, unless n is 0. Fill adds the keys of each.
func (o *Object) Objects(key string, n int, fill func(i int)) {
	if n == 0 {
		return
	}
	o.buf = append(o.key(key), '[')
	for i := range n {
		if i > 0 {
			o.buf = append(o.buf, ',')
		}
		o.buf = append(o.buf, '{')
		fill(i)
		o.Close()
	}
	o.buf = append(o.buf, ']')
}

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
