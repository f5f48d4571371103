package hooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

func returning[T any](t testing.TB, r *hooks.Registry, value T, toolErr error) (hooks.ToolResult[T], error) {
	return hooks.DispatchTool(t.Context(), r, hooks.ToolCall{Name: "tool"}, func(context.Context, hooks.ToolCall) (T, error) { return value, toolErr })
}

func TestArgumentsStayRawBytes(t *testing.T) {
	const args = `{"z": 12345678901234567890123, "a":"\u0077", "N":null, "o":{"k":[1]}}`
	r := memoryRegistry(t)
	addRunner(t, r, hooks.Hook{}, saying(func(c *hooks.Context) {
		assert.Equal(t, []string{"12345678901234567890123", "w", "", `{"k":[1]}`, ""}, []string{c.Arg("z"), c.Arg("A"), c.Arg("n"), c.Arg("o"), c.Arg("absent")})
		clear(c.Tool().Args)
	}))
	assert.Equal(t, args, hookstest.Call(t, r, "t", args).Args)
}

func TestEmptyArgumentsReadAsAnObject(t *testing.T) {
	r := memoryRegistry(t)
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Pass())
	hookstest.Call(t, r, "t", "").WantRan(`{}`)
	hookstest.Call(t, r, "t", " \n").WantRan(`{}`)
	assert.NoError(t, hooks.ToolCall{}.Decode(&struct{}{}))
}

func TestTheCallersBufferCannotChangeWhatWasJudged(t *testing.T) {
	r, buffer := memoryRegistry(t), json.RawMessage(`{"command":"ls"}`)
	addRunner(t, r, hooks.Hook{}, saying(func(*hooks.Context) { copy(buffer, `{"command":"rm"}`) }))
	hookstest.CallWith(t, r, hooks.ToolCall{Name: "shell", Args: buffer}, "", nil).WantRan(`{"command":"ls"}`)
}

var ambiguousArguments = []string{
	`{"command":"ls"`, `{"a":1} {"a":2}`, `{'a':1}`, `{"a":1,"a":2}`, `{"a":1,"\u0061":2}`, `{"o":[{"a":1,"a":2}]}`,
	`{"command":"ls","Command":"rm"}`, `{"task":1,"tas\u212a":2}`, `{"s":1,"ſ":2}`,
}

