package dialect

import (
	"time"

	"github.com/hooks/hooks/internal/runner/reply"
	"github.com/hooks/hooks/internal/tool"
)

var all = []*Dialect{&native, &lattice, &claude, &letta, &codex, &gemini, &cursor, &copilot, &qwen, &crush}

var native = Dialect{
	Rules: reply.Rules{
		Approvals: []string{"decision"}, Args: []string{"updatedargs"}, Result: []string{"updatedresult"},
	},

	Placeholders: true,
}

var lattice = Dialect{
	Name: "lattice",
	Rules: reply.Rules{
		Approvals: native.Rules.Approvals,
		Args:      native.Rules.Args,
		Result:    native.Rules.Result,
		DenyFrom:  1,
	},
	Inherits: true,
	Withheld: []string{"LATTICE_HOOK_*"},
	env:      latticeEnv,

	SplitsLoosely: true,
	RunsInHostDir: true,
}

var (
	prompt      = Field{Name: "prompt", Default: `""`}
	source      = Field{Name: "source", Default: `"startup"`}
	endReason   = Field{Name: "reason", Default: `"other"`}
	trigger     = Field{Name: "trigger", Default: `"auto"`}
	message     = Field{Name: "message", Default: `""`}
	noticeType  = Field{Name: "notification_type", Default: `""`}
	lastMessage = Field{Name: "last_assistant_message", Default: `""`}
	agentType   = Field{Name: "agent_type", Default: `""`}
	subagent    = []Field{lastMessage, agentType, {Name: "agent_transcript_path", Default: `""`}}
)

