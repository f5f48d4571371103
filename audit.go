package hooks

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"
)

// Audit yields the entries of the audit trail that f selects, newest first, and each
// call with its end. They include those of other processes. It passes over torn lines,
// which [Registry.VerifyAudit] reports. An error ends it.
func (r *Registry) Audit(f AuditFilter) iter.Seq2[AuditEntry, error] {
	return r.AuditContext(context.Background(), f)
}

// AuditContext is like [Registry.Audit], and ends with ctx.
func (r *Registry) AuditContext(ctx context.Context, f AuditFilter) iter.Seq2[AuditEntry, error] {
	if r.sink == nil {
		return func(func(AuditEntry, error) bool) {}
	}
	return r.sink.Entries(ctx, r.asStored(f))
}

// An AuditPeriod holds the number of calls with each verdict, from its start to that of the next.
type AuditPeriod struct {
	Start time.Time
	Calls map[Verdict]int // without zeros
}

// CountAudit counts the calls that f selects, whatever its Types, After and Limit say. It
// gives divide the times of the first and the last, and returns a period for each start
// that divide returns, which must be in order. If there is no call, it returns none.
func (r *Registry) CountAudit(
	ctx context.Context, f AuditFilter, divide func(first, last time.Time) (starts []time.Time),
) ([]AuditPeriod, error) {
	f.Types = nil
	f.After = ""
	f.Limit = 0
	if counter, ok := r.sink.(AuditCounter); ok {
		return counter.Count(ctx, r.asStored(f), divide)
	}
	type point struct {
		at      time.Time
		verdict Verdict
	}
	var points []point
	f.Brief = true
	for e, err := range r.AuditContext(ctx, f) {
		if err != nil {
			return nil, err
		}
		points = append(points, point{at: e.Time, verdict: e.Verdict})
	}
	if points == nil {
		return nil, nil
	}
	byTime := func(a, b point) int { return a.at.Compare(b.at) }
	starts := divide(slices.MinFunc(points, byTime).at, slices.MaxFunc(points, byTime).at)
	periods := make([]AuditPeriod, len(starts))
	for i, start := range starts {
		periods[i] = AuditPeriod{Start: start, Calls: map[Verdict]int{}}
	}
	for _, p := range points {
		i, atStart := slices.BinarySearchFunc(starts, p.at, time.Time.Compare)
		if !atStart {
			i--
		}
		if i >= 0 {
			periods[i].Calls[p.verdict]++
		}
	}
	return periods, nil
}

// auditedCalls yields the calls of the audit trail by session, one or many at a time.
func (r *Registry) auditedCalls(ctx context.Context) iter.Seq2[SessionSummary, error] {
	return func(yield func(SessionSummary, error) bool) {
		counter, ok := r.sink.(AuditCounter)
		if !ok {
			for call, err := range r.AuditContext(ctx, AuditFilter{Brief: true}) {
				if !yield(SessionSummary{ID: call.SessionID, Time: call.Time, Calls: 1}, err) {
					return
				}
			}
			return
		}
		sessions, err := counter.Sessions(ctx)
		if err != nil {
			yield(SessionSummary{}, err)
			return
		}
		for _, session := range sessions {
			if !yield(session, nil) {
				return
			}
		}
	}
}

// AuditStart returns the time of the oldest line of the audit trail, if rotation or
// retention has removed lines before it, and else the zero time.
func (r *Registry) AuditStart() (time.Time, error) {
	if chain, ok := r.sink.(AuditChain); ok {
		return chain.Start(context.Background())
	}
	return time.Time{}, nil
}

// An AuditReport is what [Registry.VerifyAudit] found in a chain that holds.
type AuditReport struct {
	Lines int `json:"lines"`
	// Head is the hash of the newest line. The next line will hold it as its
	// "prev", so a copy that is kept elsewhere vouches for all up to here.
	Head  string   `json:"head"`
	Notes []string `json:"notes,omitempty"` // torn lines, and a start that rotation has dropped
}

// VerifyAudit fails if a line in the middle of the audit trail has been changed,
// added or removed. The chain is not signed: it cannot show that the newest lines
// were changed or cut off, or that somebody has written it all anew.
//
// If the sink is no [AuditChain], the error matches [errors.ErrUnsupported].
func (r *Registry) VerifyAudit() (AuditReport, error) {
	if r.sink == nil {
		return AuditReport{}, nil
	}
	chain, ok := r.sink.(AuditChain)
	if !ok {
		return AuditReport{}, fmt.Errorf("%w: the audit sink keeps no chain of hashes", errors.ErrUnsupported)
	}
	return chain.Verify(context.Background())
}
