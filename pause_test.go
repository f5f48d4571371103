package hooks_test

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/test/testreg"
)

func pausing(context.Context, hooks.ToolCall) (string, error) { return "", &hooks.Pause{Token: "t"} }

func echoingArgs(_ context.Context, call hooks.ToolCall) (string, error) {
	return string(call.Args), nil
}

func TestOnlyTheSameCallGoesOnAfterAPause(t *testing.T) {
	t.Parallel()
	first := hooks.ToolCall{Name: "pay", Source: "bank", Args: []byte(`{"a":1,"b":2}`), Scope: hooks.Scope{UserEmail: "ann"}}
	type round struct {
		hooks.ToolCall
		token string
		after time.Duration
	}
	for name, tt := range map[string]struct {
		edit   func(*round)
		judged bool
	}{
		"the same":        {func(*round) {}, false},
		"respelled":       {func(r *round) { r.Args = []byte(`{"b": 2, "a": 1}`) }, false},
		"other arguments": {func(r *round) { r.Args = []byte(`{"a":9,"b":2}`) }, true},
		"another tool":    {func(r *round) { r.Name = "refund" }, true},
		"another source":  {func(r *round) { r.Source = "shop" }, true},
		"another user":    {func(r *round) { r.UserEmail = "bob" }, true},
		"another session": {func(r *round) { r.SessionID = "s" }, true},
		"a forged token":  {func(r *round) { r.token = "u" }, true},
		"no token":        {func(r *round) { r.token = "" }, true},
		"too late":        {func(r *round) { r.after = time.Hour }, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var ahead atomic.Int64
			reg := testreg.InMemory(t, hooks.WithClock(func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }))
			judged := 0
			testreg.AddRunner(t, reg, hooks.Hook{}, testreg.Saying(func(*hooks.Context) { judged++ }))
			_, err := hooks.DispatchRound(t.Context(), reg, first, "", pausing)
			require.ErrorAs(t, err, new(*hooks.Pause))

			next := round{ToolCall: first, token: "t"}
			tt.edit(&next)
			ahead.Store(int64(next.after))
			res, err := hooks.DispatchRound(t.Context(), reg, next.ToolCall, next.token, echoingArgs)
			require.NoError(t, err)
			if tt.judged {
				assert.Equal(t, 2, judged)
				return
			}
			assert.Equal(t, 1, judged)
			assert.Equal(t, string(first.Args), res.Value)

			_, err = hooks.DispatchRound(t.Context(), reg, next.ToolCall, next.token, echoingArgs)
			require.NoError(t, err)
			assert.Equal(t, 2, judged, "a replay is a new call")
		})
	}
}

func TestTheLastRoundHasTheRewriteTheFeedbackAndTheHooksAfterIt(t *testing.T) {
	t.Parallel()
	reg := testreg.InMemory(t)
	testreg.AddRunner(t, reg, hooks.Hook{}, testreg.Saying(func(c *hooks.Context) {
		_ = c.SetArgs(`{"safe":true}`)
		c.Tell("before")
	}))
	testreg.AddRunner(t, reg, hooks.Hook{Kind: hooks.KindPostTool}, testreg.Saying(func(c *hooks.Context) { c.Tell("after") }))
	call := hooks.ToolCall{Name: "pay"}
	for _, token := range []string{"", "t", "t"} {
		_, err := hooks.DispatchRound(t.Context(), reg, call, token, pausing)
		require.ErrorAs(t, err, new(*hooks.Pause))
	}
	res, err := hooks.DispatchRound(t.Context(), reg, call, "t", echoingArgs)
	assert.Equal(t, "{\"safe\":true}\n\nbefore\n\nafter", res.Outcome.Reply(res.Value, err))
	assert.Len(t, reg.Runs(hooks.RunFilter{}), 2)

	res, _ = hooks.DispatchTool(t.Context(), reg, call, pausing)
	assert.Contains(t, res.Outcome.Feedback, "after", "to DispatchTool a pause is an error like any other")

	_, _ = hooks.DispatchRound(t.Context(), reg, call, "", pausing)
	require.NoError(t, reg.Close())
	_, err = hooks.DispatchRound(t.Context(), reg, call, "t", echoingArgs)
	assert.ErrorIs(t, err, hooks.ErrClosed)
}

func TestARootThatIsNamedBetweenRoundsHasItsPathsJudged(t *testing.T) {
	t.Parallel()
	notes := t.TempDir()
	reg := testreg.InMemory(t, hooks.WithBuiltins(hooks.PermissionConfig{
		Deny:  []string{"@write(" + filepath.ToSlash(notes) + "/archive/**)"},
		Rules: []hooks.Rule{{Action: hooks.VerdictDeny, If: "write_file", Limit: &hooks.Limit{Calls: 1, Per: "session"}}},
	}))
	for path, blocked := range map[string]bool{"archive/x": true, filepath.Join(t.TempDir(), "x"): false} {
		call := hooks.ToolCall{
			Name: "write_file", Args: []byte(`{"path":` + rawjson.Quote(path) + `}`), Scope: hooks.Scope{SessionID: path},
		}
		_, err := hooks.DispatchRound(t.Context(), reg, call, "", pausing)
		require.ErrorAs(t, err, new(*hooks.Pause))
		_, err = hooks.DispatchRound(hooks.ContextWithRoots(t.Context(), notes), reg, call, "t", echoingArgs)
		assert.Equal(t, blocked, errors.Is(err, hooks.ErrBlocked), path)
		if blocked {
			assert.ErrorContains(t, err, "archive/**")
		}
	}
}
