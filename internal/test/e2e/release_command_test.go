package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

// A terminal runs the hooks command in one directory, with a home of its own.
type terminal struct {
	t                  *testing.T
	program, dir, home string
}

// run wants the command to exit with the status, and returns all that it printed.
func (term terminal) run(status int, stdin string, args ...string) string {
	term.t.Helper()
	cmd := exec.CommandContext(term.t.Context(), term.program, args...)
	cmd.Dir, cmd.Stdin = term.dir, strings.NewReader(stdin)
	cmd.Env = []string{"HOME=" + term.home, "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	assert.Equal(term.t, status, cmd.ProcessState.ExitCode(), "hooks %s < %s: %v\n%s", args, stdin, err, out)
	return string(out)
}

func preToolUse(session, dir, command string) string {
	const event = `{"hook_event_name":"PreToolUse","session_id":%q,"cwd":%q,"tool_name":"Bash","tool_input":%s}`
	return fmt.Sprintf(event, session, dir, commandArgs(command))
}

// TestTheCommandOpensReleasedState is as the tests of release_test.go, for what
// the command of that release wrote.
func TestTheCommandOpensReleasedState(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "go", "sh")
	program := filepath.Join(t.TempDir(), "hooks")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "../../../cmd/hooks").CombinedOutput()
	require.NoError(t, err, "%s", out)

	t.Run("asks, answers, counts and the trail", func(t *testing.T) {
		term := terminal{t, program, copyReleased(t, "command"), t.TempDir()}
		respond := func(status int, session, command string) string {
			t.Helper()
			return term.run(status, preToolUse(session, "/project", command), "respond", "--agent", "codex")
		}
		var asks []hooks.KeptAsk
		require.NoError(t, json.Unmarshal([]byte(term.run(0, "", "--json", "approvals")), &asks))
		require.Len(t, asks, 3)
		term.run(0, "", "audit", "--verify")

		for _, start := range []string{"make named", "make listed", "git reset --hard"} {
			term.run(0, "", "approve", askAbout(t, asks, start+" waiting").Key)
			for _, end := range []string{" waiting", " once"} {
				respond(0, "s", start+end)
				assert.Contains(t, respond(2, "s", start+end), "hooks approve")
			}
			respond(0, "s", start+" session")
			respond(0, "s", start+" session")
			assert.Contains(t, respond(2, "other", start+" session"), "hooks approve")
			respond(0, "other", start+" always")
			assert.Contains(t, respond(2, "s", start+" refused"), "not today")
		}
		respond(0, "s", "make counted")
		assert.Contains(t, respond(2, "s", "make counted"), "3 calls")

		term.run(0, "", "audit", "--verify")
		var calls []hooks.AuditEntry
		require.NoError(t, json.Unmarshal([]byte(term.run(0, "", "--json", "audit")), &calls))
		assert.Len(t, calls, 17+29, "the released calls, and those above")
	})

	t.Run("trust", func(t *testing.T) {
		dir := copyReleased(t, "trust")
		term := terminal{t, program, filepath.Join(dir, "project"), t.TempDir()}
		respond := func(status int, command string) string {
			t.Helper()
			return term.run(status, preToolUse("s", term.dir, command), "respond", "--agent", "claude", "--discover")
		}
		config := filepath.Join(term.home, ".config", "hooks")
		testreg.WriteFile(t, filepath.Join(config, "hooks.json"), "{}", 0o600)
		assert.Contains(t, respond(2, "ls"), "hooks trust")

		// A record is named for its project's directory, so it moves with the copy.
		record := testreg.ReadFile(t, filepath.Join(dir, "records", digest.Of("/project")))
		record = strings.Replace(record, "/project", term.dir, 1)
		testreg.WriteFile(t, filepath.Join(config, ".hooks_state", "trust", digest.Of(term.dir)), record, 0o600)
		assert.Contains(t, respond(2, "ls"), "the trusted script ran")
		assert.Contains(t, respond(0, "make all"), `"permissionDecision":"allow"`)

		testreg.WriteFile(t, filepath.Join(term.dir, "check.sh"), "exit 0\n", 0o600)
		assert.Contains(t, respond(2, "ls"), "hooks trust")
	})
}
