package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/hooks/hooks/internal/rawjson"
)

// Value masks v as [Redactor.JSON] would mask its encoding, except that a
// []byte is read as the text that it holds. It never changes v, and returns v
// itself when it is clean.
//
// In a map[string]any or a []any, clean parts are shared with v. Any other
// value with a secret is rebuilt from its masked encoding: in its own type if
// that can hold it, else as maps and slices. A cycle, or a value that JSON
// cannot hold, is an error.
func (r *Redactor) Value(v any) (masked any, changed bool, err error) {
	masked, changed, err = r.masker().value(v, place{}, 0)
	if err != nil {
		return nil, false, fmt.Errorf("masking secrets: %w", err)
	}
	return masked, changed, nil
}

func (m *masker) value(v any, p place, depth int) (any, bool, error) {
	if depth > rawjson.MaxDepth {
		return nil, false, rawjson.ErrTooDeep // which is where a cycle ends, too
	}
	switch t := v.(type) {
	case nil, bool:
		return v, false, nil
	case string:
		if masked := m.string(t, p); masked != t {
			return masked, true, nil
		}
		return v, false, nil
	case map[string]any:
		return m.object(t, p, depth+1)
	case []any:
		return m.array(t, p, depth+1)
	}
	return m.encoded(v, p)
}

func (m *masker) object(members map[string]any, p place, depth int) (any, bool, error) {
	out, copied := members, false
	var secretKeys []string
	for key, v := range members {
		inner := p.under(key)
		if isValueField(key) {
			inner = inner.labelled(labelIn(members))
		}
		masked, changed, err := m.value(v, inner, depth)
		if err != nil {
			return nil, false, err
		}
		if m.string(key, place{}) != key {
			secretKeys, changed = append(secretKeys, key), true
		}
		if !changed {
			continue
		}
		if !copied {
			out, copied = maps.Clone(members), true
		}
		out[key] = masked
	}
	if secretKeys != nil {
		m.rename(out, secretKeys)
	}
	return out, copied, nil
}

// rename masks the given keys of members in place.
func (m *masker) rename(members map[string]any, keys []string) {
	var names rawjson.Names
	for key := range members {
		names.Reserve(key)
	}
	slices.Sort(keys) // so that they are numbered the same way every time
	for _, key := range keys {
		members[names.Rename(key, m.string(key, place{}))] = members[key]
		delete(members, key)
	}
}

func (m *masker) array(elements []any, p place, depth int) (any, bool, error) {
	out, copied := elements, false
	var previous string
	for i, v := range elements {
		s, _ := v.(string)
		masked, changed, err := m.value(v, p.after(previous, s), depth)
		previous = s
		if err != nil {
			return nil, false, err
		}
		if !changed {
			continue
		}
		if !copied {
			out, copied = slices.Clone(elements), true
		}
		out[i] = masked
	}
	return out, copied, nil
}

// encoded masks v by way of its JSON, so that tags and marshalers decide what
// is seen, as they will for whoever receives it.
func (m *masker) encoded(v any, p place) (any, bool, error) {
	raw, err := rawjson.Marshal(v)
	if err != nil {
		return nil, false, err
	}
	m.findBlobs(reflect.ValueOf(v), map[visit]bool{})
	masked := m.jsonAt(raw, p)
	m.blobs = nil
	if masked == raw {
		return v, false, nil
	}
	if typed, ok := rawjson.DecodeAs(reflect.TypeOf(v), masked); ok {
		return typed, true, nil
	}
	var plain any
	err = rawjson.Unmarshal(masked, &plain)
	return plain, true, err
}

// A visit identifies a pointer, a map or a slice.
type visit struct {
	typ     reflect.Type
	address uintptr
	length  int
}

// findBlobs notes the encoding of each []byte in v. JSON alone does not tell
// it from a string, and base64 would hide a secret from the scan.
func (m *masker) findBlobs(v reflect.Value, seen map[visit]bool) {
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
		at := visit{typ: v.Type(), address: v.Pointer()}
		if kind == reflect.Slice {
			at.length = v.Len()
		}
		if seen[at] { // a field that JSON skips may close a cycle
			return
		}
		seen[at] = true
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		m.findBlobs(v.Elem(), seen)
	case reflect.Struct:
		// A field that JSON skips may also be in use by another goroutine.
		if reflect.PointerTo(v.Type()).Implements(reflect.TypeFor[json.Marshaler]()) {
			return
		}
		for field, value := range v.Fields() {
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
				m.findBlobs(value, seen)
			}
		}
	case reflect.Map:
		for _, value := range v.Seq2() {
			m.findBlobs(value, seen)
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
			if m.blobs == nil {
				m.blobs = map[string]bool{}
			}
			m.blobs[base64.StdEncoding.EncodeToString(v.Bytes())] = true
			return
		}
		for i := range v.Len() {
			m.findBlobs(v.Index(i), seen)
		}
	}
}
