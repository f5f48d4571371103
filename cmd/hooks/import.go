package main

import (
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
)

type importCmd struct {
	Source string `arg:"" optional:"" name:"file" help:"A settings file or a plugin's hooks/hooks.json; by default the agent's user, project and local files."`

	From            string `placeholder:"AGENT" complete:"agents" help:"One of ${agents}; needed unless the file's path names it."`
	Project         string `placeholder:"DIR" help:"The directory in which the hooks will run."`
	Permissions     bool   `help:"Turn Claude Code's permissions, or Codex's .rules files, into rules."`
	DryRun          bool   `help:"Show the change without making it."`
	SkipUnsupported bool   `help:"Leave out a gate that cannot run here, instead of failing."`
	FailOpen        bool   `help:"Let the tool run when a gate fails, as the agents do."`
	Prestart        bool   `help:"Start each command ahead of its call."`
}

func (importCmd) Help() string {
	return `Importing runs nothing. To follow a change in the source, import again.

Examples:

	hooks import --from claude --permissions
	hooks import .gemini/settings.json --dry-run`
}

type importedHook struct {
	Change string     `json:"change"`
	Hook   hooks.Info `json:"hook"`
}

func (c importCmd) Run(a *app) error {
	r, err := a.openOrStart()
	if err != nil {
		return err
	}
	if c.Project == "" && c.Source == "" {
		c.Project = a.root
	}
	done, err := agents.Import(r, agents.ImportOptions{
		Agent: agents.Agent(c.From), File: c.Source, Project: c.Project, Permissions: c.Permissions,
		DryRun: c.DryRun, SkipUnsupported: c.SkipUnsupported, FailOpen: c.FailOpen, Prestart: c.Prestart,
	})
	if err != nil {
		return err
	}
	all := []importedHook{}
	var rows [][]string
	for _, part := range []struct {
		change string
		hooks  []hooks.Hook
	}{{"added", done.Added}, {"changed", done.Changed}, {"unchanged", done.Unchanged}, {"removed", done.Removed}} {
		for _, h := range part.hooks {
			info := conceal(r, &hooks.Info{Hook: h, Source: hooks.SourceUser, Removable: true, Executable: true})
			all = append(all, importedHook{part.change, *info})
			rows = append(rows, []string{part.change, h.ID, state(info), h.Match, action(info)})
		}
	}
	for _, rule := range done.Rules {
		patterns := strings.Join(append([]string{rule.If}, rule.Or...), " or ")
		rows = append(rows, []string{"rule", rule.ID, rule.Action.String(), r.Redact(patterns), rule.Where})
	}
	return a.report(struct {
		Files   []string       `json:"files"`
		Hooks   []importedHook `json:"hooks"`
		Rules   []hooks.Rule   `json:"rules,omitempty"`
		Notices []string       `json:"notices"`
		DryRun  bool           `json:"dry_run"`
	}{orEmpty(done.Files), all, done.Rules, orEmpty(done.Notices), c.DryRun}, func() {
		a.table(rows...)
		for _, notice := range done.Notices {
			a.line("note: %s", notice)
		}
		verb := "imported"
		if c.DryRun {
			verb = "would import"
		}
		what := count(len(all)-len(done.Removed), "hook")
		if c.Permissions {
			what += " and " + count(len(done.Rules), "rule")
		}
		a.line("%s %s from %s", verb, what, count(len(done.Files), "file"))
	})
}
