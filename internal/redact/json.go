package redact

import (
	"encoding/base64"
	"strings"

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
// Booleans, null, times, empty strings, references such as "${TOKEN}" and what
// only describes a secret or a package, such as a type or a version, stay.
// So no value changes its JSON type, and the result still decodes into most
// Go types that raw did.
func (r *Redactor) JSON(raw string) string { return r.masker().json(raw) }

// Find reports the kinds of secret that [Redactor.JSON] would mask in raw.
func (r *Redactor) Find(raw string) Kinds {
	m := r.masker()
	m.json(raw)
	return m.found
}

func (m *masker) json(raw string) string { return m.jsonAt(raw, place{}) }

// jsonAt masks raw, which may itself sit under a secret key.
func (m *masker) jsonAt(raw string, outer place) string {
	var (
		labels   = labelsIn(raw)
		label    key    // of the last key
		previous string // the last leaf, if it was a value
	)
	masked, err := rawjson.Rewrite(raw, opensSecret, func(leaf rawjson.Leaf) string {
		if m.watch.Stop(1) {
			return leaf.Text
		}
		if leaf.IsKey {
			previous, label = "", key{}
			if len(labels) > 0 && isValueField(leaf.Text) {
				label, labels = labels[0], labels[1:]
			}
			return m.string(leaf.Text, place{})
		}
		p := outer
		if leaf.Under != "" || leaf.Marked {
			p = place{keyOf(leaf.Under), leaf.Marked || outer.secret}
		}
		if isValueField(leaf.Under) {
			p = p.labelled(label)
		}
		p, previous = p.after(previous, leaf.Text), leaf.Text
		return m.leaf(leaf, p)
	})
	if err != nil {
		return settle(raw, m.text) // a caller's mistake must not leak a secret
	}
	return masked
}

func (m *masker) leaf(leaf rawjson.Leaf, p place) string {
	s := leaf.Text
	switch {
	case leaf.IsNumber:
		if !p.secret || s == "0" || listed(descriptors, p.name) {
			return s
		}
		m.found |= Credential
		return "0"
	case m.blobs[s]:
		b, _ := base64.StdEncoding.DecodeString(s) // findBlobs encoded it
		plain := string(b)
		if masked := m.string(plain, p); masked != plain {
			return base64.StdEncoding.EncodeToString([]byte(masked))
		}
		return s
	}
	return m.string(s, p)
}

// string masks a decoded string.
func (m *masker) string(s string, p place) string {
	if m.watch.Stop(min(len(s), 4096) + 1) { // the scan counts the rest
		return s
	}
	if !p.holds(s) {
		return settle(s, m.content)
	}
	kind := Credential
	for _, found := range scan(s, m.watch) {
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
