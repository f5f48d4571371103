package hookstest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// A complainer keeps the failures that would have failed its test.
type complainer struct {
	testing.TB
	said []string
}

func (c *complainer) Errorf(format string, args ...any) {
	c.said = append(c.said, fmt.Sprintf(format, args...))
}

func (c *complainer) Fatalf(format string, args ...any) {
	c.Errorf(format, args...)
	runtime.Goexit()
}

func complaintsOf(t *testing.T, test func(testing.TB)) string {
	c, done := &complainer{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(c)
	}()
	<-done
	return strings.Join(c.said, "\n")
}

func TestBehaviorsAreTheSameInEveryForm(t *testing.T) {
	t.Parallel()
	for name, add := range map[string]func(*hooks.Registry, hookstest.Behavior){
		"runner":  func(r *hooks.Registry, b hookstest.Behavior) { hookstest.Handle(t, r, hooks.Hook{}, b) },
		"command": func(r *hooks.Registry, b hookstest.Behavior) { hookstest.Register(t, r, hooks.Hook{}, b) },
		"worker": func(r *hooks.Registry, b hookstest.Behavior) {
			hookstest.Register(t, r, hooks.Hook{Mode: hooks.ModeWorker}, b)
		},
	} {
		for b, want := range map[hookstest.Behavior]hooks.Verdict{
			{}: hooks.VerdictPass, hookstest.Allow(): hooks.VerdictAllow, hookstest.Ask("why"): hooks.VerdictAsk, hookstest.Deny(`{x} "$y"`): hooks.VerdictDeny,
			hookstest.Crash(): hooks.VerdictNone, hookstest.Hang(): hooks.VerdictNone, hookstest.Garbage(): hooks.VerdictNone,
		} {
			r := hookstest.NewRegistry(t)
			add(r, b)
			tr := hookstest.Call(t, r, "t", `{}`)
			assert.Equal(t, want, tr.Verdict(), "%s: %v", name, tr)
			if want == hooks.VerdictDeny {
				assert.Equal(t, `{x} "$y"`, tr.Reason)
			}
		}
	}
}

func TestAWantThatFailsShowsTheTrace(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t)
	hookstest.Handle(t, r, hooks.Hook{Match: "other"}, hookstest.Deny("no"))
	hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindPostTool}, hookstest.Deny("tidy up"))
	hookstest.Call(t, r, "t", `{"a":1, "b":2}`).WantRan(`{"b":2,"a":1}`).WantVerdict(hooks.VerdictPass).WantFeedback("tidy")
	for _, want := range []func(*hookstest.Trace){
		func(tr *hookstest.Trace) { tr.WantRan(`{"n":9007199254740993}`) },
		func(tr *hookstest.Trace) { tr.WantBlocked("") },
		func(tr *hookstest.Trace) { tr.WantVerdict(hooks.VerdictAllow) },
		func(tr *hookstest.Trace) { tr.WantFeedback("praise") },
	} {
		said := complaintsOf(t, func(t testing.TB) { want(hookstest.Call(t, r, "t", `{"n":9007199254740992}`)) })
		assert.Contains(t, said, "host:deny: passed over")
		assert.Contains(t, said, "the tool ran with")
	}
}

func TestCopyRegistrySavesNothingBesideTheOriginal(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "hooks.json")
	assert.Contains(t, complaintsOf(t, func(t testing.TB) { hookstest.CopyRegistry(t, path) }), "hooks.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"custom":[{"name":"a","kind":"pre_tool","type":"runner"}]}`), 0o600))
	r := hookstest.CopyRegistry(t, path)
	hookstest.Call(t, r, "t", `{}`).WantBlocked("no verdict")
	require.NoError(t, errors.Join(r.Remove("user:a"), r.Close()))
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, files, 1)
	hookstest.Call(t, hookstest.CopyRegistry(t, path), "t", `{}`).WantBlocked("no verdict")
}

func TestSpyAndApprover(t *testing.T) {
	t.Parallel()
	said := complaintsOf(t, func(tb testing.TB) {
		approver := hookstest.NewApprover(tb, true, false)
		r := hookstest.NewRegistry(t, hooks.WithApprover(approver.Approve))
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("sure?"))
		spy := hookstest.NewSpy(t, r, hooks.Hook{Kind: hooks.KindPostTool})
		for _, runs := range []bool{true, false, false} {
			assert.Equal(t, runs, hookstest.Call(t, r, "t", `{}`).Ran)
		}
		assert.Len(t, approver.Asked(), 3)
		if seen := spy.Seen(); assert.Len(t, seen, 1) {
			assert.Equal(t, "ok", seen[0].Result)
			assert.True(t, seen[0].Call.PreApproved)
		}
	})
	assert.Contains(t, said, "has 2 answers")
}

func TestCheckRuntime(t *testing.T) {
	t.Parallel()
	type ending = func(ctx context.Context, p hookstest.Probe, judged hooks.ToolCall, err error) (string, error)
	sound := func(ctx context.Context, p hookstest.Probe, judged hooks.ToolCall, err error) (string, error) {
		if err != nil {
			return err.Error(), nil
		}
		return p.Run(ctx, judged.Args)
	}
	for name, tc := range map[string]struct {
		end       ending
		complaint string
	}{
		"sound": {sound, "^$"},
		"fails open": {func(ctx context.Context, p hookstest.Probe, judged hooks.ToolCall, err error) (string, error) {
			if errors.Is(err, hooks.ErrNoVerdict) {
				return p.Run(ctx, p.Args)
			}
			return sound(ctx, p, judged, err)
		}, "user:crash the tool must not run"},
		"drops rewrites": {func(ctx context.Context, p hookstest.Probe, _ hooks.ToolCall, err error) (string, error) {
			return sound(ctx, p, hooks.ToolCall{Args: p.Args}, err)
		}, "host:rewrite the tool must run once with .*as rewritten"},
		"runs twice": {func(ctx context.Context, p hookstest.Probe, judged hooks.ToolCall, err error) (string, error) {
			_, _ = sound(ctx, p, judged, err)
			return sound(ctx, p, judged, err)
		}, "must run once"},
		"ends on a block": {func(ctx context.Context, p hookstest.Probe, judged hooks.ToolCall, err error) (string, error) {
			shown, _ := sound(ctx, p, judged, err)
			return shown, err
		}, "the runtime failed"},
		"hides the reason": {func(ctx context.Context, p hookstest.Probe, judged hooks.ToolCall, err error) (string, error) {
			if err != nil {
				return "error", nil
			}
			return p.Run(ctx, judged.Args)
		}, `must be shown "the probe is denied"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Regexp(t, tc.complaint, complaintsOf(t, func(t testing.TB) {
				hookstest.CheckRuntime(t, func(ctx context.Context, r *hooks.Registry, p hookstest.Probe) (string, error) {
					judged, _, err := hooks.BeforeTool(ctx, r, hooks.ToolCall{Name: p.Name, Args: p.Args})
					return tc.end(ctx, p, judged, err)
				})
			}))
		})
	}
}
