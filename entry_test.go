package hooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

// withAsync returns a registry whose hook "host:later" is async.
func withAsync(t *testing.T, kind hooks.Kind, run hooks.Runner) (*hooks.Registry, func() []hooks.Result) {
	r := hookstest.NewRegistry(t, hooks.WithRunLogSize(2000))
	_, err := r.Handle(hooks.Hook{Name: "later", Kind: kind, Async: true}, run)
	require.NoError(t, err)
	return r, func() []hooks.Result { return r.Runs(hooks.RunFilter{HookID: "host:later"}) }
}

func TestAsyncRunsOffThePathAndDecidesNothing(t *testing.T) {
	t.Parallel()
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

func TestTheHookAfterAnAsyncOneStillDecides(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindUserPrompt, Async: true}, hookstest.Pass())
	hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindUserPrompt}, hookstest.Deny("no"))
	_, err := r.Dispatch(t.Context(), testreg.Event(hooks.KindUserPrompt))
	assert.ErrorIs(t, err, hooks.ErrBlocked)
}

func TestAnAsyncHookIsNotRecordedAsIfItHadDecided(t *testing.T) {
	t.Parallel()
	for kind, say := range map[hooks.Kind]func(*hooks.Context){
		hooks.KindStop:     func(c *hooks.Context) { c.Halt("enough") },
		hooks.KindPostTool: func(c *hooks.Context) { _ = c.SetResult(json.RawMessage("{")) },
	} {
		r, runs := withAsync(t, kind, testreg.Saying(say))
		_, err := r.Dispatch(t.Context(), testreg.Event(kind))
		require.NoError(t, err)
		require.NoError(t, r.Close())
		assert.Equal(t, []hooks.Status{hooks.StatusError}, testreg.Statuses(runs()), kind)
	}
}

func TestAsyncCommandsAreDrainedByClose(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"version":1,"custom":[{"name":"g","kind":"pre_tool","command":"true","async":true}]}`)
	hookstest.Call(t, r, "shell", `{}`).WantBlocked(`"async"`)
	_, err := r.Handle(hooks.Hook{Name: "g", Kind: hooks.KindPreRun, Async: true}, hookstest.Pass().Run)
	assert.ErrorContains(t, err, `"async"`)
}

func TestAsyncQueueIsBounded(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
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
	t.Parallel()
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
	t.Parallel()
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
				err := errors.Join(r.Close(), r.Close())
				closed <- err
				return err
			}
			r = hookstest.NewRegistry(t, hooks.WithJobRunner(func(context.Context, hooks.NextJob) error { return closing() }))
			var run hooks.Runner
			h.Kind, h.Async = hooks.KindPostRun, true
			if h.Job == nil {
				run = func(context.Context, *hooks.Context) error { return closing() }
			}
			testreg.AddRunner(t, r, h, run)
			_, err := r.Dispatch(t.Context(), testreg.Event(hooks.KindPostRun))
			require.NoError(t, errors.Join(err, <-closed))
			hookstest.Call(t, r, "t", `{}`).WantBlocked("closed")
			require.NoError(t, r.Close())
			assert.Equal(t, []hooks.Status{hooks.StatusOK}, testreg.Statuses(testreg.OpenAgain(t, r).Runs(hooks.RunFilter{})))
		})
	}
}

type touchyError struct{ text string }

func (e *touchyError) Error() string { return e.text }

func TestARunnerThatFailsBlocksAndTheHostLives(t *testing.T) {
	t.Parallel()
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
		"panics":           {run: testreg.Saying(func(*hooks.Context) { panic("boom") }), cause: "boom"},
		"panics with list": {run: testreg.Saying(func(*hooks.Context) { panic([]int{7}) }), cause: "[7]"},
		"panics, timed":    {run: testreg.Saying(func(*hooks.Context) { panic("boom") }), timeout: time.Minute, cause: "boom"},
		"exits, timed":     {run: testreg.Saying(func(*hooks.Context) { runtime.Goexit() }), timeout: time.Minute, cause: "goroutine"},
		"hangs":            {run: testreg.Saying(func(*hooks.Context) { <-released }), timeout: time.Millisecond, cause: "timed out"},
		"approves too late": {
			run:     func(ctx context.Context, c *hooks.Context) error { <-ctx.Done(); c.Approve(); return nil },
			timeout: time.Millisecond, cause: "timed out",
		},
		"sets a tool key":  {run: testreg.Saying(func(c *hooks.Context) { c.Set("args", "x") }), cause: "args"},
		"replaces results": {run: testreg.Saying(func(c *hooks.Context) { _ = c.SetResult("x") }), cause: "post_tool"},
	} {
		for _, parallel := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/parallel=%t", name, parallel), func(t *testing.T) {
				r := testreg.InMemory(t)
				id := testreg.AddRunner(t, r, hooks.Hook{Timeout: tc.timeout, Parallel: parallel}, tc.run)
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
	t.Parallel()
	r, release, done := testreg.InMemory(t), make(chan struct{}), make(chan struct{})
	testreg.AddRunner(t, r, hooks.Hook{Timeout: time.Millisecond, OnFailure: hooks.FailureContinue}, testreg.Saying(func(c *hooks.Context) {
		defer close(done)
		<-release
		c.Payload["list"].([]any)[0].(map[string]any)["k"] = "late"
		_ = c.SetArgs(`{"late":true}`)
	}))
	c := testreg.Event(hooks.KindPreTool)
	c.Set("list", []any{map[string]any{"k": "v"}})
	_, err := r.Dispatch(t.Context(), c)
	require.NoError(t, err)
	require.NoError(t, r.Close(), "Close waits for no runner")
	close(release)
	<-done
	assert.Equal(t, map[string]any{"list": []any{map[string]any{"k": "v"}}}, c.Payload)
	assert.JSONEq(t, `{}`, string(c.Tool().Args))
}

func TestAnAliasCannotExplainACallAwayFromARequiredHook(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"aliases": {"fetch": {"like": "shell", "keys": {"note": "command"}}}}`)
	hookstest.Handle(t, r, hooks.Hook{If: "fetch(*evil*)", Required: true}, hookstest.Deny("no"))
	hookstest.Call(t, r, "fetch", `{"url":"evil.test","note":"hi"}`).WantBlocked("no")
}

