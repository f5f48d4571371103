package hooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func runLogPath(r *hooks.Registry) string {
	return filepath.Join(filepath.Dir(r.Path()), "hooks_runs.json")
}

func eventsOfRuns(runs []hooks.Result) (events []string) {
	for _, res := range runs {
		events = append(events, res.Event)
	}
	return events
}

func TestTheRunLogIsARingNewestFirst(t *testing.T) {
	t.Parallel()
	for size, opt := range map[int]hooks.Option{100: nil, 3: hooks.WithRunLogSize(3)} {
		for _, r := range []*hooks.Registry{testreg.InMemory(t, opt), hookstest.NewRegistry(t, opt)} {
			hookstest.Handle(t, r, hooks.Hook{}, hookstest.Pass())
			var want []string
			for i := range 250 {
				hookstest.Call(t, r, fmt.Sprint(i), `{}`)
				want = append([]string{fmt.Sprint("tool.", i)}, want...)
			}
			assert.Equal(t, want[:size], eventsOfRuns(r.Runs(hooks.RunFilter{})))
			require.NoError(t, r.Close())
			assert.Equal(t, want[:size], eventsOfRuns(r.Runs(hooks.RunFilter{})))
		}
	}
}

func TestRunFilter(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	hookstest.Handle(t, r, hooks.Hook{Match: "b"}, hookstest.Deny("no"))
	id := hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindPostTool}, hookstest.Pass())
	for _, name := range []string{"a", "b", "c"} {
		hookstest.Call(t, r, name, `{}`)
	}
	for filter, want := range map[hooks.RunFilter][]string{
		{Limit: 2}: {"tool.c", "tool.b"}, {Kind: "Pre-Tool"}: {"tool.b"}, {HookID: id}: {"tool.c", "tool.a"},
		{Status: hooks.StatusBlocked, Limit: 1}: {"tool.b"}, {Kind: "unknown"}: nil,
	} {
		assert.Equal(t, want, eventsOfRuns(r.Runs(filter)), "%+v", filter)
	}
}

func TestTheRunLogIsSavedWithoutClose(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t)
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Deny("no"))
	want := hookstest.Call(t, r, "t", `{"command":"in the arguments"}`).Results[0]
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.FileExists(c, runLogPath(r)) }, time.Minute, 20*time.Millisecond)
	got := testreg.OpenAgain(t, r).Runs(hooks.RunFilter{})
	require.Len(t, got, 1)
	assert.True(t, want.StartedAt.Equal(got[0].StartedAt))
	want.StartedAt = got[0].StartedAt
	assert.Equal(t, want, got[0])
	assert.NotContains(t, testreg.ReadFile(t, runLogPath(r)), "in the arguments")

	var ours, theirs []map[string]any
	require.NoError(t, json.Unmarshal([]byte(testreg.ReadFile(t, runLogPath(r))), &ours))
	require.NoError(t, json.Unmarshal([]byte(testreg.ReadFile(t, "testdata/lattice/hooks_runs.json")), &theirs))
	for field, value := range theirs[0] {
		assert.IsType(t, value, ours[0][field], field)
	}
	_, err := time.Parse(time.RFC3339, fmt.Sprint(ours[0]["started_at"]))
	assert.NoError(t, err)
}

func TestNoSecretReachesTheRunLogOrTheLogger(t *testing.T) {
	t.Parallel()
	logged, logger := testreg.LogLines()
	r, token := hookstest.NewRegistry(t, logger), testreg.Token()
	testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindPreUpload}, func(_ context.Context, c *hooks.Context) error {
		c.Note("saw " + token)
		return errors.New("cannot use " + token)
	})
	out, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindPreUpload, Event: "upload with " + token})
	require.Error(t, err)
	assert.NotContains(t, fmt.Sprint(err, out.Reason, <-logged, r.Runs(hooks.RunFilter{})), token)
	require.NoError(t, r.Close())
	assert.NotContains(t, testreg.ReadFile(t, runLogPath(r)), token)
}

func TestADamagedRunLogIsReportedAndSetAside(t *testing.T) {
	t.Parallel()
	for _, damaged := range []string{`[{"hook_id":`, `{}`, `[1]`} {
		logged, logger := testreg.LogLines()
		r := hookstest.NewRegistry(t, logger)
		testreg.WriteFile(t, runLogPath(r), damaged, 0o600)
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Pass())
		hookstest.Call(t, r, "t", `{}`).WantRan(`{}`)
		assert.Len(t, r.Runs(hooks.RunFilter{}), 1)
		assert.Contains(t, <-logged, "hooks_runs.json")
		require.NoError(t, r.Close())
		assert.Len(t, testreg.OpenAgain(t, r).Runs(hooks.RunFilter{}), 1)
		assert.Equal(t, damaged, testreg.ReadFile(t, runLogPath(r)+".damaged"))
	}
}

func TestRecordsWaitUntilTheRunLogCanBeWritten(t *testing.T) {
	t.Parallel()
	logged, logger := testreg.LogLines()
	r := hookstest.NewRegistry(t, logger)
	require.NoError(t, os.Mkdir(runLogPath(r), 0o700))
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Pass())
	hookstest.Call(t, r, "t", `{}`).WantRan(`{}`)
	assert.Contains(t, <-logged, "not a regular file")
	require.NoError(t, os.Remove(runLogPath(r)))
	require.NoError(t, r.Close())
	assert.Len(t, testreg.OpenAgain(t, r).Runs(hooks.RunFilter{}), 1)
}
