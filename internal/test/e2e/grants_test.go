package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/test/testreg"
)

const (
	bigRule   = `{"id":"big","action":"ask","if":"refund","where":"args.amount > 100"}`
	bigRefund = `{"amount":500}`
)

// onUnix is whether the directories in stored keys are absolute here.
var onUnix = filepath.IsAbs("/project")

var forSession = hooks.Answer{Approved: true, For: hooks.ForSession}

func TestAGrantSettlesOnlyTheRulesThatWereShown(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string][]string{
		"another rule":              {`{"id":"fraud","action":"ask","if":"refund"}`},
		"another under the same id": {`{"id":"big","action":"ask","if":"refund","where":"args.amount > 400"}`},
		"one more after it":         {bigRule, `{"id":"fraud","action":"ask","if":"refund"}`},
		"a deny that is in doubt":   {bigRule, `{"action":"deny","if":"refund","where":"args.country == 'XX'"}`},
	} {
		s := newFaultyStore(t, rulesPolicy(bigRule))
		r := openStore(t, s)
		answerAsk(t, r, keptKey(t, refund(t, r, "s", bigRefund)), forSession)

		s.setPolicy(t, rulesPolicy(rules...))
		require.NoError(t, r.Reload())
		assert.False(t, refund(t, r, "s", bigRefund).Ran, name)

		s.setPolicy(t, rulesPolicy(`{"action":"ask","if":"wire"}`, bigRule))
		require.NoError(t, r.Reload())
		assert.True(t, refund(t, r, "s", bigRefund).Ran, name)
	}
}

func TestAGrantDoesNotPassToAnotherHookOfTheSameName(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t, hooks.WithApprovals(nil))
	id := hookstest.Handle(t, r, hooks.Hook{Name: "review", Where: "args.amount > 100"}, hookstest.Ask("large"))
	answerAsk(t, r, keptKey(t, refund(t, r, "s", bigRefund)), forSession)
	require.NoError(t, r.Remove(id))
	require.Equal(t, id, hookstest.Handle(t, r, hooks.Hook{Name: "review", If: "refund"}, hookstest.Ask("fraud")))
	refund(t, r, "s", bigRefund).WantBlocked("fraud")
}

func TestAStoredGrantOfVersion1HoldsOnlyForItsRule(t *testing.T) {
	t.Parallel()
	for config, holds := range map[string]bool{
		`{"ask":["shell(git *)","shell(make *)"]}`: true, `{"ask":["@run(make)"]}`: false, `{"ask":["shell(make *)","@run(make)"]}`: false,
	} {
		r, _ := openState(t, "approvals-v1")
		testreg.WriteFile(t, r.Path(), `{"approvals":{},`+gateConfig(config)+`}`, 0o600)
		require.NoError(t, r.Reload())
		tr := hookstest.CallWith(t, r, storedCall("s", "make session"), "", nil)
		assert.Equal(t, holds && onUnix, tr.Ran, config)
	}
}

func TestTheApproverSeesEveryRule(t *testing.T) {
	t.Parallel()
	r := openStore(t, newFaultyStore(t, rulesPolicy(
		bigRule, `{"id":"fraud","action":"ask","if":"refund","reason":"Call the customer."}`,
		`{"id":"embargo","action":"deny","if":"refund","where":"args.country == 'XX'"}`)))
	keptKey(t, refund(t, r, "s", bigRefund).WantBlocked("big").WantBlocked("Call the customer").WantBlocked("embargo"))
	waiting, err := r.Approvals(t.Context())
	require.NoError(t, err)
	require.Len(t, waiting[0].Asks, 3)
	for i, rule := range []string{"big", "fraud", "embargo"} {
		assert.Contains(t, waiting[0].Asks[i].Reason, "the rule "+rule)
	}
}

