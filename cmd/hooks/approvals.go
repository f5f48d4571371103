package main

import (
	"cmp"
	"fmt"
	"os/user"
	"slices"
	"strings"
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
	hooks approve 3f9a --by kim@acme.example --role finance --args '{"order": 7, "amount": 900}'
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
		{"key", k.Key}, {"call", cmp.Or(k.Tool, k.Event) + " " + string(k.Args)}, {"source", k.Source},
		{"call id", k.CallID}, {"dir", k.Dir},
		{"session", k.SessionID}, {"agent", k.AgentID}, {"user", k.UserEmail}, {"workspace", k.WorkspaceID},
	}
	for _, e := range k.Effects {
		rows = append(rows, []string{"@" + e.Kind, e.Target})
	}
	for _, ask := range k.Asks {
		rows = append(rows, []string{"asked by", ask.HookID + ": " + ask.Reason})
	}
	rows = append(rows, progressOf(k)...)
	rows = append(rows, []string{"expires", k.Expires.Local().Format(time.DateTime)})
	a.table(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })...)
}

// progressOf returns the rows that say who has answered, and who has yet to.
func progressOf(k hooks.KeptAsk) (rows [][]string) {
	if k.Answer != nil {
		return [][]string{{"answer", describeAnswer(k.Answer)}, {"edited to", string(k.Answer.Args)}}
	}
	sameArgs := ""
	for _, v := range k.Votes {
		said := describeAnswer(&hooks.Answer{Approved: true, By: v.By, Roles: v.Roles, Reason: v.Reason, For: v.For})
		rows = append(rows, []string{"so far", said}, []string{"edited to", string(v.Args)})
		sameArgs = ""
		if v.Args != nil {
			sameArgs = ", with the same --args"
		}
	}
	for _, need := range k.Needs() {
		rows = append(rows, []string{"needs", need.Approval.String() + sameArgs})
	}
	if time.Now().Before(k.WaitsUntil) {
		rows = append(rows, []string{"call waits", "until " + k.WaitsUntil.Local().Format(time.DateTime)})
	}
	return append(rows, []string{"not notified", k.NotifyError})
}

func withRoles(name string, roles []string) string {
	if roles == nil {
		return name
	}
	return name + " (" + strings.Join(roles, ", ") + ")"
}

func describeAnswer(a *hooks.Answer) string {
	said := "rejected"
	if a.Approved {
		said = "approved (" + string(a.For) + ")"
	}
	var people []string
	for _, v := range a.Votes {
		people = append(people, withRoles(v.By, v.Roles))
	}
	if by := cmp.Or(strings.Join(people, " and "), withRoles(a.By, a.Roles)); by != "" {
		said += " by " + by
	}
	if a.Reason != "" {
		said += ": " + a.Reason
	}
	return said
}

type revokeCmd struct {
	Key string `arg:"" complete:"answers" help:"The key, or its first digits."`
}

func (c revokeCmd) Run(a *app) error {
	r, err := a.openState()
	if err != nil {
		return err
	}
	ask, err := r.Revoke(hooks.Scope{UserEmail: loginName()}.Context(a.ctx), c.Key)
	if err != nil {
		return err
	}
	return a.report(ask, func() { a.line("revoked %s", ask.Key) })
}

type answerFlags struct {
	Key    string `arg:"" complete:"asks" help:"The key, or its first digits."`
	Reason string `help:"Why. The agent is told that of a rejection."`
	By     string `placeholder:"NAME" help:"Who answers; by default the login name."`
}

type approveCmd struct {
	answerFlags
	For  string   `enum:"once,session,rule,always" default:"once" help:"For how long: once, session, rule or always."`
	Role []string `placeholder:"ROLE" sep:"none" help:"A role of whoever answers, for a rule that names roles."`
	Args *string  `placeholder:"JSON" help:"All the arguments to run on instead. Leave masked values as they are."`
}

func (c approveCmd) Run(a *app) error {
	answer := hooks.Answer{Approved: true, Roles: c.Role, For: hooks.Span(c.For)}
	if c.Args != nil {
		answer.Args = []byte(*c.Args)
	}
	return c.answer(a, answer)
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
	if ask.Answer != nil && !ask.WaitsUntil.IsZero() && time.Now().After(ask.WaitsUntil) {
		complain(fmt.Errorf("the call stopped waiting at %s, so it does not go on by itself: "+
			"the answer is saved, and holds when the agent makes the call again",
			ask.WaitsUntil.Local().Format(time.DateTime)))
	}
	return a.report(ask, func() { a.printAsk(ask) })
}

func loginName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return ""
}
