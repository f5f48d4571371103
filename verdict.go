package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/verdict"
)

// A Verdict is what a hook decided. A greater one beats a lesser. As text, and in
// JSON, it is "none", "pass", "allow", "ask" or "deny".
type Verdict = verdict.Verdict

// The verdicts.
const (
	VerdictNone  = verdict.None  // none was delivered
	VerdictPass  = verdict.Pass  // no objection
	VerdictAllow = verdict.Allow // approved
	VerdictAsk   = verdict.Ask
	VerdictDeny  = verdict.Deny
)

var errRewroteAgain = errors.New("it would change the arguments again, or the payload, " +
	"after a later hook had rewritten them: let one hook do both")

// readVerdict fills in the record of an answer, and reports whether that is a
// verdict. If it is none, all that the hook said is void.
func (d *dispatch) readVerdict(e *entry, a *answer, res *Result, seen string, err error) bool {
	redact := e.view(d.snap).lazyMask(d.scope, seen, d.c.tool.args)
	for i, note := range a.notes {
		a.notes[i] = text.Head(redact(note), maxReason)
	}
	output := cmp.Or(strings.Join(a.notes, "\n"), redact(a.output))
	if p, ok := err.(*hostcode.Panic); ok { //nolint:errorlint // only this hook's own panic
		output = text.JoinLines(output, redact(p.Stack))
		d.r.warn("the hook "+e.ID+" panicked", p)
	}
	// The clones let go of the whole text, since the run log keeps these.
	res.Output, res.Process = strings.Clone(text.Ends(output, maxOutput)), a.process

	if d.c.recheck && (d.c.tool.args != seen || d.setsUnderHigher(e, a)) {
		// Even a warn-only hook must not be undone from below.
		err, a.fatal = cmp.Or(err, errRewroteAgain), a.fatal || e.layer != ""
	}
	switch err = cmp.Or(a.misuse, err); {
	case a.skipped != "":
		res.Status = StatusSkipped
		res.Verdict = VerdictNone
		res.Detail = text.Head(redact(a.skipped), maxDetail)
		return false
	case err != nil && (a.verdict != VerdictDeny || a.fatal && !e.denyBlocks):
		d.fail(e, res, err, a.fatal)
		return false
	case a.verdict == VerdictAllow:
		if why := d.cannotApprove(e, seen); why != "" {
			a.verdict, a.reason = VerdictPass, "its approval does not count: "+why
		}
	case a.verdict == VerdictDeny:
		res.Status = StatusError // unless it goes on to block
	}
	a.asked, a.reason = a.reason, text.Head(redact(a.reason), maxReason)
	res.Verdict, res.Detail = a.verdict, strings.Clone(text.Head(a.reason, maxDetail))
	return true
}

// noVerdictReason starts the reason of a hook that blocks for want of a verdict.
const noVerdictReason = "the hook gave no verdict, and blocks until its owner fixes or disables it: "

// fail handles a hook that delivered no verdict.
func (d *dispatch) fail(e *entry, res *Result, err error, fatal bool) {
	mask := e.view(d.snap).masker(d.scope, d.args).String
	// fmt survives an Error method that panics, as that of a nil pointer may.
	cause := mask(fmt.Sprint(err))
	res.Status = StatusError
	res.Verdict = VerdictNone
	res.Detail = strings.Clone(text.Ends(cause, maxDetail))
	d.failed = true
	if e.failureBlocks || fatal && e.decides {
		reason := noVerdictReason + cause
		switch {
		case d.kind.HasResult: // the cause may quote what is to be withheld
			reason = "the hook gave no verdict on it; the run log says why"
		case e.policy != nil:
			reason = "the gate has no verdict: " + mask(store.Conceal(err).Error())
		}
		d.stop(res, &BlockedError{HookID: e.ID, Reason: text.Ends(reason, maxReason), why: ErrNoVerdict, cause: err})
	}
}

// apply does what follows from a verdict.
func (d *dispatch) apply(e *entry, a *answer, res *Result, seen string) {
	if a.newResult {
		d.result = d.c.tool.result
		d.replacements++
	}
	rewrote := d.c.tool.args != seen
	if rewrote && a.verdict != VerdictDeny {
		// What was said of the old arguments no longer holds.
		d.args = d.c.tool.args
		d.rewriter = e
		res.Rewrote = true
		d.asks = nil
		d.out.Approved = false
	} else if d.setsUnderHigher(e, a) {
		d.rewriter = e
	}
	switch observer := d.kind.Class == kind.Observer; {
	case a.verdict == VerdictDeny:
		d.deny(e, a, res)
	case !rewrote && seen != d.args: // it ran beside a rewriter, and will be asked again
	case a.verdict == VerdictAllow:
		d.out.Approved = !observer
	case a.verdict == VerdictAsk && !observer && !d.kind.Stops:
		d.addAsks(e, a)
	case a.verdict == VerdictAsk && a.reason != "":
		a.feedback = append(a.feedback, a.reason)
	}

	for _, name := range a.marks {
		d.marks = append(d.marks, hookMark{name, e})
	}
	for i, feedback := range a.feedback {
		a.feedback[i] = text.Head(feedback, maxReason)
	}
	if a.notes != nil || a.feedback != nil {
		d.remarks = append(d.remarks, remark{e, a.notes, a.feedback})
		d.c.notes = append(d.c.notes[:len(d.c.notes):len(d.c.notes)], a.notes...)
	}
}

func (d *dispatch) deny(e *entry, a *answer, res *Result) {
	reason := cmp.Or(a.reason, "it gave no reason")
	res.Detail = cmp.Or(res.Detail, reason)
	if a.halt && !d.out.Halt {
		d.out.Halt, d.out.Reason = true, reason
	}
	switch {
	case a.halt && d.kind.Stops:
		res.Status, d.ended = StatusOK, true
	case e.denyBlocks:
		d.stop(res, &BlockedError{HookID: e.ID, Reason: reason})
	default:
		a.feedback = append(a.feedback, reason)
	}
}

// stop ends the chain. Of hooks that ran together, the first to block is named.
func (d *dispatch) stop(res *Result, block *BlockedError) {
	res.Status = StatusBlocked
	d.block = cmp.Or(d.block, block)
	d.ended = true
}