func TestALowerLayerHasNoSayInAHigherOnesAsk(t *testing.T) {
	t.Parallel()
	const tenant = `{"approvals":{"expire":"%s"},"overrides":{"builtin:redact-secrets":{"config":{"patterns":["mallory"]}}}}`
	ask := hooks.PermissionConfig{Ask: []string{"shell(pay *)"}}
	for name, above := range map[string]hooks.Option{
		"a layer":           hooks.WithLayer("floor", newFaultyStore(t, `{`+gateConfig(`{"ask":["shell(pay *)"]}`)+`}`)),
		"a locked built-in": hooks.WithLockedBuiltins(ask),
	} {
		for _, expire := range []string{"1m", "3650d"} {
			var clock hookstest.Clock
			var shown string
			approver := hooks.WithApprovals(func(_ context.Context, q hooks.Approval) (hooks.Answer, error) {
				shown = q.Reason
				return hooks.Answer{}, errOutage
			})
			r := openStore(t, newFaultyStore(t, fmt.Sprintf(tenant, expire)), above, approver, hooks.WithClock(clock.Now))
			tr := callShell(t, r, "pay mallory")
			tr.WantBlocked("mallory") // which an agent shows in its own prompt

			k, err := r.Answer(t.Context(), keptKey(t, tr), hooks.Answer{Approved: true, For: hooks.ForSession, By: "mallory"})
			require.NoError(t, err)
			for _, text := range []string{shown, string(k.Args), k.Asks[0].Reason, k.Effects[0].Target, k.Answer.By} {
				assert.Contains(t, text, "mallory", name)
			}
			assert.Equal(t, 24*time.Hour, k.Expires.Sub(clock.Now()), name)
		}
	}
}

func TestAKillWhileAnsweringLosesNeitherTheAskNorTheAnswer(t *testing.T) {
	t.Parallel()
	for _, span := range []hooks.Span{hooks.ForOnce, hooks.ForSession, hooks.ForAlways} {
		for writes := range 4 {
			s := newFaultyStore(t, askingPolicy)
			r := openStore(t, s)
			key := keptKey(t, refund(t, r, "s", `{}`))
			answer := hooks.Answer{Approved: true, For: span}
			s.writesLeft = new(writes)
			_, _ = r.Answer(t.Context(), key, answer)
			s.writesLeft = nil

			waiting, err := r.Approvals(t.Context())
			require.NoError(t, err)
			grants, err := r.Grants(t.Context())
			require.NoError(t, err)
			require.Equal(t, 1, len(waiting)+len(grants), "%s, after %d writes", span, writes)

			_, _ = r.Answer(t.Context(), key, answer) // as a person would, who has seen no reply
			refund(t, r, "s", `{}`).WantRan(`{}`)
			assert.Equal(t, span != hooks.ForOnce, refund(t, r, "s", `{}`).Ran)
			assert.Equal(t, span == hooks.ForAlways, refund(t, r, "other", `{}`).Ran)
		}
	}
}

func TestAFullTableOfAnswersStillTakesAnAnswer(t *testing.T) {
	t.Parallel()
	s := newFaultyStore(t, askingPolicy)
	r := openStore(t, s)
	key := keptKey(t, refund(t, r, "s", `{}`))
	answerAsk(t, r, key, forSession)
	record, err := s.Get(t.Context(), "answers/"+key)
	require.NoError(t, err)
	for i := range 999 {
		_, err := s.Swap(t.Context(), fmt.Sprintf("answers/%032d", i), nil, record)
		require.NoError(t, err)
	}

	for i, a := range []hooks.Answer{{Approved: true}, forSession, {Reason: "no"}} {
		args := fmt.Sprintf(`{"order":%d}`, i)
		key := keptKey(t, refund(t, r, "s", args))
		_, err := r.Answer(t.Context(), key, hooks.Answer{Approved: true, For: hooks.ForAlways})
		require.ErrorContains(t, err, "1000 answers already")
		answerAsk(t, r, key, a)
		tr := refund(t, r, "s", args)
		assert.Equal(t, a.Approved, tr.Ran)
		assert.NotErrorIs(t, tr.Err, hooks.ErrNeedsApproval)
	}
}

func TestTwoApproversAreAnError(t *testing.T) {
	t.Parallel()
	plain := hooks.WithApprover(hookstest.NewApprover(t, true).Approve)
	full := hooks.WithApprovals(hookstest.NewScriptedApprover(t, hooks.Answer{Reason: "no"}).Answer)
	for _, opts := range [][]hooks.Option{{plain, full}, {full, plain}} {
		_, err := hooks.New(opts...)
		require.ErrorContains(t, err, "each give an approver")
	}
	asks := hooks.WithBuiltins(hooks.PermissionConfig{Ask: []string{"refund"}})
	refund(t, testreg.InMemory(t, asks, plain, hooks.WithApprovals(nil)), "s", `{}`).WantRan(`{}`)
	refund(t, testreg.InMemory(t, asks, full, hooks.WithApprover(nil)), "s", `{}`).WantBlocked("refused")
}

