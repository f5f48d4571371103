package agents_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
)

// openPolicy returns the registry of a new project's hooks.json, and that project.
func openPolicy(t *testing.T, content string) (*hooks.Registry, string) {
	t.Helper()
	project := filepath.Join(t.TempDir(), "kim's project")
	r, err := hooks.Open(write(t, filepath.Join(project, "hooks.json"), content))
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r, project
}

func stateOf(t *testing.T, r *hooks.Registry, opts agents.InstallOptions) agents.State {
	t.Helper()
	status, err := agents.InstallStatus(r, opts)
	require.NoError(t, err)
	return status.State
}

func TestAnAgentsOwnFileComesAndGoes(t *testing.T) {
	for agent, files := range map[agents.Agent]struct{ project, user string }{
		agents.Qwen:     {".qwen/settings.json", ".qwen/settings.json"},
		agents.Crush:    {"crush.json", ".config/crush/crush.json"},
		agents.OpenCode: {".opencode/plugins/hooks-guard.js", ".config/opencode/plugins/hooks-guard.js"},
		agents.Pi:       {".pi/extensions/hooks-guard.js", ".pi/agent/extensions/hooks-guard.js"},
	} {
		home := newHome(t)
		write(t, filepath.Join(home, ".pi", "agent", "settings.json"), `{"defaultProjectTrust": "always"}`)
		r, project := openPolicy(t, "{}")
		for user, file := range map[bool]string{false: filepath.Join(project, files.project), true: filepath.Join(home, files.user)} {
			opts := agents.InstallOptions{Agent: agent, Project: project, User: user}
			_, err := agents.Install(r, opts)
			require.NoError(t, err)
			assert.Equal(t, agents.StateInstalled, stateOf(t, r, opts), file)

			setups, err := agents.Setups(project)
			require.NoError(t, err)
			assert.Equal(t, []agents.Setup{{Agent: agent, Settings: file, User: user, Policy: r.Path(), Project: project}}, setups)

			again, err := agents.Install(r, opts)
			require.NoError(t, err)
			assert.False(t, again.Changed(), file)

			_, err = agents.Uninstall(r.Path(), opts)
			require.NoError(t, err)
			assert.NoFileExists(t, file)
		}
	}
}

func TestAnEditedPluginIsReportedAndMended(t *testing.T) {
	newHome(t)
	r, project := openPolicy(t, "{}")
	opts := agents.InstallOptions{Agent: agents.OpenCode, Project: project}
	edit, err := agents.Install(r, opts)
	require.NoError(t, err)
	whole := string(edit.After)

	write(t, edit.File, "\uFEFF"+strings.ReplaceAll(whole, "\n", "\r\n"))
	assert.Equal(t, agents.StateInstalled, stateOf(t, r, opts), "as Windows may save it")

	write(t, edit.File, strings.Replace(whole, "throw new Error(answer.reason)", "return", 1))
	assert.Equal(t, agents.StatePartial, stateOf(t, r, opts))
	_, err = agents.Install(r, opts)
	require.NoError(t, err)
	assert.Equal(t, whole, read(t, edit.File))
}

func TestAnotherPluginOfThatNameIsLeftAlone(t *testing.T) {
	newHome(t)
	r, project := openPolicy(t, "{}")
	const theirs = "export default () => {};\n"
	file := write(t, filepath.Join(project, ".pi", "extensions", "hooks-guard.js"), theirs)
	opts := agents.InstallOptions{Agent: agents.Pi, Project: project}
	_, err := agents.Install(r, opts)
	assert.ErrorContains(t, err, "move it away")
	_, err = agents.Uninstall(r.Path(), opts)
	assert.ErrorContains(t, err, "move it away")
	assert.Equal(t, theirs, read(t, file))
}

func TestAPluginServesTwoPoliciesUntilTheLastGoes(t *testing.T) {
	newHome(t)
	first, _ := openPolicy(t, "{}")
	second, _ := openPolicy(t, "{}")
	opts := agents.InstallOptions{Agent: agents.Pi, User: true}
	alone, err := agents.Install(first, opts)
	require.NoError(t, err)
	_, err = agents.Install(second, opts)
	require.NoError(t, err)
	assert.Equal(t, agents.StateInstalled, stateOf(t, first, opts))

	_, err = agents.Uninstall(second.Path(), opts)
	require.NoError(t, err)
	assert.Equal(t, string(alone.After), read(t, alone.File))
	_, err = agents.Uninstall(first.Path(), opts)
	require.NoError(t, err)
	_, err = os.Stat(alone.File)
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestPluginsAreNotImported(t *testing.T) {
	_, err := agents.Import(hookstest.NewRegistry(t), agents.ImportOptions{Agent: agents.OpenCode})
	assert.ErrorContains(t, err, "no hooks to import")
}
