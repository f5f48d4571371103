package e2e

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

const postRun = hooks.KindPostRun

func runEnded(dir string, vars map[string]string) *hooks.Context {
	return &hooks.Context{Kind: postRun, Payload: map[string]any{"status": "ok"}, Vars: vars, Scope: hooks.Scope{Dir: dir}}
}

// finish announces a successful run in the directory "work", and returns the outcome
// without the built-ins.
func (g *rig) finish(ctx context.Context, vars map[string]string) hooks.Outcome {
	g.t.Helper()
	require.NoError(g.t, os.MkdirAll(g.at("work"), 0o755))
	out, err := g.Dispatch(ctx, runEnded(g.at("work"), vars))
	assert.Equal(g.t, out.Blocked, err != nil)
	out.Results = userResults(out)
	return out
}

func TestOnSuccessAndFailure(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	for _, on := range []hooks.When{hooks.WhenSuccess, hooks.WhenFailure} {
		g.add(hooks.Hook{Name: string(on), Kind: hooks.KindPostWorkflow, On: on, Command: "true"})
	}
	for status, want := range map[any]string{"ok": "success", "success": "success", "Completed": "success", "failed": "failure", "cancelled": "failure", nil: "failure"} {
		out, err := g.Dispatch(t.Context(), &hooks.Context{Kind: "workflow", Payload: map[string]any{"status": status}})
		require.NoError(t, err)
		require.Len(t, userResults(out), 1)
		assert.Equal(t, want, userResults(out)[0].Name, status)
	}
}

func TestAbortSkipsTheRest(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		opt    hooks.Option
		policy hooks.FailurePolicy
		aborts bool
	}{
		"by default":        {},
		"by the entry":      {policy: hooks.FailureBlock, aborts: true},
		"by the option":     {opt: hooks.WithAbortOnFailure(), aborts: true},
		"entry over option": {opt: hooks.WithAbortOnFailure(), policy: hooks.FailureContinue},
	} {
		t.Run(name, func(t *testing.T) {
			g := newRig(t, tc.opt)
			g.script(hooks.Hook{Kind: postRun, Order: 1, OnFailure: tc.policy}, "echo building; seq 100000; echo it broke; exit 3")
			g.add(hooks.Hook{Kind: postRun, Order: 2, Command: "true"})
			g.add(hooks.Hook{Kind: postRun, Order: 3, Job: &hooks.Job{Path: "h.sh"}})
			out := g.finish(t.Context(), nil)
			assert.Equal(t, tc.aborts, out.Blocked)
			assert.Equal(t, tc.aborts, len(out.Results) == 1)
			assert.Equal(t, tc.aborts, out.Job == nil)
			assert.Equal(t, 3, out.Results[0].Process.ExitCode)
			assert.NotZero(t, out.Results[0].Duration)
			assert.Regexp(t, `(?s)^building\n.*it broke\s*$`, out.Results[0].Output)
		})
	}
}

func TestVariables(t *testing.T) {
	t.Parallel()
	vars := map[string]string{"a": "x y", "again": "{a}", "sub": "work", "empty": "", "n": "2"}
	for name, tc := range map[string]struct {
		hook hooks.Hook
		want string
	}{
		"inside its word":  {hooks.Hook{Command: `printf [%s] {a} -{a}- {empty} {again}`}, "[x y][-x y-][][{a}]"},
		"args":             {hooks.Hook{Command: "printf", Args: []string{"[%s]", "{a}", "${a}", "{print $1}", "{a: .b}"}}, "[x y][${a}][{print $1}][{a: .b}]"},
		"env":              {hooks.Hook{Command: "printenv V", Env: map[string]string{"V": "{a}/{again}"}}, "x y/{a}"},
		"dir":              {hooks.Hook{Command: "pwd -P", Dir: "{sub}"}, "DIR/work"},
		"workspace":        {hooks.Hook{Command: "echo {workspace}"}, "DIR/work"},
		"shell":            {hooks.Hook{Command: `a=own; printf [%s] {a} "${a}" "$HOOK_VAR_A" | awk '{print}'`, Shell: true}, "[x y][own][x y]"},
		"past sh -c":       {hooks.Hook{Command: `sh -c 'echo "$1"' sh {a}`}, "x y"},
		"expr":             {hooks.Hook{Command: "expr {n} + 1", Shell: true}, "3"},
		"kept from jq":     {hooks.Hook{Command: "echo '{ a }'"}, "{ a }"},
		"not in a dialect": {hooks.Hook{Command: "echo {a}", Dialect: "lattice"}, "{a}"},
	} {
		t.Run(name, func(t *testing.T) {
			if program := map[string]string{"shell": "awk", "expr": "expr"}[name]; program != "" {
				testenv.Need(t, program)
			}
			g := newRig(t)
			tc.hook.Kind = postRun
			g.add(tc.hook)
			assert.Equal(t, strings.ReplaceAll(tc.want, "DIR/work", g.at("work")), strings.TrimSpace(g.finish(t.Context(), vars).Results[0].Output))
		})
	}
}

