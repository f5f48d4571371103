package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/text"
)

// settingsFlags choose one of an agent's settings files.
type settingsFlags struct {
	Agent    string `required:"" placeholder:"NAME" help:"claude, letta, codex, gemini, copilot or cursor."`
	Scope    string `enum:"project,user" default:"project" help:"Whose settings: project (the current directory's) or user."`
	Settings string `placeholder:"FILE" help:"The settings file, instead of a scope."`
	Discover bool   `help:"With --scope user: add each project's hooks.json below the file, which is then ~/.config/hooks/hooks.json by default."`
}

func (f settingsFlags) options() agents.InstallOptions {
	return agents.InstallOptions{
		Agent:    agents.Agent(f.Agent),
		User:     f.Scope == "user",
		Settings: f.Settings,
		Discover: f.Discover,
	}
}

// choose finds the hooks file that the settings are about. For the user's settings
// that is the user's file, if they have its handlers and none for the one here.
func (f settingsFlags) choose(a *app) {
	installed := func(path string) bool {
		opts := f.options()
		opts.DryRun = true
		edit, err := agents.Uninstall(path, opts)
		return err == nil && edit.Changed()
	}
	if f.Discover || f.Scope == "user" && !installed(a.path) && installed(userFile()) {
		a.takeUserFile()
	}
}

type installCmd struct {
	settingsFlags
	Portable bool          `help:"Write no absolute path, so that the settings can be committed: hooks comes from PATH."`
	Deadline time.Duration `help:"How long the hooks get for one call; 25s by default."`
	FailOpen bool          `help:"Let the tool run when the hooks cannot be asked."`
	DryRun   bool          `help:"Print the diff without making it."`
}

func (installCmd) Help() string {
	return `Run it again after adding hooks of a new kind, or moving this program.

Examples:

	hooks install --agent claude --dry-run
	hooks install --agent claude --portable
	hooks -f ~/policy/hooks.json install --agent codex --scope user
	hooks install --agent claude --scope user --discover`
}

func (c installCmd) Run(a *app) error {
	r, err := c.open(a)
	if err != nil {
		return err
	}
	opts := c.options()
	opts.Portable = c.Portable
	opts.Deadline = c.Deadline
	opts.FailOpen = c.FailOpen
	opts.DryRun = c.DryRun
	edit, err := agents.Install(r, opts)
	if err != nil {
		return err
	}
	if c.Discover {
		edit.Notice = strings.TrimSpace("your policy for all projects is " + r.Path() + ". " + edit.Notice)
	}
	return a.reportEdit(edit, "installed in", c.DryRun)
}

// open gives a user who has no policy for all projects the one that init writes.
func (c installCmd) open(a *app) (*hooks.Registry, error) {
	if !c.Discover || c.Scope != "user" || a.named {
		return a.open()
	}
	a.takeUserFile()
	if !exists(a.path) {
		if c.DryRun {
			return nil, fmt.Errorf("%s does not exist yet: without --dry-run, install writes a starter policy there",
				a.path)
		}
		if err := os.MkdirAll(filepath.Dir(a.path), 0o700); err != nil {
			return nil, err
		}
		if err := safefile.Create(a.path, starter); err != nil {
			return nil, err
		}
	}
	return a.open()
}

type uninstallCmd struct {
	settingsFlags
	DryRun bool `help:"Print the diff without making it."`
}

func (c uninstallCmd) Run(a *app) error {
	c.choose(a)
	opts := c.options()
	opts.DryRun = c.DryRun
	edit, err := agents.Uninstall(a.path, opts)
	if err != nil {
		return err
	}
	return a.reportEdit(edit, "uninstalled from", c.DryRun)
}

func (a *app) reportEdit(edit agents.Edit, done string, dryRun bool) error {
	diff := ""
	if dryRun {
		before, _ := text.Decode(edit.Before)
		after, _ := text.Decode(edit.After)
		diff = udiff.Unified(edit.File, edit.File, string(before), string(after))
	}
	return a.report(struct {
		File    string `json:"file"`
		Changed bool   `json:"changed"`
		DryRun  bool   `json:"dry_run"`
		Diff    string `json:"diff,omitempty"`
		Notice  string `json:"notice,omitempty"`
	}{edit.File, edit.Changed(), dryRun, diff, edit.Notice}, func() {
		for line := range strings.Lines(diff) {
			a.line("%s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
		}
		switch {
		case !edit.Changed():
			a.line("nothing to change in %s", edit.File)
		case !dryRun:
			a.line("%s %s", done, edit.File)
		}
		if edit.Notice != "" {
			a.line("note: %s", edit.Notice)
		}
	})
}

type statusCmd struct{ settingsFlags }

func (statusCmd) Help() string { return `Exits 0 if the state is "installed", and else 1.` }

func (c statusCmd) Run(a *app) error {
	c.choose(a)
	r, err := a.open()
	if err != nil {
		return err
	}
	status, err := agents.InstallStatus(r, c.options())
	if err != nil {
		return err
	}
	err = a.report(status, func() {
		a.line("%s: %s", status.File, status.State)
		if status.Advice != "" {
			a.line("%s", status.Advice)
		}
	})
	if err == nil && status.State != agents.StateInstalled {
		return exitCode(1)
	}
	return err
}
