package hooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestWhatEachClassMakesOfADenyAndAFailure(t *testing.T) {
	t.Parallel()
	for _, kind := range hooks.Kinds() {
		for _, policy := range []hooks.FailurePolicy{"", hooks.FailureBlock, hooks.FailureContinue} {
			for _, denies := range []bool{true, false} {
				t.Run(fmt.Sprintf("%s/%s/denies=%t", kind, policy, denies), func(t *testing.T) {
					r, h := testreg.InMemory(t), hooks.Hook{Name: "first", Kind: kind, OnFailure: policy}
					b, blocks := hookstest.Garbage(), policy == hooks.FailureBlock || policy == "" && kind.Class() == hooks.ClassGate
					if denies {
						b, blocks = hookstest.Deny("no"), policy == hooks.FailureBlock || kind.Class() != hooks.ClassObserver
					}
					_, err := r.Handle(h, b.Run)
					if policy == hooks.FailureBlock && (kind == hooks.KindStop || kind == hooks.KindSubagentStop) {
						assert.ErrorContains(t, err, "on_failure")
						return
					}
					require.NoError(t, err)
					hookstest.Handle(t, r, hooks.Hook{Kind: kind}, hookstest.Pass())

					out, err := r.Dispatch(t.Context(), testreg.Event(kind))
					assert.Equal(t, blocks, out.Blocked)
					assert.Equal(t, denies, out.Results[0].Verdict == hooks.VerdictDeny)
					if !blocks {
						require.NoError(t, err)
						assert.Equal(t, []hooks.Status{hooks.StatusError, hooks.StatusOK}, testreg.Statuses(out.Results))
						assert.Equal(t, denies, len(out.Feedback) == 1)
						return
					}
					assert.Equal(t, []hooks.Status{hooks.StatusBlocked}, testreg.Statuses(out.Results))
					assert.Equal(t, kind != hooks.KindPostTool, errors.Is(err, hooks.ErrBlocked))
					assert.Equal(t, kind == hooks.KindPostTool, errors.Is(err, hooks.ErrWithheld))
					assert.Equal(t, !denies, errors.Is(err, hooks.ErrNoVerdict))
				})
			}
		}
	}
}

func TestADenyStandsWhateverFollowsIt(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	testreg.AddRunner(t, r, hooks.Hook{OnFailure: hooks.FailureContinue}, testreg.Saying(func(c *hooks.Context) {
		c.Block("no")
		c.Ask("perhaps")
		c.Approve()
		panic("and then this")
	}))
	assert.Equal(t, "no", hookstest.Call(t, r, "shell", `{}`).WantBlocked("no").WantVerdict(hooks.VerdictDeny).Reason)
}

func TestADenyBesideAnUnusableChange(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	testreg.AddRunner(t, r, hooks.Hook{}, func(_ context.Context, c *hooks.Context) error { c.Block("no"); return c.SetArgs("[]") })
	hookstest.Call(t, r, "t", `{}`).WantBlocked("no").WantVerdict(hooks.VerdictDeny)

	// An observer's deny is only feedback, so it must not save a result that was to be replaced.
	tr := afterTool(t, hooks.Hook{}, func(_ context.Context, c *hooks.Context) error { c.Block("no"); return c.SetResult(7) })
	assert.ErrorIs(t, tr.Err, hooks.ErrWithheld)
	tr = afterTool(t, hooks.Hook{}, func(_ context.Context, c *hooks.Context) error { c.Block("no"); return errors.New("and then this") })
	assert.NoError(t, tr.Err)
	assert.Equal(t, []string{"no"}, tr.Feedback)
}

func TestAHookThatFailsOrDeniesChangesNoCall(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	testreg.AddRunner(t, r, hooks.Hook{OnFailure: hooks.FailureContinue}, testreg.Saying(func(c *hooks.Context) { _ = c.SetArgs(`{"n":1}`); panic("x") }))
	testreg.AddRunner(t, r, hooks.Hook{}, testreg.Saying(func(c *hooks.Context) { c.Block("saw " + string(c.Tool().Args)); _ = c.SetArgs(`{"n":2}`) }))
	c := testreg.Event(hooks.KindPreTool)
	_, err := r.Dispatch(t.Context(), c)
	assert.ErrorContains(t, err, "saw {}")
	assert.Equal(t, `{}`, string(c.Tool().Args))

	tr := afterTool(t, hooks.Hook{},
		testreg.Saying(func(c *hooks.Context) { _ = c.SetResult("half done"); panic("x") }),
		testreg.Saying(func(c *hooks.Context) { c.Tell(c.Result().(string)) }))
	assert.Equal(t, []string{"AAA BBB"}, tr.Feedback)
}

