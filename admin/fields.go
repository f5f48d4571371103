package admin

import (
	"bytes"
	"encoding/json"
)

// A field is one argument of a call, as text. The page shows these and never
// parses arguments itself: JavaScript would round large numbers and reorder keys.
type field struct {
	Name   string `json:"name"`
	Text   string `json:"text"`
	String bool   `json:"string"` // else Text is JSON
}

// fieldsOf returns the members of an object in their order. Any other value is one
// field with no name.
func fieldsOf(args json.RawMessage) []field {
	fields, dec := []field{}, json.NewDecoder(bytes.NewReader(args))
	if open, _ := dec.Token(); open != json.Delim('{') {
		return []field{fieldOf("", args)}
	}
	for dec.More() {
		var value json.RawMessage
		key, _ := dec.Token()
		name, ok := key.(string)
		if !ok || dec.Decode(&value) != nil {
			return []field{fieldOf("", args)}
		}
		fields = append(fields, fieldOf(name, value))
	}
	return fields
}

func fieldOf(name string, value json.RawMessage) field {
	var s string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &s) == nil {
		return field{name, s, true}
	}
	// A short value reads best on one line, and a deep one would be mostly indents.
	var indented bytes.Buffer
	nested := bytes.Count(value, []byte("{")) + bytes.Count(value, []byte("["))
	if len(value) > 60 && len(value) <= 8<<10 && nested <= 32 && json.Indent(&indented, value, "", "  ") == nil {
		value = indented.Bytes()
	}
	return field{name, string(value), false}
}
