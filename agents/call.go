package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/loop/deep"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
)

// A call is an event to dispatch: an agent's payload, read, or a fixture's.
type call struct {
	kind     hooks.Kind
	event    string
	tool     hooks.ToolCall // with no name, only its scope counts
	result   string         // JSON
	toolErr  error
	payload  map[string]any
	metadata map[string]any
	vars     map[string]string

	fromAgent bool
}

// eventKeys are those under which the agents name an event.
var eventKeys = []string{"hook_event_name", "event_type", "hookName", "event"}

// eventName returns the name that a payload gives its event, if it can be read.
func eventName(stdin string) string {
	for _, key := range eventKeys {
		if name := rawjson.Field(stdin, key); name != "" {
			return rawjson.Text(name)
		}
	}
	return ""
}

// readCall reads an agent's payload. The directory is for one that names none.
func (p *profile) readCall(e *dialect.Event, stdin, dir string) (*call, error) {
	if err := rawjson.Check(stdin); err != nil {
		return nil, fmt.Errorf("the payload cannot be read: %w", err)
	}
	if !rawjson.IsObject(stdin) {
		return nil, errors.New("the payload is not a JSON object")
	}
	fields := map[string]string{}
	for key, value := range rawjson.Members(stdin) {
		fields[key] = value
	}
	if p.adapt != nil {
		p.adapt(e, fields)
	}
	// take returns the first of the agents' names for a field, and drops them all.
	take := func(keys ...string) (raw string) {
		for _, key := range keys {
			if raw == "" && rawjson.Text(fields[key]) != "" {
				raw = fields[key]
			}
			delete(fields, key)
		}
		return raw
	}
	text := func(keys ...string) string { return rawjson.Text(take(keys...)) }

	take(eventKeys...)
	c := &call{kind: hooks.Kind(e.Kind), payload: map[string]any{}, fromAgent: true}
	c.tool.Scope = hooks.Scope{
		SessionID: text("session_id", "conversation_id", "sessionId"), AgentID: text("agent_id"),
		Dir: text("cwd", "working_directory"),
	}
	if p.agentIsSession && (e.Subject == dialect.ToolName || c.kind == hooks.KindUserPrompt) {
		c.tool.SessionID = cmp.Or(c.tool.AgentID, c.tool.SessionID)
	}
	for root := range rawjson.Elements(fields["workspace_roots"]) {
		c.tool.Dir = cmp.Or(c.tool.Dir, rawjson.Text(root))
	}
	c.tool.Dir = cmp.Or(c.tool.Dir, dir)
	if e.Tool != "" {
		fields["tool_name"], fields["tool_input"] = rawjson.Quote(e.Tool), gather(fields, e.Args)
		delete(fields, "content") // all of the file that is to be read
	}
	if e.Subject == dialect.ToolName {
		hasInput := cmp.Or(fields["tool_input"], fields["toolArgs"], fields["toolInput"]) != ""
		c.tool.ID, c.tool.Name = text("tool_use_id", "tool_call_id"), text("tool_name", "toolName")
		c.tool.Args = json.RawMessage(p.unquote(take("tool_input", "toolArgs", "toolInput")))
		if c.tool.Name == "" || !hasInput {
			return nil, errors.New(`the payload lacks "tool_name" or "tool_input"`)
		}
		c.tool.Name = p.toolOn(runtime.GOOS, c.tool.Name)
	}
	if c.kind == hooks.KindPostTool {
		response := cmp.Or(fields["tool_response"], p.unquote(cmp.Or(fields["tool_output"], fields["result_json"])),
			fields["output"], "null")
		c.readEnd(response, take("tool_result", "toolResult"), text("error", "error_message"), e.On == "failure")
		take("tool_response", "tool_output", "result_json", "output", "duration_ms")
	}

	for _, f := range e.Fields {
		if f.Key != "" && fields[f.Key] == "" && fields[f.Name] != "" {
			fields[f.Key] = fields[f.Name]
		}
	}
	for key, raw := range fields {
		var value any
		if err := rawjson.Unmarshal(raw, &value); err != nil {
			return nil, err
		}
		c.payload[key] = value
	}
	if c.kind == hooks.KindPostTool {
		p.noteExitCode(c)
	}
	if c.kind == hooks.KindUserPrompt && c.payload["source"] == nil && !p.isUsers(c) {
		c.payload["source"] = "system" // so that it vouches for nothing
	}
	return c, nil
}

// isUsers reports whether a person has written a prompt. A model writes that of a
// subagent, and the news of a task that has ended.
func (p *profile) isUsers(c *call) bool {
	prompt, _ := c.payload["prompt"].(string)
	isSubagents := c.tool.AgentID != "" && !p.agentIsSession
	return !isSubagents && !strings.HasPrefix(strings.TrimSpace(prompt), "<task-notification>")
}

// gather moves the keys out of fields into an object, or returns "" if the
// first is missing.
func gather(fields map[string]string, keys []string) string {
	if fields[keys[0]] == "" {
		return ""
	}
	var o rawjson.Object
	for _, key := range keys {
		if fields[key] != "" {
			o.Raw(key, fields[key])
		}
		delete(fields, key)
	}
	return string(o.Bytes())
}

