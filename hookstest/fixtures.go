package hookstest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
)

// RunFixtures runs each fixture in and below dir as a subtest. A fixture is a
// JSON file with an event and the outcome to expect, written by hand or by an
// [agents.Recorder]:
//
//	{"version": 1, "tool": "shell", "args": {"command": "sudo ls"},
//	 "outcome": {"verdict": "deny", "reason": "no sudo"}}
//
// With HOOKS_UPDATE=1 in the environment, a fixture that does not hold is
// rewritten to expect what happened.
func RunFixtures(t *testing.T, r *hooks.Registry, dir string) {
	t.Helper()
	paths, err := agents.Fixtures(dir)
	if err != nil {
		t.Fatalf("hookstest: %v", err)
	}
	for _, path := range paths {
		name, _ := filepath.Rel(dir, path)
		t.Run(filepath.ToSlash(strings.TrimSuffix(name, ".json")), func(t *testing.T) {
			got, err := agents.Replay(t.Context(), r, path)
			switch {
			case err != nil:
				t.Fatal(err)
			case len(got.Changes) == 0:
			case os.Getenv("HOOKS_UPDATE") != "1":
				t.Errorf("%s:\n%s\n%s", path, strings.Join(got.Changes, "\n"),
					strings.Join(describe(got.Outcome.Results), "\n"))
			default:
				if err := got.Update(); err != nil {
					t.Fatal(err)
				}
				t.Logf("updated %s", path)
			}
		})
	}
}
