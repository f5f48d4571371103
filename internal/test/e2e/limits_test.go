package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/test/testreg"
)

func limitPolicy(limit string) string {
	return `{` + gateConfig(`{"rules":[{"id":"few","action":"deny","if":"refund","limit":`+limit+`}]}`) + `}`
}

func TestLimits(t *testing.T) {
	t.Parallel()
	// A step is a session, an order and + or - for whether its refund runs; or a
	// duration that passes; or "ls", a call that does not match.
	for limit, steps := range map[string]string{
		`{"calls":2,"per":"session"}`:        "a1+ ls a2+ a3- b1+ 144h a4- 170h a5+",
		`{"calls":2,"per":"1h"}`:             "a1+ 40m b1+ c1- 19m a1- 1m a1+ a1- 40m a1+",
		`{"calls":2,"same":true}`:            "a1+ a1+ b1+ a1- a1- a2+ a1+ a1+ ls a1+",
		`{"calls":1,"same":true,"per":"1m"}`: "a1+ a1- b1+ 1m a1+",
	} {
		var clock hookstest.Clock
		r := testreg.OpenIn(t, t.TempDir(), limitPolicy(limit), hooks.WithClock(clock.Now))
		for i, step := range strings.Fields(steps) {
			if d, err := time.ParseDuration(step); err == nil {
				clock.Advance(d)
			} else if step == "ls" {
				hookstest.CallWith(t, r, hooks.ToolCall{Name: "ls", Scope: hooks.Scope{SessionID: "a"}}, "", nil).WantRan(`{}`)
			} else {
				tr := refund(t, r, step[:1], `{"order":`+step[1:2]+`}`)
				assert.Equal(t, step[2] == '+', tr.Ran, "%s, step %d of %s:\n%v", limit, i+1, steps, tr)
			}
		}
	}
}

func TestALimitHoldsAcrossProcesses(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), limitPolicy(`{"calls":20,"per":"session"}`))
	assert.Equal(t, 20, raceForRefunds(t, r.Path(), 5))
	refund(t, r, "s", `{}`).WantBlocked("20 calls in a session")
}

func TestACallCountsOnceHoweverOftenItIsJudged(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), limitPolicy(`{"calls":2,"per":"session"}`))
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(`{"capped":true}`))
	for range 2 {
		x, err := r.ExplainCall(hooks.ToolCall{Name: "refund", Scope: hooks.Scope{SessionID: "s"}})
		require.NoError(t, err)
		assert.Equal(t, hooks.VerdictPass, x.Verdict)
		refund(t, r, "s", `{}`).WantRan(`{"capped":true}`)
	}
	refund(t, r, "s", `{}`).WantBlocked("few")
}

const (
	askRule       = `{"action":"ask","if":"refund"}`
	oneRefundRule = `{"id":"one","action":"deny","if":"refund","limit":{"calls":1,"per":"session"}}`
)

func TestACountThatCannotBeReadIsNoVerdict(t *testing.T) {
	t.Parallel()
	for _, damage := range []string{"", `{"version":1,"cou`, `{}`, `null`, `{"version":1,"counts":{"a":null}}`, "\x00\x00\x00"} {
		dir := t.TempDir()
		r := testreg.OpenIn(t, dir, rulesPolicy(askRule, `{"action":"deny","if":"refund","limit":{"calls":5,"per":"session"}}`))
		answerAsk(t, r, keptKey(t, refund(t, r, "s", `{}`)), forSession)
		refund(t, r, "s", `{}`).WantRan(`{}`)
		counts, err := filepath.Glob(filepath.Join(dir, store.StateDir, "counts", "??"))
		require.NoError(t, err)
		require.Len(t, counts, 1)
		testreg.WriteFile(t, counts[0], damage, 0o600)

		assert.ErrorIs(t, refund(t, r, "s", `{}`).WantBlocked("is damaged").Err, hooks.ErrNoVerdict)
		assert.Contains(t, fmt.Sprint(r.Check()), "is damaged")
		_, err = r.ExplainCall(hooks.ToolCall{Name: "refund", Scope: hooks.Scope{SessionID: "s"}})
		require.ErrorContains(t, err, "is damaged")
		callShell(t, r, "ls").WantRan(commandArgs("ls"))
	}
}

