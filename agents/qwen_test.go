package agents_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/testenv"
)

func TestQwensMatchersAndTimeoutsAreImported(t *testing.T) {
	testenv.Need(t, "bash")
	for matcher, selects := range map[string]bool{
		"Bash": true, "shell": true, "edit | run_shell_command": true, "^run_shell_command$": true, "edit|": false, "Read": false,
	} {
		deny := object{"type": "command", "command": `grep -q '"tool_name":"run_shell_command"' && exit 2`, "timeout": 90000}
		r, project := imported(t, agents.Qwen, settings("PreToolUse", matcher, deny))
		assert.Equal(t, "1m30s", userHooks(r)[0].Timeout.String())
		call := hooks.ToolCall{Name: "exec_command", Args: []byte(`{"cmd": "ls"}`), Scope: hooks.Scope{Dir: project}}
		out, _ := r.Dispatch(t.Context(), hooks.NewToolContext(hooks.KindPreTool, call))
		assert.Equal(t, selects, out.Verdict() == hooks.VerdictDeny, matcher)
	}
}
