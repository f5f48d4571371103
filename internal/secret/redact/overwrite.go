package redact

import (
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// Overwrites reports whether a call with these arguments, which writes to a file
// with that text, may put the mask in place of one of the file's secrets.
//
// The call can reword a line, so any mask in it counts. The exception is a file that
// speaks of the mask itself, as a test does: there it must follow the same word.
func (r *Redactor) Overwrites(args, file string) bool {
	masked := rawjson.Text(r.JSON(rawjson.Quote(file)))
	if strings.Count(masked, Mask) <= strings.Count(file, Mask) {
		return false
	}
	own, written := wordsBeforeMasks(file), map[string]int{}
	_, _ = rawjson.Rewrite(args, nil, func(leaf rawjson.Leaf) string {
		for word, n := range wordsBeforeMasks(strings.NewReplacer(`\[`, "[", `\]`, "]").Replace(leaf.Text)) {
			written[word] += n
		}
		return leaf.Text
	})
	if len(own) == 0 {
		return len(written) > 0
	}
	for word, n := range wordsBeforeMasks(masked) {
		if n > own[word] && written[word] > 0 {
			return true
		}
	}
	return false
}

// wordsBeforeMasks counts the masks in s by the last word before each.
func wordsBeforeMasks(s string) map[string]int {
	words := map[string]int{}
	for {
		before, after, found := strings.Cut(s, Mask)
		if !found {
			return words
		}
		_, word := cutLastWord(before)
		words[strings.ToLower(word)]++
		s = after
	}
}
