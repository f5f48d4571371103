package hooks_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

func memoryRegistry(t testing.TB, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	r, err := hooks.New(opts...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r
}

// addRunner adds a runner after the hooks that are there, by default a pre_tool one.
func addRunner(t testing.TB, r *hooks.Registry, h hooks.Hook, run hooks.Runner) string {
	t.Helper()
	h.Name, h.Kind, h.Order = cmp.Or(h.Name, "runner"), cmp.Or(h.Kind, hooks.KindPreTool), cmp.Or(h.Order, 100+10*len(r.List()))
	h, err := r.Handle(h, run)
	require.NoError(t, err)
	return h.ID
}

// saying returns a runner that cannot fail.
func saying(say func(c *hooks.Context)) hooks.Runner {
	return func(_ context.Context, c *hooks.Context) error {
		say(c)
		return nil
	}
}

func eventOfKind(kind hooks.Kind) *hooks.Context {
	switch kind {
	case hooks.KindPreTool, hooks.KindPermissionRequest:
		return hooks.NewToolContext(kind, hooks.ToolCall{Name: "shell"})
	case hooks.KindPostTool:
		return hooks.NewResultContext(hooks.ToolCall{Name: "shell"}, "ok", nil)
	}
	return &hooks.Context{Kind: kind}
}

func statusesOf(results []hooks.Result) (statuses []hooks.Status) {
	for _, res := range results {
		statuses = append(statuses, res.Status)
	}
	return statuses
}

// madeUpToken is built at run time, so that no secret scanner trips on this file.
func madeUpToken() string { return "gh" + "p_" + strings.Repeat("aB3x", 9) }

func TestWhatEachClassMakesOfADenyAndAFailure(t *testing.T) {
	for _, kind := range hooks.Kinds() {
		for _, policy := range []hooks.FailurePolicy{"", hooks.FailureBlock, hooks.FailureContinue} {
			for _, denies := range []bool{true, false} {
				t.Run(fmt.Sprintf("%s/%s/denies=%t", kind, policy, denies), func(t *testing.T) {
					r, h := memoryRegistry(t), hooks.Hook{Name: "first", Kind: kind, OnFailure: policy}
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

					out, err := r.Dispatch(t.Context(), eventOfKind(kind))
					assert.Equal(t, blocks, out.Blocked)
					assert.Equal(t, denies, out.Results[0].Verdict == hooks.VerdictDeny)
					if !blocks {
						require.NoError(t, err)
						assert.Equal(t, []hooks.Status{hooks.StatusError, hooks.StatusOK}, statusesOf(out.Results))
						assert.Equal(t, denies, len(out.Feedback) == 1)
						return
					}
					assert.Equal(t, []hooks.Status{hooks.StatusBlocked}, statusesOf(out.Results))
					assert.Equal(t, kind != hooks.KindPostTool, errors.Is(err, hooks.ErrBlocked))
					assert.Equal(t, kind == hooks.KindPostTool, errors.Is(err, hooks.ErrWithheld))
					assert.Equal(t, !denies, errors.Is(err, hooks.ErrNoVerdict))
				})
			}
		}
	}
}

type touchyError struct{ text string }

func (e *touchyError) Error() string { return e.text }

func TestARunnerThatFailsBlocksAndTheHostLives(t *testing.T) {
	released := make(chan struct{})
	defer close(released)
	for name, tc := range map[string]struct {
		run     hooks.Runner
		timeout time.Duration
		cause   string
	}{
		"errs":             {run: func(context.Context, *hooks.Context) error { return errors.New("disk on fire") }, cause: "disk on fire"},
		"errs with a nil":  {run: func(context.Context, *hooks.Context) error { return (*touchyError)(nil) }, cause: "nil"},
		"approves, errs":   {run: func(_ context.Context, c *hooks.Context) error { c.Approve(); return errors.New("late") }, cause: "late"},
		"panics":           {run: saying(func(*hooks.Context) { panic("boom") }), cause: "boom"},
		"panics with list": {run: saying(func(*hooks.Context) { panic([]int{7}) }), cause: "[7]"},
		"panics, timed":    {run: saying(func(*hooks.Context) { panic("boom") }), timeout: time.Minute, cause: "boom"},
		"exits, timed":     {run: saying(func(*hooks.Context) { runtime.Goexit() }), timeout: time.Minute, cause: "goroutine"},
		"hangs":            {run: saying(func(*hooks.Context) { <-released }), timeout: time.Millisecond, cause: "timed out"},
		"approves too late": {
			run:     func(ctx context.Context, c *hooks.Context) error { <-ctx.Done(); c.Approve(); return nil },
			timeout: time.Millisecond, cause: "timed out",
		},
		"sets a tool key":  {run: saying(func(c *hooks.Context) { c.Set("args", "x") }), cause: "args"},
		"replaces results": {run: saying(func(c *hooks.Context) { _ = c.SetResult("x") }), cause: "post_tool"},
	} {
		for _, parallel := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/parallel=%t", name, parallel), func(t *testing.T) {
				r := memoryRegistry(t)
				id := addRunner(t, r, hooks.Hook{Timeout: tc.timeout, Parallel: parallel}, tc.run)
				tr := hookstest.Call(t, r, "shell", `{}`).WantBlocked(tc.cause).WantVerdict(hooks.VerdictNone)
				assert.ErrorIs(t, tr.Err, hooks.ErrNoVerdict)
				var block *hooks.BlockedError
				require.ErrorAs(t, tr.Err, &block)
				assert.Equal(t, id, block.HookID)
				assert.False(t, tr.Approved)
			})
		}
	}
}

