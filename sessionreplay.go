package hooks

import (
	"context"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/text"
)

// A sessionReplay builds the sessions of the audit trail anew, in memory. The trail has no
// prompts, results or marks of Go hooks. Those come from the real store, each at its time.
type sessionReplay struct {
	snap    *snapshot
	store   session.Store
	now     time.Time
	stored  map[string]*session.State // what is left to be taken from the real store
	running []*AuditEntry             // the calls whose ends are yet to come
}

func newSessionReplay(s *snapshot) *sessionReplay {
	p := &sessionReplay{snap: s, stored: map[string]*session.State{}}
	p.store = session.Store{Store: &store.Memory{}, Now: func() time.Time { return p.now }}
	return p
}

func (p *sessionReplay) save(ctx context.Context, id string, change session.Change) error {
	if change.IsZero() {
		return nil
	}
	_, err := p.store.Save(ctx, session.Update{ID: id, Change: change})
	return err
}

// before returns the session of a call as it was when that came.
func (p *sessionReplay) before(ctx context.Context, call *AuditEntry) (*session.Reading, error) {
	p.now = call.Time
	reading := &session.Reading{Store: &p.store, ID: call.SessionID}
	if p.snap.memory.readers == nil {
		return reading, nil
	}
	var running []*AuditEntry
	for _, earlier := range p.running {
		if earlier.End.Time.After(p.now) {
			running = append(running, earlier)
		} else if err := p.end(ctx, earlier, earlier.End.Failed || earlier.End.Unsuccessful); err != nil {
			return nil, err
		}
	}
	p.running = running
	return reading, p.takeStored(ctx, call.SessionID)
}

func (p *sessionReplay) takeStored(ctx context.Context, id string) (err error) {
	if p.stored[id] == nil {
		if p.stored[id], err = p.snap.memory.store.Get(ctx, id); err != nil {
			return err
		}
	}
	var change session.Change
	left := p.stored[id]
	left.Vouchers = slices.DeleteFunc(left.Vouchers, func(v session.Voucher) bool {
		isDue := v.From != session.FromApproval && !v.Time.After(p.now)
		if isDue {
			change.Vouch = append(change.Vouch, v)
		}
		return isDue
	})
	left.Marks = slices.DeleteFunc(left.Marks, func(m session.Mark) bool {
		isDue := m.HookID != "" && !m.Time.After(p.now)
		if isDue {
			change.Set = append(change.Set, m)
		}
		return isDue
	})
	return p.save(ctx, id, change)
}

// commit applies a call that would run.
func (p *sessionReplay) commit(ctx context.Context, call *AuditEntry) error {
	if p.snap.memory.readers == nil {
		return nil
	}
	c := NewToolContext(KindPreTool, call.toolCall())
	change := session.Change{Clear: p.snap.marksClearedBy(ctx, c)}
	if call.Answer != nil && call.Answer.Approved && (!call.HandedOver || !call.End.Failed) {
		change.Vouch = p.snap.approvalVouchers(ctx, c, 0, p.now)
	}
	if err := p.save(ctx, call.SessionID, change); err != nil {
		return err
	}
	if call.NoEnd { // it sets the marks that it would however it ended
		return p.end(ctx, call, true)
	}
	if !call.ran() { // it is taken to succeed at once
		return p.end(ctx, call, false)
	}
	if call.End != nil {
		p.running = append(p.running, call)
	}
	return nil
}

func (p *sessionReplay) end(ctx context.Context, call *AuditEntry, failed bool) error {
	cause := session.Cause{Time: p.now, Call: text.Head(call.Tool+" "+string(call.Args), maxCause), CallID: call.CallID}
	var change session.Change
	for _, id := range p.snap.marksSetBy(ctx, NewToolContext(KindPreTool, call.toolCall()), failed) {
		change.Set = append(change.Set, session.Mark{MarkID: id, Cause: cause})
	}
	return p.save(ctx, call.SessionID, change)
}

// clear applies the line of a mark that a person has cleared.
func (p *sessionReplay) clear(ctx context.Context, line *AuditEntry) error {
	return p.save(ctx, line.SessionID, session.Change{Clear: p.snap.marksNamed(line.Cleared)})
}
