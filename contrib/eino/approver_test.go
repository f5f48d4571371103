package einohooks_test

import (
	"testing"

	"github.com/cloudwego/eino/compose"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	einohooks "github.com/hooks/hooks/contrib/eino"
	"github.com/hooks/hooks/hookstest"
)

func TestTwoPeopleApproveAnEditInTurn(t *testing.T) {
	t.Parallel()
	rule := hooks.Rule{Action: hooks.VerdictAsk, If: "*", Approval: &hooks.Requirement{Count: 2, Roles: []string{"ops"}}}
	reg := hookstest.NewRegistry(t, hooks.WithApprovals(einohooks.Approvals),
		hooks.WithBuiltins(hooks.PermissionConfig{Rules: []hooks.Rule{rule}}))
	run := newAgent(t, false, `{"command":"ls"}`, einohooks.Guard(reg, invokable(ran)))

	msg, err := run(t.Context())
	for i, name := range []string{"kim", "lee"} {
		interrupt := interruptOf(t, err)
		q := interrupt.Info.(hooks.Approval)
		require.Len(t, q.Votes, i)
		answer := einohooks.Answer{To: q, Approved: true, By: name, Roles: []string{"ops"}, Args: []byte(`{"command":"pwd"}`)}
		msg, err = run(compose.ResumeWithData(t.Context(), interrupt.ID, answer))
	}
	require.NoError(t, err)
	assert.Contains(t, msg.Content, "ran pwd")
	waiting, err := reg.Approvals(t.Context())
	require.NoError(t, err)
	assert.Empty(t, waiting)
}
