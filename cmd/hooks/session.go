package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks"
)

// noSession is what people call the session of the calls that have no id.
const noSession = "-"

type sessionCmd struct {
	ID    string `arg:"" optional:"" complete:"sessions" help:"The session to tell; - for the calls that have no id."`
	Clear string `placeholder:"MARK" help:"Clear this mark of the session, such as untrusted."`
	By    string `placeholder:"NAME" help:"Who clears it; by default the login name."`
}

func (sessionCmd) Help() string {
	return `Rules remember marks and sums for each session. Its calls, asks and files come from the audit trail.

Examples:

	hooks session
	hooks session ticket-7
	hooks session ticket-7 --clear untrusted`
}

func (c sessionCmd) Run(a *app) error {
	if c.ID == "" && c.Clear != "" {
		return errors.New(`--clear needs the id of a session: "hooks session" lists them`)
	}
	r, err := a.openState()
	if err != nil {
		return err
	}
	if c.ID == "" {
		sessions, unread := r.Sessions(a.ctx)
		return cmp.Or(a.report(orEmpty(sessions), func() { a.printSessions(sessions) }), unread)
	}
	id := c.ID
	if id == noSession {
		id = ""
	}
	if c.Clear != "" {
		if err := r.ClearMark(a.ctx, id, c.Clear, cmp.Or(c.By, loginName())); err != nil {
			return err
		}
	}
	s, err := r.Session(a.ctx, id)
	if errors.Is(err, hooks.ErrNoSession) {
		return fmt.Errorf(`%w: "hooks session" lists them`, err)
	} else if err != nil {
		return err
	}
	return a.report(s, func() {
		if c.Clear != "" {
			a.line("cleared %s in the session %s", c.Clear, cmp.Or(s.ID, noSession))
		} else {
			a.printSession(s)
		}
	})
}

func (a *app) printSessions(sessions []hooks.SessionSummary) {
	if len(sessions) == 0 {
		a.line("no session is known")
		return
	}
	rows := [][]string{{"SESSION", "LATEST", "CALLS", "MARKS"}}
	for _, s := range sessions {
		var marks []string
		for _, mark := range s.Marks {
			marks = append(marks, markName(mark))
		}
		rows = append(rows, []string{
			cmp.Or(s.ID, noSession), s.Time.Local().Format(time.DateTime), strconv.Itoa(s.Calls),
			strings.Join(marks, ", "),
		})
	}
	a.table(rows...)
}

func markName(mark hooks.SessionMark) string {
	if mark.Layer == "" {
		return mark.Name
	}
	return mark.Name + " (of " + mark.Layer + ")"
}

func (a *app) printSession(s hooks.Session) {
	rows := [][]string{{"session", cmp.Or(s.ID, noSession)}}
	for _, mark := range s.Marks {
		by := strings.TrimSpace(mark.CallID + " " + mark.Call)
		if mark.HookID != "" {
			by = mark.HookID + " on " + by
		}
		rows = append(rows, []string{
			"mark", fmt.Sprintf("%s, set at %s by %s", markName(mark), mark.Time.Local().Format(time.DateTime), by),
		})
	}
	number := func(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }
	for _, sum := range s.Sums {
		spent := number(sum.Total) + " of " + number(sum.Max)
		rows = append(rows, []string{"sum", fmt.Sprintf("%s for %s, by the rule %s", spent, sum.Sum, sum.Rule)})
	}
	for _, ask := range s.Asks {
		answer := "not answered"
		if ask.Answer != nil {
			answer = describeAnswer(ask.Answer)
		} else if slices.ContainsFunc(s.Events, func(e hooks.AuditEntry) bool { return e.Key == ask.Key }) {
			answer = "answered later"
		}
		rows = append(rows, []string{"ask", fmt.Sprintf("%s (%s): %s", briefCall(ask), ask.Rule, answer)})
	}
	for _, e := range s.Events {
		what := describeEvent(e)
		if by := cmp.Or(e.By, e.HookID); by != "" {
			what += ", by " + by
		}
		rows = append(rows, []string{"event", e.Time.Local().Format(time.DateTime) + " " + what})
	}
	for _, file := range s.Files {
		rows = append(rows, []string{"changed", file})
	}
	a.table(rows...)
	if s.Calls != nil {
		a.line("")
		a.printCalls(s.Calls, false)
	}
}
