package dialect

import "time"

// These agents load plugins, and run no command for a hook. So no hook is written in their dialects, and
// [Lookup] does not know them. They list the events on which a plugin of package agents starts its handlers.
var (
	OpenCode = Dialect{
		Name: "opencode",
		Events: []Event{
			{Name: "tool.execute.before", Kind: "pre_tool", Subject: ToolName},
			{Name: "tool.execute.after", Kind: "post_tool", Subject: ToolName},
			{Name: "chat.message", Kind: "user_prompt"},
		},
		Unit: time.Second, Timeout: 30 * time.Second,
	}
	Pi = Dialect{
		Name: "pi",
		Events: []Event{
			{Name: "tool_call", Kind: "pre_tool", Subject: ToolName},
			{Name: "tool_result", Kind: "post_tool", Subject: ToolName},
			{Name: "input", Kind: "user_prompt"},
			{Name: "agent_before_settle", Kind: "stop"},
			{Name: "session_before_compact", Kind: "compact"},
			{Name: "session_start", Kind: "session_start"},
			{Name: "session_shutdown", Kind: "session_end"},
		},
		Unit: time.Second, Timeout: 30 * time.Second,
	}
)
