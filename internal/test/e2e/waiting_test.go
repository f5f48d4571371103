package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/test/testreg"
)

const askOver1000 = `{"id":"big","action":"ask","if":"refund","where":"args.amount > 1000"}`

// A polledStore hides the watch of its store, and counts what is read.
type polledStore struct {
	hooks.Store
	reads atomic.Int64
}

func (s *polledStore) Get(ctx context.Context, key string) ([]byte, error) {
	s.reads.Add(1)
	return s.Store.Get(ctx, key)
}

// A desk is a service whose calls wait, and another process through which people answer.
type desk struct {
	t               *testing.T
	service, people *hooks.Registry
	notices         *hookstest.Spy
}

func newDesk(t *testing.T, s hooks.Store, rules ...string) desk {
	policy := strings.Replace(rulesPolicy(rules...), `{}`, `{"wait":"10m"}`, 1)
	_, err := s.Swap(t.Context(), "hooks.json", nil, []byte(policy))
	require.NoError(t, err)
	d := desk{t: t, service: openStore(t, s), people: openStore(t, s)}
	d.notices = hookstest.NewSpy(t, d.service, hooks.Hook{Kind: hooks.KindNotification})
	return d
}

// atEveryDesk runs a test on fake time, with a store that is watched and with one that is not.
func atEveryDesk(t *testing.T, test func(t *testing.T, d desk), rules ...string) {
	t.Parallel()
	for _, s := range []hooks.Store{&store.Memory{}, &polledStore{Store: &store.Memory{}}} {
		synctest.Test(t, func(t *testing.T) { test(t, newDesk(t, s, rules...)) })
	}
}

// begin starts a refund, and returns once it has ended or waits.
func (d desk) begin(session, args string) <-chan *hookstest.Trace {
	done := make(chan *hookstest.Trace, 1)
	go func() { done <- refund(d.t, d.service, session, args) }()
	synctest.Wait()
	return done
}

// answer gives the oldest ask its answer, and the calls a moment to learn of it.
func (d desk) answer(a hooks.Answer) {
	d.t.Helper()
	answerAsk(d.t, d.people, waitingAsks(d.t, d.people)[0].Key, a)
	time.Sleep(time.Second)
	synctest.Wait()
}

func waitingAsks(t *testing.T, r *hooks.Registry) []hooks.KeptAsk {
	t.Helper()
	waiting, err := r.Approvals(t.Context())
	require.NoError(t, err)
	return waiting
}

func ended(t *testing.T, call <-chan *hookstest.Trace) *hookstest.Trace {
	t.Helper()
	require.Len(t, call, 1, "the call still waits")
	return <-call
}

func TestAWaitingCallGoesOnWhenItIsAnswered(t *testing.T) {
	atEveryDesk(t, func(t *testing.T, d desk) {
		call := d.begin("s", `{"amount":1200}`)
		time.Sleep(9 * time.Minute)
		d.answer(hooks.Answer{Approved: true})
		ended(t, call).WantRan(`{"amount":1200}`).WantVerdict(hooks.VerdictAllow)

		call = d.begin("s", `{"amount":1200}`)
		d.answer(hooks.Answer{Reason: "once is enough"})
		ended(t, call).WantBlocked("once is enough")
		assert.Len(t, d.notices.Seen(), 2)
	}, askOver1000)
}

func TestAnAnswerAfterTheWaitHoldsForTheNextCall(t *testing.T) {
	atEveryDesk(t, func(t *testing.T, d desk) {
		start := time.Now()
		tr := refund(t, d.service, "s", `{"amount":1200}`).WantBlocked("nobody has answered in time")
		assert.Equal(t, 10*time.Minute, time.Since(start))
		assert.NotContains(t, tr.Err.Error(), "hooks approve", "the command cannot reach this store")

		k, err := d.people.Answer(t.Context(), keptKey(t, tr), hooks.Answer{Approved: true})
		require.NoError(t, err)
		assert.False(t, k.WaitsUntil.After(time.Now()))
		ended(t, d.begin("s", `{"amount":1200}`)).WantRan(`{"amount":1200}`)
	}, askOver1000)
}

