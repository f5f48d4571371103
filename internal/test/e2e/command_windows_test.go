package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
)

func TestAScriptNeedsItsInterpreter(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.put("guard.sh", "#!/bin/sh\n")
	g.add(hooks.Hook{Command: "./guard.sh"})
	assert.ErrorIs(t, g.call("ls").WantBlocked("put its interpreter before it").Err, hooks.ErrNoVerdict)
	problems := g.Check()
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].Message, "put its interpreter before it")
}

func TestABatchFileIsGivenNoCommands(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.put("note.cmd", "@echo %1\r\n")
	g.add(hooks.Hook{Kind: postRun, Command: "./note.cmd {v}"})
	assert.Contains(t, g.finish(t.Context(), map[string]string{"v": "plain"}).Results[0].Output, "plain")
	assert.Contains(t, g.finish(t.Context(), map[string]string{"v": "a&b"}).Results[0].Detail, "batch file")
}

func TestAShellCommandWithNoShell(t *testing.T) {
	g := newRig(t)
	t.Setenv("PATH", g.dir)
	g.add(hooks.Hook{Command: "exit 0", Shell: true})
	g.call("ls").WantBlocked(`"sh" is not on PATH: install it`)
}
