package hooks_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestAbortOnFailure(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t, hooks.WithAbortOnFailure())
	for kind, aborts := range map[hooks.Kind]bool{hooks.KindPostRun: true, hooks.KindPostWorkflow: true, hooks.KindPostTool: false} {
		hookstest.Handle(t, r, hooks.Hook{Kind: kind}, hookstest.Crash())
		_, err := r.Dispatch(t.Context(), testreg.Event(kind))
		assert.Equal(t, aborts, err != nil, kind)
	}
}

func TestObserversAndTheRecorderOnlyWatch(t *testing.T) {
	t.Parallel()
	var seen []hooks.Result
	var events []string
	r := testreg.InMemory(t,
		hooks.WithObserver(func(context.Context, hooks.Result) { panic("boom") }),
		hooks.WithObserver(func(_ context.Context, res hooks.Result) { seen = append(seen, res) }),
		hooks.WithRecorder(func(_ context.Context, d hooks.Dispatched) {
			events = append(events, fmt.Sprint(d.Before.Kind, " ", d.Before.Arg("n"), " ", d.After.Arg("n")))
			_ = d.After.SetArgs(`{"n":3}`)
			panic("boom")
		}))
	hookstest.Handle(t, r, hooks.Hook{Match: "t"}, hookstest.Rewrite(`{"n":2}`))
	assert.Equal(t, hookstest.Call(t, r, "t", `{"n":1}`).WantRan(`{"n":2}`).Results, seen)
	hookstest.Call(t, r, "unmatched", `{"n":1}`).WantRan(`{"n":1}`)
	assert.Equal(t, []string{"pre_tool 1 2", "post_tool 2 2", "pre_tool 1 1", "post_tool 1 1"}, events)
}

func TestAutoReload(t *testing.T) {
	t.Parallel()
	logged, logger := testreg.LogLines()
	r := testreg.OpenIn(t, t.TempDir(), `{}`, hooks.WithAutoReload(time.Millisecond), logger)
	swap := func(content string) {
		testreg.WriteFile(t, r.Path()+".new", content, 0o600)
		require.NoError(t, safefile.Rename(r.Path()+".new", r.Path()))
	}
	swap(`{"custom":[{"name":"gate","kind":"pre_tool","comand":"x"}]}`)
	assert.Contains(t, <-logged, "user:gate has a problem")
	swap(`{`)
	assert.Contains(t, <-logged, "stay as they were")
	hookstest.Call(t, r, "t", `{}`).WantBlocked("comand")
}
