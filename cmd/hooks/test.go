package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
)

type testCmd struct {
	Dir    string `arg:"" help:"A directory of fixtures or recordings, or one of them."`
	Update bool   `help:"Make each fixture that does not hold expect what happened."`
}

func (testCmd) Help() string {
	return `Exits 1 if a fixture does not hold. The hooks really run; nothing goes to the run log. A fixture:

	{"version": 1, "tool": "shell", "args": {"command": "git push --force"}, "outcome": {"verdict": "ask"}}`
}

type tested struct {
	Fixture string   `json:"fixture"`
	State   string   `json:"state"` // ok, FAIL or updated
	Changes []string `json:"changes,omitempty"`
}

func (c testCmd) Run(a *app) error {
	paths, err := agents.Fixtures(c.Dir)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "hooks-test-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	r, err := a.openCopy(scratch)
	if err != nil {
		return err
	}
	defer r.Close()

	var all []tested
	var rows [][]string
	failed := 0
	for _, path := range paths {
		t := tested{Fixture: path, State: "ok"}
		got, err := agents.Replay(a.ctx, r, path)
		if a.ctx.Err() != nil {
			return a.ctx.Err() // what was cut short must not become an expectation
		}
		if err == nil && len(got.Changes) > 0 {
			t.State, t.Changes = "FAIL", got.Changes
			if c.Update {
				t.State, err = "updated", got.Update()
			}
		}
		if err != nil {
			t.State, t.Changes = "FAIL", []string{strings.TrimPrefix(err.Error(), path+": ")}
		}
		if t.State == "FAIL" {
			failed++
		}
		all, rows = append(all, t), append(rows, []string{t.State, path, strings.Join(t.Changes, "; ")})
	}
	err = a.report(all, func() {
		a.table(rows...)
		a.line("%d passed, %d failed", len(all)-failed, failed)
	})
	if err == nil && failed > 0 {
		return exitCode(1)
	}
	return err
}

// openCopy opens a copy of the hooks file in dir, so that what the registry
// saves stays out of the real logs.
func (a *app) openCopy(dir string) (*hooks.Registry, error) {
	if _, err := a.open(hooks.WithRequiredFile()); err != nil {
		return nil, err
	}
	copied := filepath.Join(dir, filepath.Base(a.path))
	data, err := os.ReadFile(a.path)
	if err == nil {
		err = os.WriteFile(copied, data, 0o600)
	}
	if err != nil {
		return nil, err
	}
	return hooks.Open(copied, hooks.WithRequiredFile(), hooks.WithDir(filepath.Dir(a.path)),
		hooks.WithCopyDir(filepath.Join(dir, "copies")))
}
