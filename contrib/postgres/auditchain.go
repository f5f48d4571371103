package postgres

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hooks/hooks"
)

// ErrPruned means that retention has removed lines which an export had yet to read.
var ErrPruned = errors.New("lines after the cursor have been removed")

// An AuditLine is a line of a tenant's trail, as it is stored.
type AuditLine struct {
	// Seq counts the tenant's lines from 1. No line becomes visible before all
	// those with a lower number.
	Seq int64

	// Text is JSON, as in hooks_calls.jsonl, without the line break.
	Text string
}

// Export yields the lines after the one with that Seq, oldest first, until there are no
// more. To start at the oldest that is kept, give 0. An exporter that stores the last Seq
// which it has handled, and starts from there next time, misses none. If retention
// has overtaken it, the error matches [ErrPruned].
func (t *AuditTrail) Export(ctx context.Context, after int64) iter.Seq2[AuditLine, error] {
	return func(yield func(AuditLine, error) bool) {
		for seq := after; ; {
			lines, err := t.linesAfter(ctx, seq)
			if err != nil {
				yield(AuditLine{}, err)
				return
			}
			for _, line := range lines {
				if seq != 0 && line.Seq != seq+1 {
					yield(AuditLine{}, t.explain(fmt.Errorf("%w: %d to %d", ErrPruned, seq+1, line.Seq-1)))
					return
				}
				seq = line.Seq
				if !yield(line.AuditLine, nil) {
					return
				}
			}
			if len(lines) < readAhead {
				return
			}
		}
	}
}

// A storedLine is a row of hooks_audit.
type storedLine struct {
	AuditLine
	Time, Group              int64
	Class, SessionID, CallID string
}

func (t *AuditTrail) linesAfter(ctx context.Context, seq int64) ([]storedLine, error) {
	return query[storedLine](ctx, t, `
		SELECT seq, line, time_ns, group_id, class, session_id, call_id FROM hooks_audit
		WHERE tenant = @tenant AND seq > @after ORDER BY seq LIMIT @limit`,
		pgx.NamedArgs{"after": seq, "limit": readAhead})
}

// isIndexed reports whether the columns say what the line does, so that a filter finds it.
func (l *storedLine) isIndexed() bool {
	e, err := decodeLine(l.Text)
	x := indexOf(&e)
	return err == nil && l.Time == x.time && l.Group == x.group && l.SessionID == x.sessionID && l.CallID == x.callID &&
		(l.Class == x.class || x.handedOver && l.Class == hooks.VerdictAllow.String())
}

// A link is a place in the chain: a line's number, and its hash.
type link struct {
	seq  int64
	hash string
}

// ends returns the link before the oldest line that is kept, and that of the newest.
func (t *AuditTrail) ends(ctx context.Context) (pruned, last link, err error) {
	type head struct {
		PrunedSeq, LastSeq   int64
		PrunedHash, LastHash string
	}
	heads, err := query[head](ctx, t,
		`SELECT pruned_seq, last_seq, pruned_hash, last_hash FROM hooks_audit_heads WHERE tenant = @tenant`,
		pgx.NamedArgs{})
	if len(heads) == 0 {
		return link{}, link{}, err
	}
	h := heads[0]
	return link{seq: h.PrunedSeq, hash: h.PrunedHash}, link{seq: h.LastSeq, hash: h.LastHash}, nil
}

// Verify reads the lines that there are now. It fails if one was changed, added or removed,
// at either end too, unless whoever did it has also rewritten hooks_audit_heads.
func (t *AuditTrail) Verify(ctx context.Context) (report hooks.AuditReport, err error) {
	at, last, err := t.ends(ctx)
	if err != nil {
		return report, err
	}
	start := at
	for at.seq < last.seq {
		lines, err := t.linesAfter(ctx, at.seq)
		if err != nil {
			return report, err
		}
		if len(lines) == 0 || lines[0].Seq != at.seq+1 {
			pruned, newest, err := t.ends(ctx)
			if err != nil {
				return report, err
			}
			if pruned.seq <= at.seq {
				return report, t.explain(fmt.Errorf("line %d was removed", at.seq+1))
			}
			start, at = pruned, pruned // retention has overtaken us
			last = newest
			continue
		}
		if at, err = follow(at, lines[:min(int64(len(lines)), last.seq-at.seq)]); err != nil {
			return report, t.explain(err)
		}
	}
	if at != last {
		return report, t.explain(fmt.Errorf("line %d, the newest, was changed", at.seq))
	}
	report = hooks.AuditReport{Lines: int(last.seq - start.seq), Head: last.hash}
	if start.seq > 0 {
		report.Notes = []string{fmt.Sprintf("retention has removed the lines up to %d", start.seq)}
	}
	return report, t.checkStrays(ctx)
}

// follow checks that the lines continue the chain, and returns where they end.
func follow(at link, lines []storedLine) (link, error) {
	for _, line := range lines {
		if line.Seq != at.seq+1 || !strings.HasSuffix(line.Text, `,"prev":"`+at.hash+`"}`) {
			return at, fmt.Errorf("line %d does not follow from the line before it: "+
				"a line was changed, added or removed there", line.Seq)
		}
		if !line.isIndexed() {
			return at, fmt.Errorf("line %d does not agree with its columns: one of them was changed", line.Seq)
		}
		at = link{seq: line.Seq, hash: hashOf(line.Text)}
	}
	return at, nil
}

// checkStrays fails if a line lies outside the chain, where a filter would find it all the same.
func (t *AuditTrail) checkStrays(ctx context.Context) error {
	strays, err := query[struct{ Seq int64 }](ctx, t, `
		SELECT a.seq
		FROM (SELECT min(seq), max(seq) FROM hooks_audit WHERE tenant = @tenant) kept
		CROSS JOIN LATERAL (VALUES (kept.min), (kept.max)) a (seq)
		LEFT JOIN hooks_audit_heads h ON h.tenant = @tenant
		WHERE a.seq <= h.pruned_seq OR a.seq > coalesce(h.last_seq, 0)`, pgx.NamedArgs{})
	if len(strays) > 0 {
		return t.explain(fmt.Errorf("line %d is outside the chain: it was added", strays[0].Seq))
	}
	return err
}

// Start returns the time of the oldest line if retention has removed any, and else the zero time.
func (t *AuditTrail) Start(ctx context.Context) (time.Time, error) {
	starts, err := query[struct{ Time *int64 }](ctx, t, `
		SELECT (SELECT time_ns FROM hooks_audit WHERE tenant = @tenant AND seq = h.pruned_seq + 1)
		FROM hooks_audit_heads h WHERE tenant = @tenant AND pruned_seq > 0`, pgx.NamedArgs{})
	switch {
	case len(starts) == 0:
		return time.Time{}, err
	case starts[0].Time == nil:
		return time.Now(), nil
	}
	return time.Unix(0, *starts[0].Time).UTC(), nil
}
