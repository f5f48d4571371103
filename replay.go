package hooks

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/state/limit"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/text"
)

// A Replay is a call of the audit trail that the rules would now judge otherwise.
type Replay struct {
	Call AuditEntry  `json:"call"`
	Was  Verdict     `json:"was"` // the strongest of the permission gates
	Now  Explanation `json:"now"`
}

// ReplayAudit puts the calls of the audit trail to the present rules, and returns
// those that they judge otherwise, oldest first. It runs no hook, and counts limits
// afresh. The rules see the arguments as the trail has them, which
// [AuditEntry.Inexact] warns of, and the disk as it is now. A call that was cut is
// never said to fare better, as what stopped it may be in the part that is gone.
//
// Marks are set afresh too. What prompts and results have vouched for comes from the
// [Store], so it is missing for a session that has expired there.
func (r *Registry) ReplayAudit(f AuditFilter) (changed []Replay, err error) {
	f = r.asStored(f)
	all := AuditFilter{Types: []AuditType{AuditCall, AuditClearing}} // a limit counts what f leaves out
	counts := &store.Memory{}
	ctx, sessions := context.Background(), newSessionReplay(r.load())
	for e, err := range r.auditOldestFirst(all) {
		if err != nil {
			return nil, err
		}
		state, err := sessions.before(ctx, &e)
		if err == nil && e.Type == AuditClearing {
			err = sessions.clear(ctx, &e)
		}
		if err != nil {
			return nil, err
		}
		if e.Type == AuditClearing {
			continue
		}
		counter := &limit.Counter{Table: &limit.Table{Store: counts, Now: func() time.Time { return e.Time }}}
		now, err := r.explainRules(e.toolCall(), counter, state)
		if err == nil && e.wouldRun(now.Verdict) {
			_, err = counter.Commit(ctx)
			err = cmp.Or(err, sessions.commit(ctx, &e))
		}
		if err != nil {
			return nil, err
		}
		was, judged := e.gatesVerdict()
		if now.Verdict < was && e.isCut() {
			continue
		}
		if f.Match(&e) && now.Verdict != was &&
			(judged || e.Verdict == VerdictPass || e.Verdict == VerdictAllow) {
			changed = append(changed, Replay{e, was, now})
		}
	}
	return changed, nil
}

// A replay holds about maxReplayPage bytes of the trail at a time. An entry takes its
// arguments, and entryOverhead beside them.
const (
	maxReplayPage = 32 << 20
	entryOverhead = 1 << 10
)

// An auditPage lies after one cursor, or else at the top, and ends with the entry of another.
type auditPage struct{ after, last string }

// auditOldestFirst yields the audit trail in the order in which it was written. A sink
// gives the newest first, so it is read once to find the pages, and then page by page from the end.
func (r *Registry) auditOldestFirst(f AuditFilter) iter.Seq2[AuditEntry, error] {
	return func(yield func(AuditEntry, error) bool) {
		entries, newer, err := r.oldestAuditPage(f)
		for err == nil {
			for _, e := range slices.Backward(entries) {
				if !yield(e, nil) {
					return
				}
			}
			if len(newer) == 0 {
				return
			}
			entries, err = r.readAuditPage(f, newer[len(newer)-1])
			newer = newer[:len(newer)-1]
		}
		yield(AuditEntry{}, err)
	}
}

// oldestAuditPage returns the entries of the last page, and the places of the others. Both are newest first.
func (r *Registry) oldestAuditPage(f AuditFilter) (entries []AuditEntry, newer []auditPage, _ error) {
	after, size := "", 0
	for e, err := range r.Audit(f) {
		if err != nil {
			return nil, nil, err
		}
		if size >= maxReplayPage {
			last := entries[len(entries)-1].Cursor
			newer = append(newer, auditPage{after: after, last: last})
			after = last
			size = 0
			entries = nil
		}
		entries = append(entries, e)
		size += len(e.Args) + len(e.Rewritten) + entryOverhead
	}
	return entries, newer, nil
}

func (r *Registry) readAuditPage(f AuditFilter, page auditPage) (entries []AuditEntry, _ error) {
	f.After = page.after
	for e, err := range r.Audit(f) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
		if e.Cursor == page.last {
			break
		}
	}
	return entries, nil
}

// wouldRun reports whether the call would run if the gates gave that verdict, and
// people and the other hooks did as they did.
func (e *AuditEntry) wouldRun(gates Verdict) bool {
	was, _ := e.gatesVerdict()
	return gates != VerdictDeny && (e.ran() || gates < VerdictAsk && was >= VerdictAsk)
}

func (e *AuditEntry) ran() bool {
	return e.Verdict == VerdictPass || e.Verdict == VerdictAllow || e.End != nil
}

// toolCall returns the call with the arguments that the tool was to get.
func (e *AuditEntry) toolCall() ToolCall {
	call := ToolCall{Name: e.Tool, Source: e.Source, Args: e.Args, Scope: Scope(e.Caller)}
	call.Destructive = e.Destructive
	if e.Rewritten != nil {
		call.Args = e.Rewritten
	}
	return call
}

// isCut also knows a line by the mark of a cut, as not every line has the field.
func (e *AuditEntry) isCut() bool {
	return e.Cut || e.Inexact && strings.Contains(string(e.Args)+string(e.Rewritten), text.Mark)
}

// gatesVerdict returns the strongest of the permission gates' last words, and
// whether any of them got to judge.
func (e *AuditEntry) gatesVerdict() (strongest Verdict, judged bool) {
	last := map[string]Verdict{"": VerdictPass}
	for _, s := range e.Hooks {
		id, _, _ := strings.Cut(s.HookID, "@")
		if !s.Shadow && s.Verdict != VerdictNone && (id == BuiltinPermissions || id == approvalGuard.id) {
			last[s.HookID] = s.Verdict
		}
	}
	return slices.Max(slices.Collect(maps.Values(last))), len(last) > 1
}
