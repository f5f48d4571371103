package hooks_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

func runEnded(dir string) *hooks.Context {
	return &hooks.Context{Kind: hooks.KindPostRun, Payload: map[string]any{"status": "ok"}, Scope: hooks.Scope{Dir: dir}}
}

func register(t *testing.T, r *hooks.Registry, h hooks.Hook) (id string) {
	t.Helper()
	h.Name = "job"
	h, err := r.Register(h)
	require.NoError(t, err)
	return h.ID
}

func TestJobsRunByTheHost(t *testing.T) {
	t.Parallel()
	for _, async := range []bool{false, true} {
		var r *hooks.Registry
		jobs := make(chan hooks.NextJob, 10)
		finish := func(ctx context.Context, dir string) error {
			c := runEnded(dir)
			c.Payload["totals"] = map[string]any{"cost": 1.5, "note": "no number"}
			out, err := r.Dispatch(ctx, c)
			assert.Nil(t, out.Job, "a job is never both run and handed back")
			return err
		}
		r = hookstest.NewRegistry(t, hooks.WithJobRunner(func(ctx context.Context, job hooks.NextJob) error {
			jobs <- job
			return finish(ctx, job.Workspace)
		}))
		dir := filepath.Dir(r.Path())
		register(t, r, hooks.Hook{Kind: hooks.KindPostRun, Async: async, Job: &hooks.Job{Path: "hooks.json", Workspace: "other"}})
		require.NoError(t, finish(t.Context(), dir))
		require.NoError(t, r.Close())

		require.Len(t, jobs, 5)
		for depth := 1; depth <= 5; depth++ {
			job := <-jobs
			assert.Equal(t, []string{filepath.Join(dir, "other"), dir}, []string{job.Workspace, job.Chain.Workspace})
			assert.Len(t, job.Chain.Jobs, depth)
			assert.Equal(t, map[string]float64{"cost": 1.5 * float64(depth)}, job.Chain.Totals)
		}
	}
}

func TestJobsThatDoNotStart(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		hook               hooks.Hook
		cooldown, patience time.Duration
	}{
		"missing":             {hook: hooks.Hook{Job: &hooks.Job{Path: "gone"}}, patience: time.Hour},
		"cancelled":           {},
		"cancelled and async": {hook: hooks.Hook{Async: true}},
		"in the cooldown":     {cooldown: time.Hour, patience: 30 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			r := hookstest.NewRegistry(t, hooks.WithCooldown(tc.cooldown), hooks.WithJobRunner(func(context.Context, hooks.NextJob) error {
				t.Error("the job started")
				return nil
			}))
			tc.hook.Kind = hooks.KindPostRun
			if tc.hook.Job == nil {
				tc.hook.Job = &hooks.Job{Path: "hooks.json"}
			}
			id := register(t, r, tc.hook)
			ctx, cancel := context.WithTimeout(t.Context(), tc.patience)
			defer cancel()
			_, err := r.Dispatch(ctx, runEnded(t.TempDir()))
			require.NoError(t, err)
			require.NoError(t, r.Close())
			assert.Len(t, r.Runs(hooks.RunFilter{HookID: id, Status: hooks.StatusError}), 1)
		})
	}
}

func TestChainLimitBounds(t *testing.T) {
	t.Parallel()
	for limit, ok := range map[int]bool{0: false, 1: true, 100: true, 101: false} {
		r, err := hooks.New(hooks.WithChainLimit(limit))
		assert.Equal(t, ok, err == nil, limit)
		assert.NoError(t, r.Close())
	}
}
