package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/text"
)

type undoCmd struct {
	Words []string `arg:"" optional:"" name:"call-or-path" complete:"copies" help:"The id of a call or of its copy, and then any files or directories."`

	List   bareFlag `help:"Show the calls that have copies, and their files."`
	DryRun bareFlag `help:"Show what would change, and change nothing."`
	All    bool     `help:"With --list, show those of every project."`
	Copies string   `placeholder:"DIR" help:"Where a Go host keeps its copies, if not in the state directory."`
}

// A bareFlag takes no value. The rules let an agent run undo with such a flag, so
// --dry-run=0 must not switch it off again.
type bareFlag bool

func (bareFlag) IsBool() bool { return true }

func (f *bareFlag) Decode(ctx *kong.DecodeContext) error {
	if ctx.Scan.Peek().Type == kong.FlagValueToken {
		return errors.New("it takes no value")
	}
	*f = true
	return nil
}

func (undoCmd) Help() string {
	return `By default it takes the latest call in this project that has a copy. It first keeps a copy of what it
overwrites.

Examples:

	hooks undo --list
	hooks undo --dry-run
	hooks undo src/invoice.js
	hooks undo 3f9a1c07be src`
}

func (c undoCmd) Run(a *app) (err error) {
	if c.All && !bool(c.List) {
		return errors.New("--all goes with --list: to undo a call of another project, give its id")
	}
	// Copies need no hooks.json, which may be among the files that are gone.
	var opts []hooks.Option
	if c.Copies != "" {
		opts = append(opts, hooks.WithCopyDir(c.Copies))
	}
	if a.registry, err = hooks.New(opts...); err != nil {
		return err
	}
	req, err := c.request(a.registry)
	if err != nil {
		return err
	}
	if c.List {
		return c.list(a, req)
	}

	report, err := a.registry.Undo(a.ctx, req)
	switch {
	case errors.Is(err, hooks.ErrNoCopy) && c.Words == nil:
		return errors.New(`no call in this project has a copy: git has the files that were as committed, ` +
			`and "hooks undo --list --all" shows other projects`)
	case errors.Is(err, hooks.ErrNoCopy):
		return fmt.Errorf(`no copy fits %q: "hooks undo --list" shows the calls and their files`, c.Words)
	case err != nil && len(report.Changes) == 0 && report.Replaced == nil:
		return err
	}
	return cmp.Or(a.report(report, func() { c.print(a, report) }), err)
}

// request takes the first word for an id if a copy has it, and else for a path.
func (c undoCmd) request(r *hooks.Registry) (hooks.UndoRequest, error) {
	req := hooks.UndoRequest{DryRun: bool(c.DryRun)}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err != nil {
		return req, fmt.Errorf("the current directory may be gone, so change to another: %w", err)
	}
	if !c.All {
		req.Dir = here
	}
	paths := c.Words
	if len(paths) > 0 && paths[0] != "" {
		// Calls of two projects may have one id, and this project's comes first.
		for _, f := range []hooks.CopyFilter{{ID: paths[0], Dir: here}, {ID: paths[0]}} {
			if hasCopy(r, f) {
				req.CopyFilter, paths = f, paths[1:]
				break
			}
		}
	}
	for _, path := range paths {
		if path == "" {
			return req, errors.New("a call or a path is empty")
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(here, path)
		}
		req.Paths = append(req.Paths, path)
	}
	return req, nil
}

func hasCopy(r *hooks.Registry, f hooks.CopyFilter) bool {
	for _, err := range r.Copies(f) {
		return err == nil // the undo itself reports that
	}
	return false
}

// shownPaths is how many files of each call a list of all calls has.
const shownPaths = 5

func (c undoCmd) list(a *app, req hooks.UndoRequest) error {
	if req.Paths != nil {
		return fmt.Errorf("--list takes only the id of a call that has a copy, and was given %q", c.Words)
	}
	all := []hooks.Copy{}
	for kept, err := range a.registry.Copies(req.CopyFilter) {
		if err != nil {
			return err
		}
		all = append(all, kept)
	}
	return a.report(all, func() {
		if len(all) == 0 {
			a.line("no call has a copy")
		}
		for _, kept := range all {
			a.line("%s", describeCopy(kept))
			if c.All {
				a.line("    in %s", kept.Project)
			}
			for i, path := range kept.Paths {
				if i == shownPaths && req.ID == "" {
					a.line("    and %d more: hooks undo --list %s", len(kept.Paths)-i, kept.ID)
					break
				}
				a.line("    %s", path)
			}
		}
	})
}

func describeCopy(c hooks.Copy) string {
	call := strings.TrimSpace(c.Tool+" "+text.Head(c.Command, 70)) + " (call " + c.CallID + ")"
	if c.Undoes != "" {
		call = "what hooks undo " + c.Undoes + " overwrote"
	}
	return c.ID + "  " + c.Time.Local().Format(time.DateTime) + "  " + call
}

func (c undoCmd) print(a *app, report hooks.UndoReport) {
	a.line("%s", describeCopy(report.Copy))
	restored, overwrote := "restored", "overwrote"
	if c.DryRun {
		restored, overwrote = "would restore", "would overwrite"
	}
	var rows [][]string
	for _, change := range report.Changes {
		verb := restored
		if change.Overwrites {
			verb = overwrote
		}
		rows = append(rows, []string{"    " + verb, change.Path})
	}
	a.table(rows...)
	if rows == nil {
		a.line("its files are as they were before it")
	}
	if report.Replaced != nil {
		a.line("to get back what was overwritten: hooks undo %s", report.Replaced.ID)
	}
}
