//go:build integration && unix

package pwshtest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
)

func TestInstalledHandlersDenyAndPassInPowerShell(t *testing.T) {
	t.Parallel()
	findPwsh(t)
	binary := filepath.Join(t.TempDir(), "kim’s and lee's (x86)", "hooks")
	out, err := exec.Command("go", "build", "-o", binary, "github.com/hooks/hooks/cmd/hooks").CombinedOutput()
	require.NoError(t, err, "%s", out)

	for _, agent := range []struct{ name, file, event, format string }{
		{"claude", ".claude/settings.local.json", "PreToolUse", "TEXT"},
		{"codex", ".codex/hooks.json", "PreToolUse", "TEXT"},
		{"gemini", ".gemini/settings.json", "BeforeTool", "TEXT; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"},
		{"qwen", ".qwen/settings.json", "PreToolUse", "TEXT"},
		{"letta", ".letta/settings.local.json", "PreToolUse", "TEXT"},
		{"copilot", ".github/hooks/hooks.json", "PreToolUse", "TEXT"},
		{"cursor", ".cursor/hooks.json", "preToolUse", "$input | & { $input | TEXT }"},
	} {
		t.Run(agent.name, func(t *testing.T) {
			t.Parallel()
			project := filepath.Join(t.TempDir(), "a `b; c")
			require.NoError(t, os.MkdirAll(filepath.Join(project, ".git"), 0o700))
			settings := filepath.Join(project, agent.file)
			for _, args := range [][]string{{"init"}, {"install", "--agent", agent.name, "--shell", "powershell", "--settings", settings}} {
				cmd := exec.Command(binary, args...)
				cmd.Dir, cmd.Env = project, []string{"HOME=" + t.TempDir()}
				out, err := cmd.CombinedOutput()
				require.NoError(t, err, "%s", out)
			}
			handler := strings.Replace(agent.format, "TEXT", commandOf(t, settings, agent.event), 1)

			run := func(handler, command string) (status int, stdout, stderr string) {
				cmd := pwsh(t, handler)
				cmd.Stdin = strings.NewReader(`{"hook_event_name":"` + agent.event + `","session_id":"s","cwd":` + rawjson.Quote(project) +
					`,"tool_name":"PowerShell","tool_input":{"command":` + rawjson.Quote(command) + `}}`)
				var printed, complained bytes.Buffer
				cmd.Stdout, cmd.Stderr = &printed, &complained
				_ = cmd.Run() // the status says how it ended
				return cmd.ProcessState.ExitCode(), printed.String(), complained.String()
			}

			status, stdout, stderr := run(handler, `Remove-Item -Recurse -Force C:\Windows`)
			assert.Contains(t, stdout+stderr, "denied by the rule files/root")
			assert.True(t, status == 2 || status == 0 && strings.Contains(stdout, `"deny"`), "%d %s", status, stdout)

			status, stdout, stderr = run(handler, `$env:CI = 1; npm test`)
			assert.Zero(t, status, stderr)
			assert.NotRegexp(t, "deny|ask", stdout)

			status, stdout, stderr = run(strings.ReplaceAll(handler, "(x86)/hooks", "(x86)/gone"), "ls")
			assert.Equal(t, 2, status)
			assert.Contains(t, stdout+stderr, "the hooks program is missing")
			assert.True(t, stdout == "" || json.Valid([]byte(stdout)), stdout)
		})
	}
}

// commandOf returns the command of the first handler of an event.
func commandOf(t *testing.T, settings, event string) string {
	t.Helper()
	data, err := os.ReadFile(settings)
	require.NoError(t, err)
	doc, err := jsonfile.Parse(data)
	require.NoError(t, err)
	groups := doc.Root.Get("hooks").Get(event)
	require.NotNil(t, groups, "%s", data)
	handler := groups.Items[0]
	if siblings := handler.Get("hooks"); siblings != nil {
		handler = siblings.Items[0]
	}
	command, _ := handler.Get("command").Text()
	return command
}
