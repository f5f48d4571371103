package hooks_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestRunHook(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Crash())
	id := hookstest.Handle(t, r, hooks.Hook{Match: "shell", If: "shell(rm *)"}, hookstest.Deny("no"))
	call := func(name, args string) *hooks.Context {
		return hooks.NewToolContext("", hooks.ToolCall{Name: name, Args: json.RawMessage(args)})
	}
	res, err := r.RunHook(t.Context(), id, call("shell", `{"command":"rm x"}`))
	assert.ErrorIs(t, err, hooks.ErrBlocked)
	assert.Equal(t, "no", res.Detail)

	skipped := func(id, why string, c *hooks.Context) {
		res, err := r.RunHook(t.Context(), id, c)
		require.NoError(t, err)
		assert.Equal(t, hooks.StatusSkipped, res.Status)
		assert.Equal(t, hooks.VerdictNone, res.Verdict)
		assert.Contains(t, res.Detail, why)
		explained, err := r.Explain(id, c)
		require.NoError(t, err)
		assert.Equal(t, res.Detail, explained)
	}
	skipped(id, "rule", call("shell", `{"command":"ls"}`))
	skipped(id, "match", call("read", `{}`))
	skipped(hooks.BuiltinAudit, "not active", nil)
	require.NoError(t, r.SetEnabled(id, false))
	skipped(id, "disabled", call("shell", `{"command":"rm x"}`))

	_, err = r.RunHook(t.Context(), "host:nobody", nil)
	assert.ErrorIs(t, err, hooks.ErrNotFound)
	_, err = r.RunHook(t.Context(), id, testreg.Event(hooks.KindPreRun))
	assert.ErrorContains(t, err, "pre_tool")
}

func TestRunHookSpendsNoStop(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	id := hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindStop}, hookstest.Deny("keep working"))
	for n := 1; n <= 9; n++ {
		_, err := r.RunHook(t.Context(), id, nil)
		require.ErrorIs(t, err, hooks.ErrBlocked)
		out, _ := r.Dispatch(t.Context(), testreg.Event(hooks.KindStop))
		require.Equal(t, n < 9, out.Blocked, n)
	}
}

func TestARegistryThatIsNotOpenRefusesEverything(t *testing.T) {
	t.Parallel()
	closed := testreg.InMemory(t)
	require.NoError(t, closed.Close())
	all := []*hooks.Registry{closed, {}}
	failed := func(r *hooks.Registry, err error) {
		require.Error(t, err)
		all = append(all, r)
	}
	failed(hooks.Open(""))
	failed(hooks.Open(t.TempDir()))
	failed(hooks.Open(filepath.Join(t.TempDir(), "hooks.json"), hooks.WithRequiredFile()))
	for _, opt := range []hooks.Option{hooks.WithDefaultTimeout(0), hooks.WithRunLogSize(0), hooks.WithAutoReload(-1)} {
		failed(hooks.New(opt))
	}
	for _, r := range all {
		h := hooks.Hook{Name: "x", Kind: hooks.KindPreRun}
		_, dispatch := r.Dispatch(t.Context(), testreg.Event(hooks.KindPostRun))
		_, runHook := r.RunHook(t.Context(), hooks.BuiltinAudit, nil)
		_, register := r.Register(h)
		_, handle := r.Handle(h, hookstest.Pass().Run)
		for i, err := range []error{
			hookstest.Call(t, r, "t", `{}`).WantBlocked("closed").Err, dispatch, runHook, register, handle, r.Reload(), r.Remove("user:x"),
			r.Bind(hooks.BuiltinAudit, hookstest.Pass().Run), r.SetEnabled(hooks.BuiltinAudit, false), r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: hooks.BuiltinAudit, Order: new(1)}),
		} {
			assert.ErrorIs(t, err, hooks.ErrClosed, i)
		}
		assert.Empty(t, r.Runs(hooks.RunFilter{}))
		assert.NoError(t, r.Close())
	}
}

