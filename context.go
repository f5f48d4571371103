package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/loop/deep"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/runner/vars"
	"github.com/hooks/hooks/internal/state/limit"
	"github.com/hooks/hooks/internal/tool"
)

// A Context is an event: what a hook sees and may change. The caller of
// [Registry.Dispatch] fills one in, and reads the hooks' edits from it
// afterwards. It is not safe for concurrent use. A [Runner] may keep it, but
// must not change it after returning.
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
	destructive            bool

	result   any         // read it with [Context.Result]
	typed    typedResult // nil if a result may have any type
	err      error
	duration time.Duration
}

// A turn is the part of a Context that the loop owns.
type turn struct {
	snap     *snapshot // nil outside a dispatch
	kind     *kind.Kind
	memo     *policy.Memo     // what rules have read of the call; nil until one needs it
	counter  *limit.Counter   // nil until a limit needs it
	session  *session.Reading // nil until a hook needs it
	notes    []string         // of earlier hooks
	job      *NextJob         // that an earlier hook has handed back
	recheck  bool
	trial    bool    // one hook is being tried by itself
	stopHeld bool    // hooks held the session's last stop
	answer   *answer // nil while the running hook has said nothing

	required  bool // the running hook is a required one of the host's
	endangers bool // the call deletes or overwrites something that exists
}

// An answer is what the running hook has said so far.
type answer struct {
	verdict         Verdict
	reason          string
	halt            bool
	notes, feedback []string
	marks           []string
	newResult       bool
	newPayload      bool // through Set

	asked   string // the reason of an ask, before it is masked
	rule    string // that decided, in a gate
	grounds []policy.Ground
	shadows []policy.Judgement

	misuse error // of a verb, which voids the verdict
	fatal  bool  // the misuse blocks even if the hook is warn-only

	skipped string // why there was nothing to do
	later   bool   // the hook has gone to the background, and leaves its record from there
	output  string
	process *Process
}

// NewToolContext returns the event for a tool call, of [KindPreTool] or
// [KindPermissionRequest]. [DispatchTool] needs none; it is for
// [Registry.Dispatch] and [Registry.RunHook].
func NewToolContext(kind Kind, call ToolCall) *Context {
	var c Context
	c.setCall(kind, &call, toolEvent(call.Name), call.argsText())
	return &c
}

// NewResultContext returns the [KindPostTool] event for a call that has ended.
func NewResultContext(call ToolCall, value any, toolErr error) *Context {
	c := NewToolContext(KindPostTool, call)
	c.tool.result = value
	c.tool.err = toolErr
	c.tool.approved = call.PreApproved
	return c
}

func toolEvent(name string) string { return dialect.ToolPrefix + name }

func (c *Context) setCall(k Kind, call *ToolCall, event, args string) {
	c.Kind = k
	c.Event = event
	c.Scope = call.Scope
	c.tool.id = call.ID
	c.tool.name = call.Name
	c.tool.source = call.Source
	c.tool.destructive = call.Destructive
	c.tool.args = args
	c.tool.present = true
}

// say returns the running hook's answer, to add to it.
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
	a.misuse, a.fatal = errors.Join(a.misuse, err), a.fatal || fatal
	return err
}

// Block denies the action. The model may be shown the reason.
func (c *Context) Block(reason string) { c.decide(VerdictDeny, reason) }

// Ask makes the action depend on an approval, which is sought once all gates
// have spoken.
func (c *Context) Ask(reason string) { c.decide(VerdictAsk, reason) }

// Approve marks the action as approved, unless another hook asks or denies. The
// host learns of it through [ToolCall.PreApproved] and [Outcome.Approved].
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
		_ = c.misuse(fmt.Errorf("the payload key %q belongs to the tool call: "+
			"rewrite the arguments or the result instead", key), false)
		return
	}
	if c.Payload == nil {
		c.Payload = map[string]any{}
	}
	if old, ok := c.Payload[key]; c.snap != nil && c.snap.layered() && (!ok || !reflect.DeepEqual(old, value)) {
		c.say().newPayload = true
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
	return ToolCall{
		ID:          t.id,
		Name:        t.name,
		Source:      t.source,
		Args:        json.RawMessage(t.args),
		PreApproved: t.approved,
		Destructive: t.destructive,
		Scope:       c.Scope,
	}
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
	case !c.tool.present || c.kind != nil && c.kind != kind.PreTool:
		return c.misuse(errors.New("only a pre_tool hook can rewrite arguments"), c.kind == kind.PermissionRequest)
	case err != nil:
		return c.misuse(fmt.Errorf("its rewrite cannot be used: %w", err), true)
	}
	c.say()
	c.tool.args = args
	return nil
}

