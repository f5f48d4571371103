package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/text"
)

var errRewroteAgain = errors.New("it would change the arguments again, after a later hook had rewritten them: let one hook do both")

// apply takes the answer that a hook left in the Context, after it had been
// shown the arguments seen, and does what follows from it. Every run of every
// hook ends here.
func (d *dispatch) apply(e *entry, seen string, err error, start time.Time, took time.Duration) {
	c := d.c
	// Filled in place: to build the record and copy it costs as much as a hook.
	n := len(d.out.Results)
	d.out.Results = slices.Grow(d.out.Results, 1)[:n+1]
	res := &d.out.Results[n]
	res.HookID, res.Name, res.Kind, res.Event = e.ID, e.Name, e.Kind, d.event
	res.Status, res.Verdict, res.Recheck, res.StartedAt, res.Duration = StatusOK, VerdictPass, c.recheck, start, took
	tally := &e.tallies[d.stripe.index]
	tally.runs.Add(1)
	tally.time.Add(int64(took))

	if err == nil && e.gates && d.ctx.Err() != nil {
		err = context.Cause(d.ctx)
	}
	switch {
	case e.exec == nil:
		res.Status, res.Verdict = StatusAdvisory, VerdictNone
	case err != nil || c.answer != nil:
		d.weigh(e, res, seen, err)
		tally.count(res)
		c.answer, c.tool.result = nil, d.result
		d.clock.lap()
	}
	c.Kind, c.Event, c.Scope, c.tool.args = kinds[d.kind].Kind, d.event, d.scope, d.args
}

// weigh handles every answer but silence.
func (d *dispatch) weigh(e *entry, res *Result, seen string, err error) {
	a := d.c.say()
	redacted := func(s string, limit int) string { return text.Head(d.snap.redactor.String(s), limit) }
	for i, note := range a.notes {
		a.notes[i] = redacted(note, maxReason)
	}
	if a.process != nil {
		res.Process = new(*a.process)
	}
	output := cmp.Or(strings.Join(a.notes, "\n"), d.snap.redactor.String(a.output))
	if p, ok := err.(*panicError); ok { //nolint:errorlint // only this hook's own panic
		output = joinLines(output, d.snap.redactor.String(p.stack))
		d.r.warn("the hook "+e.ID+" panicked", p)
	}
	res.Output = strings.Clone(text.Ends(output, maxOutput))

	rewrote := d.c.tool.args != seen
	if rewrote && d.c.recheck {
		err = cmp.Or(err, errRewroteAgain)
	}
	err = cmp.Or(a.fault, err)
	switch {
	case a.skipped != "":
		res.Status, res.Verdict, res.Detail = StatusSkipped, VerdictNone, redacted(a.skipped, maxDetail)
		return
	case err != nil && (a.verdict != VerdictDeny || a.fatal && !e.denyBlocks):
		d.fail(e, res, err, a.fatal)
		return
	}

	if a.verdict == VerdictAllow {
		if why := d.cannotApprove(e, seen); why != "" {
			a.verdict, a.reason = VerdictPass, "its approval does not count: "+why
		}
	}
	reason := redacted(a.reason, maxReason)
	res.Verdict, res.Detail = a.verdict, strings.Clone(text.Head(reason, maxDetail))
	if e.async {
		if a.verdict == VerdictDeny {
			res.Status = StatusError
		}
		return
	}
	if a.job != nil {
		d.out.Job, d.c.jobDue = a.job, true
	}
	if a.newResult {
		d.result = d.c.tool.result
		d.replacements++
	}
	if rewrote && a.verdict != VerdictDeny {
		// What was said of the old arguments no longer holds.
		d.args, d.rewriter, d.asks, d.out.Approved = d.c.tool.args, e, nil, false
	}
	switch current := rewrote || seen == d.args; {
	case a.verdict == VerdictDeny:
		d.deny(e, res, cmp.Or(reason, "it gave no reason"), a)
	case !current: // it ran beside a rewriter, and will be asked again
	case a.verdict == VerdictAllow:
		d.out.Approved = d.c.spec.class != ClassObserver
	case a.verdict == VerdictAsk && d.c.spec.class != ClassObserver && !d.c.spec.stops:
		d.asks = append(d.asks, ask{e, len(d.out.Results) - 1, reason})
	case a.verdict == VerdictAsk && reason != "":
		a.feedback = append(a.feedback, reason)
	}

	for i, feedback := range a.feedback {
		a.feedback[i] = text.Head(feedback, maxReason)
	}
	if a.notes != nil || a.feedback != nil {
		d.remarks = append(d.remarks, remark{e, a.notes, a.feedback})
		d.c.notes = append(d.c.notes[:len(d.c.notes):len(d.c.notes)], a.notes...)
	}
}