func TestAmbiguousArgumentsBlockWhenAnyHookApplies(t *testing.T) {
	for name, h := range map[string]hooks.Hook{
		"gate": {}, "warn-only": {OnFailure: hooks.FailureContinue}, "parallel": {Parallel: true}, "rule": {If: "shell(git *)"},
		"observer": {Kind: hooks.KindPostTool}, "async observer": {Kind: hooks.KindPostTool, Async: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := memoryRegistry(t)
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

func TestAnAdvisoryHookIsHarmlessAndReportedOnce(t *testing.T) {
	r := openIn(t, t.TempDir(), `{"custom":[{"name":"a","kind":"pre_tool"},{"name":"b","kind":"post_tool"}]}`)
	for _, args := range []string{`{}`, `{"a":1,"a":2}`} {
		tr := hookstest.Call(t, r, "t", args).WantRan(args)
		assert.Equal(t, []hooks.Status{hooks.StatusAdvisory, hooks.StatusAdvisory}, statusesOf(tr.Results), args)
	}
}

func TestABadRewriteBlocksEvenIfItsErrorIsIgnored(t *testing.T) {
	rewrites := []any{`[1]`, `null`, "", make(chan int)}
	for _, args := range ambiguousArguments {
		rewrites = append(rewrites, json.RawMessage(args))
	}
	for _, rewrite := range rewrites {
		r := memoryRegistry(t)
		addRunner(t, r, hooks.Hook{OnFailure: hooks.FailureContinue}, saying(func(c *hooks.Context) { assert.Error(t, c.SetArgs(rewrite)) }))
		hookstest.Call(t, r, "t", `{}`).WantBlocked("rewrite")
	}
}

func TestArgumentsPastTheLimitsGetNoVerdict(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels) }
	r := memoryRegistry(t)
	hookstest.Handle(t, r, hooks.Hook{Match: "gated"}, hookstest.Pass())
	hookstest.Handle(t, r, hooks.Hook{Match: "warned", OnFailure: hooks.FailureContinue}, hookstest.Pass())
	assert.True(t, hookstest.Call(t, r, "gated", nested(1000)).Ran)
	for _, args := range []string{nested(1001), `{"a":"` + strings.Repeat("x", 16<<20) + `"}`} {
		assert.ErrorIs(t, hookstest.Call(t, r, "gated", args).Err, hooks.ErrNoVerdict)
		assert.True(t, hookstest.Call(t, r, "warned", args).Ran)
	}
}

func TestRecheck(t *testing.T) {
	const ls, rm, pwd = `{"command":"ls"}`, `{"command":"rm x"}`, `{"command":"pwd"}`
	t.Run("reaches a gate whose rule passed over the old arguments", func(t *testing.T) {
		r := memoryRegistry(t)
		hookstest.Handle(t, r, hooks.Hook{If: "shell(rm *)"}, hookstest.Deny("no rm"))
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(rm))
		assert.True(t, hookstest.Call(t, r, "shell", ls).WantBlocked("no rm").Results[1].Recheck)
	})
	t.Run("replaces the old answer", func(t *testing.T) {
		r := memoryRegistry(t)
		addRunner(t, r, hooks.Hook{}, saying(func(c *hooks.Context) {
			if c.Tell("saw " + c.Arg("command")); !c.Recheck() {
				c.Ask("sure?")
			}
		}))
		hookstest.Handle(t, r, hooks.Hook{If: "shell(ls)"}, hookstest.Allow())
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(pwd))
		assert.Equal(t, []string{"saw pwd"}, hookstest.Call(t, r, "shell", ls).WantRan(pwd).WantVerdict(hooks.VerdictPass).Feedback)
	})
	t.Run("gives no verdict if the arguments would change again", func(t *testing.T) {
		r := memoryRegistry(t)
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(pwd))
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(rm))
		assert.ErrorIs(t, hookstest.Call(t, r, "shell", ls).WantBlocked("again").Err, hooks.ErrNoVerdict)
	})
	t.Run("is not needed when nothing changed", func(t *testing.T) {
		r := memoryRegistry(t)
		spy := hookstest.NewSpy(t, r, hooks.Hook{})
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(`{ "command": "l\u0073" }`))
		assert.Equal(t, ls, hookstest.Call(t, r, "shell", ls).Args)
		assert.Len(t, spy.Seen(), 1)
	})
	t.Run("tells large integers apart", func(t *testing.T) {
		r := memoryRegistry(t)
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(`{"n":9007199254740993}`))
		hookstest.Call(t, r, "t", `{"n":9007199254740992}`).WantRan(`{"n":9007199254740993}`)
	})
}

func TestApproval(t *testing.T) {
	errPaused := errors.New("paused")
	type approver = func(context.Context, hooks.Approval) (bool, error)
	answers := func(ok bool, err error) approver {
		return func(context.Context, hooks.Approval) (bool, error) { return ok, err }
	}
	type chain = []hookstest.Behavior
	for name, tc := range map[string]struct {
		permission chain
		approver   approver
		want       error
	}{
		"nobody answers":             {want: hooks.ErrNeedsApproval},
		"approved":                   {approver: answers(true, nil)},
		"refused":                    {approver: answers(false, nil), want: hooks.ErrBlocked},
		"the approver errs":          {approver: answers(true, errPaused), want: errPaused},
		"the approver panics":        {approver: func(context.Context, hooks.Approval) (bool, error) { panic("x") }, want: hooks.ErrBlocked},
		"a hook approves":            {permission: chain{hookstest.Allow()}, approver: answers(false, nil)},
		"a hook is silent":           {permission: chain{hookstest.Pass()}, want: hooks.ErrNeedsApproval},
		"a hook denies":              {permission: chain{hookstest.Allow(), hookstest.Deny("no")}, approver: answers(true, nil), want: hooks.ErrBlocked},
		"a hook asks too":            {permission: chain{hookstest.Ask("hm"), hookstest.Allow()}, want: hooks.ErrNeedsApproval},
		"a hook rewrites":            {permission: chain{hookstest.Rewrite(`{"n":3}`)}, approver: answers(true, nil), want: hooks.ErrBlocked},
		"a failure voids approvals":  {permission: chain{hookstest.Allow(), hookstest.Crash()}, want: hooks.ErrNeedsApproval},
		"the approver has last word": {permission: chain{hookstest.Crash()}, approver: answers(true, nil)},
	} {
		t.Run(name, func(t *testing.T) {
			r := memoryRegistry(t, hooks.WithApprover(tc.approver))
			hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("sure?"))
			hookstest.Handle(t, r, hooks.Hook{}, hookstest.Allow())
			for _, b := range tc.permission {
				hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindPermissionRequest}, b)
			}
			call, out, err := hooks.BeforeTool(t.Context(), r, hooks.ToolCall{Name: "t"})
			require.ErrorIs(t, err, tc.want)
			assert.Equal(t, err == nil, call.PreApproved)
			assert.Equal(t, err == nil, out.Approved)
			assert.Equal(t, err != nil, errors.Is(err, hooks.ErrBlocked))
			assert.Equal(t, err != nil, call.Name == "")
		})
	}
}

