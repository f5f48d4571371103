package agents_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

// importedFlat returns a registry with a project's file of Cursor or Copilot.
func importedFlat(t *testing.T, path string, events object) (*hooks.Registry, string) {
	t.Helper()
	testenv.Need(t, "bash", "jq")
	r, project := hookstest.NewRegistry(t), t.TempDir()
	done, err := agents.Import(r, agents.ImportOptions{File: write(t, filepath.Join(project, path), toJSON(object{"version": 1, "hooks": events}))})
	require.NoError(t, err)
	require.Empty(t, done.Notices)
	require.Empty(t, agents.CheckOrigins(r))
	return r, project
}

const cursorFile, copilotFile = ".cursor/hooks.json", ".github/hooks/guard.json"

func TestCursorSample(t *testing.T) {
	t.Parallel()
	r, _ := importSample(t, agents.Cursor)
	assert.Equal(t, "no sudo", hookstest.Call(t, r, "shell", shellArgs("sudo ls")).WantVerdict(hooks.VerdictDeny).Reason)
	hookstest.Call(t, r, "shell", shellArgs("ls")).WantRan(shellArgs("ls")).WantVerdict(hooks.VerdictPass)
	assert.Empty(t, hookstest.Call(t, r, "write", `{"path":"a","content":"sudo"}`).Results)
}

func TestWhatAFlatHookIsSent(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		file, event, matcher, tool, args string
		filter, want                     string // want is empty if the hook does not run
	}{
		{cursorFile, "preToolUse", "Shell", "exec_command", `{"cmd":"ls"}`, ".tool_name, .tool_input.command", "Shell ls"},
		{cursorFile, "preToolUse", "MCP:pay", "mcp__shop__pay", `{}`, ".tool_name", "MCP:pay"},
		{cursorFile, "beforeShellExecution", "^git (?!status)", "bash", `{"command":"git push"}`, ".hook_event_name, .command", "beforeShellExecution git push"},
		{cursorFile, "beforeShellExecution", "^git (?!status)", "bash", `{"command":"git status"}`, ".command", ""},
		{cursorFile, "beforeReadFile", "", "read_file", `{"path":"/a"}`, ".file_path", "/a"},
		{cursorFile, "beforeReadFile", "", "shell", `{"command":"ls"}`, ".file_path", ""},
		{cursorFile, "beforeMCPExecution", "", "mcp__shop__pay", `{"n":1}`, ".tool_name, (.tool_input | fromjson.n)", "pay 1"},
		{cursorFile, "beforeMCPExecution", "", "read", `{"path":"a"}`, ".tool_name", ""},
		{cursorFile, "afterFileEdit", "", "edit", `{"path":"/a"}`, ".file_path", "/a"},
		{cursorFile, "afterShellExecution", "", "shell", `{"command":"ls"}`, ".command, .output", "ls ok"},
		{copilotFile, "preToolUse", "bash", "exec_command", `{"cmd":"ls"}`, ".toolName, .toolArgs.command", "bash ls"},
		{copilotFile, "preToolUse", "bas", "shell", `{"cmd":"ls"}`, ".toolName", ""},
		{copilotFile, "preToolUse", "create|edit", "Write", `{"file_path":"a","content":"b"}`, ".toolName, .toolArgs.path, .toolArgs.file_text", "create a b"},
		{copilotFile, "PreToolUse", "Read", "read_file", `{"file_path":"a"}`, ".hook_event_name, .tool_name, .tool_input.path", "PreToolUse Read a"},
		{copilotFile, "postToolUse", "", "shell", `{"command":"ls"}`, ".toolResult.textResultForLlm", "ok"},
	} {
		t.Run(tt.event, func(t *testing.T) {
			t.Parallel()
			r, project := importedFlat(t, tt.file, object{tt.event: []object{{"matcher": tt.matcher, "command": "jq -r '" + tt.filter + "' >seen"}}})
			hookstest.Call(t, r, tt.tool, tt.args).WantRan(tt.args)
			seen, _ := os.ReadFile(filepath.Join(project, "seen"))
			assert.Equal(t, tt.want, strings.Join(strings.Fields(string(seen)), " "))
		})
	}
}

