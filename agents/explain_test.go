package agents_test

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestExplainGivesTheVerdictOfRespond(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	gate := func(config string) string {
		return `{"overrides": {"builtin:tool-permission-gate": {"config": ` + config + `}}}`
	}
	for _, tc := range []struct{ name, user, project, command, want string }{
		{"no rule", `{}`, `{}`, "ls", "pass"},
		{"the user's rule", gate(`{"deny": ["@run(ls)"]}`), `{}`, "ls", "deny"},
		{"the user's allow", gate(`{"allow": ["shell(ls)"]}`), gate(`{"allow": ["shell(ls)"]}`), "ls", "allow"},
		{"an untrusted allow", `{}`, gate(`{"allow": ["shell(ls)"]}`), "ls", "pass"},
		{"an untrusted gate", `{}`, `{"custom": [{"name": "a", "kind": "pre_tool", "command": "true"}]}`, "ls", "deny"},
		{"an untrusted observer", `{}`, `{"custom": [{"name": "a", "kind": "post_tool", "command": "true"}]}`, "ls", "pass"},
		{"a missing program", `{"custom": [{"name": "a", "kind": "pre_tool", "command": "./gone.sh"}]}`, `{}`, "ls", "deny"},
		{"one for other calls", `{"custom": [{"name": "a", "kind": "pre_tool", "match": "read", "command": "./gone.sh"}]}`, `{}`, "ls", "pass"},
		{"a broken project", `{}`, `{"custom": [`, "ls", "deny"},
		{"an empty file of the user", ``, `{}`, "ls", "deny"},
		{"the agent's own trust", `{}`, `{}`, "hooks trust", "deny"},
	} {
		project := t.TempDir()
		responder := agents.Responder{Path: filepath.Join(t.TempDir(), "hooks.json"), Discover: true}
		testreg.WriteFile(t, responder.Path, tc.user, 0o600)
		testreg.WriteFile(t, filepath.Join(project, "hooks.json"), tc.project, 0o600)
		args := `{"command": "` + tc.command + `"}`

		x, err := responder.Explain(t.Context(), hooks.ToolCall{Name: "Bash", Args: []byte(args), Scope: hooks.Scope{Dir: project}}, nil)
		require.NoError(t, err, tc.name)
		assert.Equal(t, tc.want, x.Verdict.String(), tc.name)

		stdin := strings.NewReader(`{"tool_name": "Bash", "tool_input": ` + args + `}`)
		reply := responder.Respond(t.Context(), agents.Request{Agent: agents.Claude, Event: "PreToolUse", Stdin: stdin, Dir: project})
		var said struct {
			HookSpecificOutput struct{ PermissionDecision string }
		}
		if reply.Exit == 2 {
			said.HookSpecificOutput.PermissionDecision = "deny"
		} else {
			require.NoError(t, json.Unmarshal([]byte(cmp.Or(reply.Stdout, "{}")), &said), tc.name)
		}
		assert.Equal(t, tc.want, cmp.Or(said.HookSpecificOutput.PermissionDecision, "pass"), tc.name)
	}
}