func TestTheApproverIsAskedOnceAboutTheFinalArguments(t *testing.T) {
	approver := hookstest.NewApprover(t, true)
	r := memoryRegistry(t, hooks.WithApprover(approver.Approve))
	first := hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("one"))
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("two"))
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(`{"n":2}`))
	call := hooks.ToolCall{ID: "c", Name: "t", Source: "mcp", Args: json.RawMessage(`{"n":1}`), PreApproved: true, Scope: hooks.Scope{UserEmail: "u"}}
	hookstest.CallWith(t, r, call, "", nil).WantRan(`{"n":2}`)
	call.Args, call.PreApproved = json.RawMessage(`{"n":2}`), false
	assert.Equal(t, []hooks.Approval{{Call: call, Kind: hooks.KindPreTool, HookID: first, Reason: "one; two"}}, approver.Asked())
}

func TestPreApprovedIsClearedOnEntry(t *testing.T) {
	guarded := memoryRegistry(t)
	hookstest.Handle(t, guarded, hooks.Hook{}, hookstest.Pass())
	for _, r := range []*hooks.Registry{nil, memoryRegistry(t), guarded} {
		call, _, err := hooks.BeforeTool(t.Context(), r, hooks.ToolCall{Name: "t", PreApproved: true})
		require.NoError(t, err)
		assert.False(t, call.PreApproved)
	}
}

func TestTheToolsOwnEndComesBackUnchanged(t *testing.T) {
	r, errTool := memoryRegistry(t), errors.New("half done")
	failures := hookstest.NewSpy(t, r, hooks.Hook{Kind: hooks.KindPostTool, On: hooks.WhenFailure})
	successes := hookstest.NewSpy(t, r, hooks.Hook{Kind: hooks.KindPostTool, On: hooks.WhenSuccess})
	for _, r := range []*hooks.Registry{nil, r} {
		res, err := returning(t, r, 7, errTool)
		assert.Same(t, errTool, err)
		assert.Equal(t, 7, res.Value)
		assert.True(t, res.Ran)
		assert.PanicsWithValue(t, "boom", func() {
			_, _ = hooks.DispatchTool(t.Context(), r, hooks.ToolCall{Name: "t"}, func(context.Context, hooks.ToolCall) (int, error) { panic("boom") })
		})
	}
	assert.Empty(t, successes.Seen())
	require.Len(t, failures.Seen(), 2)
	assert.Equal(t, 7, failures.Seen()[0].Result)
	assert.ErrorContains(t, failures.Seen()[1].ToolErr, "boom")
}