func TestWhatAFlatHookAnswers(t *testing.T) {
	t.Parallel()
	answering := func(file, event, script string) *hooks.Registry {
		r, _ := importedFlat(t, file, object{event: []object{{"command": script}}})
		return r
	}
	call := func(file, event, script string) *hookstest.Trace {
		return hookstest.Call(t, answering(file, event, script), "exec_command", `{"cmd":"ls"}`)
	}
	pwd := object{"command": "pwd"}
	call(cursorFile, "preToolUse", printing(object{"updated_input": pwd})).WantRan(`{"cmd":"pwd"}`)
	call(cursorFile, "preToolUse", "exit 1").WantVerdict(hooks.VerdictNone)
	call(cursorFile, "beforeShellExecution", printing(object{"permission": "ask"})).WantVerdict(hooks.VerdictAsk)
	call(copilotFile, "preToolUse", printing(object{"modifiedArgs": pwd})).WantRan(`{"cmd":"pwd"}`)
	call(copilotFile, "preToolUse", "exit 1").WantVerdict(hooks.VerdictDeny)
	call(copilotFile, "preToolUse", printing(object{"permissionDecision": "allow"})).WantVerdict(hooks.VerdictAllow)
	call(copilotFile, "preToolUse", printing(object{"permissionDecision": "deny", "permissionDecisionReason": "not that"})).WantBlocked("not that")
	assert.Equal(t, "masked", call(copilotFile, "postToolUse", printing(object{"modifiedResult": object{"textResultForLlm": "masked"}})).Value)

	r := answering(copilotFile, "permissionRequest", printing(object{"behavior": "deny", "message": "never"}))
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("sure?"))
	hookstest.Call(t, r, "shell", shellArgs("ls")).WantBlocked("never")

	r = answering(cursorFile, "stop", `jq -c '{followup_message: (if .loop_count == 0 then "go on" else "" end)}'`)
	_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindStop})
	require.ErrorContains(t, err, "go on")
	_, err = r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindStop})
	require.NoError(t, err)
}

func TestCopilotsFilesAndHandlers(t *testing.T) {
	testenv.Need(t, "bash")
	home, project := newHome(t), t.TempDir()
	file := func(path string, handler object) string {
		return write(t, path, toJSON(object{"version": 1, "hooks": object{"preToolUse": []object{handler}}}))
	}
	write(t, filepath.Join(project, "scripts", "guard.sh"), `echo "$LEVEL in $COPILOT_PROJECT_DIR" >&2; exit 1`)
	file(filepath.Join(home, ".copilot", "hooks", "mine.json"), object{"exec": "sh", "args": []string{"-c", "true"}})
	guard := file(filepath.Join(project, copilotFile), object{
		"type": "command", "bash": "sh guard.sh", "powershell": "guard.ps1", "cwd": "scripts", "env": object{"LEVEL": "strict"}, "timeoutSec": 7,
	})
	r, opts := hookstest.NewRegistry(t), agents.ImportOptions{Agent: agents.Copilot, Project: project}
	done, err := agents.Import(r, opts)
	require.NoError(t, err)
	require.Len(t, done.Added, 2)
	assert.Equal(t, 7*time.Second, done.Added[1].Timeout)
	hookstest.Call(t, r, "shell", shellArgs("ls")).WantBlocked("strict in " + project)

	require.NoError(t, os.Remove(guard))
	done, err = agents.Import(r, opts)
	require.NoError(t, err)
	assert.Len(t, done.Removed, 1)

	file(guard, object{"powershell": "guard.ps1"})
	_, err = agents.Import(r, opts)
	require.ErrorContains(t, err, "PowerShell")
}

