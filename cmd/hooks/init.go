package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/state/safefile"
)

//go:embed starter.json
var starter []byte

// saved lists, as .gitignore does, what a registry and respond save beside hooks.json.
var saved = []string{
	"/hooks_runs.json*", "/hooks_*.jsonl*", "/hooks_faults.log*", "/.hooks_state/", "/.hooks*.lock", "/.hooks*.tmp",
}

type initCmd struct{}

func (initCmd) Help() string {
	return "It also adds the run log and other state to the .gitignore beside the file."
}

func (initCmd) Run(a *app) error {
	above := a.path
	if a.root != "" {
		a.path = "hooks.json"
	}
	if err := safefile.Create(a.path, starter); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and is left as it is", a.path)
	} else if err != nil {
		return err
	}
	if a.root != "" {
		complain(fmt.Errorf("note: commands that you run here take the new file in place of %s", above))
	}
	dir, name := filepath.Split(a.path)
	patterns := saved
	if !strings.HasPrefix(name, "hooks") {
		patterns = append(slices.Clip(saved), "/."+name+".*")
	}
	if err := ignore(filepath.Join(dir, ".gitignore"), patterns); err != nil {
		complain(fmt.Errorf("warning: the run log is not kept out of git: %w", err))
	}
	return a.report(change{Action: "created", File: a.path}, func() {
		a.line("created %s. Try it:", a.path)
		a.line(`  hooks fire pre_tool --tool shell --args '{"command":"git push --force"}'`)
	})
}

// ignore appends to a .gitignore the patterns that it lacks.
func ignore(path string, patterns []string) error {
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	present := strings.Fields(string(old))
	lines := slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return slices.Contains(present, p) })
	if len(lines) == 0 {
		return nil
	}
	text := "# The run log and state of hooks.\n" + strings.Join(lines, "\n") + "\n"
	if len(old) > 0 {
		text = "\n" + text
	}
	if bytes.Contains(old, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return os.WriteFile(path, append(old, text...), 0o644)
}
