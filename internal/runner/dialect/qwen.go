package dialect

import (
	"time"

	"github.com/hooks/hooks/internal/runner/reply"
	"github.com/hooks/hooks/internal/tool"
)

var qwen = Dialect{
	Name: "qwen",
	Events: []Event{
		{Name: "PreToolUse", Kind: "pre_tool", Subject: ToolName, Parallel: true},
		{Name: "PermissionRequest", Kind: "permission_request", Subject: ToolName, Parallel: true},
		{Name: "PostToolUse", Kind: "post_tool", On: "success", Subject: ToolName, Parallel: true},
		{Name: "PostToolUseFailure", Kind: "post_tool", On: "failure", Subject: ToolName, Parallel: true},
		{
			Name:     "UserPromptSubmit",
			Kind:     "user_prompt",
			Parallel: true,
			Context:  reply.PlainContext,
			Fields:   []Field{prompt, {Name: "submitted_prompt", Key: "prompt"}},
		},
		{Name: "Stop", Kind: "stop", Parallel: true, Fields: []Field{lastMessage}},
		{Name: "SubagentStop", Kind: "subagent_stop", Subject: "agent_type", Parallel: true, Fields: subagent},
		{
			Name:     "PreCompact",
			Kind:     "compact",
			Subject:  "trigger",
			Parallel: true,
			Fields:   []Field{trigger, {Name: "custom_instructions", Default: `""`}},
		},
		{
			Name:     "Notification",
			Kind:     "notification",
			Subject:  "notification_type",
			Parallel: true,
			Fields:   []Field{message, noticeType},
		},
		{
			Name:     "SessionStart",
			Kind:     "session_start",
			Subject:  "source",
			Parallel: true,
			Context:  reply.PlainContext,
			Fields:   []Field{source},
		},
		{Name: "SessionEnd", Kind: "session_end", Subject: "reason", Parallel: true, Fields: []Field{endReason}},
	},
	Unit: time.Second, Timeout: 60 * time.Second, PromptTimeout: 30 * time.Second,
	Rules: reply.Rules{
		Approvals:  []string{"hso.decision.behavior"},
		Args:       []string{"hso.updatedinput", "hso.decision.updatedinput"},
		StderrJSON: true,
	},
	Inherits: true,
	matching: matching{trimmed: true, looseLists: true, javaScript: true},
	spellings: []spelling{
		{family: tool.Shell, name: "run_shell_command", also: []string{"Shell", "Bash"}},
		{family: tool.Read, name: "read_file", also: []string{"ReadFile", "Read"}},
		{family: tool.Write, name: "write_file", also: []string{"WriteFile", "Write"}},
		{family: tool.Edit, name: "edit", also: []string{"Edit", "replace"}},
		{family: tool.Patch, name: "edit", also: []string{"Edit", "replace"}},
		{family: tool.Patch, name: "write_file", also: []string{"WriteFile", "Write"}},
	},
	absolute:  true,
	mcpFormat: "mcp__%s__%s",
	subagent:  []string{"agent", "Agent", "task", "Task"},
	fields:    qwenFields,
	env:       qwenEnv,
}

func qwenFields(w *writer, c *Call, e *Event) {
	w.field(c, Field{Name: "permission_mode", Default: `"default"`})
	if t := c.Tool; t != nil && t.Failed {
		w.text("error", t.Error)
	}
	geminiFields(w, c, e)
}

func qwenEnv(c *Call, _ *Event) []string {
	return []string{
		"QWEN_PROJECT_DIR=" + c.Project, "GEMINI_PROJECT_DIR=" + c.Project, "CLAUDE_PROJECT_DIR=" + c.Project,
	}
}
