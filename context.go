package hooks

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/rawjson"
)

// A Scope says on whose behalf, and where, something happens.
type Scope struct {
	SessionID, AgentID, UserEmail, WorkspaceID string

	// Dir is the agent's working folder; that of the process if empty.
	Dir string
}

// A Context is an event: what a hook sees and may change. The caller of
// [Registry.Dispatch] fills one in, and reads the hooks' edits from it
// afterwards. It is not safe for concurrent use, and a [Runner] must not
// change it after returning.
//
// A runner may edit Payload, Metadata and Vars. What it does to Kind, Event
// and Scope is undone. Its verdict is the strongest of the verbs that it
// called: Block or Halt, then Ask, then Approve.
type Context struct {
	Kind     Kind
	Event    string         // the kind if empty; "tool.<name>" for a tool
	Payload  map[string]any // nil for a tool call, until [Context.Set]
	Metadata map[string]any
	Vars     map[string]string // values for the {name} placeholders of commands and jobs
	Scope

	tool toolUse
	turn
}

// A toolUse is a tool call and, after it, its end. The arguments are a string
// so that nobody can change them in place.
type toolUse struct {
	id, name, source, args string
	present, approved      bool

	result   any
	err      error
	duration time.Duration
	fit      fitter // nil if a result may have any type
}

// A turn is the part of a Context that the loop owns.
type turn struct {
	snap     *snapshot // nil outside a dispatch
	spec     *kindSpec
	notes    []string // of earlier hooks
	jobDue   bool     // an earlier hook has handed one back
	recheck  bool
	stopHeld bool
	answer   *answer // nil while the running hook has said nothing
}

// An answer is what the running hook has said so far.
type answer struct {
	verdict         Verdict
	reason          string
	halt            bool
	notes, feedback []string
	newResult       bool

	fault error // a verb was misused, which voids the verdict
	fatal bool  // the fault blocks even if the hook is warn-only

	skipped string // why there was nothing to do
	output  string
	process *Process
	job     *NextJob // to hand back
}

// NewToolContext returns the event for a tool call, of [KindPreTool] or
// [KindPermissionRequest]. [DispatchTool] needs none; it is for
// [Registry.Dispatch] and [Registry.RunHook].
func NewToolContext(kind Kind, call ToolCall) *Context {
	return newToolContext(kind, &call, toolEvent(call.Name), call.argsText())
}

// NewResultContext returns the [KindPostTool] event for a call that has ended.
func NewResultContext(call ToolCall, value any, toolErr error) *Context {
	c := NewToolContext(KindPostTool, call)
	c.tool.result, c.tool.err, c.tool.approved = value, toolErr, call.PreApproved
	return c
}

const toolPrefix = "tool."

func toolEvent(name string) string { return toolPrefix + name }

func newToolContext(kind Kind, call *ToolCall, event, args string) *Context {
	c := &Context{Kind: kind, Event: event, Scope: call.Scope}
	c.tool.id, c.tool.name, c.tool.source, c.tool.args, c.tool.present = call.ID, call.Name, call.Source, args, true
	return c
}

func (c *Context) say() *answer {
	if c.answer == nil {
		c.answer = &answer{verdict: VerdictPass}
	}
	return c.answer
}

func (c *Context) decide(v Verdict, reason string) {
	if a := c.say(); v > a.verdict || v == a.verdict && a.reason == "" {
		a.verdict, a.reason = v, reason
	}
}

// misuse takes away the running hook's verdict, and returns why.
func (c *Context) misuse(err error, fatal bool) error {
	a := c.say()
	a.fault, a.fatal = errors.Join(a.fault, err), a.fatal || fatal
	return err
}

// Block denies the action. The model may be shown the reason.
func (c *Context) Block(reason string) { c.decide(VerdictDeny, reason) }

// Ask makes the action depend on an approval, which is sought once all gates
// have spoken.
func (c *Context) Ask(reason string) { c.decide(VerdictAsk, reason) }

