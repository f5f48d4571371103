package main

import (
	"fmt"
	"io/fs"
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
	Agent    string `placeholder:"NAME" complete:"agents" help:"One of ${agents}."`
	Scope    string `enum:"project,user," default:"" placeholder:"SCOPE" help:"Whose settings: project (the default) or user."`
	Settings string `placeholder:"FILE" help:"The settings file, instead of a scope."`
	Discover bool   `help:"With --scope user: add each project's hooks.json below the file, which is then ~/.config/hooks/hooks.json by default."`
}

func (f settingsFlags) options(project string) agents.InstallOptions {
	return agents.InstallOptions{
		Agent:    agents.Agent(f.Agent),
		User:     f.Scope == "user",
		Settings: f.Settings,
		Project:  project,
		Discover: f.Discover,
	}
}

// choose finds the hooks file that the settings are about. For the user's settings
// that is the user's file, if they have its handlers and none for the one here.
func (f settingsFlags) choose(a *app) {
	installed := func(path string) bool {
		opts := f.options(a.root)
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
	MCP      string        `name:"mcp" placeholder:"FILE" help:"Instead of an agent: put the proxy before each MCP server in these settings."`
	Portable bool          `help:"Write no absolute path, so that the settings can be committed: hooks comes from PATH."`
	Shell    string        `help:"Write the handlers for sh or powershell; by default, for what the agent runs here."`
	Deadline time.Duration `help:"How long the hooks get for one call; 25s by default."`
	FailOpen bool          `help:"Let the tool run when the hooks cannot be asked."`
	DryRun   bool          `help:"Print the diff without making it."`
}

func (installCmd) Help() string {
	return `Run it again after adding hooks of a new kind, or moving this program or the project.

Examples:

	hooks install --agent claude --dry-run
	hooks install --agent claude --portable
	hooks -f ~/policy/hooks.json install --agent codex --scope user
	hooks install --agent claude --scope user --discover
	hooks install --mcp .mcp.json`
}

func (c installCmd) Run(a *app) error {
	if c.MCP != "" {
		return c.installProxy(a)
	}
	if c.Agent == "" {
		return errNoTarget
	}
	r, err := c.open(a)
	if err != nil {
		return err
	}
	opts := c.options(a.root)
	opts.Portable = c.Portable
	opts.Shell = agents.Shell(c.Shell)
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
	if edit.Replaced != "" {
		edit.Notice = strings.TrimSpace("the handlers for " + edit.Replaced + " are pointed at this project's file. " +
			edit.Notice)
	}
	return a.reportEdit(edit, "installed in", c.DryRun, nil)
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
	MCP    string `name:"mcp" placeholder:"FILE" help:"Instead of an agent: take the proxy out of these settings."`
	DryRun bool   `help:"Print the diff without making it."`
}

func (c uninstallCmd) Run(a *app) error {
	if c.MCP != "" {
		return c.uninstallProxy(a)
	}
	if c.Agent == "" {
		return errNoTarget
	}
	c.choose(a)
	opts := c.options(a.setUpRoot())
	opts.DryRun = c.DryRun
	edit, err := agents.Uninstall(a.path, opts)
	if err != nil {
		return err
	}
	return a.reportEdit(edit, "uninstalled from", c.DryRun, a.leftBehind(edit, opts.Project))
}

// A leftover is a file that uninstall does not touch.
type leftover struct {
	Path string `json:"path"`
	What string `json:"what"`
}

// leftBehind lists the hooks file, what is saved beside it, and the handlers that still hold in the project.
func (a *app) leftBehind(edit agents.Edit, project string) (left []leftover) {
	policy, _ := filepath.Abs(a.path) // as uninstall has just done
	if exists(policy) {
		left = append(left, leftover{policy, "the policy"})
	}
	dir := filepath.Dir(policy)
	for _, pattern := range saved {
		names, _ := fs.Glob(os.DirFS(dir), strings.Trim(pattern, "/")) // the patterns are valid
		for _, name := range names {
			left = append(left, leftover{filepath.Join(dir, name), "a record or state"})
		}
	}
	ignored := filepath.Join(dir, ".gitignore")
	if data, _ := os.ReadFile(ignored); strings.Contains(string(data), saved[0]) {
		left = append(left, leftover{ignored, "the lines that init added"})
	}
	setups, _ := agents.Setups(project) // settings that cannot be read have no handler that works
	for _, s := range setups {
		if s.Settings != edit.File || !safefile.Same(s.Policy, policy) {
			left = append(left, leftover{s.Settings, fmt.Sprintf("%s still asks %s", s.Agent, s.Policy)})
		}
	}
	return left
}

func (a *app) reportEdit(edit agents.Edit, done string, dryRun bool, left []leftover) error {
	diff := ""
	if dryRun {
		before, _ := text.Decode(edit.Before)
		after, _ := text.Decode(edit.After)
		diff = udiff.Unified(edit.File, edit.File, string(before), string(after))
	}
	return a.report(struct {
		File    string     `json:"file"`
		Changed bool       `json:"changed"`
		DryRun  bool       `json:"dry_run"`
		Diff    string     `json:"diff,omitempty"`
		Notice  string     `json:"notice,omitempty"`
		Left    []leftover `json:"left,omitempty"`
	}{edit.File, edit.Changed(), dryRun, diff, edit.Notice, left}, func() {
		a.printDiff(diff)
		switch {
		case !edit.Changed():
			a.line("nothing to change in %s", edit.File)
		case !dryRun:
			a.line("%s %s", done, edit.File)
		}
		if edit.Notice != "" {
			a.line("note: %s", edit.Notice)
		}
		for _, l := range left {
			a.line("left: %s (%s)", l.Path, l.What)
		}
	})
}
