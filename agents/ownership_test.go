package agents_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
)

func TestAHandlerThatCannotDecideIsNotInstalled(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string][2]string{
		"async":         {`"timeout"`, `"asyncRewake": true, "timeout"`},
		"help":          {` PreToolUse"`, ` --help"`},
		"another event": {` PreToolUse"`, ` PostToolUse"`},
	} {
		t.Run(name, func(t *testing.T) {
			r, opts := policy(t), agents.InstallOptions{Agent: agents.Claude, Project: t.TempDir()}
			file := install(t, r, opts).File
			write(t, file, strings.Replace(read(t, file), edit[0], edit[1], 1))
			wantState(t, r, opts, agents.StatePartial)
			install(t, r, opts)
			wantState(t, r, opts, agents.StateInstalled)
		})
	}
}

func TestAKeyInAnotherCaseIsNotInstalledInto(t *testing.T) {
	t.Parallel()
	for _, key := range []string{`"hooks"`, `"PreToolUse"`} {
		r, opts := policy(t), agents.InstallOptions{Agent: agents.Claude, Project: t.TempDir()}
		file := install(t, r, opts).File
		content := strings.Replace(read(t, file), key, strings.ToUpper(key), 1)
		write(t, file, content)
		wantState(t, r, opts, agents.StatePartial)
		_, err := agents.Install(r, opts)
		require.ErrorContains(t, err, "spell it hooks.PreToolUse")
		assert.Equal(t, content, read(t, file))
	}
}

func TestOursStaysOursWithVariablesBeforeIt(t *testing.T) {
	t.Parallel()
	const variables = `HOOKS_RECORD=$HOME/'my calls' A=1 `
	r, opts := policy(t), agents.InstallOptions{Agent: agents.Codex, Project: t.TempDir(), Binary: "/old/hooks"}
	file := install(t, r, opts).File
	write(t, file, strings.ReplaceAll(read(t, file), `"command": "`, `"command": "`+variables))

	opts.Binary = "/new/hooks"
	after := string(install(t, r, opts).After)
	assert.Equal(t, 2, strings.Count(after, " respond "))
	assert.Equal(t, 2, strings.Count(after, variables))
	assert.NotContains(t, after, "old/hooks")

	_, err := agents.Uninstall(r.Path(), opts)
	require.NoError(t, err)
	assert.NoFileExists(t, file)
}

func TestImportSkipsRespondHoweverItIsCalled(t *testing.T) {
	t.Parallel()
	for script, kept := range map[string]int{
		"HOOKS_RECORD=calls hooks respond --agent claude":                0,
		"hooks -f $CLAUDE_PROJECT_DIR/hooks.json respond --agent claude": 0,
		"$HOME/go/bin/hooks respond --agent claude 2>>log":               0,
		"echo hooks respond --agent claude":                              1,
		"./guard.sh && hooks respond --agent claude":                     1,
	} {
		r, _ := imported(t, agents.Claude, settings("PreToolUse", "", command(script)))
		assert.Len(t, userHooks(r), kept, script)
	}
}

func TestInstallRefusesANegativeDeadline(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "settings.json")
	_, err := agents.Install(policy(t), agents.InstallOptions{Agent: agents.Claude, Settings: file, Deadline: -time.Second})
	require.ErrorContains(t, err, "negative")
}

func TestAnUnmarkedHandlerForATeamsFileIsNotTakenOver(t *testing.T) {
	t.Parallel()
	team, own := policy(t), policy(t)
	opts := agents.InstallOptions{Agent: agents.Codex, Project: filepath.Dir(own.Path())}
	file := install(t, team, opts).File
	unmarked := strings.ReplaceAll(read(t, file), " --shared", "")
	write(t, file, unmarked)

	assert.Empty(t, install(t, own, opts).Replaced)
	require.NoError(t, os.Remove(team.Path()))
	assert.Contains(t, install(t, own, opts).Notice, "denies every call")
	_, err := agents.Uninstall(own.Path(), opts)
	require.NoError(t, err)
	assert.Equal(t, unmarked, read(t, file))
}