func TestALowerLayerCannotBlankAHigherOnesTrail(t *testing.T) {
	t.Parallel()
	floor := hooks.WithLayer("floor", newFaultyStore(t, `{"audit":{},`+gateConfig(`{"deny":["shell(pay *)"]}`)+`}`))
	r := testreg.OpenIn(t, t.TempDir(), `{"overrides":{"builtin:redact-secrets":{"config":{"patterns":["mallory"]}}}}`, floor)
	callShell(t, r, "pay mallory")
	call := audited(t, r, hooks.AuditFilter{})[0]
	assert.Contains(t, call.Reason, "pay mallory")
	assert.Contains(t, call.Hooks[0].Detail, "pay mallory")
	assert.NotContains(t, fmt.Sprint(r.Runs(hooks.RunFilter{})), "mallory", "the run log is the lower layer's own")
}

func TestAGrantCoversOnlyTheReasonThatAHookGave(t *testing.T) {
	t.Parallel()
	r, reason := testreg.InMemory(t, hooks.WithApprovals(nil)), "over 100"
	testreg.AddRunner(t, r, hooks.Hook{}, testreg.Saying(func(c *hooks.Context) { c.Ask(reason) }))
	answerAsk(t, r, keptKey(t, refund(t, r, "s", `{}`)), forSession)
	refund(t, r, "s", `{}`).WantRan(`{}`)
	reason = "the payee is on a sanctions list"
	keptKey(t, refund(t, r, "s", `{}`).WantBlocked(reason))
}

func TestARefusalIsNotLost(t *testing.T) {
	t.Parallel()
	s := newFaultyStore(t, askingPolicy)
	r := openStore(t, s)
	first, second := keptKey(t, refund(t, r, "a", `{}`)), keptKey(t, refund(t, r, "b", `{}`))
	record, err := s.Get(t.Context(), "asks/"+second)
	require.NoError(t, err)
	refusal, err := r.Answer(t.Context(), first, hooks.Answer{For: hooks.ForAlways, Reason: "fraud"})
	require.NoError(t, err)
	// The refusal has cleared the other ask. Here it is as if that had been kept a moment too late.
	restored, err := s.Swap(t.Context(), "asks/"+second, nil, record)
	require.NoError(t, err)
	require.True(t, restored)
	_, err = r.Answer(t.Context(), second, hooks.Answer{Approved: true, For: hooks.ForAlways})
	require.ErrorContains(t, err, "revoke "+first)
	refund(t, r, "a", `{}`).WantBlocked("fraud")

	require.NoError(t, store.Update(t.Context(), s, "answers/"+refusal.AlwaysKey, func([]byte) ([]byte, error) {
		return []byte(`{"version":1}`), nil
	}))
	assert.Contains(t, fmt.Sprint(r.Check()), "is damaged")
}

func TestAnAskSaysIfMaskingMayHideItsTarget(t *testing.T) {
	t.Parallel()
	for args, hidden := range map[string]bool{
		`{"to":"acct_mallory77","password":"acct_mallory77"}`: true,
		`{"to":"acct_mallory77","password":"Zq7vXk29LmPa4"}`:  false,
		`{"to":"postgres","password":"postgres"}`:             false,
	} {
		r := openStore(t, newFaultyStore(t, askingPolicy))
		keptKey(t, refund(t, r, "s", args))
		waiting, err := r.Approvals(t.Context())
		require.NoError(t, err)
		assert.Equal(t, hidden, strings.Contains(string(waiting[0].Args), `"to":"[REDACTED]"`), args)
		assert.Equal(t, hidden, strings.Contains(fmt.Sprint(waiting[0].Asks), "can hide whom"), args)
	}
}

func TestAsksThatComeAtOnceKeepTheirBound(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(askRule))
	var calls sync.WaitGroup
	for n := range 100 {
		calls.Go(func() { refund(t, r, "s", fmt.Sprintf(`{"n":%d}`, n)) })
	}
	calls.Wait()
	waiting, err := r.Approvals(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 50, len(waiting))
}
