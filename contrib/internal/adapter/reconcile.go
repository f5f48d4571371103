package adapter

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/text"
)

// finish returns the JSON of after, in which nothing survives that hooks took out
// of before. If they only masked, every part is kept.
func (f Format[R]) finish(before, after any) ([]byte, error) {
	was, err1 := json.Marshal(before)
	is, err2 := json.Marshal(after)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	if spread, onlyMasks := redact.Spread(string(was), string(is)); onlyMasks {
		return []byte(spread), nil
	}
	return json.Marshal(f.reconcile(before, after))
}

// reconcile masks, everywhere in after, the text that hooks took out of any one
// part of before. A result often says a thing twice, and a hook may know of only
// one place. The parts are the members of the top-level object.
func (f Format[R]) reconcile(before, after any) any {
	old, _ := before.(object)
	now, ok := after.(object)
	if !ok {
		return after
	}
	var edited, removed []string
	for key := range old {
		lost := lostText(diff(old[key], now[key]))
		if now[key] == nil {
			removed = append(removed, lost...)
		} else {
			edited = append(edited, lost...)
		}
	}
	if f.Mirror != nil {
		f.Mirror(old, now)
	}

	written := map[string]bool{}
	_, fresh := diff(old, now)
	for _, text := range fresh {
		written[text] = true
	}
	// A hook that drops a whole part may have moved some of it into its own text.
	inWritten, inKept := masker(edited), masker(slices.Concat(edited, removed))
	return editLeaves(now, func(text string) string {
		if written[text] {
			return inWritten(text)
		}
		return inKept(text)
	})
}

// diff returns the leaves that only before has, and those that only after has.
// Of equal leaves, each counts.
func diff(before, after any) (gone, fresh []string) {
	count := map[string]int{}
	editLeaves(before, func(text string) string { count[text]++; return text })
	editLeaves(after, func(text string) string { count[text]--; return text })
	for text, n := range count {
		if n > 0 {
			gone = append(gone, text)
		} else if n < 0 {
			fresh = append(fresh, text)
		}
	}
	return gone, fresh
}

// A word ends where ASCII does, since some scripts put no spaces around a secret.
var word = regexp.MustCompile(`[[:alnum:]]+|[[:^ascii:]]+`)

const (
	minLost  = 4  // shorter text is found in too many places by chance
	longWord = 16 // longer text is found in none
)

// lostText returns the runs of words in gone that fresh does not have. A run
// ends with its line and at a quote, so that a value in JSON is one by itself.
func lostText(gone, fresh []string) (lost []string) {
	kept := map[string]bool{}
	for _, text := range fresh {
		for _, w := range word.FindAllString(text, -1) {
			kept[w] = true
		}
	}
	for _, text := range gone {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '"' }) {
			start := -1
			words := word.FindAllStringIndex(line, -1)
			isLost := func(i int) bool { return i < len(words) && !kept[line[words[i][0]:words[i][1]]] }
			for i, w := range words {
				if !isLost(i) {
					continue
				}
				if start < 0 {
					start = w[0]
				}
				if !isLost(i + 1) {
					lost, start = append(lost, line[start:w[1]]), -1
				}
			}
		}
	}
	// A short word may still be there within a longer one, as "port" in "import".
	left := strings.Join(fresh, "\n")
	slices.Sort(lost)
	return slices.DeleteFunc(slices.Compact(lost), func(text string) bool {
		return len(text) < minLost || len(text) < longWord && strings.Contains(left, text)
	})
}

// base64Run matches what may be base64.
var base64Run = regexp.MustCompile(`(?:[\w+/-]{60,}\r?\n?)+`)

// masker returns a function that masks each of texts. In the base64 of binary data
// it masks only those that are too long to be there by chance.
func masker(texts []string) func(string) string {
	every := replacer(texts)
	long := replacer(slices.DeleteFunc(slices.Clone(texts), func(s string) bool { return len(s) < longWord }))
	return func(s string) string {
		var b strings.Builder
		kept := 0
		for _, at := range base64Run.FindAllStringIndex(s, -1) {
			if run := s[at[0]:at[1]]; redact.IsEncodedData(run) {
				b.WriteString(every.Replace(s[kept:at[0]]))
				b.WriteString(long.Replace(run))
				kept = at[1]
			}
		}
		b.WriteString(every.Replace(s[kept:]))
		return b.String()
	}
}

// replacer masks each of texts, and prefers the longest where several fit.
func replacer(texts []string) *strings.Replacer {
	slices.SortFunc(texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := make([]string, 0, 2*len(texts))
	for _, text := range texts {
		pairs = append(pairs, text, redact.Mask)
	}
	return strings.NewReplacer(pairs...)
}

// labels are the keys whose values say what a part is. It must stay readable.
var labels = []string{"type", "mimeType", "mime_type", "media_type", "contentType", "audience"}

// editLeaves applies edit, in place, to the strings, numbers and bytes of a view.
func editLeaves(v any, edit func(string) string) any {
	switch v := v.(type) {
	case string:
		return edit(v)
	case json.Number:
		if edit(string(v)) != string(v) {
			return json.Number("0")
		}
	case []byte:
		edited, _ := text.Edit(v, edit)
		return edited
	case []any:
		for i := range v {
			v[i] = editLeaves(v[i], edit)
		}
	case object:
		for key, member := range v {
			if _, isObject := member.(object); isObject || !slices.Contains(labels, key) {
				v[key] = editLeaves(member, edit)
			}
		}
	}
	return v
}