// Approve marks the action as approved, unless another hook asks or denies.
func (c *Context) Approve() { c.decide(VerdictAllow, "") }

// Halt denies the action and asks the agent to end its turn. On the stop
// kinds, where the agent is about to do just that, it lets the stop through.
func (c *Context) Halt(reason string) {
	c.Block(reason)
	c.answer.halt = true
}

// Note keeps text for people, as the output of the hook's record.
func (c *Context) Note(text string) { c.say().notes = append(c.say().notes, text) }

// Tell gives the model feedback, which is not redacted. If another hook
// withholds the tool's result, feedback on it is withheld too.
func (c *Context) Tell(text string) { c.say().feedback = append(c.say().feedback, text) }

// Set sets a key of the payload. The keys that describe a tool call are out
// of its reach: a hook that tries one has no verdict.
func (c *Context) Set(key string, value any) {
	if c.tool.present && dialect.IsToolKey(key) {
		_ = c.misuse(fmt.Errorf("the payload key %q belongs to the tool call: rewrite the arguments or the result instead", key), false)
		return
	}
	if c.Payload == nil {
		c.Payload = map[string]any{}
	}
	c.Payload[key] = value
}

// Recheck reports whether the hook is being asked again, because a later one
// rewrote the arguments.
func (c *Context) Recheck() bool { return c.recheck }

// Tool returns a copy of the tool call as it now stands, or the zero value if
// the event has none.
func (c *Context) Tool() ToolCall {
	if !c.tool.present {
		return ToolCall{}
	}
	t := &c.tool
	return ToolCall{ID: t.id, Name: t.name, Source: t.source, Args: json.RawMessage(t.args), PreApproved: t.approved, Scope: c.Scope}
}

// Arg returns a top-level argument, whose name may be in any case: a string
// decoded, "" for null or an absent key, and any other value as JSON.
func (c *Context) Arg(name string) string { return rawjson.Text(rawjson.Field(c.tool.args, name)) }

// SetArgs replaces the tool's arguments with v, which is JSON text if it is a
// [json.RawMessage], a []byte or a string, and is otherwise encoded. The gates
// that have already spoken will be asked again.
//
// It fails unless v is an object that every reader takes the same way, and
// the event is [KindPreTool]. The hook then has no verdict, even if it ignores
// the error.
func (c *Context) SetArgs(v any) error {
	var args string
	var err error
	switch v := v.(type) {
	case json.RawMessage:
		args = string(v)
	case []byte:
		args = string(v)
	case string:
		args = v
	default:
		args, err = rawjson.Marshal(v)
	}
	if err == nil {
		err = checkArgs(args)
	}
	if err == nil && !rawjson.IsObject(args) {
		err = errors.New("it is not a JSON object")
	}
	switch {
	case err == nil && rawjson.Equal(args, c.tool.args):
		return nil
	case !c.tool.present || c.spec != nil && c.spec.Kind != KindPreTool:
		return c.misuse(errors.New("only a pre_tool hook can rewrite arguments"), c.spec == &kinds[permissionRequest])
	case err != nil:
		return c.misuse(fmt.Errorf("its rewrite cannot be used: %w", err), true)
	}
	c.say()
	c.tool.args = args
	return nil
}

// Result returns what the tool returned, as it now stands.
func (c *Context) Result() any { return c.tool.result }

// ToolError returns the error that the tool returned.
func (c *Context) ToolError() error { return c.tool.err }

// SetResult replaces the tool's result. A value of another type than the
// tool's is converted through JSON. If it does not fit, SetResult fails and
// the result is withheld.
func (c *Context) SetResult(v any) error {
	if !c.tool.present || c.spec != nil && c.spec.Kind != KindPostTool {
		return c.misuse(errors.New("only a post_tool hook can replace a result"), false)
	}
	fit := c.tool.fit
	if fit == nil {
		fit = fitTo[any]{}
	}
	v, err := fit.convert(v)
	if err != nil {
		return c.misuse(err, true)
	}
	c.tool.result, c.say().newResult = v, true
	return nil
}
