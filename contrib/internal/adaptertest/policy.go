package adaptertest

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// Defaults returns a registry with the default policy, which masks all that a server says.
func Defaults(t *testing.T) *hooks.Registry {
	t.Helper()
	return hookstest.NewRegistry(t, hooks.WithBuiltins())
}

// CheckMCPUsers checks that no user of a server without sessions spends the approval or
// the limit of another, and that a call of several rounds spends one of each. Serve returns
// a function that calls the tool "probe" as a user, which says "done" in its last round.
func CheckMCPUsers(t *testing.T, serve func(reg *hooks.Registry) (call func(user string) string)) {
	t.Helper()
	reg := hookstest.NewRegistry(t, hooks.WithApprovals(nil), hooks.WithBuiltins(hooks.PermissionConfig{
		Ask:   []string{"probe"},
		Rules: []hooks.Rule{{Action: hooks.VerdictDeny, If: "probe", Limit: &hooks.Limit{Calls: 1, Per: "session"}}},
	}))
	call := serve(reg)
	for _, user := range []string{"ann", "bob"} {
		key := regexp.MustCompile(`hooks approve (\w+)`).FindStringSubmatch(call(user))
		require.NotNil(t, key, user)
		_, err := reg.Answer(t.Context(), key[1], hooks.Answer{Approved: true})
		require.NoError(t, err)
		assert.Contains(t, call("eve"), "approval is needed")
		assert.Equal(t, "done", call(user))
		assert.Contains(t, call(user), "1 call in a session")
	}
}