func TestTheRecordOfASilentHook(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	hookstest.Register(t, r, hooks.Hook{Name: "Quiet"}, hookstest.Pass())
	testreg.AddRunner(t, r, hooks.Hook{Name: "Mute", Order: 1}, testreg.Saying(func(*hooks.Context) {}))
	results := hookstest.Call(t, r, "t", `{}`).Results
	require.Len(t, results, 2)
	assert.Equal(t, "Mute", results[0].Name)
	assert.Equal(t, hooks.VerdictPass, results[0].Verdict)
	assert.Nil(t, results[0].Process)
	assert.NotNil(t, results[1].Process)
}

func TestAnAskIsFeedbackWhereNobodyCanBeAsked(t *testing.T) {
	t.Parallel()
	for _, kind := range []hooks.Kind{hooks.KindStop, hooks.KindPostRun} {
		r := testreg.InMemory(t)
		hookstest.Handle(t, r, hooks.Hook{Kind: kind}, hookstest.Ask("sure?"))
		hookstest.Handle(t, r, hooks.Hook{Kind: kind}, hookstest.Ask(""))
		out, err := r.Dispatch(t.Context(), testreg.Event(kind))
		require.NoError(t, err)
		assert.Equal(t, []string{"sure?"}, out.Feedback, kind)
	}
}

func TestACancelledCallerBlocksGatesButNotObservers(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, timeout := range []time.Duration{0, time.Minute} {
		r := testreg.InMemory(t)
		hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindPreRun, Timeout: timeout}, hookstest.Allow())
		testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindPostRun, Timeout: timeout}, func(ctx context.Context, _ *hooks.Context) error { return ctx.Err() })

		_, err := r.Dispatch(ctx, testreg.Event(hooks.KindPreRun))
		assert.ErrorIs(t, err, hooks.ErrNoVerdict)
		assert.ErrorIs(t, err, context.Canceled)
		out, err := r.Dispatch(ctx, testreg.Event(hooks.KindPostRun))
		require.NoError(t, err)
		assert.Equal(t, []hooks.Status{hooks.StatusOK}, testreg.Statuses(out.Results))
	}
}

func TestDispatchRefusesWhatIsNoEvent(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	for cause, c := range map[string]*hooks.Context{
		"nil":                nil,
		`unknown kind ""`:    {},
		`unknown kind "pre"`: {Kind: "pre"},
		"pre_tool needs":     {Kind: hooks.KindPreTool, Payload: map[string]any{"tool": "shell"}},
		"post_tool needs":    {Kind: hooks.KindPostTool},
		"no tool call":       hooks.NewToolContext(hooks.KindPreRun, hooks.ToolCall{Name: "shell"}),
	} {
		out, err := r.Dispatch(t.Context(), c)
		assert.ErrorContains(t, err, cause)
		assert.True(t, out.Blocked, cause)
	}
}

func TestHalt(t *testing.T) {
	t.Parallel()
	for kind, blocked := range map[hooks.Kind]bool{hooks.KindPreTool: true, hooks.KindUserPrompt: true, hooks.KindPostTool: false, hooks.KindStop: false} {
		r := testreg.InMemory(t)
		testreg.AddRunner(t, r, hooks.Hook{Kind: kind}, testreg.Saying(func(c *hooks.Context) { c.Halt("enough") }))
		out, err := r.Dispatch(t.Context(), testreg.Event(kind))
		assert.Equal(t, blocked, err != nil, kind)
		assert.True(t, out.Halt, kind)
		assert.Equal(t, "enough", out.Reason, kind)
	}
}

func TestTheNinthStopInARowGoesThrough(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	id := hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindStop}, hookstest.Deny("keep working"))
	stop := func(session string) hooks.Outcome {
		out, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindStop, Scope: hooks.Scope{SessionID: session}})
		require.Equal(t, out.Blocked, err != nil)
		return out
	}
	stop("a")
	require.NoError(t, r.SetEnabled(id, false))
	require.False(t, stop("a").Blocked, "this ends the row")
	require.NoError(t, r.SetEnabled(id, true))
	for range 2 {
		for range 8 {
			require.True(t, stop("a").Blocked)
			require.True(t, stop("b").Blocked)
		}
		assert.False(t, stop("b").Blocked)
		out := stop("a")
		assert.False(t, out.Blocked)
		assert.Contains(t, strings.Join(out.Notes, ""), "8 times")
	}
}

