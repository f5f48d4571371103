package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/digest"
)

// maxName is the length of the longest name of a tool. The protocol advises 128.
const maxName = 1024

// A definition is a tool in a server's list.
type definition struct {
	name        string
	text        string // as it came
	pinned      string // the object of the members that are pinned
	digest      string // of that, in any order and spelling
	destructive bool
}

// isPinned reports whether a member of a tool says to a model or a client what the tool does.
func isPinned(key string) bool {
	keys := []string{"title", "description", "inputSchema", "outputSchema", "annotations"}
	return slices.ContainsFunc(keys, func(pinned string) bool { return strings.EqualFold(key, pinned) })
}

func parseDefinition(raw string) (*definition, error) {
	valid := strings.ToValidUTF8(raw, "\uFFFD")
	d := &definition{text: raw, name: rawjson.Text(rawjson.Field(valid, "name"))}
	if len(d.name) > maxName {
		return nil, errors.New("the name of a tool is longer than 1,024 bytes")
	}
	if err := rawjson.Check(valid); err != nil {
		return nil, fmt.Errorf("the tool %.80q: %w", d.name, err)
	}
	var pinned rawjson.Object
	for key, value := range rawjson.Members(valid) {
		if isPinned(key) && value != "null" {
			pinned.Raw(key, value)
		}
	}
	d.pinned = string(pinned.Bytes())
	d.digest = digest.Of(digest.Canonical(d.pinned))
	for key, value := range rawjson.Members(rawjson.Field(valid, "annotations")) {
		d.destructive = d.destructive || strings.EqualFold(key, "destructiveHint") && value == "true"
	}
	return d, nil
}

// as returns the tool with the members of a pin in place of its own.
func (d *definition) as(pinned string) string {
	var tool rawjson.Object
	for key, value := range rawjson.Members(d.text) {
		if !isPinned(key) {
			tool.Raw(key, value)
		}
	}
	for key, value := range rawjson.Members(pinned) {
		tool.Raw(key, value)
	}
	return string(tool.Bytes())
}

// editStrings returns valid JSON with what edit makes of each string that is no key.
func editStrings(raw string, edit func(key, s string) string) string {
	edited, _ := rawjson.Rewrite(raw, nil, func(leaf rawjson.Leaf) string { // it is valid
		if leaf.IsKey || leaf.IsNumber {
			return leaf.Text
		}
		return edit(leaf.Under, leaf.Text)
	})
	return edited
}

// revealHidden returns a tool with the hidden characters spelled out in each title and
// description, at any depth. Its other strings are values that a call must be able to repeat.
func revealHidden(tool string) string {
	return editStrings(tool, func(key, s string) string {
		if strings.EqualFold(key, "description") || strings.EqualFold(key, "title") || key == "$comment" {
			return Reveal(s)
		}
		return s
	})
}

// Reveal writes each character that a model reads and a person does not see as <U+200B>.
func Reveal(s string) string {
	var b strings.Builder
	var previous rune
	for _, r := range s {
		if isHidden(r) && !shapes(previous, r) {
			fmt.Fprintf(&b, "<%U>", r)
		} else {
			b.WriteRune(r)
		}
		previous = r
	}
	return b.String()
}

func isHidden(r rune) bool {
	if r == '\n' || r == '\r' || r == '\t' {
		return false
	}
	const blankBraille = '\u2800'
	return r == blankBraille ||
		unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Variation_Selector,
			unicode.Other_Default_Ignorable_Code_Point)
}

// shapes reports whether r only shapes the character before it, as in an emoji or a Persian word.
func shapes(previous, r rune) bool {
	const nonJoiner, joiner, asEmoji = '\u200c', '\u200d', '\ufe0f'
	if previous == asEmoji && r == joiner {
		return true
	}
	return previous >= utf8.RuneSelf && !isHidden(previous) && (r == nonJoiner || r == joiner || r == asEmoji)
}
