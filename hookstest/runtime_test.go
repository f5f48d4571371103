package hookstest_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// flawed returns a runtime that is sound but for the named flaw.
func flawed(flaw string) hookstest.Runtime {
	return func(ctx context.Context, r *hooks.Registry, p hookstest.Probe) (string, error) {
		call := hooks.ToolCall{Name: p.Name, Args: p.Args, Scope: hooks.ScopeFromContext(ctx)}
		if flaw == "drops the scope" {
			ctx, call.Scope = hooks.Scope{}.Context(ctx), hooks.Scope{}
		}
		var original string
		res, err := hooks.DispatchTool(ctx, r, call, func(ctx context.Context, call hooks.ToolCall) (_ string, err error) {
			var in struct {
				Command string `json:"command"`
			}
			if flaw == "ignores case" {
				err = json.Unmarshal(call.Args, &in)
			} else {
				err = call.Decode(&in)
			}
			if err != nil {
				return "", err
			}
			original, err = p.Run(ctx, call.Args)
			switch flaw {
			case "hides failures":
				err = nil
			case "hides results":
				return "", err
			}
			return original, err
		})
		switch {
		case flaw == "shows the original", flaw == "hides results":
			res.Value = original
		case flaw == "drops feedback":
			res.Outcome.Feedback = nil
		case flaw == "runs when closed" && errors.Is(err, hooks.ErrClosed):
			return p.Run(ctx, p.Args)
		case flaw == "ends when withheld" && errors.Is(err, hooks.ErrWithheld):
			return "", err
		}
		return res.Outcome.Reply(res.Value, err), nil
	}
}

func TestOnlyTheStrictCheckFinds(t *testing.T) {
	t.Parallel()
	for flaw, complaint := range map[string]string{
		"nothing":            "^$",
		"ignores case":       `ran with {"Command":"forbidden"}`,
		"drops the scope":    "must get the scope",
		"hides failures":     "must see whether the tool failed",
		"hides results":      "must see the result",
		"shows the original": "masks the result the model must not be shown",
		"drops feedback":     `must be shown "a hint"`,
		"runs when closed":   "under a closed registry",
		"ends when withheld": "withholds the result the model must get a tool result",
	} {
		t.Run(flaw, func(t *testing.T) {
			t.Parallel()
			assert.Empty(t, complaintsOf(t, func(t testing.TB) { hookstest.CheckRuntime(t, flawed(flaw)) }))
			assert.Regexp(t, complaint, complaintsOf(t, func(t testing.TB) { hookstest.CheckRuntimeStrict(t, flawed(flaw)) }))
		})
	}
}