func TestParallelHooksRunTogetherAndApplyInOrder(t *testing.T) {
	t.Parallel()
	r, met := testreg.InMemory(t), make(chan struct{})
	first := testreg.AddRunner(t, r, hooks.Hook{Parallel: true}, testreg.Saying(func(c *hooks.Context) { <-met; c.Block("first") }))
	testreg.AddRunner(t, r, hooks.Hook{Parallel: true}, testreg.Saying(func(c *hooks.Context) { c.Block("second"); close(met) }))
	later := hookstest.NewSpy(t, r, hooks.Hook{})
	assert.ErrorContains(t, hookstest.Call(t, r, "shell", `{}`).WantBlocked("first").Err, first)
	assert.Empty(t, later.Seen())
}

func TestAPanicKeepsItsStackFromTheModelOnly(t *testing.T) {
	t.Parallel()
	for _, h := range []hooks.Hook{{}, {Timeout: time.Minute}, {Parallel: true}} {
		logged, logger := testreg.LogLines()
		r := testreg.InMemory(t, logger)
		testreg.AddRunner(t, r, h, testreg.Saying(func(*hooks.Context) { panic("boom") }))
		tr := hookstest.Call(t, r, "t", `{}`).WantBlocked("boom")
		assert.Contains(t, tr.Results[0].Output, t.Name())
		assert.Contains(t, <-logged, t.Name())
		assert.NotContains(t, tr.Reply("", tr.Err), t.Name())
	}
}

func afterTool(t *testing.T, h hooks.Hook, runners ...hooks.Runner) *hookstest.Trace {
	r := hookstest.NewRegistry(t)
	h.Name, h.Kind = "after", hooks.KindPostTool
	for _, run := range runners {
		_, err := r.Handle(h, run)
		require.NoError(t, err)
	}
	return hookstest.CallWith(t, r, hooks.ToolCall{Name: "read"}, "AAA BBB", nil)
}

func TestParallelHooksDoNotUndoEachOthersMasking(t *testing.T) {
	t.Parallel()
	mask := func(secret string) hooks.Runner {
		return func(_ context.Context, c *hooks.Context) error {
			return c.SetResult(strings.ReplaceAll(c.Result().(string), secret, "***"))
		}
	}
	tell := testreg.Saying(func(c *hooks.Context) { c.Tell("seen") })
	tr := afterTool(t, hooks.Hook{Parallel: true}, mask("AAA"), mask("BBB"), tell)
	assert.Equal(t, "*** ***", tr.Value)
	var again []bool
	for _, res := range tr.Results {
		again = append(again, res.Recheck)
	}
	assert.Equal(t, []bool{false, true, false}, again, "only a second replacement is made again")
}

func TestNothingQuotesAWithheldResult(t *testing.T) {
	t.Parallel()
	tr := afterTool(t, hooks.Hook{OnFailure: hooks.FailureBlock},
		func(_ context.Context, c *hooks.Context) error {
			c.Tell("lint: " + c.Result().(string))
			return nil
		},
		func(_ context.Context, c *hooks.Context) error {
			return errors.New("cannot parse " + c.Result().(string))
		})
	require.ErrorIs(t, tr.Err, hooks.ErrWithheld)
	assert.NotContains(t, tr.Reply(tr.Value, tr.Err)+tr.Reason, "AAA")
	assert.Contains(t, tr.Results[1].Detail, "cannot parse")
}

