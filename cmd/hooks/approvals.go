package main

import (
	"cmp"
	"os/user"
	"slices"
	"time"

	"github.com/hooks/hooks"
)

type approvalsCmd struct {
	Answered bool `help:"List the answers that still hold instead, for revoke."`
}

func (approvalsCmd) Help() string {
	return `With "approvals": {} in the hooks file, an ask that nobody can answer blocks its call and waits here.

Examples:

	hooks approvals
	hooks approve 3f9a --for session
	hooks reject 3f9a --reason 'use a branch'
	hooks revoke 3f9a`
}

func (c approvalsCmd) Run(a *app) error {
	r, err := a.openState()
	if err != nil {
		return err
	}
	list, none := r.Approvals, "no ask is waiting"
	if c.Answered {
		list, none = r.Grants, "no answer holds"
	}
	asks, unread := list(a.ctx)
	return cmp.Or(a.report(orEmpty(asks), func() {
		for i, ask := range asks {
			if i > 0 {
				a.line("")
			}
			a.printAsk(ask)
		}
		if asks == nil {
			a.line("%s", none)
		}
	}), unread)
}

// printAsk cuts nothing: whoever approves has to see the whole call.
func (a *app) printAsk(k hooks.KeptAsk) {
	rows := [][]string{
		{"key", k.Key}, {"call", cmp.Or(k.Tool, k.Event) + " " + string(k.Args)}, {"source", k.Source}, {"dir", k.Dir},
		{"session", k.SessionID}, {"agent", k.AgentID}, {"user", k.UserEmail}, {"workspace", k.WorkspaceID},
	}
	for _, e := range k.Effects {
		rows = append(rows, []string{"@" + e.Kind, e.Target})
	}
	for _, ask := range k.Asks {
		rows = append(rows, []string{"asked by", ask.HookID + ": " + ask.Reason})
	}
	if k.Answer != nil {
		rows = append(rows, []string{"answer", describeAnswer(k.Answer)})
	}
	rows = append(rows, []string{"expires", k.Expires.Local().Format(time.DateTime)})
	a.table(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })...)
}

func describeAnswer(a *hooks.Answer) string {
	said := "rejected"
	if a.Approved {
		said = "approved (" + string(a.For) + ")"
	}
	if a.By != "" {
		said += " by " + a.By
	}
	if a.Reason != "" {
		said += ": " + a.Reason
	}
	return said
}

type revokeCmd struct {
	Key string `arg:"" help:"The key, or its first digits."`
}

func (c revokeCmd) Run(a *app) error {
	r, err := a.openState()
	if err != nil {
		return err
	}
	ask, err := r.Revoke(a.ctx, c.Key)
	if err != nil {
		return err
	}
	return a.report(ask, func() { a.line("revoked %s", ask.Key) })
}

type answerFlags struct {
	Key    string `arg:"" help:"The key, or its first digits."`
	Reason string `help:"Why. The agent is told that of a rejection."`
	By     string `placeholder:"NAME" help:"Who answers; by default the login name."`
}

type approveCmd struct {
	answerFlags
	For string `enum:"once,session,always" default:"once" help:"For how long: once, session or always."`
}

func (c approveCmd) Run(a *app) error {
	return c.answer(a, hooks.Answer{Approved: true, For: hooks.Span(c.For)})
}

type rejectCmd struct {
	answerFlags
	Why string `arg:"" optional:"" help:"The same as --reason."`
}

func (c rejectCmd) Run(a *app) error { return c.answer(a, hooks.Answer{Reason: c.Why}) }

func (f answerFlags) answer(a *app, answer hooks.Answer) error {
	r, err := a.openState()
	if err != nil {
		return err
	}
	answer.By, answer.Reason = cmp.Or(f.By, loginName()), cmp.Or(f.Reason, answer.Reason)
	ask, err := r.Answer(a.ctx, f.Key, answer)
	if err != nil {
		return err
	}
	return a.report(ask, func() { a.printAsk(ask) })
}

func loginName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return ""
}
