package hooks

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/approval"
	"github.com/hooks/hooks/internal/state/limit"
	"github.com/hooks/hooks/internal/text"
)

// This file has an approved call that must be judged once more: because it has waited,
// and the policy, the state and the disk have moved on, or because a person has edited it.

// A resumption holds such a call as the gates first left it.
type resumption struct {
	args     string
	rewriter *entry
	asks     []ask

	covered []ask // by answers, for the arguments as they are now
}

// resume judges an approved call again, on the arguments that the answer gives. It
// leaves in d.asks those that the answer was not given for.
func (d *dispatch) resume(q *question, a *Answer) {
	if d.resumed == nil {
		d.resumed = &resumption{args: d.args, rewriter: d.rewriter, asks: slices.Clone(d.asks)}
	}
	if a.Args != nil {
		d.resumed.covered = nil // those answers were for other arguments
		args, err := unmaskEdit(string(a.Args), q.shown, d.args)
		if err != nil {
			d.blockOnAsk(&BlockedError{
				HookID: q.HookID,
				Reason: "the arguments that were approved cannot be used, so revoke " + d.key + ": " + err.Error(),
				why:    ErrNoVerdict,
			})
			return
		}
		d.args, d.rewriter = args, nil
		d.answered = new(*a)
		d.answered.Args = nil // the audit trail has them as the rewrite, masked in its own way
	}
	covered := slices.Concat(d.resumed.covered, q.asks)
	d.resumed.covered = covered
	d.judgeAfresh()
	if a.Args != nil && d.block == nil && len(d.asks) > 0 {
		d.requestPermission(d.question().Approval) // those hooks have not seen the edit, and may deny it
	}
	switch {
	case d.block == nil:
		d.asks = slices.DeleteFunc(d.asks, func(now ask) bool { return slices.ContainsFunc(covered, now.equals) })
	case a.Args != nil && errors.Is(d.block, errRewroteAgain):
		d.block.Reason = "it would rewrite the arguments that a person has approved: make the call again, to ask anew"
		d.answered = nil
		_, _ = d.grant.Take(d.ctx) // it would fail in the same way for every equal call
	case errors.Is(d.block, ErrNoVerdict):
		d.answered = nil
	case a.Args != nil:
		_, _ = d.grant.Take(d.ctx) // an edit that is denied would stop every equal call, with nobody asked
	}
}

// unmaskEdit returns the arguments to run on, for an edit of a call that was shown so.
func unmaskEdit(edit, shown, actual string) (string, error) {
	masking := approval.NewMasking(shown, approval.MaskedPlaces(shown, actual))
	if err := checkEdit(edit, masking); err != nil {
		return "", err
	}
	return masking.Unmask(edit, actual), nil
}

func checkEdit(edit string, masking approval.Masking) error {
	if err := checkArgs(edit); err != nil {
		return fmt.Errorf("the edited arguments cannot be read as JSON: %w", err)
	}
	if !rawjson.IsObject(edit) {
		return errors.New("the edited arguments must be a JSON object, with all that the tool is to get")
	}
	return masking.Check(edit)
}

// judgeAfresh puts the call to the newest policy, and goes by nothing that was read before.
func (d *dispatch) judgeAfresh() {
	c := d.c
	c.tool.args = d.args
	snap, err := d.r.current(d.ctx)
	switch {
	case err != nil:
		d.block = &BlockedError{HookID: d.asks[0].by.ID, Reason: err.Error(), why: ErrNoVerdict, cause: err}
		return
	case snap.broken != nil:
		d.block = new(*snap.broken)
		return
	}
	d.snap, c.snap = snap, snap
	c.memo = nil
	c.counter = nil
	c.session = nil
	c.endangers = false
	if d.rewriter != nil && snap.byID[d.rewriter.ID] != d.rewriter {
		d.rewriter = nil
	}
	// The hook that rewrote the call is not asked again, so what it said stands.
	d.asks = slices.DeleteFunc(slices.Clone(d.asks), func(a ask) bool { return a.by != d.rewriter })
	d.marks = slices.DeleteFunc(d.marks, func(m hookMark) bool { return m.by != d.rewriter })
	d.out.Approved = false
	d.recheck(snap.lookup(kind.PreTool, c))
	d.out.Feedback = nil
	d.gather()
}

// startsOver takes a resumed call back to where it was before any answer, if its
// commit has lost a race to another call. It reports whether it did.
func (d *dispatch) startsOver(err error) bool {
	lostRace := errors.Is(err, errGrantSpent) || errors.Is(err, limit.ErrFilled) || errors.Is(err, session.ErrChanged)
	if d.resumed == nil {
		return false
	}
	d.resumed.covered = nil
	if !lostRace {
		return false
	}
	d.reopen()
	d.args = d.resumed.args
	d.rewriter = d.resumed.rewriter
	d.asks = d.resumed.asks
	d.judgeAfresh()
	return true
}

// tellOfEdit keeps the model from reporting what it asked for as what was done.
func (d *dispatch) tellOfEdit() {
	if d.resumed == nil || d.resumed.args == d.args {
		return
	}
	args := d.snap.ownView().masker(d.scope, d.resumed.args, d.args).JSON(d.args)
	d.out.Edited = true
	d.out.Feedback = append(d.out.Feedback,
		"A person changed the arguments of this call to "+text.Ends(args, maxReason))
}