func TestRecheck(t *testing.T) {
	t.Parallel()
	const ls, rm, pwd = `{"command":"ls"}`, `{"command":"rm x"}`, `{"command":"pwd"}`
	t.Run("reaches a gate whose rule passed over the old arguments", func(t *testing.T) {
		r := testreg.InMemory(t)
		hookstest.Handle(t, r, hooks.Hook{If: "shell(rm *)"}, hookstest.Deny("no rm"))
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(rm))
		assert.True(t, hookstest.Call(t, r, "shell", ls).WantBlocked("no rm").Results[1].Recheck)
	})
	t.Run("replaces the old answer", func(t *testing.T) {
		r := testreg.InMemory(t)
		testreg.AddRunner(t, r, hooks.Hook{}, testreg.Saying(func(c *hooks.Context) {
			c.Tell("saw " + c.Arg("command"))
			if !c.Recheck() {
				c.Ask("sure?")
			}
		}))
		hookstest.Handle(t, r, hooks.Hook{If: "shell(ls)"}, hookstest.Allow())
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(pwd))
		assert.Equal(t, []string{"saw pwd"}, hookstest.Call(t, r, "shell", ls).WantRan(pwd).WantVerdict(hooks.VerdictPass).Feedback)
	})
	t.Run("replaces the old notes, and keeps those of the rewriter and after", func(t *testing.T) {
		r := testreg.InMemory(t)
		testreg.AddRunner(t, r, hooks.Hook{}, testreg.Saying(func(c *hooks.Context) { c.Note("saw " + c.Arg("command")) }))
		testreg.AddRunner(t, r, hooks.Hook{}, testreg.Saying(func(c *hooks.Context) { c.Note("rewrote"); _ = c.SetArgs(pwd) }))
		testreg.AddRunner(t, r, hooks.Hook{}, testreg.Saying(func(c *hooks.Context) { c.Note("last") }))
		assert.Equal(t, []string{"rewrote", "last", "saw pwd"}, hookstest.Call(t, r, "shell", ls).WantRan(pwd).Notes)
	})
	t.Run("passes over the rewriter and hooks that decide nothing", func(t *testing.T) {
		r := testreg.OpenIn(t, t.TempDir(), `{"custom":[{"name":"advice","kind":"pre_tool","order":1}]}`)
		hookstest.Register(t, r, hooks.Hook{Dialect: "claude", Async: true, Order: 2}, hookstest.Pass())
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(pwd))
		hookstest.Call(t, r, "shell", ls).WantRan(pwd)
		require.NoError(t, r.Close())
		assert.Len(t, r.Runs(hooks.RunFilter{}), 3)
	})
	t.Run("does not follow a block", func(t *testing.T) {
		r := testreg.InMemory(t)
		testreg.AddRunner(t, r, hooks.Hook{}, testreg.Saying(func(c *hooks.Context) { c.Tell("saw " + c.Arg("command")) }))
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(rm))
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Deny("no"))
		assert.Equal(t, []string{"saw ls"}, hookstest.Call(t, r, "shell", ls).WantBlocked("no").Feedback)
	})
	t.Run("gives no verdict if the arguments would change again", func(t *testing.T) {
		r := testreg.InMemory(t)
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(pwd))
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(rm))
		assert.ErrorIs(t, hookstest.Call(t, r, "shell", ls).WantBlocked("again").Err, hooks.ErrNoVerdict)
	})
	t.Run("is not needed when nothing changed", func(t *testing.T) {
		r := testreg.InMemory(t)
		spy := hookstest.NewSpy(t, r, hooks.Hook{})
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(`{ "command": "l\u0073" }`))
		assert.Equal(t, ls, hookstest.Call(t, r, "shell", ls).Args)
		assert.Len(t, spy.Seen(), 1)
	})
	t.Run("tells large integers apart", func(t *testing.T) {
		r := testreg.InMemory(t)
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(`{"n":9007199254740993}`))
		hookstest.Call(t, r, "t", `{"n":9007199254740992}`).WantRan(`{"n":9007199254740993}`)
	})
}

func TestTheToolsOwnEndComesBackUnchanged(t *testing.T) {
	t.Parallel()
	r, errTool := testreg.InMemory(t), errors.New("half done")
	failures := hookstest.NewSpy(t, r, hooks.Hook{Kind: hooks.KindPostTool, On: hooks.WhenFailure})
	successes := hookstest.NewSpy(t, r, hooks.Hook{Kind: hooks.KindPostTool, On: hooks.WhenSuccess})
	for _, r := range []*hooks.Registry{nil, r} {
		res, err := returning(t, r, 7, errTool)
		assert.Same(t, errTool, err)
		assert.Equal(t, 7, res.Value)
		assert.True(t, res.Ran)
		assert.PanicsWithValue(t, "boom", func() {
			_, _ = hooks.DispatchTool(t.Context(), r, hooks.ToolCall{Name: "t"}, func(context.Context, hooks.ToolCall) (int, error) { panic("boom") })
		})
	}
	assert.Empty(t, successes.Seen())
	require.Len(t, failures.Seen(), 2)
	assert.Equal(t, 7, failures.Seen()[0].Result)
	assert.ErrorContains(t, failures.Seen()[1].ToolErr, "boom")
}

