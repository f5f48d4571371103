package tool

import (
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// Hints are what the names in a call suggest of a tool that the table lacks. Servers are
// many and are named by their users, so these go by the words that such tools have in common.
type Hints struct {
	Queries   []string // text that it gives a database
	Destroyed []string // the kinds of thing that it deletes, as "repository"
}

// Hints returns those of a call of the tool, which has that source and name.
func (t *Tool) Hints(source, name, args string) Hints {
	if t.Known() && !t.guessed && t.ownKeys == nil {
		return Hints{}
	}
	var c hintedCall
	c.addMembers(args, true)
	if c.texts == nil && c.actions == nil && !mayDestroy(name) {
		return Hints{}
	}
	c.name = nameOf(source, name)
	return Hints{Queries: c.queries(), Destroyed: c.destroyed()}
}

// UnknownKind is the kind of thing that a tool destroys, if its provider says no more than that it does.
const UnknownKind = "unknown"

// HasKnownEffects reports whether a declaration or the table says what a call does. A guess does
// not count, and neither does a row of whose arguments the call has none: it is a namesake's.
func (t *Tool) HasKnownEffects(args string) bool {
	if t.Declared != nil {
		for _, field := range t.Declared.fields() {
			if len(*field.names) > 0 {
				return true
			}
		}
	}
	for range t.Arguments(args) {
		return t.Known()
	}
	return false
}

// A hintedCall holds the parts of a call that hints come from.
type hintedCall struct {
	name
	texts    []member // that may be for a database
	actions  []string // what a tool with several is to do
	kinds    []string // of the thing that it is to do that to
	analyzes bool     // it explains a statement by running it
	filtered bool     // it is for only some of the records
}

type member struct{ key, value string }

// Keys are compared in lower case, with no underscores or hyphens.
const (
	wrapperKeys vocabulary = "params parameters input arguments args request body"
	actionKeys  vocabulary = "action method operation op verb command"
	kindKeys    vocabulary = "kind type resource resourcetype resourcekind objecttype entitytype"
)

func (c *hintedCall) addMembers(object string, outermost bool) {
	var buf [32]byte
	for written, value := range rawjson.Members(object) {
		key := plainKey(buf[:0], written)
		if sqlKeys.has(string(key)) || statementKeys.has(string(key)) {
			c.texts = append(c.texts, member{string(key), value})
		}
		switch key := string(key); {
		case actionKeys.has(key) && value[0] == '"':
			c.actions = append(c.actions, rawjson.Text(value))
		case kindKeys.has(key) && value[0] == '"':
			c.kinds = append(c.kinds, rawjson.Text(value))
		case key == "analyze":
			c.analyzes = c.analyzes || value != "false"
		case key == "filter":
			c.filtered = value != "null" && strings.Trim(value, "{}\" \t\r\n") != ""
		case wrapperKeys.has(key) && outermost:
			c.addMembers(value, false)
		}
	}
}

func plainKey(buf []byte, key string) []byte {
	folded := text.AppendFold(buf, key)
	plain := folded[:0]
	for _, c := range folded {
		if c != '_' && c != '-' {
			plain = append(plain, c)
		}
	}
	return plain
}
