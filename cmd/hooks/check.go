package main

import (
	"cmp"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/managed"
)

type checkCmd struct{}

func (checkCmd) Help() string {
	return "Exits 1 if there is a problem. A hook that is sound but needs a runner or a model from its host is only noted."
}

func (checkCmd) Run(a *app) error {
	var problems []hooks.Problem
	if r, err := hooks.Open(a.path, hooks.WithRequiredFile(), managed.Layer()); err != nil {
		problems = []hooks.Problem{{Message: err.Error(), Blocks: true}}
	} else {
		a.registry, problems = r, append(r.Check(), agents.CheckOrigins(r)...)
	}

	var rows [][]string
	serious := 0
	for _, p := range problems {
		level := "note"
		if !p.NeedsHost {
			level = "problem"
			serious++
		}
		if p.Blocks && p.HookID != "" {
			p.Message += " (until then it blocks)"
		}
		rows = append(rows, []string{level, cmp.Or(p.HookID, a.path), p.Message})
	}
	err := a.report(orEmpty(problems), func() {
		a.table(rows...)
		a.line("%s: %s", a.path, count(serious, "problem"))
	})
	if err == nil && serious > 0 {
		return exitCode(1)
	}
	return err
}