func TestOnlyACallThatRunsIsCounted(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(askRule, oneRefundRule))
	key := keptKey(t, refund(t, r, "s", `{}`))
	answerAsk(t, r, key, hooks.Answer{Approved: true})
	later := hookstest.Handle(t, r, hooks.Hook{}, hookstest.Deny("not yet"))
	refund(t, r, "s", `{}`).WantBlocked("not yet")
	require.NoError(t, r.Remove(later))
	refund(t, r, "s", `{}`).WantRan(`{}`)
	refund(t, r, "s", `{}`).WantVerdict(hooks.VerdictDeny)
}

func TestAClockThatWasAheadDoesNotHoldALimitForLong(t *testing.T) {
	t.Parallel()
	now := time.Now().Add(24 * time.Hour)
	r := testreg.OpenIn(t, t.TempDir(), limitPolicy(`{"calls":5,"per":"1m"}`), hooks.WithClock(func() time.Time { return now }))
	for _, step := range []time.Duration{0, -24 * time.Hour} {
		now = now.Add(step)
		for range 5 {
			refund(t, r, "s", `{}`).WantRan(`{}`)
		}
		refund(t, r, "s", `{}`).WantBlocked("few")
	}
	now = now.Add(-30 * time.Second) // as on a replica that lags
	refund(t, r, "s", `{}`).WantBlocked("few")
}

func TestALimitServesManyCallsAtOnceAndIsExact(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), limitPolicy(`{"calls":1500,"per":"session"}`))
	var ran, denied atomic.Int32
	var calls sync.WaitGroup
	for range 2000 {
		calls.Go(func() {
			switch _, out, _ := hooks.BeforeTool(t.Context(), r, hooks.ToolCall{Name: "refund"}); out.Verdict() {
			case hooks.VerdictPass:
				ran.Add(1)
			case hooks.VerdictDeny:
				denied.Add(1)
			}
		})
	}
	calls.Wait()
	assert.Equal(t, []int32{1500, 500}, []int32{ran.Load(), denied.Load()})
}

func TestALimitThatCannotHoldIsNamed(t *testing.T) {
	t.Parallel()
	for limit, want := range map[string]string{
		`{"calls":0,"per":"session"}`: `"calls" must be 1 or more`, `{"calls":5}`: `"per" must be`, `{"calls":5,"per":"fortnight"}`: `"per" must be`,
		`{"calls":10001,"per":"1h"}`: "at most 10000", `{"call":5,"per":"1h"}`: `did you mean "calls"`,
	} {
		r := testreg.OpenIn(t, t.TempDir(), limitPolicy(limit))
		assert.Contains(t, fmt.Sprint(r.Check()), want)
		refund(t, r, "s", `{}`).WantBlocked(want)
	}
}

func TestReplicasWhoseClocksDifferStillHaveALimit(t *testing.T) {
	t.Parallel()
	now := time.Now()
	for skew, want := range map[time.Duration]int{30 * time.Second: 5, 61 * time.Second: 10, -24 * time.Hour: 10} {
		s, ran := newFaultyStore(t, limitPolicy(`{"calls":5,"per":"1m"}`)), 0
		at := func(t time.Time) hooks.Option { return hooks.WithClock(func() time.Time { return t }) }
		replicas := []*hooks.Registry{openStore(t, s, at(now)), openStore(t, s, at(now.Add(skew)))}
		for i := range 100 {
			if refund(t, replicas[i%2], "s", `{}`).Ran {
				ran++
			}
		}
		assert.Equal(t, want, ran, skew)
	}
}

func TestTwinRulesCountACallOnce(t *testing.T) {
	t.Parallel()
	const twin = `{"action":"deny","if":"refund","limit":{"calls":2,"per":"session"},"reason":%q}`
	r := openStore(t, newFaultyStore(t, rulesPolicy(fmt.Sprintf(twin, "one"), fmt.Sprintf(twin, "two"))))
	for _, runs := range []bool{true, true, false} {
		assert.Equal(t, runs, refund(t, r, "s", `{}`).Ran)
	}
}

func TestCallsThatLoseTheRaceForAGrantTakeNothingOfALimit(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(`{"action":"ask","if":"refund","where":"args.n > 100"}`,
		`{"action":"deny","if":"refund","limit":{"calls":3,"per":"session"}}`))
	for round := range 10 {
		session := fmt.Sprint(round)
		answerAsk(t, r, keptKey(t, refund(t, r, session, `{"n":500}`)), hooks.Answer{Approved: true})
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() { refund(t, r, session, `{"n":500}`) })
		}
		for range 2 {
			calls.Go(func() { refund(t, r, session, `{"n":1}`).WantRan(`{"n":1}`) })
		}
		calls.Wait()
	}
}
