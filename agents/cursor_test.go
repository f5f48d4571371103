package agents_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
)

func TestARewriteThatCursorWouldApplyInPartIsDenied(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		tool, args, rewrite string
		exit                int
	}{
		{"Write", `{"file_path":"a","content":"<x>"}`, `{"content":"\u003cx>","file_path":"b"}`, 0},
		{"Write", `{"file_path":"a","content":"x"}`, `{"file_path":"a","content":"y"}`, 2},
		{"Write", `{"file_path":"a","content":"x"}`, `{"file_path":"b"}`, 2},
		{"Write", `{"file_path":"a","content":"x"}`, `{"file_path":null,"content":"x"}`, 2},
		{"Shell", `{"command":"ls","timeout":9}`, `{"command":"pwd","timeout":5}`, 0},
		{"shell_command", `{"command":"ls","timeout":9}`, `{"command":"pwd","timeout":5}`, 0}, // its name on Windows
		{"Shell", `{"command":"ls","timeout":9}`, `{"command":"ls","timeout":-1}`, 2},
		{"Shell", `{"command":"ls"}`, `{"command":["pwd"]}`, 2},
		{"Shell", `{"command":"ls"}`, `{"command":"ls","sandbox":true}`, 2},
		{"Task", `{"prompt":"a"}`, `{"prompt":"b"}`, 2},
		{"MCP:pay", `{"n":9,"to":{"a":1}}`, `{"n":1,"to":{},"note":"x"}`, 0},
		{"MCP:pay", `{"n":9,"force":true}`, `{"n":9}`, 2},
	} {
		rs := responder(t, hooks.Hook{Kind: hooks.KindPreTool}, func(c *hooks.Context) { _ = c.SetArgs(tt.rewrite) })
		stdin := `{"hook_event_name":"preToolUse","tool_name":"` + tt.tool + `","tool_input":` + tt.args + "}"
		reply := rs.Respond(t.Context(), agents.Request{Agent: agents.Cursor, Stdin: strings.NewReader(stdin)})
		assert.Equal(t, tt.exit, reply.Exit, "%+v", tt)
		assert.Equal(t, tt.exit == 2, strings.Contains(reply.Stderr, "Cursor cannot take that rewrite"), "%+v", tt)
	}
}