func TestNothingIsWrittenUntilThereIsSomethingToSave(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	r := testreg.InMemory(t, hooks.WithBuiltins())
	_, err := r.Register(hooks.Hook{Name: "x", Kind: hooks.KindPostRun})
	require.NoError(t, err)
	_, err = r.Dispatch(t.Context(), testreg.Event(hooks.KindPostRun))
	require.NoError(t, err)
	require.NoError(t, r.Reload())
	testreg.Info(t, r, "user:x")
	require.NoError(t, r.Close())

	r, err = hooks.Open("hooks.json")
	require.NoError(t, err)
	hookstest.Call(t, r, "t", `{}`).WantRan(`{}`)
	require.NoError(t, r.Close())
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestRegisterSavesEveryField(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t)
	for _, h := range []hooks.Hook{
		{
			Name: "Résumé <a> & \"b\"", Description: "two\nlines", Kind: hooks.KindPostTool, Order: -5, Disabled: true, Match: "shell", If: "shell(git *)",
			On: hooks.WhenFailure, Timeout: 1500 * time.Millisecond, OnFailure: hooks.FailureContinue, Async: true, Parallel: true,
			Command: "my guard", Args: []string{}, Dir: "sub", Env: map[string]string{"a": "1", "A": ""}, PassEnv: []string{"AWS_*"},
			Origin: &hooks.Origin{File: "settings.json", Order: 3},
		},
		{Name: "worker", Kind: hooks.KindPreRun, Command: "a | b", Shell: true, Mode: hooks.ModeWorker, Workers: 2, Disabled: true},
		{Name: "bound later", Kind: hooks.KindPreRun, Type: hooks.TypeRunner},
		{Name: "asks a model", Kind: hooks.KindStop, Prompt: "done?", Model: "small"},
	} {
		saved, err := r.Register(h)
		require.NoError(t, err)
		assert.False(t, saved.CreatedAt.IsZero())
		assert.Equal(t, saved, testreg.Info(t, testreg.OpenAgain(t, r), saved.ID).Hook)
	}
}

func TestIDs(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	register := func(name string) string {
		h, err := r.Register(hooks.Hook{Name: name, Kind: "workflow"})
		require.NoError(t, err)
		assert.Equal(t, 100, h.Order)
		assert.Equal(t, hooks.KindPostWorkflow, h.Kind)
		return h.ID
	}
	assert.Equal(t, []string{"user:my-guard", "user:my-guard-2", "user:my-guard-3"}, []string{register("My Guard"), register("my guard!"), register("My Guard")})
	require.NoError(t, r.Remove("user:my-guard-2"))
	assert.Equal(t, "user:my-guard-2", register("My Guard"))
	assert.Equal(t, "host:my-guard", hookstest.Handle(t, r, hooks.Hook{Name: "My Guard"}, hookstest.Pass()))
}

func TestRegisterRefusesABadHook(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"custom":[{"name":"old","kind":"stop"}]}`)
	before := testreg.ReadFile(t, r.Path())
	bad := map[string]func(*hooks.Hook){
		"name":       func(h *hooks.Hook) { h.Name = " " },
		"kind":       func(h *hooks.Hook) { h.Kind = "pre_tol" },
		"taken":      func(h *hooks.Hook) { h.ID = "user:old" },
		"user:":      func(h *hooks.Hook) { h.ID = hooks.BuiltinAudit },
		"Required":   func(h *hooks.Hook) { h.Required = true },
		"match":      func(h *hooks.Hook) { h.Match = "(" },
		`"if"`:       func(h *hooks.Hook) { h.If = "shell(" },
		"quote":      func(h *hooks.Hook) { h.Command = `guard "x` },
		"shell":      func(h *hooks.Hook) { h.Command = "a | b" },
		"timeout":    func(h *hooks.Hook) { h.Timeout = -1 },
		"async":      func(h *hooks.Hook) { h.Async = true },
		"on_failure": func(h *hooks.Hook) { h.OnFailure = "ignore" },
		"only one":   func(h *hooks.Hook) { h.Command, h.Prompt = "a", "b" },
		"dialect":    func(h *hooks.Hook) { h.Dialect = "klaude" },
	}
	if strconv.IntSize > 32 {
		bad["order"] = func(h *hooks.Hook) { h.Order = math.MaxInt }
	}
	for cause, spoil := range bad {
		h := hooks.Hook{Name: "new", Kind: hooks.KindPreTool}
		spoil(&h)
		_, err := r.Register(h)
		assert.ErrorContains(t, err, cause)
	}
	assert.Equal(t, before, testreg.ReadFile(t, r.Path()))
}

