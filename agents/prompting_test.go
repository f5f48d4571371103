package agents_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
)

// An agent that is given an ask may run the call without coming back, so no more
// asks may reach it than a limit allows.
func TestALimitHoldsWhereTheAgentPromptsByItself(t *testing.T) {
	t.Parallel()
	rules := []object{
		{"action": "ask", "if": "shell"},
		{"action": "deny", "if": "shell", "limit": object{"calls": 2, "per": "1h"}},
	}
	for name, tc := range map[string]struct {
		agent agents.Agent
		env   []string
		keeps bool
		asks  int
	}{
		"Claude Code on a terminal":      {agent: agents.Claude, keeps: true, asks: 2},
		"Claude Code's SDK":              {agent: agents.Claude, env: []string{"CLAUDE_CODE_ENTRYPOINT=sdk-ts"}, asks: 2},
		"Claude Code's SDK, which keeps": {agent: agents.Claude, env: []string{"CLAUDE_CODE_ENTRYPOINT=sdk-ts"}, keeps: true},
		"Copilot":                        {agent: agents.Copilot, asks: 2},
		"Copilot, which keeps":           {agent: agents.Copilot, keeps: true},
	} {
		policy := object{"overrides": object{hooks.BuiltinPermissions: object{"config": object{"rules": rules}}}}
		if tc.keeps {
			policy["approvals"] = object{}
		}
		rs := agents.Responder{Path: write(t, filepath.Join(t.TempDir(), "hooks.json"), toJSON(policy))}
		asks := 0
		for _, id := range []string{"a", "b", "c", "d"} {
			stdin := strings.NewReader(payload(tc.agent, beforeTool(tc.agent), object{"tool_use_id": id}))
			reply := rs.Respond(t.Context(), agents.Request{Agent: tc.agent, Event: beforeTool(tc.agent), Env: tc.env, Stdin: stdin})
			assert.Regexp(t, `asks for approval|past its limit`, reply.Stdout+reply.Stderr, name)
			asks += strings.Count(reply.Stdout, `"permissionDecision":"ask"`)
		}
		assert.Equal(t, tc.asks, asks, name)
	}
}
