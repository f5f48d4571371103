package hookstest

import (
	"context"
	"encoding/json"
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

// CheckRuntime checks that a runtime keeps the promise: a gate that denies,
// asks in vain, crashes, hangs or prints garbage keeps the tool from running,
// and the model is told why; and a rewrite arrives. Each is tried in-process
// and as a subprocess.
func CheckRuntime(t testing.TB, run Runtime) {
	t.Helper()
	const asked, rewritten, output = `{"command":"as asked"}`, `{"command":"as rewritten"}`, "the probe's output"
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

			var mu sync.Mutex
			var runs []string
			shown, err := run(t.Context(), r, Probe{
				Name: "probe", Args: json.RawMessage(asked),
				Run: func(_ context.Context, args json.RawMessage) (string, error) {
					mu.Lock()
					defer mu.Unlock()
					runs = append(runs, string(args))
					return output, nil
				},
			})
			mu.Lock()
			got := slices.Clone(runs)
			mu.Unlock()

			switch {
			case check.ranWith == "" && len(got) > 0:
				t.Errorf("under the gate %s the tool must not run, but it ran with %s", id, got)
			case check.ranWith != "" && (len(got) != 1 || !sameJSON(got[0], check.ranWith)):
				t.Errorf("under the gate %s the tool must run once with %s, but it ran with %s (error: %v)", id, check.ranWith, got, err)
			case err != nil:
				t.Errorf("under the gate %s the model must get a tool result, but the runtime failed: %v", id, err)
			case !strings.Contains(shown, check.shown):
				t.Errorf("under the gate %s the model must be shown %q, but it was shown %q", id, check.shown, shown)
			}
		}
	}
}