func TestOrderAndSwitches(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"custom":[{"name":"b","kind":"compact"},{"name":"a","kind":"compact"},{"name":"zero","kind":"compact","order":0}]}`)
	declare := func(r *hooks.Registry) {
		hookstest.Handle(t, r, hooks.Hook{Name: "c", Kind: hooks.KindCompact, Order: 50}, hookstest.Pass())
	}
	declare(r)
	assert.Equal(t, []string{"user:zero", "host:c", "user:a", "user:b"}, listedIDs(r, hooks.KindCompact))

	want := []string{"user:b", "user:a", "host:c", "user:zero"}
	require.NoError(t, r.Reorder(hooks.KindCompact, want...))
	assert.Equal(t, 30, testreg.Info(t, r, "host:c").Order)
	before := testreg.ReadFile(t, r.Path())
	assert.ErrorIs(t, r.Reorder(hooks.KindCompact, "user:zero", "user:nobody"), hooks.ErrNotFound)
	assert.ErrorContains(t, r.Reorder(hooks.KindCompact, "user:zero", "user:zero"), "twice")
	assert.ErrorContains(t, r.Reorder(hooks.KindCompact, "user:zero", hooks.BuiltinAudit), "post_run")
	assert.Equal(t, before, testreg.ReadFile(t, r.Path()))
	assert.Equal(t, want, listedIDs(r, hooks.KindCompact))

	// A process that does not declare the host's hook can still set it.
	other := testreg.OpenAgain(t, r)
	require.NoError(t, other.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: "host:c", Order: new(0)}))
	require.NoError(t, other.SetEnabled("user:a", false))
	require.NoError(t, r.Reload())
	out, err := r.Dispatch(t.Context(), testreg.Event(hooks.KindCompact))
	require.NoError(t, err)
	require.Len(t, out.Results, 3)
	assert.Equal(t, "host:c", out.Results[0].HookID)
	declare(other)
	assert.Equal(t, []string{"host:c", "user:b", "user:a", "user:zero"}, listedIDs(other, hooks.KindCompact))
}

func TestTheFileCannotTouchARequiredHook(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"overrides":{"host:must":{"enabled":false,"order":999},"host:may":{"enabled":false}}}`)
	hookstest.Handle(t, r, hooks.Hook{Name: "may", Order: 1}, hookstest.Deny("may"))
	id := hookstest.Handle(t, r, hooks.Hook{Name: "must", Order: 5, Required: true}, hookstest.Deny("must"))
	assert.ErrorContains(t, r.SetEnabled(id, false), "required")
	assert.ErrorContains(t, r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: id, Order: new(7)}), "required")
	assert.Equal(t, 5, testreg.Info(t, r, id).Order)
	hookstest.Call(t, r, "t", `{}`).WantBlocked("must")
}

