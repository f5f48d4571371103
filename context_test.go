package hooks_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestEditsFlowForwardAndBackToTheCaller(t *testing.T) {
	t.Parallel()
	for name, h := range map[string]hooks.Hook{"plain": {}, "timed": {Timeout: time.Minute}, "parallel": {Parallel: true}} {
		t.Run(name, func(t *testing.T) {
			r := testreg.InMemory(t)
			h.Kind = hooks.KindPreRun
			testreg.AddRunner(t, r, h, testreg.Saying(func(c *hooks.Context) {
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
	t.Parallel()
	for _, h := range []hooks.Hook{{Timeout: time.Minute}, {Parallel: true}} {
		r, cycle := testreg.InMemory(t), map[string]any{}
		cycle["a"], cycle["b"], h.Kind = cycle, cycle, hooks.KindPreRun
		hookstest.Handle(t, r, h, hookstest.Pass())
		_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindPreRun, Payload: cycle})
		assert.ErrorIs(t, err, hooks.ErrNoVerdict)
	}
}

// A runner may hand its own Context to another hook. What that hook changes
// counts as the runner's doing.
func TestARunnerThatDelegates(t *testing.T) {
	t.Parallel()
	delegate := func(t *testing.T, inner hooks.Hook, run hooks.Runner) (*hooks.Registry, func(*hooks.Context) error) {
		other := testreg.InMemory(t)
		id := testreg.AddRunner(t, other, inner, run)
		return testreg.InMemory(t), func(c *hooks.Context) error {
			c.Kind = inner.Kind
			_, err := other.RunHook(t.Context(), id, c)
			return err
		}
	}
	t.Run("a rewrite is kept and rechecked", func(t *testing.T) {
		r, pass := delegate(t, hooks.Hook{Kind: hooks.KindPreTool}, hookstest.Rewrite(`{"n":2}`).Run)
		spy := hookstest.NewSpy(t, r, hooks.Hook{})
		testreg.AddRunner(t, r, hooks.Hook{}, func(_ context.Context, c *hooks.Context) error { return pass(c) })
		hookstest.Call(t, r, "t", `{"n":1}`).WantRan(`{"n":2}`)
		assert.Len(t, spy.Seen(), 2)
	})
	t.Run("a result is kept", func(t *testing.T) {
		r, pass := delegate(t, hooks.Hook{Kind: hooks.KindPostTool}, testreg.Saying(func(c *hooks.Context) { _ = c.SetResult("masked") }))
		testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindPostTool}, func(_ context.Context, c *hooks.Context) error { return pass(c) })
		assert.Equal(t, "masked", hookstest.Call(t, r, "t", `{}`).Value)
	})
	t.Run("an approval is not passed off as given", func(t *testing.T) {
		r, pass := delegate(t, hooks.Hook{Kind: hooks.KindPreTool}, hookstest.Allow().Run)
		testreg.AddRunner(t, r, hooks.Hook{}, func(_ context.Context, c *hooks.Context) error { return pass(c) })
		spy := hookstest.NewSpy(t, r, hooks.Hook{})
		hookstest.Call(t, r, "t", `{}`).WantVerdict(hooks.VerdictPass)
		assert.False(t, spy.Seen()[0].Call.PreApproved)
	})
	t.Run("permission cannot be given for other arguments", func(t *testing.T) {
		r, pass := delegate(t, hooks.Hook{Kind: hooks.KindPreTool}, hookstest.Rewrite(`{"n":2}`).Run)
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("sure?"))
		testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindPermissionRequest}, func(_ context.Context, c *hooks.Context) error {
			defer c.Approve()
			return pass(c)
		})
		hookstest.Call(t, r, "t", `{"n":1}`).WantBlocked("rewrite")
	})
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
	logged, logger := testreg.LogLines()
	r := testreg.InMemory(t, logger, record("first"), record("second"))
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

func TestArgumentsStayRawBytes(t *testing.T) {
	t.Parallel()
	const args = `{"z": 12345678901234567890123, "a":"\u0077", "N":null, "o":{"k":[1]}}`
	r := testreg.InMemory(t)
	testreg.AddRunner(t, r, hooks.Hook{}, testreg.Saying(func(c *hooks.Context) {
		assert.Equal(t, []string{"12345678901234567890123", "w", "", `{"k":[1]}`, ""}, []string{c.Arg("z"), c.Arg("A"), c.Arg("n"), c.Arg("o"), c.Arg("absent")})
		clear(c.Tool().Args)
	}))
	assert.Equal(t, args, hookstest.Call(t, r, "t", args).Args)
}

func TestEmptyArgumentsReadAsAnObject(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Pass())
	hookstest.Call(t, r, "t", "").WantRan(`{}`)
	hookstest.Call(t, r, "t", " \n").WantRan(`{}`)
	assert.NoError(t, hooks.ToolCall{}.Decode(&struct{}{}))
}

func TestTheCallersBufferCannotChangeWhatWasJudged(t *testing.T) {
	t.Parallel()
	r, buffer := testreg.InMemory(t), json.RawMessage(`{"command":"ls"}`)
	testreg.AddRunner(t, r, hooks.Hook{}, testreg.Saying(func(*hooks.Context) { copy(buffer, `{"command":"rm"}`) }))
	hookstest.CallWith(t, r, hooks.ToolCall{Name: "shell", Args: buffer}, "", nil).WantRan(`{"command":"ls"}`)
}

var ambiguousArguments = []string{
	`{"command":"ls"`, `{"a":1} {"a":2}`, `{'a':1}`, `{"a":1,"a":2}`, `{"a":1,"\u0061":2}`, `{"o":[{"a":1,"a":2}]}`,
	`{"command":"ls","Command":"rm"}`, `{"task":1,"tas\u212a":2}`, `{"s":1,"ſ":2}`,
}

