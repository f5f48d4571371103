package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/state/audittrail"
	"github.com/hooks/hooks/internal/text"
)

type auditCmd struct {
	Session string          `placeholder:"ID" complete:"sessions" help:"Only this session."`
	Call    string          `placeholder:"ID" help:"Only this call, with all its hooks."`
	Tool    string          `short:"t" placeholder:"NAME" help:"Only this tool, by the name that the agent has for it."`
	Hook    string          `placeholder:"ID" complete:"hooks" help:"Only calls that this hook saw."`
	Verdict []hooks.Verdict `placeholder:"VERDICT" help:"Only pass, allow, ask, deny or none."`
	Type    []string        `placeholder:"TYPE" help:"Lines of this type in place of calls: block, answer, revocation, clearing, undo, policy, call or all."`
	Since   string          `placeholder:"TIME" help:"From this date or time, from today or yesterday, or from so long ago: 2h, 7d."`
	Until   string          `placeholder:"TIME" help:"Before this date or time, or so long ago."`
	Limit   int             `short:"n" help:"Only the newest so many."`

	Verify bool `xor:"how" help:"Check the chain of hashes; exit 1 if it is broken."`
	Replay bool `xor:"how" help:"List the calls that the present rules would judge otherwise."`
}

func (auditCmd) Help() string {
	return `With "audit": {} in the hooks file, each tool call leaves a line in hooks_calls.jsonl. They are
listed oldest first.

Examples:

	hooks audit --verdict deny --since yesterday
	hooks audit --type answer,revocation,policy
	hooks audit --verify
	hooks audit --replay --since 7d`
}

func (c auditCmd) Run(a *app) (err error) {
	filter := hooks.AuditFilter{SessionID: c.Session, CallID: c.Call, Tool: c.Tool, HookID: c.Hook, Verdicts: c.Verdict}
	if filter.Types, err = parseTypes(c.Type); err != nil {
		return err
	}
	if filter.Since, err = parseMoment("--since", c.Since); err != nil {
		return err
	}
	if filter.Until, err = parseMoment("--until", c.Until); err != nil {
		return err
	}
	r, err := a.openState()
	switch {
	case err != nil:
		return err
	case c.Verify:
		return a.verifyAudit(r)
	}
	start, err := r.AuditStart()
	if err != nil {
		return err
	}
	if filter.Since.Before(start) && (c.Limit == 0 || c.Since != "") {
		complain(fmt.Errorf(`note: rotation has removed the calls before %s: to keep more, raise "keep" under "audit"`,
			start.Local().Format(time.DateTime)))
	}
	if c.Replay {
		return a.replayAudit(r, filter, c.Limit)
	}
	var calls []hooks.AuditEntry
	for call, err := range r.Audit(filter) {
		if err != nil {
			return err
		}
		if calls = append(calls, call); len(calls) == c.Limit {
			break
		}
	}
	slices.Reverse(calls)
	return a.report(orEmpty(calls), func() {
		switch {
		case calls != nil:
			a.printCalls(calls, c.Call != "")
		case r.Policy().Audit || exists(filepath.Join(filepath.Dir(r.Path()), audittrail.Name)):
			a.line("no calls match")
		default:
			a.line(`no calls (they are recorded with "audit": {} in the hooks file)`)
		}
	})
}

func parseTypes(names []string) (types []hooks.AuditType, err error) {
	all := hooks.AuditTypes()
	for _, name := range names {
		i := slices.IndexFunc(all, func(t hooks.AuditType) bool { return t.String() == name })
		switch {
		case name == "all":
			types = append(types, all...)
		case i >= 0:
			types = append(types, all[i])
		default:
			return nil, fmt.Errorf("--type: %q is neither all nor one of %v", name, all)
		}
	}
	return types, nil
}

func parseMoment(flag, s string) (time.Time, error) {
	if ago, err := text.ParseDuration(s); err == nil {
		return time.Now().Add(-ago), nil
	}
	now := time.Now()
	if daysAgo := slices.Index([]string{"today", "yesterday"}, strings.ToLower(strings.TrimSpace(s))); daysAgo >= 0 {
		return time.Date(now.Year(), now.Month(), now.Day()-daysAgo, 0, 0, 0, 0, time.Local), nil
	}
	t, _ := text.ParseTime(s)
	if t.IsZero() && s != "" {
		return t, fmt.Errorf("%s: %q is neither a time such as 2026-01-31 or 2026-01-31T09:00:00, "+
			"nor a duration such as 2h, nor today or yesterday", flag, s)
	}
	return t, nil
}

