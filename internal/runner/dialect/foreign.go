package dialect

import (
	"cmp"
	"strconv"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/tool"
)

// A writer builds an object in which the first value given for a key stays,
// so that no payload can overwrite what the library says of a call.
type writer struct {
	o    rawjson.Object
	seen map[string]bool
	view view // of the tool call, if there is one
}

func (w *writer) raw(key, value string) {
	if value != "" && !w.seen[key] {
		w.seen[key] = true
		w.o.Raw(key, value)
	}
}

func (w *writer) text(key, s string) { w.raw(key, rawjson.Quote(s)) }

// field writes a value from the payload.
func (w *writer) field(c *Call, f Field) {
	w.raw(f.Name, cmp.Or(rawjson.Field(c.Payload, f.Name), rawjson.Field(c.Payload, cmp.Or(f.Key, f.Name)), f.Default))
}

// encodeForeign writes Claude's fields for every agent: the others use them
// too, or their hooks are written for both.
func (d *Dialect) encodeForeign(c *Call, e *Event) ([]byte, error) {
	w := &writer{seen: map[string]bool{}}
	w.o.Grow(c.size())
	w.raw("id", c.ID)
	w.text("session_id", c.SessionID)
	w.field(c, Field{Name: "transcript_path", Default: `""`})
	w.text("cwd", c.Cwd)
	w.text("hook_event_name", e.Name)
	if c.Tool != nil {
		v, err := d.view(c)
		if err != nil {
			return nil, err
		}
		w.view = v
		for _, key := range e.Args {
			w.raw(key, rawjson.Field(v.args, key))
		}
	}
	if e.Kind == "stop" || e.Kind == "subagent_stop" {
		w.raw("stop_hook_active",
			strconv.FormatBool(c.StopHeld || rawjson.Field(c.Payload, "stop_hook_active") == "true"))
	}
	if c.AgentID != "" || e.Kind == "subagent_stop" {
		w.text("agent_id", c.AgentID)
	}
	d.fields(w, c, e)
	if c.Tool != nil {
		w.text("tool_name", w.view.name)
		w.raw("tool_input", w.view.args)
		w.text("tool_use_id", c.Tool.ID)
	}
	for _, f := range e.Fields {
		w.field(c, f)
	}
	for key, value := range rawjson.Members(c.Payload) {
		w.raw(key, value)
	}
	return append(w.o.Bytes(), '\n'), nil
}

func claudeFields(w *writer, c *Call, _ *Event) {
	w.field(c, Field{Name: "permission_mode", Default: `"default"`})
	t := c.Tool
	if t == nil || !t.Done {
		return
	}
	w.raw("duration_ms", t.milliseconds())
	if t.Failed {
		w.text("error", t.Error)
	}
	if t.wrapped() {
		w.raw("tool_response", `{"stdout":`+t.Result+`,"stderr":"","interrupted":false,"isImage":false}`)
	}
	w.raw("tool_response", t.Result)
}

// wrapped reports whether the result is a shell's text, which Claude shows
// inside an object.
func (t *ToolUse) wrapped() bool { return t.family() == tool.Shell && t.Result[0] == '"' }

// RestoreResult turns a hook's replacement into a result of the real tool.
func (d *Dialect) RestoreResult(c *Call, result string) string {
	if d.result != "" {
		return cmp.Or(rawjson.Field(result, d.result), result)
	}
	if d.Foreign() && c.Tool != nil && c.Tool.Done && c.Tool.wrapped() {
		return cmp.Or(rawjson.Field(result, "stdout"), result)
	}
	return result
}

func lettaFields(w *writer, c *Call, e *Event) {
	w.text("event_type", e.Name)
	w.text("working_directory", c.Cwd)
	w.text("conversation_id", c.SessionID)
	if e.Kind == "session_start" {
		w.field(c, Field{
			Name: "is_new_session", Default: strconv.FormatBool(rawjson.Field(c.Payload, "source") != `"resume"`),
		})
	}
	if t := c.Tool; t != nil {
		w.text("tool_call_id", t.ID)
		if t.Done {
			w.raw("tool_result", `{"status":"`+t.status("success")+`","output":`+rawjson.Quote(t.text())+"}")
		}
		if t.Failed {
			w.text("error_message", t.Error)
		}
	}
	claudeFields(w, c, e)
}

func codexFields(w *writer, c *Call, _ *Event) {
	w.field(c, Field{Name: "model", Default: `""`})
	w.field(c, Field{Name: "turn_id", Default: `""`})
	w.field(c, Field{Name: "permission_mode", Default: `"default"`})
	if t := c.Tool; t != nil && t.Done {
		if t.Failed {
			w.text("tool_response", t.text())
		}
		w.raw("tool_response", t.Result)
	}
}

func geminiFields(w *writer, c *Call, _ *Event) {
	w.text("timestamp", isoTime())
	if t := c.Tool; t != nil && t.Done {
		var response rawjson.Object
		response.String("llmContent", t.text())
		response.String("returnDisplay", t.text())
		if t.Failed {
			response.Raw("error", `{"message":`+rawjson.Quote(t.Error)+"}")
		}
		w.raw("tool_response", string(response.Bytes()))
	}
}

func isoTime() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }

// text returns what the model would read of the tool's end.
func (t *ToolUse) text() string { return cmp.Or(rawjson.Text(t.Result), t.Error) }

func claudeEnv(c *Call, _ *Event) []string {
	return []string{"CLAUDE_PROJECT_DIR=" + c.Project, "CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=" + c.SessionID}
}

func lettaEnv(c *Call, e *Event) []string {
	env := []string{"LETTA_HOOK_EVENT=" + e.Name, "LETTA_WORKING_DIR=" + c.Cwd, "USER_CWD=" + c.Cwd}
	if c.AgentID != "" {
		env = append(env, "LETTA_AGENT_ID="+c.AgentID, "AGENT_ID="+c.AgentID)
	}
	return env
}

func geminiEnv(c *Call, _ *Event) []string {
	return []string{
		"GEMINI_PROJECT_DIR=" + c.Project, "CLAUDE_PROJECT_DIR=" + c.Project,
		"GEMINI_CWD=" + c.Cwd, "GEMINI_SESSION_ID=" + c.SessionID,
	}
}
