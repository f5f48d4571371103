package hooks_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// withAsync returns a registry whose hook "host:later" is async.
func withAsync(t *testing.T, kind hooks.Kind, run hooks.Runner) (*hooks.Registry, func() []hooks.Result) {
	r := hookstest.NewRegistry(t, hooks.WithRunLogSize(2000))
	_, err := r.Handle(hooks.Hook{Name: "later", Kind: kind, Async: true}, run)
	require.NoError(t, err)
	return r, func() []hooks.Result { return r.Runs(hooks.RunFilter{HookID: "host:later"}) }
}

func TestAsyncRunsOffThePathAndDecidesNothing(t *testing.T) {
	release := make(chan struct{})
	r, runs := withAsync(t, hooks.KindUserPrompt, func(ctx context.Context, c *hooks.Context) error {
		<-release
		assert.NoError(t, ctx.Err(), "it outlives its caller's context")
		assert.Equal(t, "before", c.Payload["prompt"])
		c.Set("prompt", "its own")
		c.Halt("no")
		return nil
	})
	ctx, cancel := context.WithCancel(t.Context())
	c := &hooks.Context{Kind: hooks.KindUserPrompt, Payload: map[string]any{"prompt": "before"}}
	out, err := r.Dispatch(ctx, c)
	require.NoError(t, err)
	assert.False(t, out.Halt)
	c.Payload["prompt"] = "after"
	cancel()
	close(release)

	require.NoError(t, r.Close())
	assert.Equal(t, "after", c.Payload["prompt"])
	require.Len(t, runs(), 1)
	assert.Equal(t, hooks.StatusError, runs()[0].Status)
}

func TestAsyncCommandsAreDrainedByClose(t *testing.T) {
	r := hookstest.NewRegistry(t)
	ids := []string{
		hookstest.Register(t, r, hooks.Hook{Kind: hooks.KindPostTool, Async: true}, hookstest.Deny("done")),
		hookstest.Register(t, r, hooks.Hook{Dialect: "claude", Async: true}, hookstest.Deny("done")),
	}
	for range 6 {
		hookstest.Call(t, r, "shell", `{}`).WantRan(`{}`).WantVerdict(hooks.VerdictPass)
	}
	require.NoError(t, r.Close())
	for _, id := range ids {
		runs := r.Runs(hooks.RunFilter{HookID: id})
		assert.Len(t, runs, 6)
		for _, res := range runs {
			assert.Equal(t, "done", res.Detail)
		}
	}
}

func TestAsyncNativeGateBlocks(t *testing.T) {
	r := openIn(t, t.TempDir(), `{"version":1,"custom":[{"name":"g","kind":"pre_tool","command":"true","async":true}]}`)
	hookstest.Call(t, r, "shell", `{}`).WantBlocked(`"async"`)
	_, err := r.Handle(hooks.Hook{Name: "g", Kind: hooks.KindPreRun, Async: true}, hookstest.Pass().Run)
	assert.ErrorContains(t, err, `"async"`)
}

func TestAsyncQueueIsBounded(t *testing.T) {
	const events = 1000
	release := make(chan struct{})
	r, runs := withAsync(t, hooks.KindNotification, func(context.Context, *hooks.Context) error { <-release; return nil })
	for range events {
		_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindNotification})
		require.NoError(t, err)
	}
	require.NotEmpty(t, runs(), "what does not fit is recorded at once")
	assert.Contains(t, runs()[0].Detail, "waiting already")
	close(release)
	require.NoError(t, r.Close())
	assert.Len(t, runs(), events)
}

func TestAsyncFailuresLeaveTheQueueWorking(t *testing.T) {
	var n atomic.Int32
	r, runs := withAsync(t, hooks.KindNotification, func(context.Context, *hooks.Context) error {
		if n.Add(1)%2 == 0 {
			runtime.Goexit()
		}
		panic("boom")
	})
	for range 40 {
		_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindNotification})
		require.NoError(t, err)
	}
	require.NoError(t, r.Close())
	assert.Len(t, runs(), 40)
}

func TestAsyncWorkMayDispatchWhileCloseWaits(t *testing.T) {
	var r *hooks.Registry
	r, runs := withAsync(t, hooks.KindNotification, func(ctx context.Context, _ *hooks.Context) error {
		assert.Eventually(t, func() bool {
			_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindAgent})
			return err != nil
		}, 10*time.Second, time.Millisecond, "others are refused")
		_, _, err := hooks.BeforeTool(ctx, r, hooks.ToolCall{Name: "shell"})
		return err
	})
	hookstest.Register(t, r, hooks.Hook{}, hookstest.Deny("the gates still hold"))
	_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindNotification})
	require.NoError(t, err)
	require.NoError(t, r.Close())
	assert.Contains(t, runs()[0].Detail, "the gates still hold")
}

func TestShutdownCancelsAsyncWork(t *testing.T) {
	const events = 20
	var started atomic.Int32
	r, runs := withAsync(t, hooks.KindNotification, func(context.Context, *hooks.Context) error {
		started.Add(1)
		<-t.Context().Done()
		return nil
	})
	for range events {
		_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindNotification})
		require.NoError(t, err)
	}
	require.Eventually(t, func() bool { return started.Load() == 8 }, 10*time.Second, time.Millisecond)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, r.Shutdown(ctx))

	require.Eventually(t, func() bool { return len(runs()) == events }, 10*time.Second, time.Millisecond)
	for _, res := range runs() {
		assert.Contains(t, res.Detail, "closed")
	}
	assert.EqualValues(t, 8, started.Load(), "what was waiting never starts")
}

func TestCloseFromAnAsyncHook(t *testing.T) {
	t.Parallel()
	for name, h := range map[string]hooks.Hook{"runner": {Timeout: time.Hour}, "job": {Job: &hooks.Job{Path: "."}}} {
		t.Run(name, func(t *testing.T) {
			var r *hooks.Registry
			closed := make(chan error)
			closing := func() error {
				closed <- errors.Join(r.Close(), r.Close())
				return nil
			}
			r = hookstest.NewRegistry(t, hooks.WithJobRunner(func(context.Context, hooks.NextJob) error { return closing() }))
			var run hooks.Runner
			if h.Kind, h.Async = hooks.KindPostRun, true; h.Job == nil {
				run = func(context.Context, *hooks.Context) error { return closing() }
			}
			addRunner(t, r, h, run)
			_, err := r.Dispatch(t.Context(), eventOfKind(hooks.KindPostRun))
			require.NoError(t, errors.Join(err, <-closed))
			hookstest.Call(t, r, "t", `{}`).WantBlocked("closed")
			require.NoError(t, r.Close())
			assert.Equal(t, []hooks.Status{hooks.StatusOK}, statusesOf(openAgain(t, r).Runs(hooks.RunFilter{})))
		})
	}
}