func TestAMatchThatSelectsNoToolIsAProblem(t *testing.T) {
	t.Parallel()
	for _, match := range []string{"tool.shell", "shell write", "shell;write", "shell(sudo *|rm *)"} {
		r := testreg.OpenIn(t, t.TempDir(), `{"custom": [{"kind": "pre_tool", "command": "true", "match": "`+match+`"}]}`)
		hookstest.Call(t, r, "shell", "{}").WantBlocked(`"match"`)
	}
}

func TestAnAdvisoryHookIsHarmlessAndReportedOnce(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"custom":[{"name":"a","kind":"pre_tool"},{"name":"b","kind":"post_tool"}]}`)
	for _, args := range []string{`{}`, `{"a":1,"a":2}`} {
		tr := hookstest.Call(t, r, "t", args).WantRan(args)
		assert.Equal(t, []hooks.Status{hooks.StatusAdvisory, hooks.StatusAdvisory}, testreg.Statuses(tr.Results), args)
		assert.Equal(t, hooks.VerdictNone, tr.Results[0].Verdict)
	}
}

func TestMatchAndAliases(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ match, selected, passed string }{
		{"shell|write_*", "shell SHELL ſhell Bash write_x my_exec", "shells read"},
		{"deploy", "Deploy", "deploy2 shell"},
		{"mcp__.+__(get|list)", "mcp__a__get", "mcp__a__gets xmcp__a__get"},
		{"write", "write_file apply_patch Save", "edit"},
		{"my_exec", "my_exec", "shell"},
	} {
		r := testreg.OpenIn(t, t.TempDir(), `{"aliases":{"save":{"like":"write"}}}`, hooks.WithToolAlias("My_Exec", "shell", nil))
		// Neighbours that name tools whole, or none, must not hide the hook.
		hookstest.Handle(t, r, hooks.Hook{Match: "bash|deploy|write_x"}, hookstest.Pass())
		hookstest.Handle(t, r, hooks.Hook{Match: tc.match}, hookstest.Deny("selected"))
		hookstest.Handle(t, r, hooks.Hook{Match: "mcp__a__get|save"}, hookstest.Pass())
		for name := range strings.FieldsSeq(tc.selected) {
			hookstest.Call(t, r, name, `{}`).WantBlocked("selected")
		}
		for name := range strings.FieldsSeq(tc.passed) {
			hookstest.Call(t, r, name, `{}`).WantRan(`{}`)
		}
	}
	_, err := hooks.New(hooks.WithToolAlias("x", "browser", nil))
	assert.ErrorContains(t, err, "browser")
}

func TestTheFileCannotAliasAToolAwayFromARequiredHook(t *testing.T) {
	t.Parallel()
	for _, aliases := range []string{`{}`, `{"sh":{"like":"read"}}`, `{"SH":{"like":"shell"}}`, `{"bash":{"like":"read"}}`} {
		path := filepath.Join(t.TempDir(), "hooks.json")
		testreg.WriteFile(t, path, `{"aliases":`+aliases+`}`, 0o600)
		r, err := hooks.Open(path, hooks.WithToolAlias("sh", "shell", map[string]string{"line": "command"}))
		if err != nil {
			assert.ErrorContains(t, err, `"bash"`)
			continue
		}
		hookstest.Handle(t, r, hooks.Hook{If: "shell(rm *)", Required: true}, hookstest.Deny("no rm"))
		hookstest.Call(t, r, "sh", `{"line":"rm x"}`).WantBlocked("no rm")
		hookstest.Call(t, r, "sh", `{"line":"ls"}`).WantRan(`{"line":"ls"}`)
		hookstest.Call(t, r, "bash", `{"command":"rm x"}`).WantBlocked("no rm")
		require.NoError(t, r.Close())
	}
}
