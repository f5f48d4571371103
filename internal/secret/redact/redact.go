// Package redact masks secrets in text, in JSON and in Go values.
//
// A secret is known by its form (format.go), by the name that it is bound to
// (key.go), or by its place in a command or a connection string. All are found
// by one linear scan that uses no regular expression, so there is nothing to
// set up and clean text costs no memory.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[REDACTED]"

// A Redactor masks the built-in formats and the patterns that it was given.
// The zero value and a nil pointer know the built-in formats alone. It is safe
// for concurrent use.
type Redactor struct {
	patterns  []*regexp.Regexp
	literals  *literals
	finder    Finder
	watch     *Watch
	forModel  bool
	forAsking bool
}

// A Finder returns the start and the end of each piece of further data in a
// text. Key is the nearest JSON key above the text, if there is one.
type Finder func(w *Watch, text, key string) [][2]int

// Finding returns a Redactor like r that also masks what find finds, in strings
// and in JSON numbers. A Redactor has one Finder at most.
func (r *Redactor) Finding(find Finder) *Redactor {
	derived := r.clone()
	derived.finder = find
	return derived
}

func (r *Redactor) clone() *Redactor {
	if r == nil {
		return &Redactor{}
	}
	derived := *r
	return &derived
}

// New returns a Redactor that also masks every match of the patterns.
func New(patterns ...*regexp.Regexp) *Redactor {
	isNil := func(p *regexp.Regexp) bool { return p == nil }
	return &Redactor{patterns: slices.DeleteFunc(slices.Clone(patterns), isNil)}
}

// String returns s with its secrets masked. Masking the result changes
// nothing. Clean text is returned as it is, with no allocation.
func (r *Redactor) String(s string) string {
	m := r.masker()
	return settle(s, func(s string) string { return m.text(s, place{}) })
}

// Kinds is a set of kinds of secret.
type Kinds uint8

// The kinds of secret.
const (
	Credential Kinds = 1 << iota // any secret but a private key
	PrivateKey
)

// A masker holds the state of one call.
type masker struct {
	Redactor
	addedOnly bool // whether the built-in formats are left out
	found     Kinds
	collects  bool // whether secrets is kept
	secrets   []string
	quoted    int             // how many strings enclose the JSON being read
	blobs     map[string]bool // the strings that encode a []byte
	lastScan  scanned

	bounded     bool // encodedSize has a limit
	encodedSize int  // of the Go values that were read as JSON
}

func (r *Redactor) masker() *masker {
	var m masker
	if r != nil {
		m.Redactor = *r
	}
	return &m
}

// settle applies mask until it changes nothing, because a mask gives its
// neighbours new boundaries and so can reveal another secret. Text that was
// built to keep this going is masked whole, which keeps the cost linear.
func settle(s string, mask func(string) string) string {
	const rounds = 4
	for range rounds {
		masked := mask(s)
		if masked == s {
			return s
		}
		s = masked
	}
	return Mask
}

// A span is the place of a secret in a text.
type span struct {
	start, end int
	kind       Kinds
}

// maxSpans bounds the memory for the secrets of one text. A text with more is
// masked whole.
const maxSpans = 250_000

func (m *masker) text(s string, p place) string {
	if hasCode(s) {
		return m.coloured(s, p)
	}
	return m.cover(s, m.find(s, p))
}

// find returns the secrets in a text, which may overlap.
func (m *masker) find(s string, p place) []span {
	spans := m.appendMatches(m.scan(s, p), s)
	// A password may be a word that a document is built of, such as "text".
	if m.literals != nil && !p.isStructure(s) {
		spans = m.literals.appendSpans(spans, s, m.watch)
	}
	return m.appendFound(outsideBase64(s, spans), s, p)
}

// scan returns the secrets of the built-in formats.
func (m *masker) scan(s string, p place) []span {
	if m.addedOnly {
		return nil
	}
	sc := scanner{s: s, isCommand: strings.Contains(s, "=") && p.isCommand()}
	if len(s) < longText {
		return sc.run(m.watch)
	}
	if last := &m.lastScan; last.text != s || last.isCommand != sc.isCommand {
		*last = scanned{text: s, isCommand: sc.isCommand, spans: sc.run(m.watch)}
	}
	return slices.Clone(m.lastScan.spans)
}

// longText is the size from which a scan is remembered. An MCP result has most texts twice.
const longText = 256

// A scanned is a text with the secrets that the built-in formats find in it.
type scanned struct {
	text      string
	isCommand bool
	spans     []span
}

func (m *masker) appendFound(spans []span, s string, p place) []span {
	if m.finder == nil {
		return spans
	}
	for _, at := range m.finder(m.watch, s, p.name) {
		spans = append(spans, span{at[0], at[1], Credential})
	}
	return spans
}

func (m *masker) appendMatches(spans []span, s string) []span {
	for _, pattern := range m.patterns {
		if len(spans) > maxSpans || m.watch.Stop(len(s)) {
			break
		}
		matches := pattern.FindAllStringIndex(s, maxSpans+1)
		if len(matches) > maxSpans {
			return append(spans, span{0, len(s), Credential})
		}
		for _, at := range matches {
			if start, end := at[0], at[1]; start < end && !insideMask(s, start, end) {
				spans = append(spans, span{start, end, Credential})
			}
		}
	}
	return spans
}

func insideMask(s string, start, end int) bool {
	from, to := max(end-len(Mask), 0), min(start+len(Mask), len(s))
	return from < to && strings.Contains(s[from:to], Mask)
}

// cover puts one mask over each group of overlapping spans.
func (m *masker) cover(s string, spans []span) string {
	spans = m.withoutSpared(s, spans)
	if len(spans) == 0 || m.watch.Err() != nil {
		return s
	}
	return m.paint(s, s, nil, merge(spans, len(s)))
}

// merge sorts and joins, in place, the spans of a text of the given length.
func merge(spans []span, length int) []span {
	if len(spans) > maxSpans {
		spans[0].start, spans[0].end = 0, length
	}
	sortSpans(spans)
	groups := spans[:1]
	for _, next := range spans[1:] {
		if last := &groups[len(groups)-1]; next.start <= last.end {
			last.end, last.kind = max(last.end, next.end), max(last.kind, next.kind)
		} else {
			groups = append(groups, next)
		}
	}
	return groups
}

func sortSpans(spans []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
}