var claude = Dialect{
	Name: "claude",
	Events: []Event{
		{Name: "PreToolUse", Kind: "pre_tool", Subject: ToolName, Parallel: true},
		{Name: "PermissionRequest", Kind: "permission_request", Subject: ToolName, Parallel: true},
		{Name: "PostToolUse", Kind: "post_tool", On: "success", Subject: ToolName, Parallel: true},
		{Name: "PostToolUseFailure", Kind: "post_tool", On: "failure", Subject: ToolName, Parallel: true},
		{
			Name:     "UserPromptSubmit",
			Kind:     "user_prompt",
			Timeout:  30 * time.Second,
			Parallel: true,
			Context:  reply.PlainContext,
			Fields:   []Field{prompt},
		},
		{Name: "Stop", Kind: "stop", Parallel: true, Fields: []Field{lastMessage}},
		{Name: "SubagentStop", Kind: "subagent_stop", Subject: "agent_type", Parallel: true, Fields: subagent},
		{
			Name:     "PreCompact",
			Kind:     "compact",
			Subject:  "trigger",
			Parallel: true,
			Fields:   []Field{trigger, {Name: "custom_instructions", Default: "null"}},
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
		{
			Name:     "SessionEnd",
			Kind:     "session_end",
			Subject:  "reason",
			Timeout:  1500 * time.Millisecond,
			Parallel: true,
			Fields:   []Field{endReason},
		},
	},
	Unit: time.Second, Timeout: 600 * time.Second, PromptTimeout: 30 * time.Second,
	Rules: reply.Rules{
		Approvals: []string{"hso.permissiondecision", "hso.decision.behavior", "decision"},
		Args:      []string{"hso.updatedinput", "hso.decision.updatedinput"},
		Result:    []string{"hso.updatedtooloutput", "hso.updatedmcptooloutput"},
	},
	Inherits: true,
	Withheld: []string{"OTEL_*"},
	matching: matching{plain: "_- ,|", separators: "|,", javaScript: true},
	spellings: []spelling{
		{family: tool.Shell, name: "Bash"},
		{family: tool.Read, name: "Read"},
		{family: tool.Write, name: "Write"},
		{family: tool.Edit, name: "Edit"},
		{family: tool.Patch, name: "Edit"},
		{family: tool.Patch, name: "Write"},
	},
	absolute:  true,
	mcpFormat: "mcp__%s__%s",
	subagent:  []string{"Agent", "Task"},
	fields:    claudeFields,
	env:       claudeEnv,
}

var letta = Dialect{
	Name: "letta",
	Events: []Event{
		{Name: "PreToolUse", Kind: "pre_tool", Subject: ToolName},
		{Name: "PermissionRequest", Kind: "permission_request", Subject: ToolName, Fields: []Field{
			{Name: "permission", Default: `{"type":"ask"}`}, {Name: "session_permissions", Default: "{}"},
		}},
		{Name: "PostToolUse", Kind: "post_tool", Subject: ToolName, Parallel: true},
		{Name: "PostToolUseFailure", Kind: "post_tool", On: "failure", Subject: ToolName, Parallel: true},
		{
			Name:    "UserPromptSubmit",
			Kind:    "user_prompt",
			Context: reply.AllContext,
			Fields:  []Field{prompt, {Name: "is_command", Default: "false"}},
		},
		{Name: "Stop", Kind: "stop", Fields: []Field{
			lastMessage, {Name: "stop_reason", Default: `"end_turn"`},
			{Name: "assistant_message", Key: "last_assistant_message"},
		}},
		{Name: "SubagentStop", Kind: "subagent_stop", Fields: []Field{
			agentType, {Name: "subagent_type", Key: "agent_type", Default: `""`},
			{Name: "subagent_id", Default: `""`}, {Name: "success", Default: "true"},
		}},
		{Name: "PreCompact", Kind: "compact", Parallel: true, Fields: []Field{trigger}},
		{
			Name:     "Notification",
			Kind:     "notification",
			Parallel: true,
			Fields:   []Field{message, noticeType, {Name: "level", Default: `"info"`}},
		},
		{Name: "SessionStart", Kind: "session_start", Context: reply.AllContext, Fields: []Field{source}},
		{Name: "SessionEnd", Kind: "session_end", Parallel: true, Fields: []Field{endReason}},
	},
	Unit: time.Millisecond, Timeout: 60 * time.Second, PromptTimeout: 30 * time.Second,
	Rules:      reply.Rules{Args: []string{"hso.updatedinput"}},
	MergesArgs: true,
	Inherits:   true,
	Withheld:   []string{"LETTA_CONVERSATION_ID", "CONVERSATION_ID", "LETTA_MEMORY_DIR", "MEMORY_DIR"},
	matching:   matching{anchored: true, javaScript: true, literalIfInvalid: true},
	spellings: []spelling{
		{family: tool.Shell, name: "Bash"},
		{family: tool.Shell, name: "exec_command", keys: map[string]string{"command": "cmd"}},
		{family: tool.Shell, name: "run_shell_command"},
		{family: tool.Read, name: "Read"},
		{family: tool.Read, name: "read_file_gemini"},
		{family: tool.Write, name: "Write"},
		{family: tool.Write, name: "write_file_gemini"},
		{family: tool.Edit, name: "Edit"},
		{family: tool.Edit, name: "replace"},
		{family: tool.Patch, name: applyPatch, keys: map[string]string{"command": "input"}},
		{family: tool.Patch, name: "Edit"},
		{family: tool.Patch, name: "Write"},
	},
	mcpFormat: "mcp__%s__%s",
	subagent:  []string{"Agent", "Task"},
	fields:    lettaFields,
	env:       lettaEnv,
}

var codex = Dialect{
	Name: "codex",
	Events: []Event{
		{Name: "PreToolUse", Kind: "pre_tool", Subject: ToolName, Parallel: true},
		{Name: "PermissionRequest", Kind: "permission_request", Subject: ToolName, Parallel: true},
		{Name: "PostToolUse", Kind: "post_tool", Subject: ToolName, Parallel: true},
		{
			Name:     "UserPromptSubmit",
			Kind:     "user_prompt",
			Parallel: true,
			Context:  reply.PlainContext,
			Fields:   []Field{prompt},
		},
		{Name: "Stop", Kind: "stop", Parallel: true, Fields: []Field{lastMessage}},
		{Name: "SubagentStop", Kind: "subagent_stop", Subject: "agent_type", Parallel: true, Fields: subagent},
		{Name: "PreCompact", Kind: "compact", Subject: "trigger", Parallel: true, Fields: []Field{trigger}},
		{
			Name:     "SessionStart",
			Kind:     "session_start",
			Subject:  "source",
			Parallel: true,
			Context:  reply.PlainContext,
			Fields:   []Field{source},
		},
		{
			Name:     "SessionEnd",
			Kind:     "session_end",
			Subject:  "reason",
			Timeout:  time.Second,
			Parallel: true,
			Fields:   []Field{endReason},
		},
	},
	Unit: time.Second, Timeout: 600 * time.Second,
	Rules: reply.Rules{
		Approvals:  []string{"hso.decision.behavior"},
		Args:       []string{"hso.updatedinput", "hso.decision.updatedinput"},
		NullIsPass: true,
	},
	HidesResult: true,
	Inherits:    true,
	matching:    matching{plain: "_|", separators: "|"},
	spellings: []spelling{
		{family: tool.Shell, name: "Bash"},
		{family: tool.Write, name: applyPatch, also: []string{"Edit", "Write"}},
		{family: tool.Edit, name: applyPatch, also: []string{"Edit", "Write"}},
		{family: tool.Patch, name: applyPatch, also: []string{"Edit", "Write"}},
	},
	mcpFormat: "mcp__%s__%s",
	fields:    codexFields,
}

var gemini = Dialect{
	Name: "gemini",
	Events: []Event{
		{Name: "BeforeTool", Kind: "pre_tool", Subject: ToolName, Parallel: true},
		{Name: "AfterTool", Kind: "post_tool", Subject: ToolName, Parallel: true},
		{Name: "BeforeAgent", Kind: "user_prompt", Parallel: true, Fields: []Field{prompt}},
		{
			Name:     "AfterAgent",
			Kind:     "stop",
			Parallel: true,
			Fields:   []Field{prompt, {Name: "prompt_response", Key: "last_assistant_message", Default: `""`}},
		},
		{Name: "PreCompress", Kind: "compact", Subject: "trigger", Parallel: true, Fields: []Field{trigger}},
		{
			Name:     "Notification",
			Kind:     "notification",
			Parallel: true,
			Fields:   []Field{message, noticeType, {Name: "details", Default: "{}"}},
		},
		{Name: "SessionStart", Kind: "session_start", Subject: "source", Parallel: true, Fields: []Field{source}},
		{Name: "SessionEnd", Kind: "session_end", Subject: "reason", Parallel: true, Fields: []Field{endReason}},
	},
	Unit: time.Millisecond, Timeout: 60 * time.Second,
	Rules:       reply.Rules{Args: []string{"hso.toolinput"}, DenyFrom: 2, StderrJSON: true, NullIsPass: true},
	HidesResult: true,
	Inherits:    true,
	ExpandsEnv:  true,
	matching:    matching{trimmed: true, javaScript: true, literalIfInvalid: true, exactEvents: true},
	spellings: []spelling{
		{family: tool.Shell, name: "run_shell_command"},
		{family: tool.Read, name: "read_file"},
		{family: tool.Write, name: "write_file"},
		{family: tool.Edit, name: "replace"},
		{family: tool.Patch, name: "replace"},
		{family: tool.Patch, name: "write_file"},
	},
	mcpFormat: "mcp_%s_%s",
	fields:    geminiFields,
	env:       geminiEnv,
}