// Result returns what the tool returned, as it now stands.
func (c *Context) Result() any {
	if _, ok := c.tool.result.(unchanged); ok {
		return c.tool.typed.original()
	}
	return c.tool.result
}

// ToolError returns the error that the tool returned.
func (c *Context) ToolError() error { return c.tool.err }

// SetResult replaces the tool's result. A value of another type than the
// tool's is converted through JSON. If it does not fit, SetResult fails and
// the result is withheld.
func (c *Context) SetResult(v any) error {
	if !c.tool.present || c.kind != nil && c.kind != kind.PostTool {
		return c.misuse(errors.New("only a post_tool hook can replace a result"), false)
	}
	v, err := cmp.Or(c.tool.typed, typedResult((*ending[any])(nil))).convert(v)
	if err != nil {
		return c.misuse(err, true)
	}
	c.tool.result, c.say().newResult = v, true
	return nil
}

// text returns a scalar of the payload as text, whatever its Go type.
func (c *Context) text(key string) string {
	v := reflect.Indirect(reflect.ValueOf(c.Payload[key]))
	if !v.IsValid() || v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		return ""
	}
	if _, named := v.Interface().(fmt.Stringer); !named && (v.Kind() == reflect.Struct || v.Kind() == reflect.Array) {
		return "" // it may hold a cycle, on which fmt overflows the stack
	}
	return fmt.Sprint(v.Interface())
}

// succeeded reports how the thing that an observer observes has ended.
func (c *Context) succeeded() bool {
	if c.tool.present {
		return c.tool.err == nil
	}
	status := strings.ToLower(strings.TrimSpace(c.text("status")))
	return status == "ok" || status == "success" || status == "completed"
}

// toolIn returns the row of the call's tool.
func (c *Context) toolIn(tools tool.Table) *tool.Tool {
	return tools.Lookup(c.tool.source, c.tool.name)
}

// ruleCall returns the tool call as rules see it.
func (c *Context) ruleCall(ctx context.Context, tools tool.Table) policy.Call {
	if c.memo == nil {
		c.memo = &policy.Memo{}
	}
	return policy.Call{
		Tool:    c.tool.name,
		Source:  c.tool.source,
		Known:   c.toolIn(tools),
		Widened: tools.Widened(c.tool.source, c.tool.name),
		Args:    c.tool.args,
		Dir:     c.workDir(),
		Roots:   rootsOf(ctx),
		Project: c.Project,
		Scope: policy.Scope{
			SessionID:   c.SessionID,
			AgentID:     c.AgentID,
			UserEmail:   c.UserEmail,
			WorkspaceID: c.WorkspaceID,
			Attributes:  c.Attributes.object,
		},
		Context: ctx,
		Memo:    c.memo,

		Destructive: c.tool.destructive,
	}
}

// workspace returns the directory that {workspace} stands for.
func (c *Context) workspace() string { return vars.Values(c.Vars).Workspace(c.workDir()) }

// fork returns a private copy of c, for a hook that runs on another goroutine.
func (c *Context) fork() (*Context, error) {
	f := *c
	f.answer, f.Vars = nil, maps.Clone(c.Vars)
	var cp deep.Copier
	f.Payload = deep.Copy(&cp, c.Payload)
	f.Metadata = deep.Copy(&cp, c.Metadata)
	f.tool.result = deep.Copy(&cp, c.Result())
	if err := cp.Err(); err != nil {
		return nil, err
	}
	return &f, nil
}

// join applies to c what a hook did to f, a fork of base.
func (c *Context) join(base, f *Context) {
	c.Payload = deep.Replay(c.Payload, base.Payload, f.Payload)
	c.Metadata = deep.Replay(c.Metadata, base.Metadata, f.Metadata)
	c.Vars = deep.Replay(c.Vars, base.Vars, f.Vars)
	c.answer, c.tool.args = f.answer, f.tool.args
	c.session = cmp.Or(c.session, f.session)
	if f.answer != nil && f.answer.newResult {
		c.tool.result = f.tool.result
	}
}
