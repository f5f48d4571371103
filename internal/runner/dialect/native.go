package dialect

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/tool"
)

// A Call is all that a hook may be told.
type Call struct {
	ID                                         string // for a worker to answer with
	Kind, Event, HookID                        string
	SessionID, AgentID, UserEmail, WorkspaceID string
	Cwd, Project                               string
	Payload, Metadata, Vars                    string // JSON objects, or empty
	Notes                                      []string
	Recheck                                    bool
	StopHeld                                   bool // a hook held the last stop
	Tool                                       *ToolUse
	Matcher                                    Matcher // the hook's, in a foreign dialect
}

// A ToolUse is a tool call and, once Done, its end.
type ToolUse struct {
	ID, Name, Source string
	Args             string // JSON
	Known            *tool.Tool

	Done, Failed bool
	Error        string
	Result       string // JSON
	Duration     time.Duration
}

// IsToolKey reports whether key is one of those that describe a tool call in
// a native payload.
func IsToolKey(key string) bool {
	return slices.ContainsFunc([]string{
		"tool", "call_id", "args", "args_keys", "source", "status", "detail", "result", "duration_ms",
	},
		func(k string) bool { return strings.EqualFold(k, key) })
}

// Encode returns a hook's stdin: one line of JSON. The event is nil unless d
// is foreign.
func (d *Dialect) Encode(c *Call, e *Event) ([]byte, error) {
	if d.Foreign() {
		return d.encodeForeign(c, e)
	}
	return append(encodeNative(c, true), '\n'), nil
}

// Env returns the variables that the agent sets for a hook.
func (d *Dialect) Env(c *Call, e *Event) []string {
	if d.env == nil {
		return nil
	}
	return d.env(c, e)
}

func (c *Call) size() int {
	n := 1024 + len(c.Payload) + len(c.Metadata)
	if c.Tool != nil {
		n += len(c.Tool.Args) + len(c.Tool.Result)
	}
	return n
}

func encodeNative(c *Call, whole bool) []byte {
	var o rawjson.Object
	if whole {
		o.Grow(c.size())
	}
	if c.ID != "" {
		o.Raw("id", c.ID)
	}
	o.String("kind", c.Kind)
	o.String("event", c.Event)
	o.String("hook_id", c.HookID)
	o.String("session_id", c.SessionID)
	o.String("agent_id", c.AgentID)
	o.String("user_email", c.UserEmail)
	o.String("workspace_id", c.WorkspaceID)
	o.String("cwd", c.Cwd)

	o.Open("payload")
	if c.Tool != nil {
		c.Tool.encode(&o, whole)
	}
	for key, value := range rawjson.Members(c.Payload) {
		if c.Tool == nil || !IsToolKey(key) {
			o.Raw(key, value)
		}
	}
	o.Close()

	o.Raw("metadata", orEmpty(c.Metadata))
	if c.Vars != "" {
		o.Raw("vars", c.Vars)
	}
	// A block ends the chain, so no hook ever sees one.
	o.Raw("blocked", "false")
	o.String("block_reason", "")
	o.Raw("notes", list(c.Notes))
	o.Raw("recheck", strconv.FormatBool(c.Recheck))
	return o.Bytes()
}

func (t *ToolUse) encode(o *rawjson.Object, whole bool) {
	o.String("tool", t.Name)
	o.String("call_id", t.ID)
	if whole {
		o.Raw("args", t.Args)
	}
	var keys []string
	for key := range rawjson.Members(t.Args) {
		keys = append(keys, key)
	}
	o.Raw("args_keys", list(keys))
	o.String("source", t.Source)
	if !t.Done {
		return
	}
	o.String("status", t.status("ok"))
	o.String("detail", t.Error)
	if whole {
		o.Raw("result", t.Result)
	}
	o.Raw("duration_ms", t.milliseconds())
}

func (t *ToolUse) status(success string) string {
	if t.Failed {
		return "error"
	}
	return success
}

func (t *ToolUse) milliseconds() string { return strconv.FormatInt(t.Duration.Milliseconds(), 10) }

func list(items []string) string {
	b := []byte{'['}
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = rawjson.AppendString(b, item)
	}
	return string(append(b, ']'))
}

func orEmpty(object string) string {
	if object == "" {
		return "{}"
	}
	return object
}

func latticeEnv(c *Call, _ *Event) []string {
	env := []string{"LATTICE_HOOK_KIND=" + c.Kind, "LATTICE_HOOK_EVENT=" + c.Event, "LATTICE_HOOK_ID=" + c.HookID}
	if context := encodeNative(c, false); len(context) <= 64<<10 {
		env = append(env, "LATTICE_HOOK_CONTEXT="+string(context))
	}
	return env
}