func TestAfterToolWithholdsOnAClosedRegistry(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	require.NoError(t, r.Close())
	res, err := hooks.AfterTool(t.Context(), r, hooks.ToolCall{Name: "t"}, "unseen", nil)
	assert.ErrorIs(t, err, hooks.ErrWithheld)
	assert.Empty(t, res.Value)
}

func TestAllocations(t *testing.T) {
	r := testreg.InMemory(t)
	for _, h := range []hooks.Hook{{Match: "guarded"}, {Match: "mcp_*"}, {Match: "guarded", Kind: hooks.KindPostTool}, {Match: "x", Kind: hooks.KindPreRun}} {
		hookstest.Handle(t, r, h, hookstest.Pass())
	}
	ctx, args, event := t.Context(), json.RawMessage(`{"command":"ls"}`), testreg.Event(hooks.KindPreRun)
	calling := func(name string) func() {
		return func() {
			_, _ = hooks.DispatchTool(ctx, r, hooks.ToolCall{Name: name, Args: args}, func(context.Context, hooks.ToolCall) (string, error) { return "ok", nil })
		}
	}
	assert.Zero(t, testing.AllocsPerRun(200, calling("Unguarded")))
	assert.Zero(t, testing.AllocsPerRun(200, func() { _, _ = r.Dispatch(ctx, event) }))
	assert.LessOrEqual(t, testing.AllocsPerRun(1000, calling("guarded")), 4.0)
}

// The clock of a synctest bubble moves only while all in it sleep, so each
// duration here is exact.
func TestTimeIsChargedToWhoeverSpentIt(t *testing.T) {
	t.Parallel()
	const ms = time.Millisecond
	sleeping := func(d time.Duration) hooks.Runner { return testreg.Saying(func(*hooks.Context) { time.Sleep(d) }) }
	for name, h := range map[string]hooks.Hook{"plain": {}, "timed": {Timeout: time.Hour}, "parallel": {Parallel: true}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var shown string
				r := testreg.InMemory(t,
					hooks.WithObserver(func(context.Context, hooks.Result) { time.Sleep(7 * ms) }),
					hooks.WithRecorder(func(context.Context, hooks.Dispatched) { time.Sleep(11 * ms) }),
					hooks.WithApprover(func(context.Context, hooks.Approval) (bool, error) { time.Sleep(time.Second); return true, nil }),
					hooks.WithPromptEvaluator(func(_ context.Context, _, prompt string) (string, error) { shown = prompt; return `{"ok":true}`, nil }))
				slow := testreg.AddRunner(t, r, h, sleeping(100*ms))
				hookstest.Handle(t, r, h, hookstest.Ask("sure?"))
				testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindPostTool}, sleeping(5*ms))
				testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindPostTool, Prompt: "Fine?"}, nil)
				res, err := hooks.DispatchTool(t.Context(), r, hooks.ToolCall{Name: "t"}, func(context.Context, hooks.ToolCall) (int, error) {
					time.Sleep(30 * ms)
					return 0, nil
				})
				require.NoError(t, err)
				var took []time.Duration
				for _, res := range res.Outcome.Results {
					took = append(took, res.Duration)
				}
				assert.Equal(t, []time.Duration{100 * ms, 0, 5 * ms, 0}, took)
				assert.Equal(t, 100*ms, testreg.Info(t, r, slow).Time)
				assert.Contains(t, shown, `"duration_ms":30}`)
			})
		})
	}
}

func TestAHookIsNotChargedForTheRulesBeforeIt(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	hookstest.Handle(t, r, hooks.Hook{If: "shell(rm *)"}, hookstest.Deny("no"))
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Pass())
	args := `{"command":"` + strings.Repeat("ls -l; ", 20_000) + `"}`
	// The reading of the command lies between the call's start and the hook's.
	assert.Eventually(t, func() bool {
		start := time.Now()
		res := hookstest.Call(t, r, "shell", args).Results[0]
		return res.StartedAt.Sub(start) > 20*res.Duration
	}, 10*time.Second, time.Millisecond)
}
