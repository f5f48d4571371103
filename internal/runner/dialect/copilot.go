package dialect

import (
	"slices"
	"strconv"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/reply"
	"github.com/hooks/hooks/internal/tool"
)

var copilot = Dialect{
	Name: "copilot",
	Events: []Event{
		{Name: "preToolUse", Kind: "pre_tool", Subject: ToolName},
		{Name: "permissionRequest", Kind: "permission_request", Subject: ToolName},
		{Name: "postToolUse", Kind: "post_tool", On: "success", Subject: ToolName},
		{Name: "postToolUseFailure", Kind: "post_tool", On: "failure", Subject: ToolName},
		{Name: "userPromptSubmitted", Kind: "user_prompt", Fields: []Field{prompt}},
		{
			Name:   "agentStop",
			Kind:   "stop",
			Fields: []Field{{Name: "stopReason", Key: "stop_reason", Default: `"end_turn"`}},
		},
		{
			Name:   "subagentStop",
			Kind:   "subagent_stop",
			Fields: []Field{{Name: "agentName", Key: "agent_type", Default: `""`}},
		},
		{Name: "preCompact", Kind: "compact", Subject: "trigger", Fields: []Field{trigger}},
		{
			Name:    "notification",
			Kind:    "notification",
			Subject: "notification_type",
			Fields:  []Field{message, noticeType},
		},
		{Name: "sessionStart", Kind: "session_start", Fields: []Field{source}},
		{Name: "sessionEnd", Kind: "session_end", Fields: []Field{endReason}},

		// Under Claude's name for an event, which VS Code uses too, a hook
		// gets Claude's names for the tools and the fields.
		{Name: "PreToolUse", Kind: "pre_tool", Subject: ToolName, vary: copilotAsClaude},
		{Name: "PostToolUse", Kind: "post_tool", On: "success", Subject: ToolName, vary: copilotAsClaude},
		{Name: "PostToolUseFailure", Kind: "post_tool", On: "failure", Subject: ToolName, vary: copilotAsClaude},
		{Name: "UserPromptSubmit", Kind: "user_prompt", Fields: []Field{prompt}, vary: copilotAsClaude},
		{
			Name:   "Stop",
			Kind:   "stop",
			Fields: []Field{{Name: "stop_reason", Default: `"end_turn"`}},
			vary:   copilotAsClaude,
		},
		{Name: "SubagentStop", Kind: "subagent_stop", Fields: []Field{agentType}, vary: copilotAsClaude},
		{Name: "PreCompact", Kind: "compact", Subject: "trigger", Fields: []Field{trigger}, vary: copilotAsClaude},
		{Name: "SessionStart", Kind: "session_start", Fields: []Field{source}, vary: copilotAsClaude},
		{Name: "SessionEnd", Kind: "session_end", Fields: []Field{endReason}, vary: copilotAsClaude},
	},
	Unit: time.Second, Timeout: 30 * time.Second,
	Rules: reply.Rules{
		Approvals: []string{"permissiondecision", "hso.permissiondecision"},
		Args:      []string{"modifiedargs", "hso.updatedinput"},
		Result:    []string{"modifiedresult"},
		Synonyms:  map[string]string{"behavior": "permissiondecision", "message": "systemmessage", "interrupt": "halt"},
		DenyFrom:  1,
	},
	Inherits:   true,
	ExpandsEnv: true,
	matching:   matching{anchored: true, javaScript: true},
	spellings: []spelling{
		{family: tool.Shell, name: "bash"},
		{family: tool.Read, name: "view", keys: copilotKeys},
		{family: tool.Write, name: "create", keys: copilotKeys},
		{family: tool.Edit, name: "edit", keys: copilotKeys},
		{family: tool.Patch, name: applyPatch, keys: map[string]string{"command": "input"}},
		{family: tool.Patch, name: "edit", keys: copilotKeys},
		{family: tool.Patch, name: "create", keys: copilotKeys},
	},
	mcpFormat: "%s-%s",
	result:    "textResultForLlm",
	subagent:  []string{"task", "Agent", "Task"},
	fields:    copilotFields,
	env: func(c *Call, _ *Event) []string {
		return []string{"COPILOT_PROJECT_DIR=" + c.Project, "CLAUDE_PROJECT_DIR=" + c.Project}
	},
}

var copilotKeys = map[string]string{
	"file_path":  "path",
	"content":    "file_text",
	"old_string": "old_str",
	"new_string": "new_str",
}

func copilotFields(w *writer, c *Call, _ *Event) {
	w.text("sessionId", c.SessionID)
	w.raw("timestamp", strconv.FormatInt(time.Now().UnixMilli(), 10))
	t := c.Tool
	if t == nil {
		return
	}
	w.text("toolName", w.view.name)
	w.raw("toolArgs", w.view.args)
	w.raw("toolInput", w.view.args)
	if t.Failed {
		w.text("error", t.Error)
	} else if t.Done {
		w.raw("toolResult", `{"resultType":"success","textResultForLlm":`+rawjson.Quote(t.text())+"}")
	}
}

func copilotAsClaude(d *Dialect) {
	names := map[string]string{"bash": "Bash", "view": "Read", "create": "Write", "edit": "Edit"}
	d.spellings = slices.DeleteFunc(slices.Clone(d.spellings), func(s spelling) bool { return names[s.name] == "" })
	for i, s := range d.spellings {
		d.spellings[i].name, d.spellings[i].also = names[s.name], []string{s.name}
	}
	d.fields = func(w *writer, c *Call, _ *Event) {
		w.text("timestamp", isoTime())
		if t := c.Tool; t != nil && t.Failed {
			w.text("error", t.Error)
		} else if t != nil && t.Done {
			w.raw("tool_result", `{"result_type":"success","text_result_for_llm":`+rawjson.Quote(t.text())+"}")
			w.text("tool_response", t.text())
		}
	}
}
