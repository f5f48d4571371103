package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks"
)

// A change is the report of a command that edits the file.
type change struct {
	Action string   `json:"action"`
	IDs    []string `json:"ids,omitempty"`
	File   string   `json:"file"`
}

func (a *app) changed(action string, ids ...string) error {
	return a.report(change{action, ids, a.path}, func() {
		for _, id := range ids {
			a.line("%s %s", action, id)
		}
	})
}

type addCmd struct {
	Name    string   `arg:"" help:"Its name, from which the id is made."`
	Program []string `arg:"" optional:"" help:"After --, the program to run and its arguments."`

	Kind        string            `short:"k" default:"pre_tool" complete:"kinds" help:"When it runs."`
	Description string            `help:"What it is for."`
	Match       string            `short:"m" help:"Tool names or events, joined by |."`
	If          string            `placeholder:"RULE" help:"A rule such as 'shell(git push *)'."`
	Where       string            `placeholder:"EXPR" help:"A condition such as 'args.amount > 100'."`
	On          string            `placeholder:"END" help:"For observers: success or failure."`
	Command     string            `short:"c" help:"The command as one string."`
	Shell       bool              `help:"Run --command in a shell."`
	URL         string            `help:"Post the event to this address instead."`
	Effects     bool              `help:"Add the call's canonical tool and its effects to the payload."`
	Dir         string            `help:"The working directory, from that of the file."`
	Env         map[string]string `placeholder:"K=V" mapsep:"none" help:"A variable to set."`
	PassEnv     []string          `placeholder:"NAME" help:"A variable to pass on; may be a glob."`
	Timeout     time.Duration     `help:"Such as 5s; 20s by default."`
	OnFailure   string            `placeholder:"POLICY" help:"block or continue."`
	Mode        string            `help:"worker or prestart."`
	Order       int               `default:"100" help:"Lower runs first."`
	Parallel    bool              `help:"Run together with parallel neighbours."`
	Shadow      bool              `help:"Record what it would do, and do nothing."`
	Async       bool              `help:"Run in the background; not for gates."`
	Detach      bool              `help:"Start it and do not wait; for observers."`
	Disabled    bool              `help:"Add it switched off."`
}

func (addCmd) Help() string {
	return `Examples:

	hooks add guard --match shell -- python3 guard.py
	hooks add no-push --if 'shell(git push *)' --shell -c 'echo push by hand >&2; exit 2'
	hooks add notify --kind post_run --on success --detach -- ./notify.sh {job_id}`
}

func (c addCmd) Run(a *app) error {
	h := hooks.Hook{
		Name: c.Name, Description: c.Description, Kind: hooks.Kind(c.Kind), Order: c.Order, Disabled: c.Disabled,
		Match: c.Match, If: c.If, Where: c.Where, On: hooks.When(c.On), Command: c.Command,
		Shell: c.Shell, URL: c.URL, Effects: c.Effects,
		Dir: c.Dir, PassEnv: c.PassEnv, Timeout: c.Timeout, OnFailure: hooks.FailurePolicy(c.OnFailure),
		Mode: hooks.Mode(c.Mode), Parallel: c.Parallel, Async: c.Async, Shadow: c.Shadow, Detach: c.Detach,
	}
	if len(c.Env) > 0 {
		h.Env = c.Env
	}
	switch {
	case len(c.Program) > 0 && (c.Command != "" || c.Shell):
		return errors.New("give the command either after -- or with --command; --shell needs --command")
	case len(c.Program) > 0:
		h.Command, h.Args = c.Program[0], c.Program[1:]
	case c.Command == "" && c.URL == "":
		return errors.New("the hook has nothing to run: give a program after --, or --command, or --url")
	}
	if h.Dir == "" {
		h.Dir = a.dirOf(append(strings.Fields(c.Command), c.Program...))
	}
	r, err := a.openOrStart()
	if err != nil {
		return err
	}
	if h, err = r.Register(h); err == nil && c.Order == 0 {
		err = r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: h.ID, Order: new(0)})
	}
	if err != nil {
		return err
	}
	for _, problem := range r.Check() {
		if problem.HookID == h.ID {
			complain(fmt.Errorf("warning: %s", problem.Message))
		}
	}
	return a.changed("added", h.ID)
}

type removeCmd struct {
	ID string `arg:"" complete:"hooks" help:"The hook's id, as list shows it."`
}

func (c removeCmd) Run(a *app) error {
	return a.edit("removed", func(r *hooks.Registry) error { return r.Remove(c.ID) }, c.ID)
}

type enableCmd removeCmd

func (c enableCmd) Run(a *app) error {
	return a.edit("enabled", func(r *hooks.Registry) error { return r.SetEnabled(c.ID, true) }, c.ID)
}

type disableCmd removeCmd

func (disableCmd) Help() string {
	return "A host that reloads the file follows at once. A hook that it declares in code has an id such as " +
		"host:guard, which its block reason shows."
}

func (c disableCmd) Run(a *app) error {
	return a.edit("disabled", func(r *hooks.Registry) error { return r.SetEnabled(c.ID, false) }, c.ID)
}

type orderCmd struct {
	ID   string   `arg:"" complete:"hooks" help:"A hook's id."`
	Then []string `arg:"" name:"number-or-ids" complete:"hooks" help:"Its order, or the hooks to run after it."`
}

func (orderCmd) Help() string {
	return `Examples:

	hooks order user:guard 5
	hooks order user:guard -- -5
	hooks order user:first user:second user:third    (gives them 10, 20, 30)`
}

func (c orderCmd) Run(a *app) error {
	if order, err := strconv.Atoi(c.Then[0]); err == nil && len(c.Then) == 1 {
		return a.edit("ordered", func(r *hooks.Registry) error {
			return r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: c.ID, Order: new(order)})
		}, c.ID)
	}
	ids := append([]string{c.ID}, c.Then...)
	return a.edit("ordered", func(r *hooks.Registry) error {
		first, err := r.Get(c.ID)
		if err != nil {
			return err
		}
		return r.Reorder(first.Kind, ids...)
	}, ids...)
}

func (a *app) edit(action string, do func(*hooks.Registry) error, ids ...string) error {
	r, err := a.open()
	if err == nil {
		err = do(r)
	}
	if err != nil {
		return err
	}
	for _, id := range ids {
		switch h, err := r.Get(id); {
		case err != nil && action != "removed":
			complain(fmt.Errorf("note: %s is declared in a host's code, so its spelling cannot be checked here", id))
		case err == nil && action == "enabled" && state(&h) == "inactive":
			complain(fmt.Errorf(`note: %s does nothing until it has a config: write "overrides": {%q: {"config": {}}}`,
				id, id))
		}
	}
	return a.changed(action, ids...)
}