func (a *app) printCalls(calls []hooks.AuditEntry, inFull bool) {
	rows := [][]string{{"TIME", "SESSION", "CALL", "VERDICT", "END", "TOOL", "BY"}}
	for _, call := range calls {
		at := call.Time.Local().Format(time.DateTime)
		if call.Type != hooks.AuditCall {
			rows = append(rows, []string{
				at, call.SessionID, call.CallID, "-", "-", describeEvent(call), cmp.Or(call.By, call.HookID),
			})
			continue
		}
		by := strings.TrimSpace(call.HookID + " " + call.Rule)
		if call.Answer != nil {
			by += ", " + describeAnswer(call.Answer)
		}
		if call.Copy != "" {
			by = strings.TrimSpace(by + " (copy " + call.Copy + ")")
		}
		for _, step := range call.Hooks {
			if step.Shadow && step.Verdict != hooks.VerdictPass {
				by = strings.TrimSpace(by + " (shadow " + cmp.Or(step.Rule, step.HookID) + ": " +
					step.Verdict.String() + ")")
			}
		}
		rows = append(rows, []string{
			at, call.SessionID, call.CallID, call.Verdict.String(), describeEnd(call.End), briefCall(call), by,
		})
	}
	a.table(rows...)
	if inFull {
		for _, call := range calls {
			if call.Type == hooks.AuditCall {
				a.printCall(call)
			}
		}
	}
}

func (a *app) printCall(call hooks.AuditEntry) {
	a.line("")
	rows := [][]string{{"args", string(call.Args)}, {"rewritten", string(call.Rewritten)}, {"reason", call.Reason}}
	a.table(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })...)
	rows = nil
	for _, step := range slices.Concat(call.Hooks, cmp.Or(call.End, &hooks.AuditEnd{}).Hooks) {
		said := remark(hooks.Result{Detail: step.Detail, Recheck: step.Recheck, Shadow: step.Shadow})
		rows = append(rows, []string{step.HookID, step.Verdict.String(), took(step.Duration), said})
	}
	a.table(rows...)
}

// briefCall shows the arguments that the tool was to get.
func briefCall(call hooks.AuditEntry) string {
	if call.Rewritten != nil {
		return text.Head(call.Tool+" "+string(call.Rewritten), 70) + " (rewritten)"
	}
	return text.Head(call.Tool+" "+string(call.Args), 70)
}

// describeEvent tells a line that is no call.
func describeEvent(e hooks.AuditEntry) string {
	subject := text.Head(cmp.Or(e.Tool, e.Event)+" "+string(e.Args), 70)
	if e.Answer != nil && e.Answer.Args != nil {
		subject = text.Head(e.Tool+" "+string(e.Answer.Args), 70) + " (edited)"
	}
	switch {
	case e.Type == hooks.AuditBlock:
		return "blocked " + e.Event + ": " + text.Head(e.Reason, 70)
	case e.Type == hooks.AuditClearing:
		return "cleared the mark " + e.Cleared
	case e.Type == hooks.AuditUndo:
		return "restored the copy " + e.Undone
	case e.Type == hooks.AuditPolicy:
		what := cmp.Or(e.Reason, strings.Join(e.Changed, ", "), "its settings")
		return fmt.Sprintf("changed the policy to %.8s: %s", e.Revision, text.Head(what, 70))
	case e.Type == hooks.AuditRevocation:
		return "revoked the answer to " + subject
	case e.Answer == nil: // a later release has written it
		return e.Type.String() + " " + subject
	case e.Answer.Approved:
		return "approved " + subject
	}
	return "rejected " + subject
}

func describeEnd(end *hooks.AuditEnd) string {
	switch {
	case end == nil:
		return "-"
	case end.Withheld:
		return "withheld"
	case end.Failed:
		return "error"
	}
	return "ok"
}

func (a *app) verifyAudit(r *hooks.Registry) error {
	report, err := r.VerifyAudit()
	if err != nil {
		return err
	}
	return a.report(report, func() {
		for _, note := range report.Notes {
			a.line("note: %s", note)
		}
		a.line("%s, and the chain holds", count(report.Lines, "line"))
		if report.Lines > 0 {
			a.line("head: %s", report.Head)
		}
	})
}

func (a *app) replayAudit(r *hooks.Registry, filter hooks.AuditFilter, limit int) error {
	changed, err := r.ReplayAudit(filter)
	if err != nil {
		return err
	}
	if limit > 0 {
		changed = changed[max(0, len(changed)-limit):]
	}
	return a.report(orEmpty(changed), func() {
		rows := [][]string{{"TIME", "CALL", "WAS", "NOW", "TOOL", "RULE"}}
		for _, c := range changed {
			rule := c.Now.Rule
			if c.Call.Inexact {
				rule += " (on masked or cut arguments)"
			}
			rows = append(rows, []string{
				c.Call.Time.Local().Format(time.DateTime), c.Call.CallID, c.Was.String(),
				c.Now.Verdict.String(), briefCall(c.Call), rule,
			})
		}
		if changed != nil {
			a.table(rows...)
		}
		a.line("%s would be judged otherwise", count(len(changed), "call"))
	})
}
