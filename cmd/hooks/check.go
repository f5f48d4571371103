package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/cli/managed"
	"github.com/hooks/hooks/internal/cli/trust"
	"github.com/hooks/hooks/internal/policy"
)

type checkCmd struct{ viewFlags }

func (checkCmd) Help() string {
	return "Exits 1 if there is a problem. A hook that is sound but needs a runner or a model from its host is " +
		"only noted."
}

func (c checkCmd) Run(a *app) error {
	c.choose(a)
	var problems []hooks.Problem
	if r, _, err := trust.OpenBelow(a.ctx, a.path, a.below, hooks.WithRequiredFile(), managed.Layer()); err != nil {
		problems = []hooks.Problem{{Message: err.Error(), Blocks: true}}
	} else {
		a.registry, problems = r, slices.Concat(r.Check(), agents.CheckOrigins(r), bareEffects(r))
	}
	file := cmp.Or(a.below, a.path)

	var rows [][]string
	serious := 0
	for _, p := range problems {
		level := "note"
		if !p.NeedsHost && !p.Note {
			level = "problem"
			serious++
		}
		if p.Blocks && p.HookID != "" {
			p.Message += " (until then it blocks)"
		}
		rows = append(rows, []string{level, cmp.Or(p.HookID, file), p.Message})
	}
	err := a.report(orEmpty(problems), func() {
		a.table(rows...)
		a.line("%s: %s", file, count(serious, "problem"))
	})
	if err == nil && serious > 0 {
		return exitCode(1)
	}
	return err
}

// bareEffects notes the rules that may have lost their @. They are no problem,
// since a host may well have a tool called run or fetch.
func bareEffects(r *hooks.Registry) (notes []hooks.Problem) {
	for _, h := range r.List() {
		for _, one := range append(r.Rules(h.ID), hooks.Rule{If: h.If}) {
			if tool, _, _ := strings.Cut(one.If, "("); policy.IsOnlyEffect(tool) {
				message := fmt.Sprintf("the rule %q is about a tool called %s: for the effect, write %q",
					one.If, tool, "@"+one.If)
				notes = append(notes, hooks.Problem{HookID: h.ID, Message: message, Note: true})
			}
		}
	}
	return notes
}