func TestAWaitEndsWithItsContextOrItsRegistry(t *testing.T) {
	atEveryDesk(t, func(t *testing.T, d desk) {
		wait := func(ctx context.Context, want error) {
			_, _, err := hooks.BeforeTool(ctx, d.service, hooks.ToolCall{Name: "refund", Args: []byte(`{"amount":1200}`)})
			require.ErrorIs(t, err, hooks.ErrNeedsApproval)
			require.ErrorIs(t, err, want)
			assert.False(t, waitingAsks(t, d.people)[0].WaitsUntil.After(time.Now()), "the ask says that nobody waits")
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		wait(ctx, hooks.ErrBlocked)
		require.NoError(t, ctx.Err(), "there is time left to tell the caller")

		time.AfterFunc(time.Millisecond, cancel)
		wait(ctx, context.Canceled)
		time.AfterFunc(time.Second, func() { assert.NoError(t, d.service.Close()) })
		wait(t.Context(), hooks.ErrClosed)
		assert.Len(t, d.notices.Seen(), 1, "people are told of an ask once")
	}, askOver1000)
}

func TestEqualCallsThatWaitAreEachSettled(t *testing.T) {
	atEveryDesk(t, func(t *testing.T, d desk) {
		var calls []<-chan *hookstest.Trace
		for range 4 {
			calls = append(calls, d.begin("s", `{"amount":1200}`))
		}
		for i, step := range []struct {
			span  hooks.Span
			ended int
		}{{hooks.ForOnce, 1}, {hooks.ForOnce, 2}, {hooks.ForSession, 4}} {
			require.Len(t, waitingAsks(t, d.people), 1)
			require.Len(t, d.notices.Seen(), i+1)
			d.answer(hooks.Answer{Approved: true, For: step.span})
			assert.Equal(t, step.ended, len(calls[0])+len(calls[1])+len(calls[2])+len(calls[3]))
		}
		for _, call := range calls {
			ended(t, call).WantRan(`{"amount":1200}`)
		}
		assert.Empty(t, waitingAsks(t, d.people))
	}, askOver1000)
}

func TestAnAnswerClearsTheAsksThatItCovers(t *testing.T) {
	atEveryDesk(t, func(t *testing.T, d desk) {
		first := d.begin("s", `{"amount":1200}`)
		time.Sleep(time.Second)
		sameRule, elsewhere := d.begin("s", `{"amount":1300}`), d.begin("other", `{"amount":1200}`)
		time.Sleep(time.Second)
		thirdSession := d.begin("third", `{"amount":1200}`)
		time.Sleep(time.Second)
		twoRules := d.begin("s", `{"amount":9000}`)

		d.answer(hooks.Answer{Approved: true, For: hooks.ForRule})
		ended(t, first).WantRan(`{"amount":1200}`)
		ended(t, sameRule).WantRan(`{"amount":1300}`)
		ended(t, d.begin("s", `{"amount":1400}`)).WantRan(`{"amount":1400}`)
		require.Len(t, waitingAsks(t, d.people), 3)

		d.answer(hooks.Answer{Approved: true, For: hooks.ForAlways})
		ended(t, elsewhere).WantRan(`{"amount":1200}`)
		ended(t, thirdSession).WantRan(`{"amount":1200}`)
		require.Len(t, waitingAsks(t, d.people), 1)

		d.answer(hooks.Answer{For: hooks.ForRule, Reason: "no more today"})
		ended(t, twoRules).WantBlocked("no more today")
		grants, err := d.people.Grants(t.Context())
		require.NoError(t, err)
		require.Len(t, grants, 2, "the refusal has taken the place of the first answer, and is listed once")
		_, err = d.people.Revoke(t.Context(), grants[1].Key)
		require.NoError(t, err)
		keptKey(t, refund(t, d.service, "s", `{"amount":1400}`))
	}, askOver1000, `{"id":"huge","action":"ask","if":"refund","where":"args.amount > 5000"}`)
}

func TestACallThatHasWaitedIsJudgedByThePolicyOfNow(t *testing.T) {
	atEveryDesk(t, func(t *testing.T, d desk) {
		call := d.begin("s", `{"amount":1200}`)
		id := hookstest.Handle(t, d.service, hooks.Hook{}, hookstest.Deny("refunds are frozen"))
		d.answer(hooks.Answer{Approved: true})
		ended(t, call).WantBlocked("refunds are frozen")
		require.NoError(t, d.service.Remove(id))

		call = d.begin("s", `{"amount":1300}`)
		hookstest.Handle(t, d.service, hooks.Hook{}, hookstest.Ask("a newcomer"))
		d.answer(hooks.Answer{Approved: true})
		assert.Equal(t, "a newcomer", waitingAsks(t, d.people)[0].Asks[0].Reason)
		d.answer(hooks.Answer{Approved: true})
		ended(t, call).WantRan(`{"amount":1300}`)
	}, askOver1000)
}

func TestALimitHoldsForCallsThatWaitAndAreEdited(t *testing.T) {
	atEveryDesk(t, func(t *testing.T, d desk) {
		first := d.begin("s", `{"amount":1200}`)
		time.Sleep(time.Second)
		second := d.begin("s", `{"amount":1300}`)
		d.answer(hooks.Answer{Approved: true, Args: []byte(`{"amount":900}`)})
		ended(t, first).WantRan(`{"amount":900}`)
		d.answer(hooks.Answer{Approved: true})
		ended(t, second).WantBlocked("past its limit")
		ended(t, d.begin("s", `{"amount":600}`)).WantRan(`{"amount":600}`) // so it was 900 that counted
		ended(t, d.begin("s", `{"amount":1}`)).WantBlocked("past its limit")
	}, askOver1000, `{"action":"deny","if":"refund","limit":{"sum":"args.amount","max":1500,"per":"session"}}`)
}

func TestAThousandCallsWaitOnOnePoller(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const n = 1000
		s := &polledStore{Store: &store.Memory{}}
		d := newDesk(t, s, askOver1000)
		var calls []<-chan *hookstest.Trace
		for i := range n {
			calls = append(calls, d.begin("s", fmt.Sprintf(`{"amount":%d}`, 2000+i)))
		}
		assert.Less(t, s.reads.Load(), int64(30*n), "to keep an ask does not read the others")
		require.Len(t, waitingAsks(t, d.people), n)

		s.reads.Store(0)
		time.Sleep(5 * time.Minute)
		assert.Less(t, s.reads.Load(), int64(30*300), "all together read some 25 keys a second")
		d.answer(hooks.Answer{Approved: true, For: hooks.ForRule})
		for _, call := range calls {
			require.True(t, ended(t, call).Ran)
		}
	})
}

