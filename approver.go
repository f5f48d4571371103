package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/state/approval"
)

// This file puts a question to the function given to [WithApprover] or [WithApprovals].

// isUncounted reports whether the approver has answered, and its answer cannot be taken.
func isUncounted(err error) bool {
	return errors.Is(err, ErrCannotApprove) || errors.Is(err, ErrBadAnswer)
}

// answerFromApprover lets equal asks that are under way at once share one answer.
func (d *dispatch) answerFromApprover(q *question) (*Answer, error) {
	if !d.r.keepAsks {
		return d.askApprover(q)
	}
	a, shared, err := d.r.flights.Do(d.ctx, q.Key, func() (*Answer, error) { return d.askApprover(q) })
	if shared && a != nil && a.Approved && a.once() {
		return &Answer{Reason: "it was given once, and an equal call has used it"}, nil
	}
	return a, err
}

// askApprover asks until it has an answer. With neither that nor an error, the answer is in the store.
func (d *dispatch) askApprover(q *question) (*Answer, error) {
	stores := q.keeps && !d.trial
	var k *KeptAsk // nil until it is needed
	if stores && hasRequirement(q.Asks) {
		if row := d.waiting(q); row != nil {
			k = &row.Value
		}
	}
	for range maxVotes {
		a, err := d.callApprover(q, k)
		if err != nil {
			return nil, err
		}
		mask := d.snap.views[d.standing()].masker(d.scope, q.subject)
		if a.Args == nil && !hasRequirement(q.Asks) { // the common case needs no record
			return d.takeAnswer(q, a.stored(mask)), nil
		}
		if k == nil {
			k = new(d.toKeep(q))
		}
		// The approver has seen the secrets, and the record has not.
		if a.Args != nil && checkArgs(string(a.Args)) == nil {
			a.Args = json.RawMessage(k.masking().Mask(string(a.Args), q.subject))
		}
		next, err := k.with(a, mask, d.r.now())
		switch {
		case err != nil:
			return nil, err
		case next.Answer != nil && (!stores || k.Votes == nil || !a.Approved):
			q.shown = string(k.Args)
			return d.takeAnswer(q, *next.Answer), nil
		case stores:
			if next, err = d.storeVote(q, a); err != nil || next.Answer != nil {
				return nil, err
			}
		}
		k = &next
	}
	return nil, fmt.Errorf("%w: the approver keeps changing the arguments", ErrBadAnswer)
}

func (d *dispatch) callApprover(q *question, k *KeptAsk) (a Answer, err error) {
	approver, ctx := d.r.approver, d.ctx
	asked := q.Approval
	asked.Asks = slices.Clone(asked.Asks)
	for i := range asked.Asks { // so that it cannot change what it is held to
		asked.Asks[i].Approval = requirementOf(q.asks[i].Approval)
	}
	if k != nil {
		asked.Votes = slices.Clone(k.Votes)
	}
	err = hostcode.Call(func() (err error) {
		a, err = approver(ctx, asked)
		return cmp.Or(err, a.check())
	})
	return a, err
}

// storeVote saves an approval that takes others beside it.
func (d *dispatch) storeVote(q *question, a Answer) (KeptAsk, error) {
	if err := d.keep(q); err != nil {
		return KeptAsk{}, err
	}
	k, err := d.r.Answer(d.ctx, q.kept.Value.Key, a)
	if errors.Is(err, ErrNoAsk) { // others have settled it meanwhile
		return KeptAsk{Answer: &a}, nil
	}
	return k, err
}

// takeAnswer saves what the approver has said, if that is to last, and takes the
// same ask of an earlier try off the list.
func (d *dispatch) takeAnswer(q *question, a Answer) *Answer {
	a.For = a.spanIn(d.scope.SessionID)
	if q.keeps && !d.trial {
		if err := d.saveAnswer(d.ctx, q, a); err != nil {
			d.r.warn("the approver's answer holds for this call only", err)
		}
	}
	return &a
}

func (d *dispatch) saveAnswer(ctx context.Context, q *question, a Answer) error {
	if !a.once() {
		if err := d.r.file(ctx, d.toKeep(q).answered(a, d.r.now())); err != nil {
			return err
		}
	}
	row := d.waiting(q)
	if row == nil {
		return nil
	}
	_, err := row.Take(ctx)
	if !row.Value.WaitsUntil.IsZero() {
		approval.Ring(ctx, d.r.store)
	}
	return err
}