func TestAnAbandonedRunnerChangesNothing(t *testing.T) {
	r, release, done := memoryRegistry(t), make(chan struct{}), make(chan struct{})
	addRunner(t, r, hooks.Hook{Timeout: time.Millisecond, OnFailure: hooks.FailureContinue}, saying(func(c *hooks.Context) {
		defer close(done)
		<-release
		c.Payload["list"].([]any)[0].(map[string]any)["k"] = "late"
		_ = c.SetArgs(`{"late":true}`)
	}))
	c := eventOfKind(hooks.KindPreTool)
	c.Set("list", []any{map[string]any{"k": "v"}})
	_, err := r.Dispatch(t.Context(), c)
	require.NoError(t, err)
	require.NoError(t, r.Close(), "Close waits for no runner")
	close(release)
	<-done
	assert.Equal(t, map[string]any{"list": []any{map[string]any{"k": "v"}}}, c.Payload)
	assert.JSONEq(t, `{}`, string(c.Tool().Args))
}

func TestEditsFlowForwardAndBackToTheCaller(t *testing.T) {
	for name, h := range map[string]hooks.Hook{"plain": {}, "timed": {Timeout: time.Minute}, "parallel": {Parallel: true}} {
		t.Run(name, func(t *testing.T) {
			r := memoryRegistry(t)
			h.Kind = hooks.KindPreRun
			addRunner(t, r, h, saying(func(c *hooks.Context) {
				c.Set("added", 1)
				delete(c.Payload, "gone")
				c.Payload["deep"].(map[string]any)["k"] = "new"
				c.Note("for people")
				c.Tell("for the model")
				c.Kind, c.Event, c.SessionID = hooks.KindPostRun, "other", "other"
			}))
			spy := hookstest.NewSpy(t, r, hooks.Hook{Kind: hooks.KindPreRun, Match: "pre_*"})
			c := &hooks.Context{Kind: "Pre-Run", Scope: hooks.Scope{SessionID: "s"}, Payload: map[string]any{"gone": 1, "nil": nil, "deep": map[string]any{}}}
			out, err := r.Dispatch(t.Context(), c)
			require.NoError(t, err)

			want := map[string]any{"added": 1, "nil": nil, "deep": map[string]any{"k": "new"}}
			assert.Equal(t, want, c.Payload)
			assert.Equal(t, []hookstest.Seen{{Kind: hooks.KindPreRun, Event: "pre_run", Payload: want, Scope: hooks.Scope{SessionID: "s"}}}, spy.Seen())
			assert.Equal(t, []string{"for people"}, out.Notes)
			assert.Equal(t, []string{"for the model"}, out.Feedback)
			assert.Equal(t, "for people", out.Results[0].Output)
		})
	}
}

