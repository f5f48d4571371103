package agents_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

// The payloads and replies here follow the documentation of Cursor and VS Code.
func TestRepliesToCursorAndVSCode(t *testing.T) {
	t.Parallel()
	const (
		cursor = `"cursor_version":"3","conversation_id":"s1","workspace_roots":["/work"],`
		vsCode = `"timestamp":"2026-01-01T00:00:00Z","session_id":"s1","cwd":"/work",`
		shell  = `"tool_name":"Shell","tool_input":{"command":"ls","cwd":""},"tool_use_id":"c1","cwd":""`
		run    = `"tool_name":"run_in_terminal","tool_input":{"command":"ls","cwd":""},"tool_use_id":"c1"`
	)
	type hook = func(*hooks.Context)
	var (
		pass    = func(*hooks.Context) {}
		deny    = func(c *hooks.Context) { c.Block(c.SessionID + c.Dir + string(c.Tool().Args)) }
		no      = func(c *hooks.Context) { c.Block("no") }
		asks    = func(c *hooks.Context) { c.Ask("sure?") }
		rewrite = func(c *hooks.Context) { _ = c.SetArgs(`{"command":"pwd","cwd":""}`) }
		drop    = func(c *hooks.Context) { _ = c.SetArgs(`{"command":"pwd"}`) }
		mask    = func(c *hooks.Context) { _ = c.SetResult(fmt.Sprint("not ", c.Result())) }
	)
	for _, tt := range []struct {
		own, claudes string // the event on the command line of the agent's own handler, and of Claude's
		sent, fields string
		kind         hooks.Kind
		run          hook
		want         string // in stdout
		exit         int
	}{
		{"preToolUse", "PreToolUse", "preToolUse", cursor + shell, hooks.KindPreTool, pass, "{}", 0},
		{"preToolUse", "PreToolUse", "preToolUse", cursor + shell, hooks.KindPreTool, deny, `"agent_message":"blocked by host:h: s1/work{\"command\":\"ls\"`, 2},
		{"preToolUse", "PreToolUse", "preToolUse", cursor + shell, hooks.KindPreTool, asks, `"permission":"deny"`, 2},
		{"preToolUse", "PreToolUse", "preToolUse", cursor + shell, hooks.KindPreTool, rewrite, `{"updated_input":{"command":"pwd"`, 0},
		{"", "", "beforeShellExecution", cursor + `"command":"ls"`, hooks.KindPreTool, asks, `"permission":"ask"`, 0},
		{"", "", "beforeShellExecution", cursor + `"command":"ls"`, hooks.KindPreTool, rewrite, "cannot take that", 2},
		{"", "", "beforeShellExecution", cursor + `"cwd":""`, hooks.KindPreTool, pass, "could not be asked", 2},
		{"", "", "beforeReadFile", cursor + `"file_path":"a","content":"b"`, hooks.KindPreTool, deny, `{\"file_path\":\"a\"}"`, 2},
		{"", "", "beforeMCPExecution", cursor + `"tool_name":"pay","tool_input":"{\"n\":1}"`, hooks.KindPreTool, deny, `s1/work{\"n\":1}"`, 2},
		{"postToolUse", "PostToolUse", "postToolUse", cursor + shell + `,"tool_output":"{\"a\":1}"`, hooks.KindPostTool, mask, `cannot hide it. Use only this:\nnot map[a:1]`, 0},
		{"postToolUse", "PostToolUse", "postToolUse", cursor + `"tool_name":"MCP:pay","tool_input":{},"tool_output":"x"`, hooks.KindPostTool, mask, `{"updated_mcp_tool_output":"not x"}`, 0},
		{"beforeSubmitPrompt", "UserPromptSubmit", "beforeSubmitPrompt", cursor + `"prompt":"hi"`, hooks.KindUserPrompt, no, `{"continue":false,"user_message":"blocked`, 0},
		{"stop", "Stop", "stop", cursor + `"status":"completed"`, hooks.KindStop, no, `{"followup_message":"blocked by host:h: no"}`, 0},

		{"preToolUse", "PreToolUse", "PreToolUse", vsCode + run, hooks.KindPreTool, deny, `s1/work{\"command\":\"ls\"`, 2},
		{"preToolUse", "PreToolUse", "PreToolUse", vsCode + run, hooks.KindPreTool, asks, `"hookSpecificOutput":{"permissionDecision":"ask"`, 0},
		{"preToolUse", "PreToolUse", "PreToolUse", vsCode + run, hooks.KindPreTool, rewrite, `"hookSpecificOutput":{"updatedInput":{"command":"pwd"`, 0},
		{"preToolUse", "PreToolUse", "PreToolUse", vsCode + run, hooks.KindPreTool, drop, "cannot take that rewrite", 2},
		{"postToolUse", "PostToolUse", "PostToolUse", vsCode + run + `,"tool_response":"x"`, hooks.KindPostTool, mask, `cannot hide it. Use only this:\nnot x`, 0},
		{"agentStop", "Stop", "Stop", vsCode + `"stop_hook_active":false`, hooks.KindStop, no, `"hookSpecificOutput":{"decision":"block"`, 0},
		{"userPromptSubmitted", "UserPromptSubmit", "UserPromptSubmit", vsCode + `"prompt":"hi"`, hooks.KindUserPrompt, no, `"continue":false`, 0},
	} {
		agent := agents.Copilot
		if strings.HasPrefix(tt.fields, cursor) {
			agent = agents.Cursor
		}
		for agent, event := range map[agents.Agent]string{agent: tt.own, agents.Claude: tt.claudes} {
			stdin := `{"hook_event_name":"` + tt.sent + `",` + tt.fields + "}"
			reply := responder(t, hooks.Hook{Kind: tt.kind}, tt.run).Respond(t.Context(), agents.Request{Agent: agent, Event: event, Stdin: strings.NewReader(stdin)})
			assert.Contains(t, reply.Stdout, tt.want, "%s: %s", agent, stdin)
			assert.True(t, json.Valid([]byte(reply.Stdout)), reply.Stdout)
			assert.Equal(t, tt.exit, reply.Exit, "%s: %s", agent, stdin)
		}
	}
}

