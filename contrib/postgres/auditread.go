package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"time"

	"github.com/hooks/hooks"
)

const (
	lineVersion = 1   // the newest that this package can read
	readAhead   = 256 // lines in one query
)

// A foundLine is a line with its place, and the line of its end.
type foundLine struct {
	Time, Seq                      int64
	Class, SessionID, CallID, Tool string

	Line, End *string // nil if it is brief
}

// inBrief completes a query for the places of lines. It leaves out each line for which its columns can stand.
func inBrief(places string) string {
	return `
		SELECT a.time_ns, a.seq, a.class, a.session_id, a.call_id, a.name,
			CASE WHEN ` + mayBeAltered("a.session_id || a.call_id || a.name") + ` THEN a.line END, NULL
		FROM (` + places + `) place, LATERAL (
			SELECT *, (SELECT name FROM hooks_audit_groups WHERE tenant = @tenant AND id = group_id)
			FROM hooks_audit WHERE tenant = @tenant AND seq = place.seq LIMIT 1) a
		ORDER BY place.time_ns DESC, place.seq DESC`
}

// withEnds completes a query for the places of lines. The next call or end with the ids
// of a call is its end, unless it is a call.
func withEnds(places string) string {
	return `
		SELECT a.time_ns, a.seq, a.class, '', '', '', a.line, CASE WHEN next.class = 'end' THEN next.line END
		FROM (` + places + `) place
		CROSS JOIN LATERAL (SELECT * FROM hooks_audit WHERE tenant = @tenant AND seq = place.seq LIMIT 1) a
		LEFT JOIN LATERAL (
			SELECT class, line FROM hooks_audit
			WHERE tenant = @tenant AND call_id = a.call_id AND session_id = a.session_id AND seq > a.seq
			  AND array_position('{end,none,pass,allow,ask,deny}', class) IS NOT NULL
			  AND array_position('{none,pass,allow,ask,deny}', a.class) IS NOT NULL
			ORDER BY seq LIMIT 1) next ON true
		ORDER BY place.time_ns DESC, place.seq DESC`
}

// Entries yields what f selects, by time, the newest first. It holds no connection while it yields.
func (t *AuditTrail) Entries(ctx context.Context, f hooks.AuditFilter) iter.Seq2[hooks.AuditEntry, error] {
	return func(yield func(hooks.AuditEntry, error) bool) {
		if err := t.entries(ctx, &f, func(e hooks.AuditEntry) bool { return yield(e, nil) }); err != nil {
			yield(hooks.AuditEntry{}, err)
		}
	}
}

func (t *AuditTrail) entries(ctx context.Context, f *hooks.AuditFilter, yield func(hooks.AuditEntry) bool) error {
	last := foundLine{Time: endOfTime}
	if f.After != "" {
		if _, err := fmt.Sscanf(f.After, cursorFormat, &last.Time, &last.Seq); err != nil {
			return t.explain(fmt.Errorf("%w: %.80q is no cursor", fs.ErrInvalid, f.After))
		}
	}
	s, err := t.selectionOf(ctx, f)
	if err != nil {
		return err
	}
	// PostgreSQL would start the scan of an index at a comparison of rows, even if @until were far earlier.
	s.where += ` AND (a.time_ns <> @after_time OR a.seq < @after_seq)`
	sql := withEnds(s.firsts("DESC"))
	if f.Brief {
		sql = inBrief(s.firsts("DESC"))
	}
	_, until := boundsOf(f)
	for yielded := 0; ; {
		limit := readAhead
		if f.Limit > 0 {
			limit = min(limit, f.Limit-yielded)
		}
		s.args["limit"] = limit
		s.args["after_time"], s.args["after_seq"] = last.Time, last.Seq
		s.args["until"] = min(until-1, last.Time) + 1
		lines, err := query[foundLine](ctx, t, sql, s.args)
		if err != nil {
			return err
		}
		for _, last = range lines {
			e, err := last.decode()
			if err != nil {
				return t.explain(fmt.Errorf("line %d: %w", last.Seq, err))
			}
			if last.Line != nil && !f.Match(&e) { // a key that was altered can have the prefix of another
				continue
			}
			yielded++
			if !yield(e) || yielded == f.Limit {
				return nil
			}
		}
		if len(lines) < limit {
			return nil
		}
	}
}

const cursorFormat = "%d.%d"

func (l *foundLine) decode() (e hooks.AuditEntry, err error) {
	if l.Line == nil {
		e = hooks.AuditEntry{
			Version: lineVersion,
			Time:    time.Unix(0, l.Time).UTC(),
			Caller:  hooks.Caller{SessionID: l.SessionID},
			CallID:  l.CallID,
			Tool:    l.Tool,
		}
	} else if e, err = decodeLine(*l.Line); err != nil {
		return e, err
	}
	e.Cursor = fmt.Sprintf(cursorFormat, l.Time, l.Seq)
	if e.Verdict.UnmarshalText([]byte(l.Class)) != nil {
		e.Type = hooks.AuditType(l.Class)
	}
	if l.End == nil {
		return e, nil
	}
	ending, err := decodeLine(*l.End)
	if ending.End != nil {
		e.SetEnd(*ending.End)
	}
	return e, err
}

func decodeLine(line string) (e hooks.AuditEntry, err error) {
	err = json.Unmarshal([]byte(line), &e)
	if e.Version > lineVersion {
		return e, fmt.Errorf("it has version %d, and this program reads version %d: upgrade it", e.Version, lineVersion)
	}
	return e, err
}
