package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

var denyRefunds = `{` + gateConfig(`{"deny":["refund"]}`) + `}`

func TestALayerThatCannotBeReadFreezesNoOther(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(own, other *faultyStore){
		"a typo":        func(own, _ *faultyStore) { own.setPolicy(t, `{"overides":{}}`) },
		"emptied":       func(own, _ *faultyStore) { own.setPolicy(t, "") },
		"deleted":       func(own, _ *faultyStore) { own.setPolicy(t, "gone") },
		"out of reach":  func(own, _ *faultyStore) { own.unreachable = "hooks.json" },
		"another layer": func(_, other *faultyStore) { other.unreachable = "hooks.json" },
	} {
		t.Run(name, func(t *testing.T) {
			own := newFaultyStore(t, `{`+gateConfig(`{"deny":["shell"]}`)+`}`)
			other, floor := newFaultyStore(t, `{}`), newFaultyStore(t, `{}`)
			r := openStore(t, own, hooks.WithLayer("other", other), hooks.WithLayer("floor", floor))
			spoil(own, other)
			floor.setPolicy(t, denyRefunds)

			require.Error(t, r.Reload())
			refund(t, r, "s", `{}`).WantVerdict(hooks.VerdictDeny)
			callShell(t, r, "ls").WantVerdict(hooks.VerdictDeny)
			assert.Contains(t, fmt.Sprint(r.Check()), "stays in force")

			own.setPolicy(t, `{`+gateConfig(`{"deny":["shell"]}`)+`}`)
			own.unreachable, other.unreachable = "", ""
			require.NoError(t, r.Reload())
			assert.Empty(t, r.Check())
		})
	}
}

func TestTenantsThatShareADirectoryKeepTheirCallsApart(t *testing.T) {
	t.Parallel()
	shared := t.TempDir()
	dir := hooks.WithDir(shared)
	policy := `{"audit":{},` + gateConfig(`{"deny":["refund"]}`) + `}`
	stores := map[string]hooks.Store{"acme": newFaultyStore(t, policy), "globex": newFaultyStore(t, policy)}
	for tenant, s := range stores {
		r := openStore(t, s, dir)
		refund(t, r, tenant, `{}`)
		require.NoError(t, r.Close())
	}
	for tenant, s := range stores {
		r := openStore(t, s, dir)
		calls, runs := audited(t, r, hooks.AuditFilter{}), r.Runs(hooks.RunFilter{})
		require.Len(t, calls, 1)
		require.Len(t, runs, 1)
		assert.Equal(t, []string{tenant, tenant}, []string{calls[0].SessionID, runs[0].SessionID})
	}

	testreg.WriteFile(t, filepath.Join(shared, ".hooks_owner"), "", 0o600)
	_, err := hooks.OpenStore(stores["acme"], dir)
	require.ErrorContains(t, err, "is damaged")
}

func TestAnAuditWithNoDirectoryIsAProblem(t *testing.T) {
	t.Parallel()
	r := openStore(t, newFaultyStore(t, `{"audit":{}}`))
	problems := r.Check()
	require.Len(t, problems, 1)
	assert.True(t, problems[0].Blocks)
	refund(t, r, "s", `{}`).WantBlocked(problems[0].Message)
	_, err := r.ExplainCall(hooks.ToolCall{Name: "refund"})
	require.ErrorContains(t, err, "WithDir")
}

func TestInAnOutageTheModelIsNotToldOfTheDatabase(t *testing.T) {
	t.Parallel()
	policy := rulesPolicy(`{"action":"ask","if":"refund"}`, `{"action":"deny","if":"refund","limit":{"calls":5,"per":"1h"}}`)
	for name, fail := range map[string]func(s *faultyStore){
		"reading a count": func(s *faultyStore) { s.unreachable = "counts/" },
		"keeping an ask":  func(s *faultyStore) { s.unreachable = "asks/" },
		"any write":       func(s *faultyStore) { s.writesLeft = new(0) },
	} {
		s := newFaultyStore(t, policy)
		lines, logged := testreg.LogLines()
		r := openStore(t, s, logged)
		answerAsk(t, r, keptKey(t, refund(t, r, "s", `{}`)), hooks.Answer{Approved: true})
		fail(s)
		tr := refund(t, r, "s", `{}`).WantBlocked("the operator's log")
		assert.NotRegexp(t, `billing_rw|10\.1\.2\.3`, tr.Reply("", tr.Err)+tr.Reason, name)
		log := ""
		for len(lines) > 0 {
			log += <-lines
		}
		assert.Contains(t, log, "10.1.2.3", name)
	}

	r, err := hooks.OpenStore(&faultyStore{unreachable: "hooks.json"})
	require.ErrorContains(t, err, "10.1.2.3")
	tr := refund(t, r, "s", `{}`)
	require.ErrorIs(t, tr.Err, hooks.ErrClosed)
	assert.NotContains(t, tr.Err.Error()+tr.Reason, "10.1.2.3")
}

func TestACallWithNoScopeHasThatOfItsContext(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	var seen []string
	for _, kind := range []hooks.Kind{hooks.KindPreTool, hooks.KindPostTool, hooks.KindUserPrompt} {
		testreg.AddRunner(t, r, hooks.Hook{Kind: kind}, testreg.Saying(func(c *hooks.Context) { seen = append(seen, c.SessionID) }))
	}
	ctx := hooks.Scope{SessionID: "carried"}.Context(t.Context())
	for _, scope := range []hooks.Scope{{}, {SessionID: "own"}} {
		call, _, err := hooks.BeforeTool(ctx, r, hooks.ToolCall{Name: "t", Scope: scope})
		require.NoError(t, err)
		seen = append(seen, call.SessionID)
		_, err = hooks.AfterTool(ctx, r, hooks.ToolCall{Name: "t", Scope: scope}, "", nil)
		require.NoError(t, err)
		_, err = r.Dispatch(ctx, &hooks.Context{Kind: hooks.KindUserPrompt, Scope: scope})
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"carried", "carried", "carried", "carried", "own", "own", "own", "own"}, seen)
}

func TestAScopeIsFilledInFieldByField(t *testing.T) {
	t.Parallel()
	r := openStore(t, newFaultyStore(t, rulesPolicy(`{"action":"deny","where":"user_email == 'eve@x.example'"}`)))
	ctx := hooks.Scope{UserEmail: "eve@x.example"}.Context(t.Context())
	_, out, _ := hooks.BeforeTool(ctx, r, hooks.ToolCall{Name: "t", Scope: hooks.Scope{Dir: t.TempDir()}})
	assert.Equal(t, hooks.VerdictDeny, out.Verdict())
}

func TestARequiredHookWithholdsAResult(t *testing.T) {
	t.Parallel()
	for _, kind := range []hooks.Kind{hooks.KindPostTool, hooks.KindPostModel} {
		for _, tc := range []struct {
			behavior  hookstest.Behavior
			onFailure hooks.FailurePolicy
			withheld  bool
		}{
			{hookstest.Deny("it leaks"), "", true}, {hookstest.Crash(), "", true}, {hookstest.Pass(), "", false},
			{hookstest.Deny("it leaks"), hooks.FailureContinue, true}, {hookstest.Crash(), hooks.FailureContinue, false},
		} {
			r := testreg.InMemory(t)
			hookstest.Handle(t, r, hooks.Hook{Kind: kind, Required: true, OnFailure: tc.onFailure}, tc.behavior)
			_, err := r.Dispatch(t.Context(), testreg.Event(kind))
			assert.Equal(t, tc.withheld, err != nil, "%s, %+v", kind, tc)
		}
	}
}
