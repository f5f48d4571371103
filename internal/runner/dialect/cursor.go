package dialect

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/reply"
	"github.com/hooks/hooks/internal/tool"
)

var cursor = Dialect{
	Name: "cursor",
	Events: []Event{
		{Name: "preToolUse", Kind: "pre_tool", Subject: ToolName},
		{
			Name:    "beforeShellExecution",
			Kind:    "pre_tool",
			Subject: ToolName,
			Tool:    "Shell",
			Args:    []string{"command"},
			vary:    cursorShell,
		},
		{
			Name:    "beforeReadFile",
			Kind:    "pre_tool",
			Subject: ToolName,
			Tool:    "Read",
			Args:    []string{"file_path"},
			vary:    only(tool.Read),
		},
		{Name: "beforeMCPExecution", Kind: "pre_tool", Subject: ToolName, vary: cursorMCP},
		{Name: "postToolUse", Kind: "post_tool", On: "success", Subject: ToolName},
		{Name: "postToolUseFailure", Kind: "post_tool", On: "failure", Subject: ToolName},
		{
			Name:    "afterShellExecution",
			Kind:    "post_tool",
			On:      "success",
			Subject: ToolName,
			Tool:    "Shell",
			Args:    []string{"command"},
			vary:    cursorShell,
		},
		{
			Name:    "afterFileEdit",
			Kind:    "post_tool",
			On:      "success",
			Subject: ToolName,
			Tool:    "Write",
			Args:    []string{"file_path", "edits"},
			vary:    only(tool.Write, tool.Edit, tool.Patch),
		},
		{Name: "afterMCPExecution", Kind: "post_tool", On: "success", Subject: ToolName, vary: cursorMCP},
		{
			Name:   "beforeSubmitPrompt",
			Kind:   "user_prompt",
			Fields: []Field{prompt, {Name: "attachments", Default: "[]"}},
		},
		{Name: "stop", Kind: "stop", Fields: []Field{completed}},
		{
			Name:    "subagentStop",
			Kind:    "subagent_stop",
			Subject: "agent_type",
			Fields:  []Field{completed, agentType, {Name: "subagent_type", Key: "agent_type", Default: `""`}},
		},
		{Name: "preCompact", Kind: "compact", Fields: []Field{trigger}},
		{Name: "sessionStart", Kind: "session_start"},
		{Name: "sessionEnd", Kind: "session_end", Fields: []Field{endReason}},
	},
	Unit: time.Second, Timeout: 60 * time.Second,
	// "allow" approves nothing: it is how a hook for Cursor says that it has no objection.
	Rules: reply.Rules{
		Args:     []string{"updatedinput", "hso.updatedinput"},
		Result:   []string{"updatedmcptooloutput"},
		Synonyms: map[string]string{"agentmessage": "reason"},
		Holds:    "followupmessage",
	},
	Inherits: true,
	matching: matching{javaScript: true},
	spellings: []spelling{
		{family: tool.Shell, name: "Shell"},
		{family: tool.Read, name: "Read"},
		{family: tool.Write, name: "Write"},
		{family: tool.Edit, name: "Write"},
		{family: tool.Patch, name: "Write"},
	},
	absolute:  true,
	mcpFormat: cursorMCPPrefix + "%[2]s",
	subagent:  []string{"Task"},
	fields:    cursorFields,
	env: func(c *Call, _ *Event) []string {
		return []string{"CURSOR_PROJECT_DIR=" + c.Project, "CLAUDE_PROJECT_DIR=" + c.Project}
	},
}

const cursorMCPPrefix = "MCP:"

var completed = Field{Name: "status", Default: `"completed"`}

func only(families ...tool.Family) func(*Dialect) {
	return func(d *Dialect) {
		d.only = func(_ string, family tool.Family) bool { return slices.Contains(families, family) }
	}
}

func cursorShell(d *Dialect) {
	only(tool.Shell)(d)
	d.matching.commands = true
}

// The events for MCP have a tool's bare name, and its arguments as JSON text.
func cursorMCP(d *Dialect) {
	d.only = func(name string, _ tool.Family) bool { return strings.HasPrefix(d.mcpName(name), cursorMCPPrefix) }
	d.fields = func(w *writer, c *Call, e *Event) {
		if t := c.Tool; t != nil {
			w.text("tool_name", strings.TrimPrefix(w.view.name, cursorMCPPrefix))
			w.text("tool_input", w.view.args)
			if t.Done {
				w.text("result_json", t.Result)
			}
		}
		cursorFields(w, c, e)
	}
}

func cursorFields(w *writer, c *Call, e *Event) {
	w.text("conversation_id", c.SessionID)
	w.field(c, Field{Name: "generation_id", Default: `""`})
	w.field(c, Field{Name: "cursor_version", Default: `""`})
	// A user's hook runs in ~/.cursor, which is no workspace.
	root := c.Project
	if rel, err := filepath.Rel(root, c.Cwd); err != nil || !filepath.IsLocal(rel) {
		root = c.Cwd
	}
	w.field(c, Field{Name: "workspace_roots", Default: list([]string{root})})
	if e.Kind == "stop" || e.Kind == "subagent_stop" {
		held := "0"
		if c.StopHeld || rawjson.Field(c.Payload, "stop_hook_active") == "true" {
			held = "1"
		}
		w.field(c, Field{Name: "loop_count", Default: held})
	}
	if t := c.Tool; t != nil && t.Done {
		w.text("tool_output", t.Result)
		w.text("output", t.text())
		w.raw("duration", t.milliseconds())
		if t.Failed {
			w.text("error_message", t.Error)
		}
	}
}
