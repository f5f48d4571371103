package agents_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/testenv"
)

func TestHandlersInPowerShellAreOursAndCanBeRewritten(t *testing.T) {
	t.Parallel()
	for _, agent := range append(allAgents[:4:4], agents.Copilot, agents.Cursor, agents.Qwen) {
		r := policy(t)
		opts := agents.InstallOptions{Agent: agent, Project: t.TempDir(), Shell: agents.Sh}
		inSh := install(t, r, opts)

		opts.Shell = agents.PowerShell
		assert.Regexp(t, `^& '.* respond .*team''s policy.*; exit 2$`, gateCommand(t, agent, install(t, r, opts).File))
		assert.False(t, install(t, r, opts).Changed(), agent)
		if agent == agents.Claude {
			assert.Contains(t, read(t, inSh.File), `"shell": "powershell"`)
		}

		opts.Shell = agents.Sh
		assert.JSONEq(t, string(inSh.After), string(install(t, r, opts).After), agent)

		opts.Shell = agents.PowerShell
		install(t, r, opts)
		gone, err := agents.Uninstall(r.Path(), opts)
		require.NoError(t, err)
		assert.Nil(t, gone.After, agent)
	}
}

func TestStatusNamesHandlersForAnotherShell(t *testing.T) {
	t.Parallel()
	r := policy(t)
	opts := agents.InstallOptions{Agent: agents.Letta, Project: t.TempDir(), Shell: agents.PowerShell}
	if testenv.Windows {
		opts.Shell = agents.Sh
	}
	install(t, r, opts)
	assert.Contains(t, wantState(t, r, opts, agents.StateInstalled).Advice, "the handlers are written for "+string(opts.Shell))

	opts.Shell = "fish"
	_, err := agents.Install(r, opts)
	assert.EqualError(t, err, `"fish" is no shell for a handler: there are sh and powershell`)
}
