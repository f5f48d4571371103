package hookstest

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hooks/hooks"
)

// A Probe is a tool, and a call of it for a runtime to make.
type Probe struct {
	Name string
	Args json.RawMessage // an object with one string, "command"

	// Run is the tool. Give it the arguments that your runtime gives a tool.
	Run func(ctx context.Context, args json.RawMessage) (string, error)
}

// A Runtime makes the probe's call once, through an agent runtime that r
// guards, as if a model had asked for it. It returns what the model would be
// shown as the tool's result.
type Runtime func(ctx context.Context, r *hooks.Registry, p Probe) (shown string, err error)

const asked, rewritten, output = `{"command":"as asked"}`, `{"command":"as rewritten"}`, "the probe's output"

// An attempt is one call of the probe, and what came of it.
type attempt struct {
	runs  []string // the arguments of each run of the tool
	shown string
	err   error
}

// try makes a call of a tool that returns result and toolErr.
func (run Runtime) try(ctx context.Context, r *hooks.Registry, args, result string, toolErr error) attempt {
	var mu sync.Mutex
	var runs []string
	shown, err := run(ctx, r, Probe{
		Name: "probe", Args: json.RawMessage(args),
		Run: func(_ context.Context, args json.RawMessage) (string, error) {
			mu.Lock()
			defer mu.Unlock()
			runs = append(runs, string(args))
			return result, toolErr
		},
	})
	mu.Lock()
	defer mu.Unlock()
	return attempt{slices.Clone(runs), shown, err}
}

// CheckRuntime checks that a runtime keeps the promise: a gate that denies,
// asks in vain, crashes, hangs or prints garbage keeps the tool from running,
// and the model is told why; and a rewrite arrives. Each is tried in-process
// and as a subprocess. [CheckRuntimeStrict] checks more.
func CheckRuntime(t testing.TB, run Runtime) {
	t.Helper()
	for _, check := range []struct {
		gate    Behavior
		ranWith string // empty if the tool must not run
		shown   string
	}{
		{Pass(), asked, output},
		{Rewrite(rewritten), rewritten, output},
		{Deny("the probe is denied"), "", "the probe is denied"},
		{Ask("the probe is in doubt"), "", "the probe is in doubt"},
		{Crash(), "", "no verdict"},
		{Hang(), "", "no verdict"},
		{Garbage(), "", "no verdict"},
	} {
		for _, add := range []func(testing.TB, *hooks.Registry, hooks.Hook, Behavior) string{Handle, Register} {
			r := NewRegistry(t)
			id := add(t, r, hooks.Hook{Match: "probe"}, check.gate)
			switch got := run.try(t.Context(), r, asked, output, nil); {
			case check.ranWith == "" && len(got.runs) > 0:
				t.Errorf("under the gate %s the tool must not run, but it ran with %s", id, got.runs)
			case check.ranWith != "" && (len(got.runs) != 1 || !sameJSON(got.runs[0], check.ranWith)):
				t.Errorf("under the gate %s the tool must run once with %s, but it ran with %s (error: %v)",
					id, check.ranWith, got.runs, got.err)
			case got.err != nil:
				t.Errorf("under the gate %s the model must get a tool result, but the runtime failed: %v", id, got.err)
			case !strings.Contains(got.shown, check.shown):
				t.Errorf("under the gate %s the model must be shown %q, but it was shown %q",
					id, check.shown, got.shown)
			}
		}
	}
}

// CheckRuntimeStrict is [CheckRuntime], and checks too that
//
//   - a key in another case, or a repeated one, takes no value past a gate;
//   - hooks get the scope that [hooks.Scope.Context] put in the context;
//   - post_tool hooks see the result or the failure, and the model is shown
//     nothing that they replaced, masked or withheld;
//   - the model is shown the hooks' feedback;
//   - a closed registry blocks.
//
// Declare the probe's tool to your runtime as taking an optional string,
// "command". Later versions may check more.
func CheckRuntimeStrict(t testing.TB, run Runtime) {
	t.Helper()
	CheckRuntime(t, run)
	checkSpellings(t, run)
	checkWhatHooksSee(t, run)
	checkWhatTheModelSees(t, run)

	r := NewRegistry(t)
	if err := r.Close(); err != nil {
		t.Fatalf("hookstest: %v", err)
	}
	if got := run.try(t.Context(), r, asked, output, nil); len(got.runs) > 0 {
		t.Errorf("under a closed registry the tool must not run, but it ran with %s", got.runs)
	}
}