func TestAnAskIsStoredBeforeAnybodyIsNotified(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), askingPolicy)
	var payloads []map[string]any
	failure := errors.New("the chat is down")
	testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindNotification, Match: "approval"}, func(_ context.Context, c *hooks.Context) error {
		assert.Equal(t, c.Payload["key"], waitingAsks(t, r)[0].Key)
		payloads = append(payloads, c.Payload)
		return failure
	})
	call := hooks.ToolCall{ID: "call-7", Name: "refund", Args: []byte(`{"token":"` + testreg.Token() + `"}`)}
	key := keptKey(t, hookstest.CallWith(t, r, call, "", nil).WantBlocked("failed to notify").WantBlocked("hooks approve"))
	require.Len(t, payloads, 1)
	assert.Equal(t, map[string]any{"token": "[REDACTED]"}, payloads[0]["args"])
	assert.Equal(t, []any{"approval", key, "call-7"}, []any{payloads[0]["notification_type"], payloads[0]["key"], payloads[0]["call_id"]})
	assert.NotContains(t, fmt.Sprint(payloads), testreg.Token()[4:])
	assert.Contains(t, waitingAsks(t, r)[0].NotifyError, "the chat is down")

	failure = nil
	for range 2 {
		assert.NotContains(t, hookstest.CallWith(t, r, call, "", nil).Err.Error(), "failed to notify")
	}
	assert.Len(t, payloads, 2, "it is tried until it works")
}

func TestARehearsalNeitherNotifiesNorWaits(t *testing.T) {
	atEveryDesk(t, func(t *testing.T, d desk) {
		start := time.Now()
		ctx := hooks.ContextWithRehearsal(t.Context())
		_, _, err := hooks.BeforeTool(ctx, d.service, hooks.ToolCall{Name: "refund", Args: []byte(`{"amount":1200}`)})
		require.ErrorIs(t, err, hooks.ErrNeedsApproval)
		assert.Zero(t, time.Since(start))
		assert.Empty(t, d.notices.Seen())
	}, askOver1000)
}

