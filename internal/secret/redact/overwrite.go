package redact

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// HasMask reports whether s holds the mask, however its brackets are escaped.
func HasMask(s string) bool { return strings.Contains(s, Mask[1:len(Mask)-1]) }

var bracketUnescaper = strings.NewReplacer(`\[`, "[", `\]`, "]")

// Overwrites reports whether writing a text to a file may put the mask in place of
// one of the file's secrets.
//
// The text can reword a line, so any mask in it counts. The exception is a file that
// speaks of the mask itself, as a test does: there it must follow the same word.
func (r *Redactor) Overwrites(text, file string) bool {
	written := wordsBeforeMasks(bracketUnescaper.Replace(text))
	if len(written) == 0 {
		return false
	}
	secrets := r.wordsBeforeSecrets(file)
	if len(secrets) > 0 && !strings.Contains(file, Mask) {
		return true
	}
	return slices.ContainsFunc(secrets, func(word string) bool { return written[word] > 0 })
}

// IsMaskedCopy reports whether a text has the mask where a file has a secret: after
// the same word, or in any other place that is a secret's.
func (r *Redactor) IsMaskedCopy(text, file string) bool {
	secrets, written := r.wordsBeforeSecrets(file), wordsBeforeMasks(text)
	if slices.ContainsFunc(secrets, func(word string) bool { return written[word] > 0 }) {
		return true
	}
	return len(secrets) > 0 && !strings.Contains(file, Mask) && MaskIsValue(rawjson.Quote(text))
}

// MaskIsValue reports whether the JSON value raw has the mask where a name or a URL
// says that a secret stands.
func MaskIsValue(raw string) bool {
	if !strings.Contains(raw, Mask) {
		return false
	}
	const standIn = "Qx7Zk2Vw9Jm4" // only its place makes it a secret
	secrets := New().Secrets(strings.ReplaceAll(raw, Mask, standIn))
	return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(secret, standIn) })
}

// wordsBeforeSecrets returns the last word before each secret of a file.
func (r *Redactor) wordsBeforeSecrets(file string) (words []string) {
	own := wordsBeforeMasks(file)
	for word, n := range wordsBeforeMasks(rawjson.Text(r.JSON(rawjson.Quote(file)))) {
		if n > own[word] {
			words = append(words, word)
		}
	}
	return words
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