// unquote returns the object that Copilot and Cursor may send as JSON text.
func (p *profile) unquote(raw string) string {
	if s, ok := rawjson.String(raw); ok && p.flat && rawjson.IsObject(strings.TrimSpace(s)) {
		return strings.TrimSpace(s)
	}
	return raw
}

// readEnd takes the tool's result out of the wrappers of Letta, Copilot and Gemini.
func (c *call) readEnd(response, wrapped, message string, failed bool) {
	c.result = response
	if wrapped != "" {
		field := func(key string) string { return rawjson.Field(wrapped, key) }
		c.result = cmp.Or(field("output"), field("textResultForLlm"), field("text_result_for_llm"), "null")
		if field("status") == `"error"` {
			failed, message = true, rawjson.Text(c.result)
		}
	} else if content := rawjson.Field(response, "llmContent"); content != "" {
		c.result = content
		if failure := rawjson.Field(response, "error"); rawjson.Text(failure) != "" {
			failed, message = true, rawjson.Text(cmp.Or(rawjson.Field(failure, "message"), failure))
		}
	}
	if failed {
		c.toolErr = errors.New(cmp.Or(message, "the tool failed"))
	}
}

// An answer is what came of a call, in no agent's words.
type answer struct {
	Verdict  hooks.Verdict   `json:"verdict"`
	Reason   string          `json:"reason,omitempty"`
	Halt     bool            `json:"halt,omitempty"`
	Args     json.RawMessage `json:"args,omitempty"`   // if they were rewritten
	Result   json.RawMessage `json:"result,omitempty"` // if it was replaced
	Feedback []string        `json:"feedback,omitempty"`

	kept       bool // its ask waits in the store, so the next answer may be another
	handedOver bool // the agent may put its ask to a person
}

func (a answer) blocked() bool {
	return a.Verdict != hooks.VerdictPass && a.Verdict != hooks.VerdictAllow
}

// hides reports whether the model is not to see a tool's result as it is.
func (a answer) hides() bool { return a.blocked() || a.Result != nil }

// finalArgs returns the arguments on which the tool would run after a.
func (c *call) finalArgs(a answer) string { return cmp.Or(string(a.Args), string(c.tool.Args)) }

// dispatch takes the call through r. The error means that it could not: a block is
// an answer.
func (c *call) dispatch(ctx context.Context, r *hooks.Registry) (answer, hooks.Outcome, error) {
	event := &hooks.Context{Kind: c.kind, Scope: c.tool.Scope}
	var result any
	switch {
	case c.tool.Name == "":
	case c.kind == hooks.KindPostTool:
		if err := rawjson.Unmarshal(cmp.Or(c.result, "null"), &result); err != nil {
			return answer{}, hooks.Outcome{}, err
		}
		event = hooks.NewResultContext(c.tool, deep.Copy(&deep.Copier{}, result), c.toolErr)
	default:
		event = hooks.NewToolContext(c.kind, c.tool)
	}
	event.Event = cmp.Or(c.event, event.Event)
	event.Payload = c.payload
	event.Metadata = c.metadata
	event.Vars = c.vars

	prompt, _ := c.payload["prompt"].(string)
	args := event.Tool().Args
	out, err := r.Dispatch(ctx, event)
	if err != nil && !errors.Is(err, hooks.ErrBlocked) && !errors.Is(err, hooks.ErrWithheld) {
		return answer{}, out, err
	}
	a := summarize(args, result, event, out, err)
	now, _ := event.Payload["prompt"].(string)
	if c.fromAgent && c.kind == hooks.KindUserPrompt && now != prompt && !a.blocked() {
		a.Verdict, a.Reason = hooks.VerdictDeny, "a hook rewrote the prompt, and this agent cannot take that: "+
			"send it again without what the hook objects to"
		if out.Notes != nil {
			a.Reason += " (" + strings.Join(out.Notes, "; ") + ")"
		}
	}
	return a, out, nil
}

// summarize compares the event with the arguments and result that it came with.
func summarize(args json.RawMessage, result any, event *hooks.Context, out hooks.Outcome, err error) answer {
	a := answer{Verdict: out.Verdict(), Reason: out.Reason, Halt: out.Halt, Feedback: out.Feedback}
	if err != nil {
		a.Reason = err.Error()
	}
	switch {
	case a.Verdict == hooks.VerdictAsk && errors.Is(err, hooks.ErrNeedsApproval):
		a.Reason = strings.TrimPrefix(a.Reason, "blocked by ") // it is not, yet
		blocked, _ := errors.AsType[*hooks.BlockedError](err)
		a.kept = blocked != nil && blocked.Key != ""
		a.handedOver = blocked != nil && blocked.HandedOver
	case a.Verdict == hooks.VerdictAsk: // an approver has said no already
		a.Verdict = hooks.VerdictDeny
		return a
	case a.blocked():
		return a
	}
	if now := event.Tool().Args; !slices.Equal(now, args) {
		a.Args = now
	}
	if reflect.DeepEqual(event.Result(), result) {
		return a
	}
	if now := encode(event.Result()); !slices.Equal(now, encode(result)) {
		a.Result = now
	}
	return a
}

// encode returns nil for a value that JSON cannot hold.
func encode(v any) json.RawMessage {
	raw, err := rawjson.Marshal(v)
	if err != nil {
		return nil
	}
	return json.RawMessage(raw)
}