func TestAPayloadWithACycleCannotBeCopied(t *testing.T) {
	for _, h := range []hooks.Hook{{Timeout: time.Minute}, {Parallel: true}} {
		r, cycle := memoryRegistry(t), map[string]any{}
		cycle["a"], cycle["b"], h.Kind = cycle, cycle, hooks.KindPreRun
		hookstest.Handle(t, r, h, hookstest.Pass())
		_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindPreRun, Payload: cycle})
		assert.ErrorIs(t, err, hooks.ErrNoVerdict)
	}
}

func TestADenyStandsWhateverFollowsIt(t *testing.T) {
	r := memoryRegistry(t)
	addRunner(t, r, hooks.Hook{OnFailure: hooks.FailureContinue}, saying(func(c *hooks.Context) {
		c.Block("no")
		c.Ask("perhaps")
		c.Approve()
		panic("and then this")
	}))
	assert.Equal(t, "no", hookstest.Call(t, r, "shell", `{}`).WantBlocked("no").WantVerdict(hooks.VerdictDeny).Reason)
}

func TestACancelledCallerBlocksGatesButNotObservers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, timeout := range []time.Duration{0, time.Minute} {
		r := memoryRegistry(t)
		hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindPreRun, Timeout: timeout}, hookstest.Allow())
		addRunner(t, r, hooks.Hook{Kind: hooks.KindPostRun, Timeout: timeout}, func(ctx context.Context, _ *hooks.Context) error { return ctx.Err() })

		_, err := r.Dispatch(ctx, eventOfKind(hooks.KindPreRun))
		assert.ErrorIs(t, err, hooks.ErrNoVerdict)
		assert.ErrorIs(t, err, context.Canceled)
		out, err := r.Dispatch(ctx, eventOfKind(hooks.KindPostRun))
		require.NoError(t, err)
		assert.Equal(t, []hooks.Status{hooks.StatusOK}, statusesOf(out.Results))
	}
}

func TestDispatchRefusesWhatIsNoEvent(t *testing.T) {
	r := memoryRegistry(t)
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
	for kind, blocked := range map[hooks.Kind]bool{hooks.KindPreTool: true, hooks.KindUserPrompt: true, hooks.KindPostTool: false, hooks.KindStop: false} {
		r := memoryRegistry(t)
		addRunner(t, r, hooks.Hook{Kind: kind}, saying(func(c *hooks.Context) { c.Halt("enough") }))
		out, err := r.Dispatch(t.Context(), eventOfKind(kind))
		assert.Equal(t, blocked, err != nil, kind)
		assert.True(t, out.Halt, kind)
		assert.Equal(t, "enough", out.Reason, kind)
	}
}

