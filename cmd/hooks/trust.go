package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/hooks/hooks/internal/cli/trust"
	"github.com/hooks/hooks/internal/rawjson"
)

type trustCmd struct {
	Dir    string `arg:"" optional:"" type:"existingdir" help:"The project, or a directory in it; here by default."`
	DryRun bool   `xor:"how" help:"Show what needs trust, and record nothing."`
	Ignore bool   `xor:"how" help:"Go on without what is not trusted, now or later."`
	Revoke bool   `xor:"how" help:"Take all trust back."`
}

func (trustCmd) Help() string {
	return `After "hooks install --scope user --discover", a project's deny and ask rules hold at once. Its
commands, URLs and allow rules wait for this. An entry or a script that changes needs it again.

Examples:

	hooks trust --dry-run
	hooks trust
	hooks trust --ignore`
}

func (c trustCmd) Run(a *app) error {
	file := trust.Find(cmp.Or(c.Dir, "."))
	if file == "" {
		return errors.New("there is no hooks.json in this directory or above it: run this in the project")
	}
	project, err := trust.Open(a.ctx, file)
	if err != nil {
		return err
	}
	items, err := project.Items(a.ctx)
	done := "trusted"
	switch { // a file that is broken can still be ignored
	case c.Ignore:
		done, err = "ignoring what is not trusted in", project.Ignore(a.ctx)
	case c.Revoke:
		done = "no longer trusted:"
		items = nil
		err = project.Trust(a.ctx, nil)
	case c.DryRun:
		done = "nothing was recorded for"
	case err == nil:
		err = project.Trust(a.ctx, items)
	}
	if err != nil {
		return err
	}
	return a.report(struct {
		Root    string       `json:"root"`
		Items   []trust.Item `json:"items"` // as they stood before
		Ignored bool         `json:"ignored"`
	}{project.Root, orEmpty(items), project.Ignored()}, func() {
		for _, item := range items {
			a.printItem(item)
		}
		a.line("%s %s", done, filepath.Join(project.Root, filepath.Base(file)))
	})
}

// printItem masks and cuts nothing: the user has to see all that would run.
func (a *app) printItem(item trust.Item) {
	state := "new or changed"
	if item.Trusted {
		state = "trusted already"
	}
	a.line("%s (%s)", item.ID, state)
	var rows [][]string
	for key, value := range rawjson.Members(string(item.Entry)) {
		rows = append(rows, []string{"  " + key, rawjson.Text(value)})
	}
	if item.Scripts != nil {
		rows = append(rows, []string{"  scripts", strings.Join(item.Scripts, ", ")})
	}
	a.table(rows...)
	a.line("")
}
