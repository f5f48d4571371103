package agents_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

func inlineHook(script string) string {
	return toJSON(object{"theme": "dark", "hooks": object{"preToolUse": []object{{"type": "command", "bash": script}}}})
}

func TestHooksInCopilotsSettingsAreImported(t *testing.T) {
	testenv.Need(t, "bash")
	home, project := newHome(t), t.TempDir()
	files := []string{
		filepath.Join(home, ".copilot", "settings.json"),
		filepath.Join(project, ".github", "copilot", "settings.json"),
		filepath.Join(project, ".github", "copilot", "settings.local.json"),
	}
	for i, name := range []string{"user", "project", "local"} {
		write(t, files[i], inlineHook("echo "+name+" >>seen"))
	}
	r, opts := hookstest.NewRegistry(t), agents.ImportOptions{Agent: agents.Copilot, Project: project}
	done, err := agents.Import(r, opts)
	require.NoError(t, err)
	assert.Equal(t, files, done.Files)
	assert.Empty(t, done.Notices)
	assert.Empty(t, agents.CheckOrigins(r))
	hookstest.Call(t, r, "shell", shellArgs("ls"))
	assert.Equal(t, "user\nproject\nlocal\n", read(t, filepath.Join(project, "seen")))

	done, err = agents.Import(hookstest.NewRegistry(t), agents.ImportOptions{File: files[1]})
	require.NoError(t, err, "its path names the agent")
	require.Len(t, done.Added, 1)
	assert.Equal(t, project, done.Added[0].Dir)

	write(t, files[2], `{"disableAllHooks": true}`)
	done, err = agents.Import(r, opts)
	require.NoError(t, err)
	assert.Len(t, done.Removed, 1)
	assert.Contains(t, strings.Join(done.Notices, "\n"), "imported disabled, because of disableAllHooks in "+files[2])
}

func TestHooksInCopilotsConfigAreReported(t *testing.T) {
	home, project := newHome(t), t.TempDir()
	config := write(t, filepath.Join(home, ".copilot", "config.json"), "// A comment.\n"+inlineHook("true"))
	write(t, filepath.Join(project, copilotFile), inlineHook("true"))
	done, err := agents.Import(hookstest.NewRegistry(t), agents.ImportOptions{Agent: agents.Copilot, Project: project})
	require.NoError(t, err)
	assert.Len(t, done.Added, 1)
	assert.Contains(t, strings.Join(done.Notices, "\n"), config+":2: hooks: skipped")
}
