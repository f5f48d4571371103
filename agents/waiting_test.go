package agents_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
)

func askingPolicy(t *testing.T, approvals, approval any) string {
	t.Helper()
	rule := object{"action": "ask", "if": "shell", "approval": approval}
	policy := object{"approvals": approvals, "overrides": object{hooks.BuiltinPermissions: object{"config": object{"rules": []object{rule}}}}}
	return write(t, filepath.Join(t.TempDir(), "hooks.json"), toJSON(policy))
}

func beforeShell(t *testing.T, rs agents.Responder, agent agents.Agent, env ...string) agents.Reply {
	stdin := strings.NewReader(payload(agent, beforeTool(agent), object{"tool_use_id": "c1"}))
	return rs.Respond(t.Context(), agents.Request{Agent: agent, Event: beforeTool(agent), Env: env, Stdin: stdin})
}

func TestNoAgentsOwnPromptMeetsARequirement(t *testing.T) {
	t.Parallel()
	for _, approvals := range []any{object{}, false} {
		for _, agent := range []agents.Agent{agents.Claude, agents.Letta, agents.Codex, agents.Gemini, agents.Copilot, agents.Cursor} {
			for _, env := range []string{"", "CLAUDE_CODE_ENTRYPOINT=sdk-ts"} {
				reply := beforeShell(t, agents.Responder{Path: askingPolicy(t, approvals, object{"count": 2})}, agent, env)
				said := reply.Stdout + reply.Stderr
				assert.Contains(t, said, "approval is needed", agent)
				assert.NotContains(t, reply.Stdout, `"ask"`, agent)
				assert.True(t, reply.Exit == 2 || strings.Contains(reply.Stdout, `"deny"`), "%s: %v", agent, reply)
			}
		}
	}
}

func TestAWaitEndsBeforeTheAgentsDeadline(t *testing.T) {
	t.Parallel()
	rs := agents.Responder{Path: askingPolicy(t, object{"wait": "1h"}, nil), Deadline: 6 * time.Second}
	reply := beforeShell(t, rs, agents.Codex)
	assert.Regexp(t, "hooks approve [0-9a-f]{32}.*nobody has answered in time", reply.Stdout+reply.Stderr)
}

func TestASecondHandlerWaitsWithTheFirst(t *testing.T) {
	c := newReusedID(t, object{"ask": []string{"shell"}}, 2)
	policy, err := os.ReadFile(c.r.Path())
	require.NoError(t, err)
	write(t, c.r.Path(), strings.Replace(string(policy), `"approvals":{}`, `"approvals":{"wait":"1h"}`, 1))
	passed := make(chan bool)
	for range 2 {
		go func() { passed <- c.passes("PreToolUse") }()
	}
	var waiting []hooks.KeptAsk
	require.Eventually(t, func() bool {
		waiting, _ = c.r.Approvals(t.Context())
		return waiting != nil
	}, time.Minute, 10*time.Millisecond)
	time.Sleep(2500 * time.Millisecond) // longer than a duplicate waits for hooks that merely run
	_, err = c.r.Answer(t.Context(), waiting[0].Key, hooks.Answer{Approved: true})
	require.NoError(t, err)
	assert.Equal(t, [2]bool{true, true}, [2]bool{<-passed, <-passed})
}

func TestAnAgentWithNoFeedbackBeforeAToolHearsOfAnEditAfterIt(t *testing.T) {
	t.Parallel()
	rs := agents.Responder{Path: askingPolicy(t, object{}, object{})}
	beforeShell(t, rs, agents.Gemini)
	r, err := hooks.Open(rs.Path)
	require.NoError(t, err)
	defer r.Close()
	waiting, err := r.Approvals(t.Context())
	require.NoError(t, err)
	_, err = r.Answer(t.Context(), waiting[0].Key, hooks.Answer{Approved: true, Args: []byte(`{"command":"pwd"}`)})
	require.NoError(t, err)
	assert.Contains(t, beforeShell(t, rs, agents.Gemini).Stdout, `{"command":"pwd"}`)

	stdin := strings.NewReader(payload(agents.Gemini, "AfterTool", object{"tool_input": object{"command": "pwd"}}))
	reply := rs.Respond(t.Context(), agents.Request{Agent: agents.Gemini, Event: "AfterTool", Stdin: stdin})
	assert.Contains(t, reply.Stdout, "A person changed the arguments")
}
