package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/text"
)

type runsCmd struct {
	Kind    string `short:"k" complete:"kinds" help:"Only this kind."`
	Status  string `short:"s" help:"Only ok, blocked, error, skipped or advisory."`
	Hook    string `placeholder:"ID" complete:"hooks" help:"Only this hook."`
	Session string `placeholder:"ID" complete:"sessions" help:"Only this session."`
	Call    string `placeholder:"ID" help:"Only this tool call."`
	Limit   int    `short:"n" default:"20" help:"How many; 0 for all."`
	Follow  bool   `help:"Print oldest first, and wait for more. With --json, a line for each."`
	viewFlags
}

func (c runsCmd) Run(a *app) (err error) {
	filter := hooks.RunFilter{
		HookID:    c.Hook,
		Status:    hooks.Status(c.Status),
		SessionID: c.Session,
		CallID:    c.Call,
		Limit:     c.Limit,
	}
	if c.Kind != "" {
		if filter.Kind, err = hooks.ParseKind(c.Kind); err != nil {
			return err
		}
	}
	statuses := []hooks.Status{
		hooks.StatusOK, hooks.StatusBlocked, hooks.StatusError, hooks.StatusSkipped, hooks.StatusAdvisory,
	}
	if c.Status != "" && !slices.Contains(statuses, filter.Status) {
		return fmt.Errorf("unknown status %q%s: use one of %s", c.Status, text.Suggest(c.Status, statuses), statuses)
	}
	c.choose(a)
	r, err := a.open()
	if err != nil {
		return err
	}
	if c.Follow {
		return a.follow(r, filter)
	}
	runs := r.Runs(filter)
	return a.report(orEmpty(runs), func() {
		if len(runs) == 0 {
			a.line("no runs")
			return
		}
		a.table(runRows(runs)...)
	})
}

func runRows(runs []hooks.Result) [][]string {
	rows := [][]string{{"STARTED", "STATUS", "VERDICT", "TIME", "HOOK", "EVENT", "DETAIL"}}
	for _, res := range runs {
		rows = append(rows, []string{
			res.StartedAt.Local().Format(time.DateTime), string(res.Status), res.Verdict.String(),
			took(res.Duration), res.HookID, res.Event, remark(res),
		})
	}
	return rows
}

// follow tells records apart by what they are, not by where they stand:
// another process may save older ones later.
func (a *app) follow(r *hooks.Registry, filter hooks.RunFilter) error {
	type identity struct {
		hook, event string
		started     int64
	}
	limit := filter.Limit
	filter.Limit = 0
	var seen map[identity]bool
	for first := true; ; first = false {
		var fresh []hooks.Result
		now := map[identity]bool{}
		for i, res := range slices.Backward(r.Runs(filter)) {
			id := identity{res.HookID, res.Event, res.StartedAt.UnixNano()}
			now[id] = true
			if !seen[id] && (!first || limit <= 0 || i < limit) {
				fresh = append(fresh, res)
			}
		}
		seen = now
		switch {
		case a.json:
			for _, res := range fresh {
				if err := a.encode(res, ""); err != nil {
					return err
				}
			}
		case first:
			a.table(runRows(fresh)...)
		default:
			a.table(runRows(fresh)[1:]...)
		}
		select {
		case <-a.ctx.Done():
			return nil
		case <-time.After(250 * time.Millisecond):
		}
	}
}
