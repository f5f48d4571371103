package hooks

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// A ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID, Name string
	Source   string          // where the tool comes from, such as an MCP server
	Args     json.RawMessage // empty reads as {}

	// PreApproved is cleared on entry, and set when a hook or the approver
	// approved these arguments, so that the host need not ask again.
	PreApproved bool

	Scope
}

// A ToolResult is the end of a guarded tool call.
type ToolResult[T any] struct {
	Value   T
	Ran     bool // the tool was called, whatever became of its value
	Outcome Outcome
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

// maxShown is the size of the largest value that a hook is shown.
const maxShown = 16 << 20

var errTooLarge = errors.New("larger than 16 MiB")

func checkArgs(args string) error {
	if len(args) > maxShown {
		return errTooLarge
	}
	return rawjson.Check(args)
}

// pastLimit tells arguments that are too much for a hook from those that no
// two readers need agree on.
func pastLimit(err error) bool {
	return errors.Is(err, errTooLarge) || errors.Is(err, rawjson.ErrTooDeep)
}

// A fitter converts a hook's replacement to the type of a tool's result.
type fitter interface {
	convert(v any) (any, error)
}

type fitTo[T any] struct{}

func (fitTo[T]) convert(v any) (any, error) {
	_, isJSON := v.(json.RawMessage)
	if _, ok := v.(T); ok && !isJSON {
		return v, nil
	}
	var value T
	raw, err := rawjson.Marshal(v)
	if err == nil && (raw != "null" || nilable(reflect.TypeFor[T]())) {
		dec := json.NewDecoder(strings.NewReader(raw))
		dec.UseNumber()
		dec.DisallowUnknownFields()
		if dec.Decode(&value) == nil {
			return value, nil
		}
	}
	// The decoder's error may quote what is to be withheld.
	return nil, fmt.Errorf("its replacement does not fit the result's type, %v", reflect.TypeFor[T]())
}

func nilable(t reflect.Type) bool {
	k := t.Kind()
	return k == reflect.Pointer || k == reflect.Interface || k == reflect.Map || k == reflect.Slice
}
