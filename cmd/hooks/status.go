package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/cli/managed"
	"github.com/hooks/hooks/internal/cli/trust"
	"github.com/hooks/hooks/internal/state/safefile"
)

type statusCmd struct{ settingsFlags }

func (statusCmd) Help() string {
	return `Exits 0 if the state is "installed", and else 1. "hooks doctor" tries the handlers too.`
}

func (c statusCmd) Run(a *app) error {
	if c.Agent == "" {
		return errors.New("name the agent with --agent")
	}
	c.choose(a)
	opts := c.options(a.setUpRoot())
	setup, found := c.findSetup(a, opts.Project)
	if found {
		a.path, opts = setup.Policy, setup.Options()
	} else if !exists(a.path) {
		return a.missing()
	}
	status, err := a.status(a.path, opts)
	if err != nil {
		return err
	}
	err = a.report(struct {
		agents.Status
		Policy string `json:"policy"`
	}{status, a.path}, func() {
		a.line("%s: %s", status.File, status.State)
		if found && setup.User {
			a.line("these settings hold in every project, and ask %s", setup.Policy)
		}
		if status.Advice != "" {
			a.line("%s", status.Advice)
		}
	})
	if err == nil && status.State != agents.StateInstalled {
		return exitCode(1)
	}
	return err
}

// findSetup returns the set-up by which the agent asks the hooks file, unless the flags name settings.
// Where there is no hooks file, any set-up that guards the project will do.
func (c statusCmd) findSetup(a *app, project string) (agents.Setup, bool) {
	if c.Settings != "" || c.Scope == "project" {
		return agents.Setup{}, false
	}
	setups, _ := agents.Setups(project) // the status of a file that cannot be read says so
	for _, s := range slices.Backward(setups) {
		if !strings.EqualFold(string(s.Agent), c.Agent) || c.Scope == "user" && !s.User {
			continue
		}
		if safefile.Same(s.Policy, a.path) || !a.named && (s.Discover || !exists(a.path)) {
			return s, true
		}
	}
	return agents.Setup{}, false
}

// status returns the state of an agent's settings and, if those are sound, of the hooks that they ask.
func (a *app) status(policy string, opts agents.InstallOptions) (agents.Status, error) {
	open := func(below string) (*hooks.Registry, error) {
		r, _, err := trust.OpenBelow(a.ctx, policy, below, hooks.WithRequiredFile(), managed.Layer())
		return r, err
	}
	broken := func(err error) agents.Status {
		return agents.Status{State: agents.StateBroken, File: policy, Advice: err.Error()}
	}
	r, err := open("")
	if err != nil {
		return broken(err), nil
	}
	defer r.Close()
	status, err := agents.InstallStatus(r, opts)
	if err != nil || status.State != agents.StateInstalled {
		return status, err
	}
	if opts.Discover {
		if r, err = open(trust.Discover(policy, opts.Project)); err != nil {
			return broken(err), nil
		}
		defer r.Close()
	}
	if state, advice := policyState(r); state != "" {
		status.State, status.Advice = state, advice
	}
	return status, nil
}

// policyState returns the state in which the hooks deny every call or judge none, or "".
func policyState(r *hooks.Registry) (agents.State, string) {
	for _, problem := range r.Check() {
		h, err := r.Get(problem.HookID)
		if problem.Blocks && (err != nil || h.Kind == hooks.KindPreTool || h.Kind == hooks.KindPostTool) {
			return agents.StateBroken, fmt.Sprintf(`%s: %s (see "hooks check")`, problem.HookID, problem.Message)
		}
	}
	judged := false
	for _, h := range r.List(hooks.KindPreTool) {
		id, _, _ := strings.Cut(h.ID, "@")
		isRules := id == hooks.BuiltinPermissions
		if isRules && h.Disabled {
			return agents.StateGateOff, fmt.Sprintf(`%s is disabled, so none of its rules holds: run "hooks enable %s"`,
				h.ID, id)
		}
		judged = judged || state(&h) == "on" && (isRules || h.Source != hooks.SourceBuiltin)
	}
	if !judged {
		return agents.StateGateOff, `no rule and no hook of yours judges a call: see "hooks list"`
	}
	return "", ""
}