func TestRelativeWorkspaceIsTheAgents(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.add(hooks.Hook{Kind: postRun, Command: "printf %s {workspace}"})
	assert.Equal(t, g.at("work/sub"), g.finish(t.Context(), map[string]string{"workspace": "sub"}).Results[0].Output)
}

func TestUnknownVariableIsWarnedAboutOnce(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.add(hooks.Hook{Kind: postRun, Command: "printf %s {jobid}"})
	for range 3 {
		assert.Equal(t, "{jobid}", g.finish(t.Context(), nil).Results[0].Output)
	}
	assert.Equal(t, 1, strings.Count(g.get("warnings"), "{jobid}"))
}

func TestAutomationEntriesThatAreRefused(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	for _, h := range []hooks.Hook{
		{Kind: postRun, Command: "echo $(( {n} + 1 ))", Shell: true},
		{Kind: postRun, Command: "eval echo {n}", Shell: true},
		{Kind: postRun, Command: `sh -c "echo {n}"`, Shell: true},
		{Kind: postRun, Command: "sh -c 'echo {n}'"},
		{Kind: postRun, Command: "bash", Args: []string{"-lc", "echo {n}"}},
		{Kind: postRun, Job: &hooks.Job{}},
		{Kind: hooks.KindPreTool, Command: "true", Detach: true},
		{Kind: hooks.KindStop, Command: "true", Detach: true},
		{Kind: hooks.KindPreRun, Job: &hooks.Job{Path: "next"}},
	} {
		h.Name = "h"
		_, err := g.Register(h)
		assert.Error(t, err, "%+v", h)
	}
}

func TestValuesReachARealShellUnchanged(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.add(hooks.Hook{Kind: postRun, Dir: "{workspace}", Shell: true, Command: `printf '%s\0' {v} "<{v}>" '<{v}>' >got`})
	pieces := []string{" ", "'", `"`, `\`, "\n", "\t", ";", "&", "|", "*", "#", "~", "-n", "é", "\xff", "{v}", "$HOME", "$(touch x)", "`touch x`", ">x", "a"}
	if testenv.Windows { // whose environment holds only Unicode
		pieces = slices.DeleteFunc(pieces, func(piece string) bool { return piece == "\xff" })
	}
	random := rand.New(rand.NewPCG(1, 2))
	value := `a b'; $(touch x) "`
	for range 60 {
		require.Equal(t, hooks.StatusOK, g.finish(t.Context(), map[string]string{"v": value}).Results[0].Status)
		require.Equal(t, fmt.Sprintf("%s\x00<%[1]s>\x00<%[1]s>\x00", value), g.get("work/got"))
		files, err := os.ReadDir(g.at("work"))
		require.NoError(t, err)
		require.Len(t, files, 1, "%q ran something", value)
		value = ""
		for range random.IntN(8) {
			value += pieces[random.IntN(len(pieces))]
		}
	}
}

func TestDetach(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{Kind: postRun, Detach: true, Timeout: time.Millisecond}, holdUntilGo+"; cat; echo done >&2")
	first, second := g.finish(t.Context(), nil).Results[0].Process, g.finish(t.Context(), nil).Results[0].Process
	assert.NotEqual(t, first.LogPath, second.LogPath)
	require.NoError(t, g.Close())

	for _, p := range []*hooks.Process{first, second} {
		assert.Regexp(t, `^\d{8}T\d{6}Z-`, strings.TrimPrefix(p.LogPath, g.at("work/hooks")+string(filepath.Separator)))
		assert.True(t, testenv.Detached(p.PID))
	}
	g.put("go", "")
	for _, p := range []*hooks.Process{first, second} {
		require.Eventually(t, func() bool { return testenv.Reaped(p.PID) }, 20*time.Second, 5*time.Millisecond)
		assert.Regexp(t, `^\{"kind":"post_run".*\}\ndone\n$`, testreg.ReadFile(t, p.LogPath))
	}
}

