package shell_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
)

func read(script string) *shell.Listing {
	call := effect.Call{Tool: "Bash", Args: `{"command":` + rawjson.Quote(script) + "}"}
	return effect.Of(call.Input()).Listing
}

// The tables of the policy package test the listing on whole commands.
func TestListing(t *testing.T) {
	const source = `A=1 sudo -u x uv run ls "$f" *.{c,h}`
	l := read("f=a; " + source + " > out")
	out := []string{"out"}
	words := func(start, f string) []string {
		return append(strings.Fields(start), f, shell.Glob+".c", shell.Glob+".h")
	}
	assert.Equal(t, []shell.Command{
		{Outputs: out, Diverted: true, Words: words("sudo -u x uv run ls", shell.Unknown), Source: source},
		{Outputs: out, Diverted: true, Words: words("uv run ls", shell.Unknown), Inner: true},
	}, l.Written)
	assert.Equal(t, []shell.Command{
		{Outputs: out, Diverted: true, Words: words("sudo -u x uv run ls", "a"), Source: source},
		{Outputs: out, Diverted: true, Words: words("uv run ls", "a"), Inner: true},
		{Outputs: out, Diverted: true, Words: words("ls", "a"), Inner: true},
	}, l.Commands)
	assert.Equal(t, []string{"a", "1", "out"}, l.Data)
	assert.True(t, l.Effects)
	assert.Empty(t, l.Unclear)
}
