package redact

import (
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
// Under a [SecretKey], a string becomes [Mask] and a number 0. Booleans, null,
// times, empty strings, references such as "${TOKEN}" and members that only
// describe the secret, such as a type, a provider or a timeout, stay.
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
	d := document{raw: raw, outer: outer, labels: labelsIn(raw), list: -1}
	masked, err := rawjson.Rewrite(raw, opensSecret, func(leaf rawjson.Leaf) string {
		if m.watch.Stop(1) {
			return leaf.Text
		}
		if leaf.IsKey {
			d.readKey(leaf.Text)
			return m.string(leaf.Text, place{isKey: true})
		}
		p := d.placeOf(leaf)
		secrets := m.secretsInWord(&d, leaf, p)
		if leaf.IsNumber {
			return m.number(leaf.Text, p, len(secrets) > 0)
		}
		p.inCommand = p.inCommand || leaf.List >= 0 && leaf.List == d.list
		return m.string(m.cover(leaf.Text, secrets), p)
	})
	if err != nil { // a caller's mistake must not leak a secret
		return settle(raw, func(s string) string { return m.text(s, place{}) })
	}
	return masked
}

// number masks the JSON number s, which may be known to be a secret already.
func (m *masker) number(s string, p place, secret bool) string {
	secret = secret || !m.addedOnly && p.holdsNumber(s) ||
		len(m.appendFound(nil, s, p)) > 0 || len(m.literals.appendSpans(nil, s, m.watch)) > 0
	if !secret || s == "0" || m.spares(s) {
		return s
	}
	m.note(s, Credential)
	if m.forModel && m.quoted > 0 {
		return `"` + Mask + `"`
	}
	return "0"
}

// string masks a decoded string.
func (m *masker) string(s string, p place) string {
	if isShortName(s) && !p.secret && !p.hasFileIn(p.name) &&
		len(m.patterns) == 0 && m.literals == nil && m.blobs == nil {
		return m.cover(s, m.appendFound(nil, s, p))
	}
	if masked, ok := m.file(s, p); ok {
		m.watch.Stop(len(s))
		return masked
	}
	return m.plain(s, p)
}

// isShortName reports whether s can hold no built-in format, as most keys cannot.
func isShortName(s string) bool { return len(s) < shortestToken && all(s, isIdent) }

// plain masks a string that encodes nothing.
func (m *masker) plain(s string, p place) string {
	if m.watch.Stop(min(len(s), 4096) + 1) { // the scan counts the rest
		return s
	}
	if m.addedOnly || !p.holds(s) || m.spares(s) {
		if p.program != "" && namesArguments(p.name) {
			s = m.cover(s, m.secretsInArguments(p.program, s))
		}
		return settle(s, func(s string) string { return m.content(s, p) })
	}
	kind := Credential
	for _, found := range scan(s, m.watch) {
		kind = max(kind, found.kind)
	}
	m.note(s, kind)
	return Mask
}

// content masks s as JSON if it is a document, and else as text.
func (m *masker) content(s string, p place) string {
	if !isDocument(s) {
		return m.text(s, p)
	}
	if m.quoted == maxQuoted {
		m.found |= Credential
		return Mask
	}
	m.quoted++
	s = m.json(s)
	m.quoted--
	// A host's pattern may span a key and its value.
	return m.cover(s, m.appendFound(outsideBase64(s, m.appendMatches(nil, s)), s, p))
}

func isDocument(s string) bool {
	s = strings.TrimSpace(s)
	return len(s) > len("{}") && in(`{["`, s[0]) && in(`}]"`, s[len(s)-1]) && rawjson.Valid(s) == nil
}