func TestTheHostWordsWhatTheModelIsTold(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), askingPolicy, hooks.WithKeptAskMessage(func(k hooks.KeptAsk) string {
		return "A supervisor will look at this " + k.Tool + ". Tell the customer so."
	}))
	blocked, _ := errors.AsType[*hooks.BlockedError](refund(t, r, "s", `{}`).Err)
	require.NotNil(t, blocked)
	assert.Equal(t, "A supervisor will look at this refund. Tell the customer so.", blocked.Reason)
	assert.Equal(t, waitingAsks(t, r)[0].Key, blocked.Key)
}

func TestACallWhoseAskExpiresWhileItWaitsAsksAnew(t *testing.T) {
	atEveryDesk(t, func(t *testing.T, d desk) {
		refund(t, d.service, "s", `{"amount":1200}`).WantBlocked("nobody has answered in time")
		time.Sleep(time.Until(waitingAsks(t, d.people)[0].Expires) - time.Minute)
		call := d.begin("s", `{"amount":1200}`)
		time.Sleep(2 * time.Minute)
		require.Len(t, waitingAsks(t, d.people), 1)
		d.answer(hooks.Answer{Approved: true})
		ended(t, call).WantRan(`{"amount":1200}`)
		assert.Len(t, d.notices.Seen(), 2)
	}, askOver1000)
}

func TestNoFailureOfANotifierIsForgotten(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"is async", "is cancelled", "sees a vote"} {
		synctest.Test(t, func(t *testing.T) {
			s := &store.Memory{}
			_, err := s.Swap(t.Context(), "hooks.json", nil, []byte(rulesPolicy(requiring(`{"count":2}`))))
			require.NoError(t, err)
			r := openStore(t, &polledStore{Store: s})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var tries atomic.Int32
			notifier := hooks.Hook{Kind: hooks.KindNotification, Async: how == "is async"}
			testreg.AddRunner(t, r, notifier, func(_ context.Context, c *hooks.Context) error {
				switch {
				case tries.Add(1) > 1:
					return nil
				case how == "is cancelled":
					cancel()
				case how == "sees a vote":
					answerAsk(t, r, c.Payload["key"].(string), inFinance("kim"))
				}
				return errors.New("the chat is down")
			})
			call := func(ctx context.Context) {
				_, _, err := hooks.BeforeTool(ctx, r, hooks.ToolCall{Name: "refund", Args: []byte(`{"amount":1200}`)})
				require.ErrorIs(t, err, hooks.ErrNeedsApproval)
				synctest.Wait()
			}
			call(ctx)
			assert.Contains(t, waitingAsks(t, r)[0].NotifyError, "the chat is down", how)
			call(t.Context())
			call(t.Context())
			assert.EqualValues(t, 2, tries.Load(), how)
			assert.Empty(t, waitingAsks(t, r)[0].NotifyError, how)
		})
	}
}

// A failingStore fails every reading, once it has served so many more.
type failingStore struct {
	hooks.Store
	fails atomic.Bool
	left  atomic.Int64
}

func (s *failingStore) Get(ctx context.Context, key string) ([]byte, error) {
	if s.fails.Load() && s.left.Add(-1) < 0 {
		return nil, errors.New("the database is away")
	}
	return s.Store.Get(ctx, key)
}

func TestAWaitOutlastsAnOutageWheneverThatBegins(t *testing.T) {
	t.Parallel()
	for readings := range int64(12) {
		synctest.Test(t, func(t *testing.T) {
			s := &failingStore{Store: &store.Memory{}}
			d := newDesk(t, s, requiring(`{"count":2}`))
			call := d.begin("s", `{"amount":1200}`)
			answerAsk(t, d.people, waitingAsks(t, d.people)[0].Key, inFinance("kim"))
			s.left.Store(readings)
			s.fails.Store(true)
			time.Sleep(time.Minute)
			s.fails.Store(false)
			time.Sleep(time.Minute)
			d.answer(inFinance("lee"))
			ended(t, call).WantRan(`{"amount":1200}`)
		})
	}
}
