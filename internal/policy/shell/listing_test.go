package shell

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The tables of the rule package test the listing on whole commands.
func TestListing(t *testing.T) {
	var l Listing
	l.AddScript(`A=1 sudo -u x git -C d add "$f" *.{c,h} > out`)
	files := []string{holeOne, Glob + ".c", Glob + ".h"}
	out := []string{"out"}
	assert.Equal(t, []Command{
		{Outputs: out, Words: append([]string{"sudo", "-u", "x", "git", "-C", "d", "add"}, files...), Source: `A=1 sudo -u x git -C d add "$f" *.{c,h}`},
		{Outputs: out, Words: append([]string{"git", "-C", "d", "add"}, files...), Role: Inner},
		{Outputs: out, Words: append([]string{"git", "add"}, files...), Role: Implied},
	}, l.Commands)
	assert.Equal(t, []string{"1", "out"}, l.Data)
	assert.True(t, l.Effects)
	assert.Empty(t, l.Doubt)
}
