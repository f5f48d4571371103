package rawjson

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// Update returns the JSON value raw as the successor of old, which it does not
// change. Whatever raw leaves as it was keeps its Go type: a value that JSON
// has been through would come back as maps, slices and [encoding/json.Number].
func Update(old any, raw string) (v any, err error) {
	if was, err := Marshal(old); err == nil && Equal(was, raw) {
		return old, nil
	}
	switch old := old.(type) {
	case map[string]any:
		if IsObject(raw) {
			members := map[string]any{}
			for key, value := range Members(raw) {
				if members[key], err = Update(old[key], value); err != nil {
					return nil, err
				}
			}
			return members, nil
		}
	case []any:
		if values := slices.Collect(Elements(raw)); values != nil {
			elements := append(slices.Clone(old), make([]any, len(values))...)[:len(values)]
			for i, value := range values {
				if elements[i], err = Update(elements[i], value); err != nil {
					return nil, err
				}
			}
			return elements, nil
		}
	case nil:
	default:
		if raw[0] == '{' || raw[0] == '[' {
			if typed, ok := DecodeAs(reflect.TypeOf(old), raw); ok {
				return typed, nil
			}
		}
	}
	err = Unmarshal(raw, &v)
	return v, err
}

// DecodeAs decodes raw into a new t, and reports whether nothing was lost.
func DecodeAs(t reflect.Type, raw string) (v any, ok bool) {
	defer func() { _ = recover() }() // an UnmarshalJSON that panics is one that fails
	p := reflect.New(t)
	if Unmarshal(raw, p.Interface()) != nil {
		return nil, false
	}
	v = p.Elem().Interface()
	again, err := Marshal(v)
	return v, err == nil && Equal(again, raw)
}

// Convert returns v as a T, by way of JSON unless it is one already. It fails
// where a field would be lost, and on a null that a T cannot be.
func Convert[T any](v any) (value T, ok bool) {
	if _, isJSON := v.(json.RawMessage); !isJSON {
		if value, ok = v.(T); ok {
			return value, true
		}
	}
	raw, err := Marshal(v)
	nilable := slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Map, reflect.Slice},
		reflect.TypeFor[T]().Kind())
	if err != nil || raw == "null" && !nilable {
		return value, false
	}
	if message, isJSON := any(&value).(*json.RawMessage); isJSON {
		*message = json.RawMessage(raw)
		return value, true
	}
	dec := json.NewDecoder(strings.NewReader(raw))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	ok = dec.Decode(&value) == nil
	return value, ok
}
