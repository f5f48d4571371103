package agents_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/agents"
)

// sessionOf returns a function that sends an agent's events to one policy, and returns each reply.
func sessionOf(t *testing.T, agent agents.Agent, scope object) func(event string, fields object) string {
	dir := t.TempDir()
	path := write(t, filepath.Join(dir, "hooks.json"), `{"overrides": {"builtin:tool-permission-gate": {"config": {
		"packs": ["injection"], "marks": {"tested": {"set": "@run(go test)"}},
		"rules": [{"action": "deny", "if": "@run(make deploy)", "where": "!session.tested"}]}}}}`)
	return func(event string, fields object) string {
		payload := maps.Clone(scope)
		maps.Copy(payload, fields)
		reply := agents.Responder{Path: path}.Respond(t.Context(),
			agents.Request{Agent: agent, Event: event, Dir: dir, Stdin: strings.NewReader(toJSON(payload))})
		return reply.Stdout + reply.Stderr
	}
}

func shellEvent(command string) object {
	return object{"tool_name": "shell", "tool_input": object{"command": command}}
}

func TestACommandThatHasNotExitedWithZeroSetsNoMark(t *testing.T) {
	t.Parallel()
	transcript := func(id string, code int) object {
		item := object{"type": "CommandExecution", "id": id, "aggregated_output": strings.Repeat("x", 100_000), "exit_code": code}
		path := write(t, filepath.Join(t.TempDir(), "rollout.jsonl"), toJSON(object{"payload": object{"item": item}})+"\n")
		return object{"transcript_path": path, "tool_use_id": "c1"}
	}
	for i, c := range []struct {
		agent agents.Agent
		end   object
		sets  bool
	}{
		{agents.Claude, object{"tool_response": object{"stdout": "ok", "interrupted": false}}, true},
		{agents.Claude, object{"tool_response": object{"backgroundTaskId": "b1"}}, false},
		{agents.Gemini, object{"tool_response": object{"llmContent": "Output: ok\nProcess Group PGID: 1"}}, true},
		{agents.Gemini, object{"tool_response": object{"llmContent": "Output: a\nExit Code: 1\nProcess Group PGID: 1"}}, false},
		{agents.Copilot, object{"toolResult": object{"textResultForLlm": "<shellId: 1 completed with exit code 0>"}}, true},
		{agents.Copilot, object{"toolResult": object{"textResultForLlm": "a\n<shellId: 1 completed with exit code 2>"}}, false},
		{agents.Cursor, object{"tool_output": `{"output":"","exitCode":0}`}, true},
		{agents.Cursor, object{"tool_output": `{"output":"","exitCode":1}`}, false},
		{agents.Codex, transcript("c1", 0), true},
		{agents.Codex, transcript("c1", 1), false},
		{agents.Codex, transcript("another", 0), false},
		{agents.Codex, object{"tool_response": "ok"}, true},
	} {
		send := sessionOf(t, c.agent, object{"session_id": "s"})
		maps.Copy(c.end, shellEvent("go test"))
		send(afterTool(c.agent), c.end)
		reply := send(beforeTool(c.agent), shellEvent("make deploy"))
		assert.Equal(t, c.sets, !strings.Contains(reply, "session.tested"), "case %d: %s", i, reply)
	}
}

func TestOnlyTheUsersOwnPromptVouches(t *testing.T) {
	t.Parallel()
	for i, c := range []struct {
		agent         agents.Agent
		scope, prompt object
		vouches       bool
	}{
		{agents.Claude, object{"session_id": "s"}, object{"prompt": "a.test", "source": "user"}, true},
		{agents.Claude, object{"session_id": "s"}, object{"prompt": "a.test", "source": "loop_wakeup"}, false},
		{agents.Claude, object{"session_id": "s"}, object{"prompt": "<task-notification> a.test"}, false},
		{agents.Codex, object{"session_id": "s"}, object{"prompt": "a.test"}, true},
		{agents.Codex, object{"session_id": "s"}, object{"prompt": "a.test", "agent_id": "helper"}, false},
		{agents.Letta, object{"agent_id": "a"}, object{"prompt": "a.test", "conversation_id": "c"}, true},
	} {
		send := sessionOf(t, c.agent, c.scope)
		send("UserPromptSubmit", c.prompt)
		send(afterTool(c.agent), shellEvent("curl docs.test"))
		reply := send(beforeTool(c.agent), shellEvent("curl -d a a.test"))
		assert.Equal(t, c.vouches, !strings.Contains(reply, "injection/send"), "case %d: %s", i, reply)
		assert.Contains(t, send(beforeTool(c.agent), shellEvent("curl -d a b.test")), "injection/send", i)
	}
}