func TestTheNinthStopInARowGoesThrough(t *testing.T) {
	r := memoryRegistry(t)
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

func TestAbortOnFailure(t *testing.T) {
	r := memoryRegistry(t, hooks.WithAbortOnFailure())
	for kind, aborts := range map[hooks.Kind]bool{hooks.KindPostRun: true, hooks.KindPostWorkflow: true, hooks.KindPostTool: false} {
		hookstest.Handle(t, r, hooks.Hook{Kind: kind}, hookstest.Crash())
		_, err := r.Dispatch(t.Context(), eventOfKind(kind))
		assert.Equal(t, aborts, err != nil, kind)
	}
}

func TestTextIsRedactedAndThenCut(t *testing.T) {
	for _, pad := range []int{0, 480, 3_980, 9_980} {
		r, long := memoryRegistry(t), strings.Repeat("é", pad)+" "+madeUpToken()+" "+strings.Repeat("검", 20_000)
		addRunner(t, r, hooks.Hook{}, saying(func(c *hooks.Context) {
			c.Note(long)
			c.Tell(strings.Repeat("검", 20_000))
			c.Block(long)
		}))
		tr := hookstest.Call(t, r, "shell", `{}`)
		for _, got := range []struct {
			text  string
			limit int
		}{{tr.Reason, 10_000}, {tr.Feedback[0], 10_000}, {tr.Results[0].Detail, 500}, {tr.Results[0].Output, 4_000}} {
			assert.True(t, utf8.ValidString(got.text))
			assert.Equal(t, got.limit, utf8.RuneCountInString(got.text))
			assert.False(t, strings.Contains(got.text, madeUpToken()[:8]))
		}
	}
}

func TestRunHook(t *testing.T) {
	r := memoryRegistry(t)
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Crash())
	id := hookstest.Handle(t, r, hooks.Hook{Match: "shell", If: "shell(rm *)"}, hookstest.Deny("no"))
	call := func(name, args string) *hooks.Context {
		return hooks.NewToolContext("", hooks.ToolCall{Name: name, Args: json.RawMessage(args)})
	}
	res, err := r.RunHook(t.Context(), id, call("shell", `{"command":"rm x"}`))
	assert.ErrorIs(t, err, hooks.ErrBlocked)
	assert.Equal(t, "no", res.Detail)

	skipped := func(id, why string, c *hooks.Context) {
		res, err := r.RunHook(t.Context(), id, c)
		require.NoError(t, err)
		assert.Equal(t, hooks.StatusSkipped, res.Status)
		assert.Contains(t, res.Detail, why)
		explained, err := r.Explain(id, c)
		require.NoError(t, err)
		assert.Equal(t, res.Detail, explained)
	}
	skipped(id, "rule", call("shell", `{"command":"ls"}`))
	skipped(id, "match", call("read", `{}`))
	skipped(hooks.BuiltinAudit, "not active", nil)
	require.NoError(t, r.SetEnabled(id, false))
	skipped(id, "disabled", call("shell", `{"command":"rm x"}`))

	_, err = r.RunHook(t.Context(), "host:nobody", nil)
	assert.ErrorIs(t, err, hooks.ErrNotFound)
	_, err = r.RunHook(t.Context(), id, eventOfKind(hooks.KindPreRun))
	assert.ErrorContains(t, err, "pre_tool")
}

// A runner may hand its own Context to another hook. What that hook changes
// counts as the runner's doing.
func TestARunnerThatDelegates(t *testing.T) {
	delegate := func(t *testing.T, inner hooks.Hook, run hooks.Runner) (*hooks.Registry, func(*hooks.Context) error) {
		other := memoryRegistry(t)
		id := addRunner(t, other, inner, run)
		return memoryRegistry(t), func(c *hooks.Context) error {
			c.Kind = inner.Kind
			_, err := other.RunHook(t.Context(), id, c)
			return err
		}
	}
	t.Run("a rewrite is kept and rechecked", func(t *testing.T) {
		r, pass := delegate(t, hooks.Hook{Kind: hooks.KindPreTool}, hookstest.Rewrite(`{"n":2}`).Run)
		spy := hookstest.NewSpy(t, r, hooks.Hook{})
		addRunner(t, r, hooks.Hook{}, func(_ context.Context, c *hooks.Context) error { return pass(c) })
		hookstest.Call(t, r, "t", `{"n":1}`).WantRan(`{"n":2}`)
		assert.Len(t, spy.Seen(), 2)
	})
	t.Run("a result is kept", func(t *testing.T) {
		r, pass := delegate(t, hooks.Hook{Kind: hooks.KindPostTool}, saying(func(c *hooks.Context) { _ = c.SetResult("masked") }))
		addRunner(t, r, hooks.Hook{Kind: hooks.KindPostTool}, func(_ context.Context, c *hooks.Context) error { return pass(c) })
		assert.Equal(t, "masked", hookstest.Call(t, r, "t", `{}`).Value)
	})
	t.Run("an approval is not passed off as given", func(t *testing.T) {
		r, pass := delegate(t, hooks.Hook{Kind: hooks.KindPreTool}, hookstest.Allow().Run)
		addRunner(t, r, hooks.Hook{}, func(_ context.Context, c *hooks.Context) error { return pass(c) })
		spy := hookstest.NewSpy(t, r, hooks.Hook{})
		hookstest.Call(t, r, "t", `{}`).WantVerdict(hooks.VerdictPass)
		assert.False(t, spy.Seen()[0].Call.PreApproved)
	})
	t.Run("permission cannot be given for other arguments", func(t *testing.T) {
		r, pass := delegate(t, hooks.Hook{Kind: hooks.KindPreTool}, hookstest.Rewrite(`{"n":2}`).Run)
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("sure?"))
		addRunner(t, r, hooks.Hook{Kind: hooks.KindPermissionRequest}, func(_ context.Context, c *hooks.Context) error {
			defer c.Approve()
			return pass(c)
		})
		hookstest.Call(t, r, "t", `{"n":1}`).WantBlocked("rewrite")
	})
}

