package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/verdict"
)

func TestAProgramAndItsArgumentsApartAreOneCommand(t *testing.T) {
	rules, err := policy.NewPolicy(policy.Config{Deny: []string{"shell(git push *)"}, Allow: []string{"shell(git *)"}, Default: verdict.Ask})
	require.NoError(t, err)
	for args, want := range map[string]verdict.Verdict{
		`{"command":"git","args":["push"]}`:              verdict.Deny,
		`{"command":"git","arguments":["push"]}`:         verdict.Deny,
		`{"command":"git","Argv":["push"]}`:              verdict.Deny,
		`{"command":"git","args":"push origin"}`:         verdict.Deny,
		`{"command":["git"],"args":["push"]}`:            verdict.Deny,
		`{"command":"git","args":[],"argv":["push"]}`:    verdict.Deny,
		`{"command":"git","arguments":["status"]}`:       verdict.Allow,
		`{"command":"git status","args":"","argv":null}`: verdict.Allow,
	} {
		got := rules.Judge(policy.Call{Tool: "shell", Args: args, Dir: t.TempDir()}).Verdict
		assert.Equal(t, want, got, args)
	}
}
