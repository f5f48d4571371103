package hooks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/state/limit"
	"github.com/hooks/hooks/internal/state/store"
)

// Judging a call only reads the store. This file has what is written once the
// verdict is final, before the tool runs: the copy of the files that the call destroys,
// its spent grant, its counts, and what it does to its session.

// settle seeks the approval that the gates have asked for, and commits the call.
// Where another call has used up a limit or a grant meanwhile, or has changed a mark,
// it does so again.
func (d *dispatch) settle(hooks []*entry) {
	approved := false // by a person, for the asks as they are
	for d.block == nil {
		if len(d.asks) > 0 && !approved {
			d.seekApproval()
		}
		mayRun := d.block == nil || d.block.HandedOver
		if d.trial || !mayRun {
			return
		}
		gate, err := d.commitCopy()
		if err == nil {
			gate, err = d.commit()
		}
		if err == nil {
			return
		}
		if d.startsOver(err) {
			approved = false
			continue
		}
		if errors.Is(err, session.ErrChanged) {
			approved = d.judgeAllAgain(hooks)
			continue
		}
		approved = false
		d.reopen()
		switch {
		case errors.Is(err, errGrantSpent):
			continue // to seek another approval
		case errors.Is(err, limit.ErrFilled):
			d.judgeAgain(hooks)
		case errors.Is(err, errNoCopy):
			d.askWithoutCopy()
		default:
			d.failCommit(gate, err)
		}
	}
}

var errGrantSpent = errors.New("another call has used the answer")

// commit writes all that the call changes, or nothing. With an error it names
// the hook whose state that was.
func (d *dispatch) commit() (hookID string, err error) {
	if hookID, err := d.spend(); err != nil {
		return hookID, err
	}
	if hookID, err := d.commitSession(); err != nil {
		d.undoCommit()
		return hookID, err
	}
	return "", nil
}

// spend takes the call's grant, and counts it against its limits.
func (d *dispatch) spend() (hookID string, err error) {
	if d.c.counter == nil && d.grant == nil {
		return "", nil
	}
	defer d.clock.Skip()
	// The grant comes first, so that those who lose the race for it never fill a limit.
	if d.grant != nil {
		switch taken, err := d.grant.Take(d.ctx); {
		case taken:
		case err != nil:
			return d.asks[0].by.ID, fmt.Errorf("the approval is for once, and cannot be marked as used: %w", err)
		default:
			return "", errGrantSpent
		}
	}
	if d.c.counter == nil {
		return "", nil
	}
	gate, err := d.c.counter.Commit(d.ctx)
	if err != nil {
		d.undoCommit()
		return gate, fmt.Errorf("the call cannot be counted: %w", err)
	}
	return "", nil
}

// undoCommit gives back what a call took that is stopped after all.
func (d *dispatch) undoCommit() {
	d.undoSession()
	if d.c.counter != nil {
		d.c.counter.Undo(d.ctx)
	}
	if d.grant == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(d.ctx), time.Second)
	defer cancel()
	if err := d.grant.Restore(ctx); err != nil {
		d.r.warn("an approval was used up by a call that did not run", err)
	}
}

// reopen takes back the approval or the handover of a call that could not be committed.
func (d *dispatch) reopen() {
	if d.block != nil {
		first := d.asks[0]
		d.out.Results[first.result].Status = StatusOK
		first.by.tallies[d.stripe].Blocks.Add(-1)
	}
	d.forgetCopy()
	d.block = nil
	d.ended = false
	d.key = ""
	d.answered = nil
	d.approvedFrom = nil
	d.grant = nil
}

// judgeAgain puts the call to the gates that have limits once more.
func (d *dispatch) judgeAgain(hooks []*entry) {
	d.c.recheck = true
	for _, e := range hooks {
		if e.policy != nil && e.policy.Counts() && !d.ended {
			d.asks = slices.DeleteFunc(d.asks, func(a ask) bool { return a.by == e })
			d.runHook(e)
		}
	}
}

// judgeAllAgain puts the call to the hooks once more, on its session as that is now. It
// reports whether the answer of a person still covers all that is asked.
func (d *dispatch) judgeAllAgain(hooks []*entry) (approved bool) {
	key, answered := d.key, d.answered
	approvedFrom, spendsGrant := d.approvedFrom, d.grant != nil
	d.reopen()
	d.c.session = nil
	d.out.Approved = false
	// The hook that rewrote the call is not asked again, so what it said stands.
	d.asks = slices.DeleteFunc(d.asks, func(a ask) bool { return a.by != d.rewriter })
	d.marks = slices.DeleteFunc(d.marks, func(m hookMark) bool { return m.by != d.rewriter })
	d.c.recheck = true
	d.walk(hooks)
	if d.block != nil || len(d.asks) == 0 || answered == nil || spendsGrant || d.question().Key != key {
		return false
	}
	d.key, d.answered = key, answered
	d.approvedFrom, d.out.Approved = approvedFrom, true
	return true
}

// failCommit blocks the call, as the hook that could not keep its state has no verdict.
func (d *dispatch) failCommit(hookID string, err error) {
	start, took := d.clock.Lap()
	if e := d.snap.byID[hookID]; e != nil { // it may have been removed while the call waited
		d.take(e, d.args, err, start, took)
	}
	if d.block == nil { // the hook is warn-only, and its grant must still not serve twice
		res := &d.out.Results[len(d.out.Results)-1]
		d.stop(res, &BlockedError{HookID: hookID, Reason: store.Conceal(err).Error(), why: ErrNoVerdict, cause: err})
	}
}
