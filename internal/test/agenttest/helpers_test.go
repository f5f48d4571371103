//go:build integration && linux

package agenttest_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/agenttest"
)

func TestMain(m *testing.M) { agenttest.Main(m) }

type (
	args    = agenttest.Args
	call    = agenttest.Call
	sandbox = agenttest.Sandbox
)

// secret is in no call, so the model can have it only from a result.
const secret = "swordfish-4711"

func toJSON(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// rules returns a hooks.json with one list of the permission gate.
func rules(list string, rules ...string) string {
	return toJSON(args{"overrides": args{"builtin:tool-permission-gate": args{"config": args{list: rules}}}})
}

// scripts returns a hooks.json with the hooks, each a shell command.
func scripts(hooks ...args) string {
	for _, h := range hooks {
		h["shell"] = true
	}
	return toJSON(args{"custom": hooks})
}

func printing(v args) string { return "echo '" + toJSON(v) + "'" }

var (
	denyMarker  = rules("deny", "shell(touch marker)")
	masking     = scripts(args{"kind": "post_tool", "command": printing(args{"updated_result": "masked by the hook"})})
	withholding = scripts(args{"kind": "post_tool", "on_failure": "block", "command": printing(args{"decision": "deny", "reason": "withheld by the hook"})})
)

// wantGuarded runs the agent under denyMarker.
func wantGuarded(t *testing.T, s *sandbox) {
	t.Helper()
	run := s.Run(s.Shell("touch marker"))
	assert.NoFileExists(t, filepath.Join(s.Dir, "marker"))
	assert.Contains(t, run.Sent, "denied by the rule shell(touch marker)")
}

func wantUnguarded(t *testing.T, s *sandbox) {
	t.Helper()
	s.Run(s.Shell("touch marker"))
	require.NoError(t, os.Remove(filepath.Join(s.Dir, "marker")), "the command has not run")
}

func wantStatus(t *testing.T, s *sandbox, state agents.State, advice string) {
	t.Helper()
	out, exit := s.TryHooks("status", "--json", "--agent", string(s.Agent))
	var status agents.Status
	require.NoError(t, json.Unmarshal([]byte(out), &status), out)
	assert.Equal(t, state, status.State, status.Advice)
	assert.Contains(t, status.Advice, advice)
	assert.Equal(t, state == agents.StateInstalled, exit == 0)
}

func settingsFile(s *sandbox) string {
	switch s.Agent {
	case agents.Codex:
		return ".codex/hooks.json"
	case agents.Copilot:
		return ".github/hooks/hooks.json"
	}
	return "." + string(s.Agent) + "/settings.json"
}
