package adapter

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hooks/hooks/internal/redact"
)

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
		if lost := lostText(diff(old[key], now[key])); now[key] == nil {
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
			return inWritten.Replace(text)
		}
		return inKept.Replace(text)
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

// masker masks each of texts, and prefers the longest where several fit.
func masker(texts []string) *strings.Replacer {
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
		if utf8.Valid(v) { // else it is an image or the like, which a mask would break
			return []byte(edit(string(v)))
		}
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