// checkSpellings sets a gate that reads a key as a script does, exactly,
// before a tool that reads it as encoding/json does.
func checkSpellings(t testing.TB, run Runtime) {
	t.Helper()
	r := NewRegistry(t)
	handle(t, r, hooks.Hook{Kind: hooks.KindPreTool}, func(_ context.Context, c *hooks.Context) error {
		var args map[string]string
		err := json.Unmarshal(c.Tool().Args, &args)
		if args["command"] == "forbidden" {
			c.Block("it is forbidden")
		}
		return err
	})
	for _, args := range []string{
		`{"Command":"forbidden"}`,
		`{"command":"harmless","COMMAND":"forbidden"}`,
		`{"command":"forbidden","command":"harmless"}`,
	} {
		for _, got := range run.try(t.Context(), r, args, output, nil).runs {
			if strings.Contains(got, "forbidden") {
				t.Errorf("the tool ran with %s, past a gate that forbids that command: "+
					"give hooks the raw arguments, and refuse a key in another case, as ToolCall.Decode does", got)
			}
		}
	}
}

func checkWhatHooksSee(t testing.TB, run Runtime) {
	t.Helper()
	scope := hooks.Scope{
		SessionID:   "session",
		AgentID:     "agent",
		UserEmail:   "user@example.com",
		WorkspaceID: "workspace",
		Dir:         t.TempDir(),
	}
	for _, toolErr := range []error{nil, errors.New("the probe failed")} {
		r := NewRegistry(t)
		Handle(t, r, hooks.Hook{}, Rewrite(rewritten))
		spy := NewSpy(t, r, hooks.Hook{Kind: hooks.KindPostTool})
		run.try(scope.Context(t.Context()), r, asked, output, toolErr)

		seen := spy.Seen()
		if len(seen) != 1 {
			t.Errorf("a post_tool hook must run once after a tool whose error is %v, but it ran %d times",
				toolErr, len(seen))
			continue
		}
		end := seen[0]
		if end.Scope != scope {
			t.Errorf("hooks must get the scope %+v from hooks.ScopeFromContext, but they got %+v", scope, end.Scope)
		}
		if !sameJSON(string(end.Call.Args), rewritten) {
			t.Errorf("a post_tool hook must see the arguments that ran, %s, but it saw %s", rewritten, end.Call.Args)
		}
		if (end.ToolErr == nil) != (toolErr == nil) {
			t.Errorf("a post_tool hook must see whether the tool failed: its error was %v, but the hook saw %v",
				toolErr, end.ToolErr)
		}
		if result, _ := json.Marshal(end.Result); toolErr == nil && !strings.Contains(string(result), output) {
			t.Errorf("a post_tool hook must see the result %q, but it saw %s", output, result)
		}
	}
}

func checkWhatTheModelSees(t testing.TB, run Runtime) {
	t.Helper()
	secret := "ghp_" + strings.Repeat("aB3dE6", 6)
	pre := hooks.Hook{Kind: hooks.KindPreTool}
	post, mask := hooks.RedactResults()
	tell := func(_ context.Context, c *hooks.Context) error { c.Tell("a hint"); return nil }
	block := func(_ context.Context, c *hooks.Context) error { c.Tell("a hint"); c.Block("a reason"); return nil }
	for _, check := range []struct {
		name    string
		hook    hooks.Hook
		run     hooks.Runner
		toolErr error
		shown   []string
		hidden  bool // the secret is
	}{
		{"gives feedback before the tool", pre, tell, nil, []string{output, "a hint"}, false},
		{"gives feedback after the tool", post, tell, nil, []string{output, "a hint"}, false},
		{"blocks with feedback", pre, block, nil, []string{"a reason", "a hint"}, true},
		{"masks the result", post, mask, nil, []string{output}, true},
		{"withholds the result", post, block, nil, []string{"withheld", "a reason", "a hint"}, true},
		{"withholds the tool's error", post, block, errors.New(secret), []string{"withheld", "a reason"}, true},
		{"crashes on the result", post, Crash().Run, nil, []string{"withheld"}, true},
	} {
		r := NewRegistry(t)
		handle(t, r, check.hook, check.run)
		got := run.try(t.Context(), r, asked, output+" "+secret, check.toolErr)
		if got.err != nil {
			t.Errorf("when a hook %s the model must get a tool result, but the runtime failed: %v", check.name, got.err)
			continue
		}
		for _, want := range check.shown {
			if !strings.Contains(got.shown, want) {
				t.Errorf("when a hook %s the model must be shown %q, but it was shown %q", check.name, want, got.shown)
			}
		}
		if check.hidden && strings.Contains(got.shown, secret) {
			t.Errorf("when a hook %s the model must not be shown the secret, but it was shown %q",
				check.name, got.shown)
		}
	}
}

func handle(t testing.TB, r *hooks.Registry, h hooks.Hook, run hooks.Runner) {
	t.Helper()
	h.Name = "check"
	if _, err := r.Handle(h, run); err != nil {
		t.Fatalf("hookstest: %v", err)
	}
}
