package redact

import (
	"slices"
	"strconv"
	"strings"
)

const (
	shortestLiteral = 4  // a shorter value is found everywhere by chance
	distinctLiteral = 8  // a shorter value is found inside words by chance
	literalHead     = 64 // so much of a longer value stands for all of it
)

// With returns a Redactor like r that also masks the given values wherever they
// stand, as they are or as quoting spells them.
//
// A value of under 4 bytes, or a word such as "true" or "password", is left out:
// masking it would hide the text and no secret. One of under 8 bytes is masked
// only as a whole word. The first 64 bytes of a long one are enough to find it.
func (r *Redactor) With(values ...string) *Redactor {
	derived := r.clone()
	var known []string
	if derived.literals != nil {
		known = slices.Clone(derived.literals.sorted)
	}
	for _, value := range values {
		known = append(known, spellings(value)...)
	}
	known = slices.DeleteFunc(known, isCommon)
	if len(known) == 0 {
		return derived
	}
	slices.Sort(known)
	derived.literals = &literals{sorted: slices.Compact(known)}
	for _, value := range derived.literals.sorted {
		derived.literals.openings[opening(value)] = true
	}
	return derived
}

// spellings returns the ways in which a message or a shell may repeat value.
func spellings(value string) []string {
	quoted := strconv.Quote(value)
	return slices.Compact([]string{
		value,
		value[schemeLength(value):],
		quoted[1 : len(quoted)-1],
		strings.ReplaceAll(value, `\`, ""),
		strings.Join(strings.Fields(value), " "),
	})
}

func isCommon(value string) bool {
	value = strings.TrimSpace(value)
	return len(value) < shortestLiteral || listed(keywords, value) || listed("password passwd pass secret", value)
}

// literals is a set of values to look for.
type literals struct {
	sorted   []string
	openings [1024]bool // dismisses most places without a search
}

func (l *literals) has(value string) bool {
	if l == nil {
		return false
	}
	_, found := slices.BinarySearch(l.sorted, value)
	return found
}

func opening(s string) int { return (int(s[0])<<6 ^ int(s[1])<<3 ^ int(s[2])) % 1024 }

// appendSpans appends the places of the values in s. A search reads no more than
// literalHead bytes unless it finds something and steps over it, so this is linear.
func (l *literals) appendSpans(spans []span, s string, w *Watch) []span {
	if l == nil {
		return spans
	}
	for i := 0; i+shortestLiteral <= len(s) && len(spans) <= maxSpans; i++ {
		if !l.openings[opening(s[i:])] {
			continue
		}
		if w.Stop(literalHead) {
			break
		}
		n := l.longestPrefix(s[i:])
		if n == 0 || n < distinctLiteral && !isWholeWord(s, i, i+n) || insideMask(s, i, i+n) {
			continue
		}
		spans = append(spans, span{i, i + n, Credential})
		if n >= literalHead {
			i += n - 1
		}
	}
	return spans
}

// longestPrefix returns the length of the longest value that s starts with, or 0.
func (l *literals) longestPrefix(s string) int {
	for len(s) >= shortestLiteral {
		i, found := slices.BinarySearch(l.sorted, s)
		if found {
			return len(s)
		}
		var below, above int
		if i > 0 {
			below = commonLength(s, l.sorted[i-1])
		}
		if i < len(l.sorted) {
			above = commonLength(s, l.sorted[i])
		}
		if n := max(below, above); n >= literalHead {
			return n
		}
		s = s[:below] // any value that s starts with, the one below starts with too
	}
	return 0
}

func commonLength(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// isWholeWord counts the value of a short option, as in -pword, as a word.
func isWholeWord(s string, start, end int) bool {
	afterOption := at(s, start-2) == '-' && !isAlnum(at(s, start-3))
	return (startsWord(s, start) || afterOption) && !isAlnum(at(s, end))
}

// Secrets returns the distinct values that [Redactor.JSON] would mask in raw,
// decoded and sorted.
func (r *Redactor) Secrets(raw string) []string {
	m := r.masker()
	m.collects = true
	m.json(raw)
	slices.Sort(m.secrets)
	return slices.Compact(m.secrets)
}

// note records that secret is being masked.
func (m *masker) note(secret string, kind Kinds) {
	m.found |= kind
	if !m.collects {
		return
	}
	for part := range strings.SplitSeq(secret, Mask) {
		if part != "" {
			m.secrets = append(m.secrets, part)
		}
	}
}
