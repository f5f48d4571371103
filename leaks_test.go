package hooks_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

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
	mask := func(secret string) hooks.Runner {
		return func(_ context.Context, c *hooks.Context) error {
			return c.SetResult(strings.ReplaceAll(c.Result().(string), secret, "***"))
		}
	}
	assert.Equal(t, "*** ***", afterTool(t, hooks.Hook{Parallel: true}, mask("AAA"), mask("BBB")).Value)
}

func TestNothingQuotesAWithheldResult(t *testing.T) {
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

func TestAnAliasCannotExplainACallAwayFromARequiredHook(t *testing.T) {
	r := openIn(t, t.TempDir(), `{"aliases": {"fetch": {"like": "shell", "keys": {"note": "command"}}}}`)
	hookstest.Handle(t, r, hooks.Hook{If: "fetch(*evil*)", Required: true}, hookstest.Deny("no"))
	hookstest.Call(t, r, "fetch", `{"url":"evil.test","note":"hi"}`).WantBlocked("no")
}

func TestAMatchThatSelectsNoToolIsAProblem(t *testing.T) {
	for _, match := range []string{"tool.shell", "shell write", "shell;write", "shell(sudo *|rm *)"} {
		r := openIn(t, t.TempDir(), `{"custom": [{"kind": "pre_tool", "command": "true", "match": "`+match+`"}]}`)
		hookstest.Call(t, r, "shell", "{}").WantBlocked(`"match"`)
	}
}
