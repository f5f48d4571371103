//go:build integration && unix

package pwshtest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
)

// findPwsh returns the path of PowerShell 7.
func findPwsh(t *testing.T) string {
	t.Helper()
	return testenv.FromConda(t, "pwsh", "powershell>=7.4")
}

// pwsh returns a command that runs a script as the agents do, with a scratch home and no telemetry.
func pwsh(t *testing.T, script string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), findPwsh(t), "-NoProfile", "-NonInteractive", "-Command", script)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{
		"HOME=" + cmd.Dir, "PATH=" + os.Getenv("PATH"), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
		"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "NO_COLOR=1",
	}
	return cmd
}

// ask runs a script that has the JSON of question in $question, and prints that of answer.
func ask(t *testing.T, script string, question, answer any) {
	t.Helper()
	data, err := json.Marshal(question)
	require.NoError(t, err)
	cmd := pwsh(t, "$question = Get-Content -Raw question.json | ConvertFrom-Json\n"+
		"ConvertTo-Json -Compress -Depth 9 -EscapeHandling EscapeNonAscii @(& {"+script+"})")
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "question.json"), data, 0o600))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	require.Empty(t, stderr.String())
	require.NoError(t, json.Unmarshal(out, answer))
}
