package redact

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/hooks/hooks/internal/rawjson"
)

// Value masks v as [Redactor.JSON] would mask its encoding, except that a
// []byte is read as the text that it holds, if any. It never changes v, and returns v
// itself when it is clean.
//
// In a map[string]any or a []any, clean parts are shared with v. Any other
// value with a secret is rebuilt from its masked encoding: in its own type if
// that can hold it, else as maps and slices. A cycle, or a value that JSON
// cannot hold, is an error.
func (r *Redactor) Value(v any) (masked any, changed bool, err error) {
	return r.masker().whole(v)
}

// Bounded is [Redactor.Value] for a hook. It refuses a value that is too large
// for [CheckSize], and fails soon after ctx has ended.
func (r *Redactor) Bounded(ctx context.Context, v any) (masked any, changed bool, err error) {
	if err := CheckSize(v); err != nil {
		return nil, false, fmt.Errorf("it is %w", err)
	}
	m := r.Under(NewWatch(ctx)).masker()
	m.bounded = true
	return m.whole(v)
}

func (m *masker) whole(v any) (masked any, changed bool, err error) {
	masked, changed, err = m.value(v, place{}, 0)
	if err = cmp.Or(m.watch.Err(), err); err != nil {
		return nil, false, fmt.Errorf("masking secrets: %w", err)
	}
	return masked, changed, nil
}

func (m *masker) value(v any, p place, depth int) (any, bool, error) {
	if depth > rawjson.MaxDepth {
		return nil, false, rawjson.ErrTooDeep // which is where a cycle ends, too
	}
	if m.watch.Stop(1) {
		return nil, false, m.watch.Err()
	}
	if !p.secret && m.finder == nil && m.literals == nil && isNumber(v) {
		return v, false, nil
	}
	switch t := v.(type) {
	case nil, bool:
		return v, false, nil
	case []byte:
		if masked, changed := m.bytes(t, p); changed {
			return masked, true, nil
		}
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

// isNumber knows the numbers that decoded JSON is made of.
func isNumber(v any) bool {
	switch n := v.(type) {
	case int, int64:
		return true
	case float64:
		return !math.IsNaN(n) && !math.IsInf(n, 0)
	case json.Number:
		return n != "" && in("-0123456789", n[0]) && rawjson.Valid(string(n)) == nil
	}
	return false
}

func (m *masker) object(members map[string]any, p place, depth int) (any, bool, error) {
	out, copied := members, false
	var secretKeys []string
	var siblings *record
	for key, v := range members {
		inner := p.under(key)
		if isValueField(key) {
			inner = inner.labelled(labelIn(members))
		}
		s, _ := v.(string)
		if needsRecord(inner.key, s) {
			if siblings == nil {
				siblings = new(recordOf(members))
			}
			inner.record = *siblings
		}
		masked, changed, err := m.value(v, inner, depth)
		if err != nil {
			return nil, false, err
		}
		if m.string(key, place{isKey: true}) != key {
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
		members[names.Rename(key, m.string(key, place{isKey: true}))] = members[key]
		delete(members, key)
	}
}

func (m *masker) array(elements []any, p place, depth int) (any, bool, error) {
	p.inCommand = p.isCommand() || slices.ContainsFunc(elements, func(v any) bool {
		s, _ := v.(string)
		return isOption(s)
	})
	out, copied := m.words(elements, p)
	var previous string
	for i, v := range out {
		s, _ := v.(string)
		masked, changed, err := m.value(v, p.after(previous, s, len(out) == 2), depth)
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

// words masks elements as the words of a command, if that is what they are.
func (m *masker) words(elements []any, p place) (masked []any, changed bool) {
	if !p.inCommand {
		return elements, false
	}
	words := make([]string, len(elements))
	for i, v := range elements {
		words[i], _ = v.(string)
		if isNumber(v) {
			words[i], _ = rawjson.Marshal(v) // a number has an encoding
		}
	}
	masked = elements
	for i, secrets := range m.secretsInWords(p.program, words) {
		if words[i] == "" || words[i] == "0" {
			continue
		}
		if !changed {
			masked, changed = slices.Clone(elements), true
		}
		if isNumber(elements[i]) {
			masked[i] = json.Number(m.number(words[i], p, true))
		} else {
			masked[i] = m.cover(words[i], secrets)
		}
	}
	return masked, changed
}

// encoded masks v by way of its JSON, so that tags and marshalers decide what
// is seen, as they will for whoever receives it.
func (m *masker) encoded(v any, p place) (any, bool, error) {
	raw, err := rawjson.Marshal(v)
	if m.encodedSize += len(raw); m.bounded && m.encodedSize > rawjson.MaxSize {
		return nil, false, fmt.Errorf("as JSON it is %w", rawjson.ErrTooLarge)
	}
	if err == nil {
		err = m.findBlobs(v)
	}
	if err != nil {
		return nil, false, err
	}
	masked := m.jsonAt(raw, p)
	m.blobs = nil
	if masked == raw || m.watch.Err() != nil {
		return v, false, nil
	}
	if _, ok := v.(json.RawMessage); ok {
		return json.RawMessage(masked), true, nil
	}
	if typed, ok := rawjson.DecodeAs(reflect.TypeOf(v), masked); ok {
		return typed, true, nil
	}
	var plain any
	err = rawjson.Unmarshal(masked, &plain)
	return plain, true, err
}

// findBlobs notes the encoding of each []byte in v, which has been encoded. JSON
// alone does not tell it from a string, and base64 would hide a secret from the scan.
func (m *masker) findBlobs(v any) error {
	s := survey{room: math.MaxInt, bytes: func(b []byte) {
		if m.blobs == nil {
			m.blobs = map[string]bool{}
		}
		m.blobs[base64.StdEncoding.EncodeToString(b)] = true
	}}
	return s.walk(reflect.ValueOf(v), 0)
}
