package agents_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testenv/testsh"
)

var allAgents = []agents.Agent{agents.Claude, agents.Letta, agents.Codex, agents.Gemini}

// With AGENTS_TEST_RESPOND, the test binary is a process that an agent started.
func TestMain(m *testing.M) {
	tests := testenv.OwnState(testsh.Wrap(m))
	if path := os.Getenv("AGENTS_TEST_RESPOND"); path != "" {
		reply := agents.Responder{Path: path}.Respond(context.Background(), agents.Request{Agent: agents.Claude, Stdin: os.Stdin})
		fmt.Print(reply.Stdout, reply.Stderr)
		os.Exit(reply.Exit)
	}
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	// No test may find or change the real user's settings.
	_, _ = os.Setenv("HOME", home), os.Setenv("USERPROFILE", home)
	for name := range strings.FieldsSeq(`XDG_CONFIG_HOME CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME COPILOT_ALLOW_ALL
		GEMINI_CLI_TRUST_WORKSPACE QWEN_HOME CRUSH_GLOBAL_CONFIG PI_CODING_AGENT_DIR`) {
		_ = os.Unsetenv(name)
	}
	// That clock stops by itself, a second after the last match.
	goleak.VerifyTestMain(tests, goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock"), goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(home)
		os.Exit(code)
	}))
}

type object = map[string]any

func toJSON(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func write(t testing.TB, path, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func read(t require.TestingT, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func newHome(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	return home
}

func beforeTool(agent agents.Agent) string {
	switch agent {
	case agents.Gemini:
		return "BeforeTool"
	case agents.Copilot, agents.Cursor:
		return "preToolUse"
	}
	return "PreToolUse"
}

func afterTool(agent agents.Agent) string {
	switch agent {
	case agents.Gemini:
		return "AfterTool"
	case agents.Copilot, agents.Cursor:
		return "postToolUse"
	}
	return "PostToolUse"
}

func command(script string) object { return object{"type": "command", "command": script} }

// settings returns a file with one group.
func settings(event, matcher string, handlers ...object) string {
	return toJSON(object{"hooks": object{event: []object{{"matcher": matcher, "hooks": handlers}}}})
}

// imported returns a registry with the settings in it, and the project's directory.
func imported(t *testing.T, agent agents.Agent, content string, opts ...hooks.Option) (*hooks.Registry, string) {
	t.Helper()
	r, project := hookstest.NewRegistry(t, opts...), filepath.Join(t.TempDir(), "my project")
	_, err := agents.Import(r, agents.ImportOptions{File: write(t, filepath.Join(project, "."+string(agent), "settings.json"), content)})
	require.NoError(t, err)
	return r, project
}

func userHooks(r *hooks.Registry) (list []hooks.Info) {
	for _, h := range r.List() {
		if h.Source == hooks.SourceUser {
			list = append(list, h)
		}
	}
	return list
}

func shellArgs(command string) string { return toJSON(object{"command": command}) }
