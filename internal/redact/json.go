package redact

import (
	"encoding/base64"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
)

// maxQuoted bounds JSON inside a string inside JSON, since each level reads
// the text again. What lies deeper is masked whole.
const maxQuoted = 8

// JSON returns the valid JSON value raw with its secrets masked, in keys and
// in strings, and in JSON that strings hold. Every other byte is kept, and a
// clean value is returned as it is.
//
// At any depth under a [SecretKey], a string becomes [Mask] and a number 0.
// Booleans, null, times, empty strings and references such as "${TOKEN}" stay.
// So no value changes its JSON type, and the result still decodes into most
// Go types that raw did.
func (r *Redactor) JSON(raw string) string { return r.masker().json(raw) }

// Find reports the kinds of secret that [Redactor.JSON] would mask in raw.
func (r *Redactor) Find(raw string) Kinds {
	m := r.masker()
	m.json(raw)
	return m.found
}

func (m *masker) json(raw string) string { return m.jsonUnder(raw, false) }

// jsonUnder masks raw, which may itself sit under a secret key.
func (m *masker) jsonUnder(raw string, secret bool) string {
	masked, err := rawjson.Rewrite(raw, SecretKey, func(leaf rawjson.Leaf) string {
		leaf.Marked = leaf.Marked || secret && !leaf.IsKey
		return m.leaf(leaf)
	})
	if err != nil {
		return settle(raw, m.text) // a caller's mistake must not leak a secret
	}
	return masked
}

func (m *masker) leaf(leaf rawjson.Leaf) string {
	s := leaf.Text
	switch {
	case leaf.IsNumber:
		if !leaf.Marked || s == "0" {
			return s
		}
		m.found |= Credential
		return "0"
	case m.blobs[s] && !leaf.IsKey:
		b, _ := base64.StdEncoding.DecodeString(s) // findBlobs encoded it
		return base64.StdEncoding.EncodeToString([]byte(m.string(string(b), leaf.Marked)))
	}
	return m.string(s, leaf.Marked)
}

// string masks a decoded string, which may sit under a secret key.
func (m *masker) string(s string, secret bool) string {
	if !secret || s == "" || s == Mask || isReference(s) || isTime(s) {
		return settle(s, m.content)
	}
	kind := Credential
	for _, found := range scan(s) {
		kind = max(kind, found.kind)
	}
	m.found |= kind
	return Mask
}

// content masks s as JSON if it is a document, and else as text.
func (m *masker) content(s string) string {
	if !isDocument(s) {
		return m.text(s)
	}
	if m.quoted == maxQuoted {
		m.found |= Credential
		return Mask
	}
	m.quoted++
	s = m.json(s)
	m.quoted--
	// A host's pattern may span a key and its value.
	return m.cover(s, m.appendMatches(nil, s))
}

func isDocument(s string) bool {
	s = strings.TrimSpace(s)
	return len(s) > len("{}") && in(`{["`, s[0]) && in(`}]"`, s[len(s)-1]) && rawjson.Valid(s) == nil
}

func isTime(s string) bool {
	_, err := time.Parse(time.RFC3339, s)
	return err == nil
}