func TestCursorsUserHooksRunBesideTheirFile(t *testing.T) {
	testenv.Need(t, "bash")
	dir, project := filepath.Join(newHome(t), ".cursor"), t.TempDir()
	write(t, filepath.Join(dir, "guard.sh"), `echo "in $CURSOR_PROJECT_DIR" >&2; exit 2`)
	write(t, filepath.Join(dir, "hooks.json"), `{"version": 1, "hooks": {"preToolUse": [{"command": "sh guard.sh"}]}}`)
	r := hookstest.NewRegistry(t)
	_, err := agents.Import(r, agents.ImportOptions{Agent: agents.Cursor, Project: project})
	require.NoError(t, err)
	hookstest.Call(t, r, "shell", shellArgs("ls")).WantBlocked("in " + project)
}

func TestCodexsConfig(t *testing.T) {
	testenv.Need(t, "bash")
	home, project := newHome(t), t.TempDir()
	config := write(t, filepath.Join(project, ".codex", "config.toml"), `
model = "m"
[[hooks.PreToolUse]]
matcher = '^Bash$'
[[hooks.PreToolUse.hooks]]
type = "command"
command = "echo switched off >&2; exit 2"
[[hooks.PreToolUse.hooks]]
type = "command"
timeout = 7
command = '''
grep -q sudo || exit 0 # [not a table]
echo no sudo >&2; exit 2'''
`)
	write(t, filepath.Join(home, ".codex", "config.toml"), fmt.Sprintf("[hooks.state.%q]\nenabled = false\n", config+":pre_tool_use:0:0"))
	for _, opts := range []agents.ImportOptions{{File: config}, {Agent: agents.Codex, Project: project}} {
		r := hookstest.NewRegistry(t)
		done, err := agents.Import(r, opts)
		require.NoError(t, err)
		assert.Equal(t, 7*time.Second, done.Added[1].Timeout)
		assert.Empty(t, agents.CheckOrigins(r))
		hookstest.Call(t, r, "shell", shellArgs("sudo ls")).WantBlocked("no sudo")
		hookstest.Call(t, r, "shell", shellArgs("ls")).WantRan(shellArgs("ls"))
	}

	hooksFile := write(t, filepath.Join(project, ".codex", "hooks.json"), settings("Stop", "", command("true")))
	write(t, config, "\n[features\n")
	for _, file := range []string{config, hooksFile} {
		_, err := agents.Import(hookstest.NewRegistry(t), agents.ImportOptions{File: file})
		require.ErrorContains(t, err, "config.toml: line 2")
	}
}

func TestClaudesEnvReachesItsHooks(t *testing.T) {
	testenv.Need(t, "bash")
	home, project := newHome(t), t.TempDir()
	key, token := "sk-ant-api03-"+strings.Repeat("a1B2", 12), "ghp_"+strings.Repeat("c3D4", 9)
	write(t, filepath.Join(home, ".claude", "settings.json"), toJSON(object{"env": object{"A": "user", "B": 2, "ANTHROPIC_API_KEY": key, "GITHUB_TOKEN": token}}))
	file := write(t, filepath.Join(project, ".claude", "settings.json"),
		`{"env":{"A":"$HOME {cwd}"},`+settings("PreToolUse", "", command(`echo "$A $B ${#GITHUB_TOKEN}" >&2; exit 2`))[1:])
	r := hookstest.NewRegistry(t)
	done, err := agents.Import(r, agents.ImportOptions{Agent: agents.Claude, Project: project})
	require.NoError(t, err)
	hookstest.Call(t, r, "shell", shellArgs("ls")).WantBlocked("$HOME {cwd} 2 40")
	assert.NotContains(t, read(t, r.Path()), key)
	assert.Regexp(t, "ANTHROPIC_API_KEY looks like a secret, and is not copied.*GITHUB_TOKEN looks like a secret, and is copied", strings.Join(done.Notices, " "))

	assert.Empty(t, agents.CheckOrigins(r))
	write(t, file, strings.Replace(read(t, file), "{cwd}", "", 1))
	assert.Len(t, agents.CheckOrigins(r), 1)
}
