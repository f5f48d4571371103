package hooks

import (
	"encoding/json"
	"errors"

	"github.com/hooks/hooks/internal/rawjson"
)

// A ToolCall is a model's request to run a tool.
//
// Its arguments stay raw bytes, so key order and large integers survive. If any
// hook applies, the call is blocked when a hook and the tool could read them
// differently: when they are not valid JSON in UTF-8, repeat a key, or have
// top-level keys that differ only in case.
type ToolCall struct {
	ID, Name string
	Source   string          // where the tool comes from, such as an MCP server
	Args     json.RawMessage // empty reads as {}

	// PreApproved is cleared on entry, and set when a hook or the approver
	// approved these arguments, so that the host need not ask again.
	PreApproved bool

	// Destructive is set if the tool's provider says that it may destroy something, as
	// an MCP server does with destructiveHint. Unless the tool's effects are known, the
	// call then has the effect @destroy(unknown), which the default packs ask about.
	Destructive bool

	Scope
}

// Decode is like [json.Unmarshal] on the arguments, but a key that fits a
// field only in another case is an error. A guard that looks for "command"
// does not see "Command", and json.Unmarshal would hand it to the tool. So
// give every field a tag with the name that the tool's schema has.
func (c ToolCall) Decode(v any) error {
	args := c.argsText()
	if err := rawjson.CheckCase(args, v); err != nil {
		return err
	}
	return json.Unmarshal([]byte(args), v)
}

func (c *ToolCall) argsText() string {
	for _, b := range c.Args {
		if b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return string(c.Args)
		}
	}
	return "{}"
}

// checkArgs returns why no hook can be shown these arguments, or nil.
func checkArgs(args string) error {
	if len(args) > rawjson.MaxSize {
		return rawjson.ErrTooLarge
	}
	return rawjson.Check(args)
}

// pastLimit tells arguments that are too much for a hook from those that no
// two readers need agree on.
func pastLimit(err error) bool {
	return errors.Is(err, rawjson.ErrTooLarge) || errors.Is(err, rawjson.ErrTooDeep)
}
