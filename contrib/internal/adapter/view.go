package adapter

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/text"
)

type object = map[string]any

// view returns v as hooks see it. It shares no memory with v, so no hook can
// edit a result that the tool keeps.
func (f Format[R]) view(v any) (any, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case []byte:
		return bytes.Clone(v), nil
	}
	raw, err := rawjson.Marshal(v)
	if err != nil {
		return nil, err
	}
	var doc any
	if err := rawjson.Unmarshal(raw, &doc); err != nil {
		return nil, err
	}
	for _, path := range f.Binary {
		decodeAt(doc, path)
	}
	return doc, nil
}

// decodeAt replaces the base64 at a path with its bytes, in each element of the
// lists on the way.
func decodeAt(doc any, path string) {
	switch doc := doc.(type) {
	case []any:
		for _, element := range doc {
			decodeAt(element, path)
		}
	case object:
		key, rest, deeper := strings.Cut(path, ".")
		if deeper {
			decodeAt(doc[key], rest)
		} else if encoded, ok := doc[key].(string); ok {
			// A token that was never encoded can pass for the other forms of base64.
			data, encoding, err := text.DecodeBase64(encoded)
			if err == nil && (encoding == base64.StdEncoding || redact.New().String(encoded) == encoded) {
				doc[key] = data
			}
		}
	}
}

// Unmarshal decodes a hook's replacement. It keeps every digit of a number, and
// fails on a key for which v has no field.
func Unmarshal(data []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	return dec.Decode(v)
}
