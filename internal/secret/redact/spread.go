package redact

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// Spread finishes the masking of a JSON document that may say a thing twice: it
// returns after with whatever was masked in one place of before masked in all.
// It also reports whether after is before with masks and no other edit.
func Spread(before, after string) (spread string, onlyMasks bool) {
	var plain *Redactor
	c := comparison{secrets: plain.Secrets(before)}
	onlyMasks = c.documents(before, after, 0)
	if !onlyMasks {
		// A masked key, for one, leaves nothing to compare by.
		onlyMasks = rawjson.Equal(plain.JSON(before), after)
		c.hidden = c.secrets
	}
	m := plain.With(c.hidden...).masker()
	m.addedOnly = true
	return m.json(after), onlyMasks
}

// A comparison finds what masks have hidden. Its methods report whether masks
// are all the difference.
type comparison struct {
	secrets []string // what the built-in formats find, sorted
	hidden  []string
}

func (c *comparison) documents(before, after string, quoted int) bool {
	var was, is any
	return rawjson.Unmarshal(before, &was) == nil && rawjson.Unmarshal(after, &is) == nil && c.values(was, is, quoted)
}

func (c *comparison) values(before, after any, quoted int) bool {
	switch was := before.(type) {
	case map[string]any:
		is, ok := after.(map[string]any)
		for name, member := range was {
			other, has := is[name]
			ok = ok && has && c.values(member, other, quoted)
		}
		return ok && len(is) == len(was)
	case []any:
		is, ok := after.([]any)
		return ok && slices.EqualFunc(was, is, func(a, b any) bool { return c.values(a, b, quoted) })
	case string:
		is, ok := after.(string)
		return ok && (is == was || c.strings(was, is, quoted))
	case json.Number:
		if after == json.Number("0") && was != "0" {
			return c.hide(string(was))
		}
	}
	return before == after
}

func (c *comparison) strings(before, after string, quoted int) bool {
	if was, ok := textInBase64(before); ok {
		if is, ok := textInBase64(after); ok {
			before, after = was, is
		}
	}
	before, _ = withoutCodes(before)
	after, _ = withoutCodes(after)
	if quoted < maxQuoted && isDocument(before) && isDocument(after) {
		return c.documents(before, after, quoted+1)
	}
	return c.texts(before, after)
}

func textInBase64(s string) (string, bool) {
	b, _, err := text.DecodeBase64(s[len(dataHeader(s)):])
	b, _ = text.Decode(b)
	return string(b), err == nil
}

// anyMask matches the masks of this package, and those that other programs write.
var anyMask = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[REDACTED[^\[\]]{0,40}\]|\*{3,}`) })

func (c *comparison) texts(before, after string) bool {
	pieces := anyMask().Split(after, -1)
	rest, ok := strings.CutPrefix(before, pieces[0])
	if !ok || len(pieces) == 1 {
		return false
	}
	first := len(c.hidden)
	for i, piece := range pieces[1:] {
		n := strings.Index(rest, piece)
		if i == len(pieces)-2 && strings.HasSuffix(rest, piece) {
			n = len(rest) - len(piece)
		}
		if n < 0 || !c.hide(rest[:n]) {
			return false
		}
		rest = rest[n+len(piece):]
	}
	c.hidden = c.hidden[:first+len(withoutWordsOf(after, c.hidden[first:]))]
	return rest == ""
}

// withoutWordsOf drops the values that are plain words of s, such as a password
// "postgres" in a file that names the database too.
func withoutWordsOf(s string, values []string) []string {
	stays := map[string]bool{}
	for _, value := range values {
		if all(value, isLetter) && isWords(value) {
			stays[value] = false
		}
	}
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if _, ok := stays[word]; ok {
			stays[word] = true
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return stays[value] })
}

// hide notes what one mask stands for, and reports whether that can be found
// elsewhere. A passage may be put in other words there, and a short word is
// found by chance.
func (c *comparison) hide(value string) bool {
	const mostSpaces = 3
	if value == Mask || strings.Trim(value, "*") == "" {
		return true
	}
	c.hidden = append(c.hidden, value)
	if _, isSecret := slices.BinarySearch(c.secrets, value); isSecret {
		return true
	}
	return !isCommon(value) && strings.Count(value, " ") <= mostSpaces && !strings.ContainsAny(value, "\"\n")
}