func TestReplacingAResult(t *testing.T) {
	type page struct{ Text string }
	for _, timeout := range []time.Duration{0, time.Minute} {
		for _, tc := range []struct {
			with any
			fits bool
		}{
			{page{"new"}, true}, {map[string]any{"Text": "new"}, true}, {json.RawMessage(`{"Text":"new"}`), true},
			{"new", false}, {nil, false}, {map[string]any{"Other": "new"}, false}, {make(chan int), false},
		} {
			r := memoryRegistry(t)
			addRunner(t, r, hooks.Hook{Kind: hooks.KindPostTool, Timeout: timeout}, saying(func(c *hooks.Context) { _ = c.SetResult(tc.with) }))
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

func TestAWithheldResultIsNoBlock(t *testing.T) {
	for _, run := range []hooks.Runner{
		hookstest.Deny("hide it").Run,
		func(context.Context, *hooks.Context) error { return fmt.Errorf("inner call: %w", hooks.ErrBlocked) },
	} {
		r := memoryRegistry(t)
		addRunner(t, r, hooks.Hook{Kind: hooks.KindPostTool, OnFailure: hooks.FailureBlock}, run)
		whole, err1 := returning(t, r, "classified", errors.New("classified"))
		half, err2 := hooks.AfterTool(t.Context(), r, hooks.ToolCall{Name: "t"}, "classified", errors.New("classified"))
		for _, err := range []error{err1, err2} {
			assert.ErrorIs(t, err, hooks.ErrWithheld)
			assert.NotErrorIs(t, err, hooks.ErrBlocked)
		}
		assert.True(t, whole.Ran && half.Ran)
		assert.NotContains(t, fmt.Sprint(whole, half, err1, err2), "classified")
	}
}

func TestAfterToolWithholdsOnAClosedRegistry(t *testing.T) {
	r := memoryRegistry(t)
	require.NoError(t, r.Close())
	res, err := hooks.AfterTool(t.Context(), r, hooks.ToolCall{Name: "t"}, "unseen", nil)
	assert.ErrorIs(t, err, hooks.ErrWithheld)
	assert.Empty(t, res.Value)
}

func TestDecodeRefusesAKeyInAnotherCase(t *testing.T) {
	var in struct {
		Command string `json:"command"`
	}
	assert.ErrorContains(t, hooks.ToolCall{Args: json.RawMessage(`{"Command":"rm"}`)}.Decode(&in), `"command"`)
	assert.Empty(t, in.Command)
	require.NoError(t, hooks.ToolCall{Args: json.RawMessage(`{"command":"ls","other":1}`)}.Decode(&in))
	assert.Equal(t, "ls", in.Command)
}

func TestMatchAndAliases(t *testing.T) {
	for _, tc := range []struct{ match, selected, passed string }{
		{"shell|write_*", "shell SHELL ſhell Bash write_x my_exec", "shells read"},
		{"deploy", "Deploy", "deploy2 shell"},
		{"mcp__.+__(get|list)", "mcp__a__get", "mcp__a__gets xmcp__a__get"},
		{"write", "write_file apply_patch Save", "edit"},
		{"my_exec", "my_exec", "shell"},
	} {
		r := openIn(t, t.TempDir(), `{"aliases":{"save":{"like":"write"}}}`, hooks.WithToolAlias("My_Exec", "shell", nil))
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
	for _, aliases := range []string{`{}`, `{"sh":{"like":"read"}}`, `{"SH":{"like":"shell"}}`, `{"bash":{"like":"read"}}`} {
		path := filepath.Join(t.TempDir(), "hooks.json")
		writeFile(t, path, `{"aliases":`+aliases+`}`, 0o600)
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

func TestAllocations(t *testing.T) {
	r := memoryRegistry(t)
	for _, h := range []hooks.Hook{{Match: "guarded"}, {Match: "mcp_*"}, {Match: "guarded", Kind: hooks.KindPostTool}, {Match: "x", Kind: hooks.KindPreRun}} {
		hookstest.Handle(t, r, h, hookstest.Pass())
	}
	ctx, args, event := t.Context(), json.RawMessage(`{"command":"ls"}`), eventOfKind(hooks.KindPreRun)
	calling := func(name string) func() {
		return func() {
			_, _ = hooks.DispatchTool(ctx, r, hooks.ToolCall{Name: name, Args: args}, func(context.Context, hooks.ToolCall) (string, error) { return "ok", nil })
		}
	}
	assert.Zero(t, testing.AllocsPerRun(200, calling("Unguarded")))
	assert.Zero(t, testing.AllocsPerRun(200, func() { _, _ = r.Dispatch(ctx, event) }))
	assert.LessOrEqual(t, testing.AllocsPerRun(1000, calling("guarded")), 6.0)
}

type neverEncoded struct{ t *testing.T }

func (n neverEncoded) MarshalJSON() ([]byte, error) {
	n.t.Error("a value was encoded for a runner")
	return []byte("null"), nil
}

func TestNoJSONIsEncodedForARunner(t *testing.T) {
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

func TestAHookApprovesOnlyWhatItsRuleCovers(t *testing.T) {
	t.Parallel()
	for _, kind := range []hooks.Kind{hooks.KindPreTool, hooks.KindPermissionRequest} {
		for _, parallel := range []bool{false, true} {
			r := memoryRegistry(t)
			if kind == hooks.KindPermissionRequest {
				hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("sure?"))
			}
			hookstest.Handle(t, r, hooks.Hook{Kind: kind, If: "shell(git status *)", Parallel: parallel}, hookstest.Allow())
			assert.True(t, hookstest.Call(t, r, "shell", `{"command":"git status; git status -s"}`).Approved)
			for _, command := range []string{"git status && wipe x", "git status >x", "git $verb", "git status '"} {
				tr := hookstest.Call(t, r, "shell", fmt.Sprintf(`{"command":%q}`, command))
				assert.False(t, tr.Approved, command)
				assert.Contains(t, tr.Results[len(tr.Results)-1].Detail, "outside its rule")
			}
		}
	}
}

func TestOnlyTheHostAnswersARequiredHook(t *testing.T) {
	t.Parallel()
	asking := func(required bool, opts ...hooks.Option) *hooks.Registry {
		r := memoryRegistry(t, opts...)
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("first"))
		hookstest.Handle(t, r, hooks.Hook{Required: required}, hookstest.Ask("second"))
		h, err := r.Register(hooks.Hook{Name: "from the file", Kind: hooks.KindPermissionRequest, Type: hooks.TypeRunner, Order: 1})
		require.NoError(t, err)
		require.NoError(t, r.Bind(h.ID, saying(func(c *hooks.Context) {
			c.Set("ask_reason", "edited")
			if c.Approve(); c.Tool().Name == "denied" {
				c.Block("the file may still refuse")
			}
		})))
		return r
	}
	hookstest.Call(t, asking(false), "t", `{}`).WantVerdict(hooks.VerdictAllow)
	assert.ErrorIs(t, hookstest.Call(t, asking(true), "t", `{}`).Err, hooks.ErrNeedsApproval)
	hookstest.Call(t, asking(true, hooks.WithApprover(hookstest.NewApprover(t, false).Approve)), "t", `{}`).WantBlocked("refused")

	r := asking(true)
	addRunner(t, r, hooks.Hook{Kind: hooks.KindPermissionRequest}, saying(func(c *hooks.Context) {
		assert.Equal(t, "first; second", c.Payload["ask_reason"])
		c.Approve()
	}))
	hookstest.Call(t, r, "t", `{}`).WantVerdict(hooks.VerdictAllow)
	hookstest.Call(t, r, "denied", `{}`).WantBlocked("still refuse")
}

// The clock of a synctest bubble moves only while all in it sleep, so each
// duration here is exact.
func TestTimeIsChargedToWhoeverSpentIt(t *testing.T) {
	t.Parallel()
	const ms = time.Millisecond
	sleeping := func(d time.Duration) hooks.Runner { return saying(func(*hooks.Context) { time.Sleep(d) }) }
	for name, h := range map[string]hooks.Hook{"plain": {}, "timed": {Timeout: time.Hour}, "parallel": {Parallel: true}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var shown string
				r := memoryRegistry(t,
					hooks.WithObserver(func(context.Context, hooks.Result) { time.Sleep(7 * ms) }),
					hooks.WithRecorder(func(context.Context, hooks.Dispatched) { time.Sleep(11 * ms) }),
					hooks.WithApprover(func(context.Context, hooks.Approval) (bool, error) { time.Sleep(time.Second); return true, nil }),
					hooks.WithPromptEvaluator(func(_ context.Context, _, prompt string) (string, error) { shown = prompt; return `{"ok":true}`, nil }))
				addRunner(t, r, h, sleeping(100*ms))
				hookstest.Handle(t, r, h, hookstest.Ask("sure?"))
				addRunner(t, r, hooks.Hook{Kind: hooks.KindPostTool}, sleeping(5*ms))
				addRunner(t, r, hooks.Hook{Kind: hooks.KindPostTool, Prompt: "Fine?"}, nil)
				res, err := hooks.DispatchTool(t.Context(), r, hooks.ToolCall{Name: "t"}, func(context.Context, hooks.ToolCall) (int, error) {
					time.Sleep(30 * ms)
					return 0, nil
				})
				require.NoError(t, err)
				var took []time.Duration
				for _, res := range res.Outcome.Results {
					took = append(took, res.Duration)
				}
				assert.Equal(t, []time.Duration{100 * ms, 0, 5 * ms, 0}, took)
				assert.Contains(t, shown, `"duration_ms":30}`)
			})
		})
	}
}

func TestAHookIsNotChargedForTheRulesBeforeIt(t *testing.T) {
	t.Parallel()
	r := memoryRegistry(t)
	hookstest.Handle(t, r, hooks.Hook{If: "shell(rm *)"}, hookstest.Deny("no"))
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Pass())
	args := `{"command":"` + strings.Repeat("ls -l; ", 20_000) + `"}`
	// The reading of the command lies between the call's start and the hook's.
	assert.Eventually(t, func() bool {
		start := time.Now()
		res := hookstest.Call(t, r, "shell", args).Results[0]
		return res.StartedAt.Sub(start) > 20*res.Duration
	}, 10*time.Second, time.Millisecond)
}