func TestParallelHooksRunTogetherAndApplyInOrder(t *testing.T) {
	r, met := memoryRegistry(t), make(chan struct{})
	first := addRunner(t, r, hooks.Hook{Parallel: true}, saying(func(c *hooks.Context) { <-met; c.Block("first") }))
	addRunner(t, r, hooks.Hook{Parallel: true}, saying(func(c *hooks.Context) { c.Block("second"); close(met) }))
	later := hookstest.NewSpy(t, r, hooks.Hook{})
	assert.ErrorContains(t, hookstest.Call(t, r, "shell", `{}`).WantBlocked("first").Err, first)
	assert.Empty(t, later.Seen())
}

func TestRunHookSpendsNoStop(t *testing.T) {
	t.Parallel()
	r := memoryRegistry(t)
	id := hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindStop}, hookstest.Deny("keep working"))
	for n := 1; n <= 9; n++ {
		_, err := r.RunHook(t.Context(), id, nil)
		require.ErrorIs(t, err, hooks.ErrBlocked)
		out, _ := r.Dispatch(t.Context(), eventOfKind(hooks.KindStop))
		require.Equal(t, n < 9, out.Blocked, n)
	}
}

func TestAPanicKeepsItsStackFromTheModelOnly(t *testing.T) {
	t.Parallel()
	for _, h := range []hooks.Hook{{}, {Timeout: time.Minute}, {Parallel: true}} {
		logged, logger := logLines()
		r := memoryRegistry(t, logger)
		addRunner(t, r, h, saying(func(*hooks.Context) { panic("boom") }))
		tr := hookstest.Call(t, r, "t", `{}`).WantBlocked("boom")
		assert.Contains(t, tr.Results[0].Output, t.Name())
		assert.Contains(t, <-logged, t.Name())
		assert.NotContains(t, tr.Reply("", tr.Err), t.Name())
	}
}

func TestACycleInThePayloadSkipsNothingInSilence(t *testing.T) {
	t.Parallel()
	cycle := map[string]any{}
	cycle["status"] = struct{ M map[string]any }{cycle}
	cycle["self"] = cycle
	var recorded []string
	record := func(name string) hooks.Option {
		return hooks.WithRecorder(func(_ context.Context, d hooks.Dispatched) { recorded = append(recorded, name+" "+d.Before.Event) })
	}
	logged, logger := logLines()
	r := memoryRegistry(t, logger, record("first"), record("second"))
	for _, h := range []hooks.Hook{{Timeout: time.Minute}, {Parallel: true}, {Async: true}, {Parallel: true, Async: true}, {On: hooks.WhenFailure, Async: true}} {
		h.Kind = hooks.KindPostRun
		hookstest.Handle(t, r, h, hookstest.Pass())
	}
	out, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindPostRun, Payload: cycle})
	require.NoError(t, err)
	require.Len(t, out.Results, 5)
	for _, res := range out.Results {
		assert.Equal(t, hooks.StatusError, res.Status)
		assert.Contains(t, res.Detail, "cycle")
	}
	assert.Equal(t, []string{"first post_run", "second post_run"}, recorded)
	assert.Contains(t, <-logged, "recorders")
}