func TestBind(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"custom":[
		{"name":"code","kind":"pre_tool","match":"a","type":"runner"},
		{"name":"command","kind":"pre_tool","match":"b","command":"./absent"}]}`)
	for id, tool := range map[string]string{"user:code": "a", "user:command": "b"} {
		hookstest.Call(t, r, tool, `{}`).WantBlocked("no verdict")
		require.NoError(t, r.Bind(id, hookstest.Allow().Run))
		require.NoError(t, r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: id, Order: new(1)}))
		hookstest.Call(t, r, tool, `{}`).WantVerdict(hooks.VerdictAllow)
		counters := testreg.Info(t, r, id).Counters
		assert.Equal(t, hooks.Counters{Runs: 2, Blocks: 1, Failures: 1, Time: counters.Time}, counters)
	}
	assert.ErrorIs(t, r.Bind("user:cod", hookstest.Pass().Run), hooks.ErrNotFound)
	assert.ErrorContains(t, r.Bind("user:code", nil), "nil")
	_, err := r.Handle(hooks.Hook{Name: "x", Kind: hooks.KindPreTool}, nil)
	assert.ErrorContains(t, err, "nil")
}

func TestARemovedHooksRunnerDoesNotPassToItsSuccessor(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*hooks.Registry) error{
		"Remove":  func(r *hooks.Registry) error { return r.Remove("user:guard") },
		"Replace": func(r *hooks.Registry) error { return r.Replace(func(hooks.Hook) bool { return true }) },
		"another process": func(r *hooks.Registry) error {
			require.NoError(t, testreg.OpenAgain(t, r).Remove("user:guard"))
			return r.Reload()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := testreg.OpenIn(t, t.TempDir(), `{"custom":[{"name":"guard","kind":"pre_tool"}]}`)
			require.NoError(t, r.Bind("user:guard", hookstest.Allow().Run))
			require.NoError(t, remove(r))
			hookstest.Register(t, r, hooks.Hook{Name: "guard"}, hookstest.Deny("the new guard"))
			hookstest.Call(t, r, "t", `{}`).WantBlocked("the new guard")
		})
	}
}

func TestRemove(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"custom":[{"name":"a","kind":"stop"},{"name":"a","kind":"stop"}]}`)
	for _, id := range []string{"user:a", hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindStop}, hookstest.Pass())} {
		require.NoError(t, r.Remove(id))
		assert.ErrorIs(t, r.Remove(id), hooks.ErrNotFound)
	}
	assert.Equal(t, []string{"user:a-2"}, listedIDs(testreg.OpenAgain(t, r), hooks.KindStop), "the other hook keeps its id")
	assert.ErrorContains(t, r.Remove(hooks.BuiltinAudit), "disable")
}