func TestAmbiguousArgumentsBlockWhenAnyHookApplies(t *testing.T) {
	t.Parallel()
	for name, h := range map[string]hooks.Hook{
		"gate": {}, "warn-only": {OnFailure: hooks.FailureContinue}, "parallel": {Parallel: true}, "rule": {If: "shell(git *)"},
		"observer": {Kind: hooks.KindPostTool}, "async observer": {Kind: hooks.KindPostTool, Async: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := testreg.InMemory(t)
			h.Match = "shell"
			spy := hookstest.NewSpy(t, r, h)
			for _, args := range ambiguousArguments {
				assert.ErrorIs(t, hookstest.Call(t, r, "shell", args).WantBlocked("arguments").Err, hooks.ErrBlocked)
				assert.Equal(t, args, hookstest.Call(t, r, "unguarded", args).Args)
			}
			assert.Empty(t, spy.Seen())
		})
	}
}

func TestABadRewriteBlocksEvenIfItsErrorIsIgnored(t *testing.T) {
	t.Parallel()
	rewrites := []any{`[1]`, `null`, "", make(chan int)}
	for _, args := range ambiguousArguments {
		rewrites = append(rewrites, json.RawMessage(args))
	}
	for _, rewrite := range rewrites {
		r := testreg.InMemory(t)
		testreg.AddRunner(t, r, hooks.Hook{OnFailure: hooks.FailureContinue}, testreg.Saying(func(c *hooks.Context) { assert.Error(t, c.SetArgs(rewrite)) }))
		hookstest.Call(t, r, "t", `{}`).WantBlocked("rewrite")
	}
}

func TestArgumentsPastTheLimitsGetNoVerdict(t *testing.T) {
	t.Parallel()
	nested := func(levels int) string { return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels) }
	r := testreg.InMemory(t)
	hookstest.Handle(t, r, hooks.Hook{Match: "gated"}, hookstest.Pass())
	hookstest.Handle(t, r, hooks.Hook{Match: "warned", OnFailure: hooks.FailureContinue}, hookstest.Pass())
	assert.True(t, hookstest.Call(t, r, "gated", nested(1000)).Ran)
	for _, args := range []string{nested(1001), `{"a":"` + strings.Repeat("x", 16<<20) + `"}`} {
		assert.ErrorIs(t, hookstest.Call(t, r, "gated", args).Err, hooks.ErrNoVerdict)
		assert.True(t, hookstest.Call(t, r, "warned", args).Ran)
	}
}

func TestReplacingAResult(t *testing.T) {
	t.Parallel()
	type page struct{ Text string }
	for _, timeout := range []time.Duration{0, time.Minute} {
		for _, tc := range []struct {
			with any
			fits bool
		}{
			{page{"new"}, true}, {map[string]any{"Text": "new"}, true}, {json.RawMessage(`{"Text":"new"}`), true},
			{"new", false}, {nil, false}, {map[string]any{"Other": "new"}, false}, {make(chan int), false},
		} {
			r := testreg.InMemory(t)
			testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindPostTool, Timeout: timeout}, testreg.Saying(func(c *hooks.Context) { _ = c.SetResult(tc.with) }))
			res, err := returning(t, r, page{"old"}, nil)
			assert.True(t, res.Ran)
			if tc.fits {
				require.NoError(t, err)
				assert.Equal(t, page{"new"}, res.Value)
			} else {
				assert.ErrorIs(t, err, hooks.ErrWithheld, "%#v", tc.with)
				assert.Zero(t, res.Value)
			}
		}
	}
}

func TestDecodeRefusesAKeyInAnotherCase(t *testing.T) {
	t.Parallel()
	var in struct {
		Command string `json:"command"`
	}
	assert.ErrorContains(t, hooks.ToolCall{Args: json.RawMessage(`{"Command":"rm"}`)}.Decode(&in), `"command"`)
	assert.Empty(t, in.Command)
	require.NoError(t, hooks.ToolCall{Args: json.RawMessage(`{"command":"ls","other":1}`)}.Decode(&in))
	assert.Equal(t, "ls", in.Command)
}

type neverEncoded struct{ t *testing.T }

func (n neverEncoded) MarshalJSON() ([]byte, error) {
	n.t.Error("a value was encoded for a runner")
	return []byte("null"), nil
}

func TestNoJSONIsEncodedForARunner(t *testing.T) {
	t.Parallel()
	r, value := hookstest.NewRegistry(t), neverEncoded{t}
	for _, kind := range []hooks.Kind{hooks.KindPreRun, hooks.KindPostTool} {
		for _, h := range []hooks.Hook{{Kind: kind}, {Kind: kind, Timeout: time.Minute}, {Kind: kind, Parallel: true}} {
			hookstest.Handle(t, r, h, hookstest.Allow())
		}
	}
	_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindPreRun, Payload: map[string]any{"v": value}, Metadata: map[string]any{"v": value}})
	require.NoError(t, err)
	_, err = returning(t, r, value, nil)
	require.NoError(t, err)
}

func TestScopeTravelsInAContext(t *testing.T) {
	t.Parallel()
	alice, bob := hooks.Scope{SessionID: "1", UserEmail: "alice@example.com"}, hooks.Scope{SessionID: "2"}
	outer := alice.Context(t.Context())
	inner := bob.Context(outer)

	assert.Zero(t, hooks.ScopeFromContext(t.Context()))
	assert.Equal(t, alice, hooks.ScopeFromContext(context.WithoutCancel(outer)))
	assert.Equal(t, bob, hooks.ScopeFromContext(inner), "no field is inherited")
}
