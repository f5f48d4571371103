package rule_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/rule"
)

func TestAProgramAndItsArgumentsApartAreOneCommand(t *testing.T) {
	policy, err := rule.NewPolicy(rule.Config{Deny: []string{"shell(git push *)"}, Allow: []string{"shell(git *)"}, Default: rule.Ask})
	require.NoError(t, err)
	for args, want := range map[string]rule.Decision{
		`{"command":"git","args":["push"]}`:              rule.Deny,
		`{"command":"git","arguments":["push"]}`:         rule.Deny,
		`{"command":"git","Argv":["push"]}`:              rule.Deny,
		`{"command":"git","args":"push origin"}`:         rule.Deny,
		`{"command":["git"],"args":["push"]}`:            rule.Deny,
		`{"command":"git","args":[],"argv":["push"]}`:    rule.Deny,
		`{"command":"git","arguments":["status"]}`:       rule.Allow,
		`{"command":"git status","args":"","argv":null}`: rule.Allow,
	} {
		got := policy.Judge(rule.Call{Tool: "shell", Args: args, Dir: t.TempDir()}).Decision
		assert.Equal(t, want, got, args)
	}
}