func TestDetachThatCannotStart(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.add(hooks.Hook{Kind: postRun, Detach: true, Command: "./gone"})
	assert.Equal(t, hooks.StatusError, g.finish(t.Context(), nil).Results[0].Status)
	logs, _ := os.ReadDir(g.at("work/hooks"))
	assert.Empty(t, logs)
}

func init() {
	// A host that ends one run, and starts itself for each job that follows.
	children["one-run-host"] = func(args []string) error {
		r, _ := hooks.Open(args[0], hooks.WithJobRunner(func(ctx context.Context, job hooks.NextJob) error {
			if len(args) > 10 {
				return errors.New("the limit did not hold")
			}
			cmd := exec.CommandContext(ctx, os.Args[0], append(args, "deeper")...)
			cmd.Env, cmd.Stdout = append(os.Environ(), job.Chain.Environ()...), os.Stdout
			return cmd.Run()
		}))
		defer r.Close()
		c := runEnded(filepath.Dir(args[0]), nil)
		c.Payload["pad"] = strings.Repeat("x", 1<<20) // more than a pipe holds
		out, err := r.Dispatch(context.Background(), c)
		chain, _ := r.Chain(context.Background())
		fmt.Printf("%d:%s ", chain.Depth, userResults(out)[0].Status)
		return err
	}
}

func TestDetachedChildSurvivesItsHost(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{Kind: postRun, Detach: true}, holdUntilGo+"; [ $(wc -c) -gt 1000000 ] && echo whole >read")
	host := childCommand(t, "one-run-host", g.Path())
	out, err := host.CombinedOutput()
	require.NoError(t, err, string(out))
	g.put("go", "")
	g.lines("read", 1)
}

func TestChainLimitHoldsAcrossProcesses(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.add(hooks.Hook{Kind: postRun, Job: &hooks.Job{Path: "hooks.json"}})
	out, err := childCommand(t, "one-run-host", g.Path()).CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "5:skipped 4:ok 3:ok 2:ok 1:ok 0:ok ", string(out))

	host := childCommand(t, "one-run-host", g.Path())
	host.Env = append(host.Env, "HOOK_CHAIN=damaged")
	out, err = host.CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "0:error ", string(out), "a chain of unknown depth goes no further")
}

func TestJobsHandedBack(t *testing.T) {
	t.Setenv("HOOK_DEPTH", "3")
	g := newRig(t, hooks.WithChainLimit(2), hooks.WithAbortOnFailure())
	g.put("next.job", "")
	g.add(hooks.Hook{Kind: postRun, Order: 1, Shell: true, Command: `echo "$HOOK_DEPTH $HOOK_CHAIN"`})
	id := g.add(hooks.Hook{Kind: postRun, Order: 2, Async: true, OnFailure: hooks.FailureContinue, Job: &hooks.Job{Path: "{name}.job", Fresh: true}})
	g.add(hooks.Hook{Kind: postRun, Order: 3, Job: &hooks.Job{Path: "hooks.json"}})
	vars := map[string]string{"name": "next", "job_id": "root"}

	out := g.finish(t.Context(), vars)
	first := out.Job
	require.NotNil(t, first)
	assert.Equal(t, hooks.Job{Path: g.at("next.job"), Workspace: g.at("work"), Fresh: true}, first.Job)
	assert.Equal(t, id, first.HookID)
	assert.Equal(t, "4", strings.TrimSpace(out.Results[0].Output))
	assert.Equal(t, hooks.StatusSkipped, out.Results[2].Status)
	assert.Equal(t, hooks.Chain{ID: first.Chain.ID, Started: first.Chain.Started, Depth: 1, Parent: "root", Workspace: g.at("work"), Jobs: []string{first.Path}}, first.Chain)

	out = g.finish(first.Chain.Context(t.Context()), vars)
	assert.Contains(t, out.Results[0].Output, `1 {"id":"`+first.Chain.ID, "a job starts again at depth 0")
	require.NotNil(t, out.Job)

	out = g.finish(out.Job.Chain.Context(t.Context()), vars)
	assert.Nil(t, out.Job)
	assert.False(t, out.Blocked, "the limit fails nothing")
	assert.Equal(t, hooks.StatusSkipped, out.Results[2].Status)
	assert.Contains(t, out.Results[2].Detail, first.Chain.ID)
}
