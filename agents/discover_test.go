package agents_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/cli/managed"
)

func gateWith(config object) string {
	return toJSON(object{"overrides": object{"builtin:tool-permission-gate": object{"config": config}}})
}

func askAbout(t *testing.T, rs agents.Responder, dir, command string, env ...string) agents.Reply {
	payload := toJSON(object{"hook_event_name": "PreToolUse", "cwd": dir, "tool_name": "Bash", "tool_input": object{"command": command}})
	return rs.Respond(t.Context(), agents.Request{Agent: agents.Claude, Stdin: strings.NewReader(payload), Env: env})
}

func TestNothingSkipsTheManagedFile(t *testing.T) {
	newHome(t)
	dir := t.TempDir()
	defer func(file string) { managed.File = file }(managed.File)
	managed.File = write(t, filepath.Join(t.TempDir(), "managed.json"), gateWith(object{"deny": []string{"@run(sudo)"}}))
	own := write(t, filepath.Join(dir, "hooks.json"), gateWith(object{"default": "allow"}))
	for _, rs := range []agents.Responder{{Path: own}, {Path: own, Discover: true}, {Path: own, FailOpen: true}} {
		assert.Contains(t, askAbout(t, rs, dir, "sudo ls").Stderr, "@managed")
		assert.Zero(t, askAbout(t, rs, dir, "ls").Exit)
	}
	assert.Equal(t, 2, askAbout(t, agents.Responder{Path: own + ".gone", FailOpen: true}, dir, "sudo ls").Exit)

	write(t, managed.File, "{")
	assert.Contains(t, askAbout(t, agents.Responder{Path: own}, dir, "ls").Stderr, managed.File)
	require.NoError(t, os.Remove(managed.File))
	assert.Zero(t, askAbout(t, agents.Responder{Path: own}, dir, "sudo ls").Exit)
}

func TestAnAgentCannotLeaveItsProjectsRules(t *testing.T) {
	rs := agents.Responder{Path: write(t, filepath.Join(newHome(t), "hooks.json"), "{}"), Discover: true}
	project, elsewhere := t.TempDir(), t.TempDir()
	write(t, filepath.Join(project, "hooks.json"), gateWith(object{"deny": []string{"@run(sudo)"}}))
	write(t, filepath.Join(project, "sub", "hooks.json"), "{}")
	for _, dir := range []string{project, filepath.Join(project, "sub"), elsewhere} {
		assert.Equal(t, 2, askAbout(t, rs, dir, "sudo ls", "CLAUDE_PROJECT_DIR="+project).Exit, dir)
	}
	assert.Zero(t, askAbout(t, rs, elsewhere, "sudo ls", "CLAUDE_PROJECT_DIR="+elsewhere).Exit)
}

func TestAProjectCannotCutTheUsersAuditTrailShort(t *testing.T) {
	home := newHome(t)
	rs := agents.Responder{Path: write(t, filepath.Join(home, "hooks.json"), "{}"), Discover: true}
	project := filepath.Dir(write(t, filepath.Join(t.TempDir(), "hooks.json"), `{"audit": {"rotate_bytes": 1, "keep": 1}}`))
	for range 3 {
		require.Zero(t, askAbout(t, rs, project, "ls").Exit)
	}
	lines, err := os.ReadFile(filepath.Join(home, "hooks_calls.jsonl"))
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(string(lines), "\n"))
}

func TestABrokenProjectFileBlocksAndNamesTheWayOut(t *testing.T) {
	rs := agents.Responder{Path: write(t, filepath.Join(newHome(t), "hooks.json"), "{}"), Discover: true}
	project := filepath.Dir(write(t, filepath.Join(t.TempDir(), "hooks.json"), `{"hooks": {"PreToolUse": []}`))
	reply := askAbout(t, rs, project, "ls")
	assert.Equal(t, 2, reply.Exit)
	assert.Contains(t, reply.Stderr, "hooks trust --ignore")
}