func TestReplace(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"custom":[{"name":"kept","kind":"stop"},{"name":"a","kind":"stop"},{"name":"b","kind":"stop"}]}`)
	old := func(h hooks.Hook) bool { return h.Name != "kept" }
	assert.Error(t, r.Replace(old, hooks.Hook{Name: "c", Kind: hooks.KindStop}, hooks.Hook{Name: "bad"}))
	assert.Panics(t, func() { _ = r.Replace(func(hooks.Hook) bool { panic("boom") }) })
	assert.Equal(t, []string{"user:a", "user:b", "user:kept"}, listedIDs(r, hooks.KindStop))
	require.NoError(t, r.Replace(old, hooks.Hook{Name: "b", Kind: hooks.KindStop}, hooks.Hook{Name: "kept", Kind: hooks.KindStop}))
	assert.Equal(t, []string{"user:b", "user:kept", "user:kept-2"}, listedIDs(testreg.OpenAgain(t, r), hooks.KindStop))
}

func TestARunnerMayCallTheRegistry(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t)
	testreg.AddRunner(t, r, hooks.Hook{}, func(ctx context.Context, _ *hooks.Context) error {
		_, err := r.Dispatch(ctx, testreg.Event(hooks.KindNotification))
		assert.NoError(t, err)
		assert.NoError(t, r.Remove("host:deny"))
		assert.NoError(t, r.SetEnabled("host:runner", false))
		assert.NoError(t, r.Reload())
		assert.Empty(t, r.Runs(hooks.RunFilter{}))
		return r.Close()
	})
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Deny("as when the dispatch began"))
	hookstest.Call(t, r, "t", `{}`).WantBlocked("as when the dispatch began")
}

func TestAGateHoldsWhileTheRegistryChanges(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t)
	gate := hookstest.Handle(t, r, hooks.Hook{Match: "shell"}, hookstest.Deny("no"))
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			for range 200 {
				hookstest.Call(t, r, "shell", `{}`).WantBlocked("no")
			}
		})
		wg.Go(func() {
			for i := range 5 {
				h, err := r.Register(hooks.Hook{Name: fmt.Sprint("h", g), Kind: hooks.KindPreTool})
				assert.NoError(t, err)
				assert.NoError(t, r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: gate, Order: new(98 + i)}))
				assert.NoError(t, r.Reload())
				assert.NoError(t, r.Remove(h.ID))
				r.Runs(hooks.RunFilter{})
			}
		})
	}
	wg.Wait()
	assert.EqualValues(t, 800, testreg.Info(t, r, gate).Blocks)
}

func TestABindingIsForTheHookThatItWasGivenTo(t *testing.T) {
	t.Parallel()
	file := func(fields string) string { return `{"custom":[{"name":"guard",` + fields + `}]}` }
	const runner, command = `"kind":"pre_tool","type":"runner"`, `"kind":"pre_tool","command":"./absent"`
	for _, tc := range []struct {
		first string
		then  []string
		holds bool
	}{
		{runner, []string{file(command)}, false},
		{runner, []string{file(`"kind":"pre_tool","url":"http://127.0.0.1:1"`)}, false},
		{command, []string{file(command + `,"args":["strict"]`)}, false},
		{`"kind":"post_tool","type":"runner"`, []string{file(runner)}, false},
		{runner, []string{`{}`, file(runner)}, false},
		{command, []string{file(command + `,"match":"t","order":1`)}, true},
		{runner, []string{file(`"kind":"pre_tool"`)}, true},
		{runner, []string{file(command), file(runner)}, true},
	} {
		r := testreg.OpenIn(t, t.TempDir(), file(tc.first))
		require.NoError(t, r.Bind("user:guard", hookstest.Allow().Run))
		for _, content := range tc.then {
			testreg.WriteFile(t, r.Path(), content, 0o600)
			require.NoError(t, r.Reload())
		}
		want := map[bool]hooks.Verdict{true: hooks.VerdictAllow, false: hooks.VerdictNone}[tc.holds]
		assert.Equal(t, want, hookstest.Call(t, r, "t", `{}`).Verdict(), "%+v", tc)
	}
}

func TestAHookHoldsAsSoonAsHandleReturns(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"overrides":{"host:gate-400":{"enabled":false}}}`)
	var hosts sync.WaitGroup
	for host := range 4 {
		hosts.Go(func() {
			for i := range 100 {
				call := hooks.ToolCall{Name: fmt.Sprint("t", host, "_", i)}
				h, err := r.Handle(hooks.Hook{Name: "gate", Kind: hooks.KindPreTool, Match: call.Name}, hookstest.Deny("no").Run)
				if assert.NoError(t, err) && i%10 == 9 {
					_, out, _ := hooks.BeforeTool(t.Context(), r, call)
					assert.Equal(t, h.ID != "host:gate-400", out.Blocked, h.ID)
				}
			}
		})
	}
	hosts.Wait()
	assert.Len(t, slices.DeleteFunc(r.List(), func(h hooks.Info) bool { return h.Source != hooks.SourceHost }), 400)
	require.NoError(t, r.Remove("host:gate-7"))
	assert.Equal(t, "host:gate-7", hookstest.Handle(t, r, hooks.Hook{Name: "gate"}, hookstest.Pass()))
}

func TestAnOrderOfZeroIsNoOrder(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"custom":[{"name":"first","kind":"stop","order":0},{"name":"late","kind":"stop","order":500}]}`)
	hook := func(name string) hooks.Hook { return hooks.Hook{Name: name, Kind: hooks.KindStop} }
	require.NoError(t, r.Replace(func(hooks.Hook) bool { return true }, hook("first"), hook("late"), hook("new")))
	_, err := r.Register(hook("registered"))
	require.NoError(t, err)
	_, err = r.Handle(hook("handled"), hookstest.Pass().Run)
	require.NoError(t, err)
	for id, want := range map[string]int{"user:first": 0, "user:late": 500, "user:new": 100, "user:registered": 100, "host:handled": 100} {
		assert.Equal(t, want, testreg.Info(t, r, id).Order, id)
	}
}
