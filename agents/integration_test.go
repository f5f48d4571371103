//go:build integration

package agents_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

func TestAPublishedGuardRunsUnchanged(t *testing.T) {
	testenv.Need(t, "npm", "node", "bash")
	r, project := imported(t, agents.Claude, settings("PreToolUse", "Bash", command(`"$CLAUDE_PROJECT_DIR"/node_modules/.bin/block-no-verify`)))
	write(t, filepath.Join(project, "package.json"), `{"private": true}`)
	npm := exec.CommandContext(t.Context(), "npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "block-no-verify@1.3.0")
	npm.Dir, npm.Env = project, usersEnviron
	out, err := npm.CombinedOutput()
	require.NoError(t, err, "%s", out)

	bypass, status := shellArgs("git commit --no-verify -m x"), shellArgs("git status")
	hookstest.Call(t, r, "shell", bypass).WantBlocked("no-verify").WantVerdict(hooks.VerdictDeny)
	hookstest.Call(t, r, "shell", status).WantRan(status)

	require.NoError(t, os.RemoveAll(filepath.Join(project, "node_modules")))
	for _, args := range []string{bypass, status} {
		require.ErrorIs(t, hookstest.Call(t, r, "shell", args).WantBlocked("block-no-verify").Err, hooks.ErrNoVerdict)
	}
}

// usersEnviron is from before TestMain hid the home directory, where npm has its settings.
var usersEnviron = os.Environ()