func TestCopilotsArgumentsMayBeJSONText(t *testing.T) {
	t.Parallel()
	stdin := `{"sessionId":"s1","timestamp":1,"toolName":"bash","toolArgs":"{\"command\":\"sudo ls\"}"}`
	for agent, event := range map[agents.Agent]string{agents.Copilot: "preToolUse", agents.Claude: "PreToolUse"} {
		reply := agents.Responder{Registry: gate(t, "shell(sudo *)")}.Respond(t.Context(), agents.Request{Agent: agent, Event: event, Stdin: strings.NewReader(stdin)})
		assert.Contains(t, reply.Stdout, `{"permissionDecision":"deny","permissionDecisionReason":"blocked by builtin:tool-permission-gate: denied`)
	}
}

func TestClaudesResultsKeepTheirShape(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ tool, original, replacement, want string }{
		{"Bash", `{"stdout":"a","stderr":"b","interrupted":false}`, `{"stdout":"c","stderr":"d","interrupted":false}`, `{"stdout":"c","stderr":"d","interrupted":false}`},
		{"Bash", `{"stdout":"a","stderr":"b","interrupted":false}`, `{"stdout":"c"}`, `{"stdout":"c","stderr":"","interrupted":false}`},
		{"Grep", `{"mode":"count","numFiles":1,"filenames":["a"]}`, `{"mode":"count","numFiles":1,"filenames":["b","c"]}`, `{"mode":"count","numFiles":1,"filenames":["b","c"]}`},
		{"Grep", `{"mode":"count","content":"a"}`, `{"mode":"[hidden]","content":"b"}`, `{"mode":"content","numFiles":0,"filenames":[],"content":"b"}`},
		{"Write", `{"type":"create","content":"a","n":[7]}`, `"b"`, `{"type":"create","content":"","n":[0]}`},
		{"Skill", `"a"`, `{"b":1}`, `"{\"b\":1}"`},
		{"mcp__s__t", `[{"type":"text","text":"a"}]`, `"b"`, `"b"`},
	} {
		rs := responder(t, hooks.Hook{Kind: hooks.KindPostTool}, func(c *hooks.Context) { _ = c.SetResult(json.RawMessage(tt.replacement)) })
		got := ask(t, rs, agents.Claude, "PostToolUse", object{"tool_name": tt.tool, "tool_response": json.RawMessage(tt.original)})
		assert.JSONEq(t, tt.want, toJSON(got.Result))
		assert.False(t, got.Halt, tt.tool)
	}
}