// cannotApprove returns why the hook's approval of the arguments that it has
// seen is only no objection, or "".
func (d *dispatch) cannotApprove(e *entry, seen string) string {
	covers := func(tools dialect.Tools) bool {
		call := d.c.ruleCall(tools)
		call.Args, call.Dir = seen, d.scope.workDir()
		return e.rule.Covers(call)
	}
	switch {
	case d.hostOnly && sourceOf(e.ID) != SourceHost:
		return "only the host can answer a required hook"
	case e.rule != nil && (!covers(d.snap.tools) || e.Required && !covers(d.snap.hostTools)):
		return "part of the call is outside its rule " + e.If
	}
	return ""
}

func (d *dispatch) deny(e *entry, res *Result, reason string, a *answer) {
	res.Detail = cmp.Or(res.Detail, reason)
	if a.halt && !d.out.Halt {
		d.out.Halt, d.out.Reason = true, reason
	}
	switch {
	case a.halt && d.c.spec.stops:
		d.ended = true
	case e.denyBlocks:
		d.stop(res, &BlockedError{HookID: e.ID, Reason: reason})
	default:
		res.Status, a.feedback = StatusError, append(a.feedback, reason)
	}
}

// fail handles a hook that delivered no verdict. All that it said is void.
func (d *dispatch) fail(e *entry, res *Result, err error, fatal bool) {
	// fmt survives an Error method that panics, as that of a nil pointer may.
	cause := d.snap.redactor.String(fmt.Sprint(err))
	res.Status, res.Verdict, res.Detail = StatusError, VerdictNone, strings.Clone(text.Ends(cause, maxDetail))
	d.failed = true
	if !e.async && (e.failureBlocks || fatal) {
		reason := "the hook gave no verdict, and blocks until its owner mends or disables it: " + cause
		if d.kind == postTool { // the cause may quote what is to be withheld
			reason = "the hook gave no verdict on it; the run log says why"
		}
		d.stop(res, &BlockedError{HookID: e.ID, Reason: text.Ends(reason, maxReason), why: ErrNoVerdict, cause: err})
	}
}

// stop ends the chain. Of hooks that ran together, the first to block is named.
func (d *dispatch) stop(res *Result, block *BlockedError) {
	res.Status, d.block, d.ended = StatusBlocked, cmp.Or(d.block, block), true
}

// refuseArgs answers for a hook that cannot be shown the arguments. If they
// are ambiguous, not even a warn-only hook lets the call go on.
func (d *dispatch) refuseArgs(e *entry) {
	err := fmt.Errorf("the tool's arguments cannot be judged: %w", d.argsErr)
	start, took := d.clock.lap()
	d.apply(e, d.args, err, start, took)
	if d.block != nil || d.kind != postTool && !pastLimit(d.argsErr) {
		res := &d.out.Results[len(d.out.Results)-1]
		if res.Status != StatusBlocked {
			e.tallies[d.stripe.index].blocks.Add(1)
		}
		// It is the call that needs mending, not the hook.
		d.block = nil
		d.stop(res, &BlockedError{HookID: e.ID, Reason: res.Detail, why: ErrNoVerdict, cause: err})
	}
}

// skip is the executor of a hook that is passed over, for the reason given.
type skip string

func (why skip) execute(_ context.Context, c *Context) error {
	c.say().skipped = string(why)
	return nil
}
