package hooks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/state/approval"
	"github.com/hooks/hooks/internal/state/store"
)

// This file has a call that waits for the answer to its kept ask.

// WithApprovalWait makes a call whose ask is kept wait this long for its answer, as
// "approvals": {"wait": "10m"} does. Of several such times the shortest holds. The
// wait ends a little before the deadline of the call's context, if that comes first.
//
// An approved call is judged once more, by the policy as it is by then, and goes on.
// One that gets no answer is blocked, and its ask stays kept.
func WithApprovalWait(d time.Duration) Option {
	return func(s *settings) {
		s.require(d > 0, "WithApprovalWait: the time must be positive")
		s.approvalWait = d
	}
}

type yieldKey struct{}

// ContextWithYield returns a context for a caller that holds something which others
// need, such as a place in a queue. Yield is called when a call is about to wait for
// an approval, and the function that it returns when the wait is over.
func ContextWithYield(parent context.Context, yield func() (resume func())) context.Context {
	return context.WithValue(parent, yieldKey{}, yield)
}

func yieldCaller(ctx context.Context) (resume func()) {
	if yield, ok := ctx.Value(yieldKey{}).(func() func()); ok {
		return yield()
	}
	return func() {}
}

type rehearsalKey struct{}

// ContextWithRehearsal returns a context for calls that only try the hooks, as those
// of a fixture do. Nobody is notified of their asks, and they wait for no answer.
func ContextWithRehearsal(parent context.Context) context.Context {
	return context.WithValue(parent, rehearsalKey{}, true)
}

func isRehearsal(ctx context.Context) bool { return ctx.Value(rehearsalKey{}) != nil }

// maxSpare is how much of a context's time is left for what follows a wait.
const maxSpare = 2 * time.Second

// spareTime returns a context that ends early enough for the call to be judged again and
// recorded, and for its caller to hear of it.
func spareTime(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, deadline.Add(-min(maxSpare, time.Until(deadline)/5)))
}

// waitEnd returns when the call stops waiting, however often it is asked about. That
// is the zero time if it does not wait at all.
func (d *dispatch) waitEnd() time.Time {
	keeping := &d.snap.approvals
	if d.waitsUntil != nil {
		return *d.waitsUntil
	}
	if keeping.wait == 0 || isRehearsal(d.ctx) {
		return time.Time{}
	}
	end := time.Now().Add(min(keeping.wait, keeping.life[d.standing()]))
	ctx, cancel := spareTime(d.ctx)
	defer cancel()
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(end) {
		end = deadline
	}
	d.waitsUntil = new(end)
	return end
}

// byRegistryClock returns a time as the records have it.
func (r *Registry) byRegistryClock(t time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	return r.now().Add(time.Until(t)).UTC()
}

var errWaitOver = errors.New("nobody has answered in time")

// await waits for the answer to the kept ask of q. If none comes, the error says why.
func (d *dispatch) await(q *question) (*Answer, error) {
	ctx, cancel := context.WithDeadlineCause(d.ctx, q.waitEnd, errWaitOver)
	defer cancel()
	ctx, stop := hostcode.Until(ctx, d.r.life)
	defer stop()
	for {
		// The first look finds an answer that was given while the ask was being kept.
		if a := d.answerFromStore(q); a != nil {
			return a, nil
		}
		if err := d.awaitChange(ctx, q); err != nil {
			return d.endWait(q, err)
		}
		if a := d.answerFromStore(q); a != nil {
			return a, nil
		}
		// If an equal call has used the answer, this one needs another.
		switch err := d.keep(q); {
		case store.IsOutage(err): // the ask is still there, and so will its answer be
			if err := pauseWait(ctx); err != nil {
				return d.endWait(q, err)
			}
		case err != nil:
			return d.endWait(q, fmt.Errorf("the ask cannot be kept any longer: %w", err))
		}
	}
}

func (d *dispatch) awaitChange(ctx context.Context, q *question) error {
	if q.kept.Value.Answer == nil {
		return d.awaitAnswerOrExpiry(ctx, q)
	}
	return pauseWait(ctx) // its answer could not be read just now, or has been used
}

func pauseWait(ctx context.Context) error {
	select {
	case <-time.After(approval.PollEvery):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// awaitAnswerOrExpiry also returns nil when the ask expires, which one that an earlier call has kept
// may do before the wait is over. Nobody could answer it after that.
func (d *dispatch) awaitAnswerOrExpiry(ctx context.Context, q *question) error {
	left := q.kept.Value.Expires.Sub(d.r.now())
	if left >= time.Until(q.waitEnd)-approval.PollEvery {
		return q.kept.Await(ctx, &d.r.room)
	}
	untilExpiry, cancel := context.WithTimeout(ctx, max(left, approval.PollEvery))
	defer cancel()
	_ = q.kept.Await(untilExpiry, &d.r.room) // it fails only when a context ends
	return context.Cause(ctx)
}

// endWait takes a last look for an answer. If the call has given up early, its record
// says so, and an equal call that still waits puts that right.
func (d *dispatch) endWait(q *question, why error) (*Answer, error) {
	if errors.Is(why, errWaitOver) {
		if a := d.answerFromStore(q); a != nil {
			return a, nil
		}
		return nil, why
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(d.ctx), time.Second)
	defer cancel()
	if k := q.kept.Value; k.Answer == nil {
		k.WaitsUntil = d.r.now().UTC()
		if changed, _ := q.kept.Change(ctx, k); changed { // or else it is only shown as waiting for too long
			approval.Ring(ctx, d.r.store)
		}
	}
	return nil, why
}