func TestLettaHearsOfAFailureOnce(t *testing.T) {
	t.Parallel()
	rs := responder(t, hooks.Hook{Kind: hooks.KindPostTool}, func(c *hooks.Context) { c.Tell("mind") })
	write(t, rs.Registry.Path(), "{}")
	assert.Equal(t, "mind", ask(t, rs, agents.Letta, "PostToolUse", object{"tool_call_id": "c1", "tool_result": object{"status": "error", "output": "boom"}}).Context)
	assert.Zero(t, ask(t, rs, agents.Letta, "PostToolUseFailure", object{"tool_call_id": "c1", "error_message": "boom"}))
}

func TestRulesKnowTheToolsOfCursorAndVSCode(t *testing.T) {
	t.Parallel()
	r := gate(t, "shell(sudo *)", "@read|@write(.env)")
	for tool, args := range map[string]string{
		"Shell": `{"command":"%s"}`, "run_in_terminal": `{"command":"%s"}`, "send_to_terminal": `{"command":"%s"}`,
		"Delete": `{"file_path":"%s"}`, "read_file": `{"filePath":"%s"}`, "create_file": `{"filePath":"%s"}`,
		"replace_string_in_file": `{"filePath":"%s"}`, "insert_edit_into_file": `{"filePath":"%s"}`, "edit_notebook_file": `{"filePath":"%s"}`,
		"multi_replace_string_in_file": `{"replacements":[{"filePath":"a"},{"filePath":"%s"}]}`,
	} {
		bad := ".env"
		if strings.Contains(args, "command") {
			bad = "sudo ls"
		}
		hookstest.Call(t, r, tool, fmt.Sprintf(args, bad)).WantVerdict(hooks.VerdictDeny)
		hookstest.Call(t, r, tool, fmt.Sprintf(args, "ls")).WantVerdict(hooks.VerdictPass)
	}
}

func TestAMatchCoversEachAgentsNameForATool(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "sh")
	for _, tt := range []struct {
		agent       agents.Agent
		match, tool string
	}{
		{agents.Claude, "shell", "Monitor"}, {agents.Letta, "edit", "ApplyPatch"},
		{agents.Copilot, "write", "create"}, {agents.Copilot, "read", "view"}, {agents.Copilot, "shell", "run_in_terminal"},
	} {
		policy := toJSON(object{"custom": []object{{"kind": "pre_tool", "match": tt.match, "shell": true, "command": "exit 2"}}})
		rs := agents.Responder{Path: write(t, filepath.Join(t.TempDir(), "hooks.json"), policy)}
		stdin := toJSON(object{"tool_name": tt.tool, "tool_input": object{}})
		reply := rs.Respond(t.Context(), agents.Request{Agent: tt.agent, Event: beforeTool(tt.agent), Stdin: strings.NewReader(stdin)})
		assert.Contains(t, reply.Stderr, "blocked by user:hook", tt.tool)
	}
}
