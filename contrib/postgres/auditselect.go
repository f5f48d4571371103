package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/hooks/hooks"
)

const (
	lineVersion = 1    // the newest that this package can read
	readAhead   = 256  // lines in one query
	fewLines    = 1000 // can be sorted at no cost that anybody would notice
)

// A selection is a filter in SQL, about the table hooks_audit under the name a.
type selection struct {
	where string // all but the class and the group
	args  pgx.NamedArgs

	grouped bool // it names a tool or a hook
	few     bool // an id leads to its lines, which are few enough to sort
}

const matchingGroups = `SELECT id FROM hooks_audit_groups
	WHERE tenant = @tenant AND (@tool = '' OR tool = @tool) AND (@hook = '' OR @hook = ANY (hooks))`

func (t *AuditTrail) selectionOf(ctx context.Context, f *hooks.AuditFilter) (selection, error) {
	since, until := boundsOf(f)
	s := selection{
		where: `a.tenant = @tenant AND a.class <> 'end' AND a.time_ns >= @since AND a.time_ns < @until`,
		args: pgx.NamedArgs{
			"classes": classesOf(f),
			"since":   since,
			"until":   until,
			"tool":    toolKey(f.Tool),
			"hook":    keyOf(f.HookID),
		},
		grouped: f.Tool != "" || f.HookID != "",
		few:     f.SessionID != "" || f.CallID != "",
	}
	if f.SessionID != "" {
		s.where += ` AND a.session_id = @session`
		s.args["session"] = keyOf(f.SessionID)
	}
	if f.CallID != "" {
		s.where += ` AND a.call_id = @call`
		s.args["call"] = keyOf(f.CallID)
	}
	if f.SessionPrefix == "" {
		return s, nil
	}
	const hasPrefix = ` AND a.session_id >= @prefix AND a.session_id < @past_prefix`
	s.where += hasPrefix
	s.args["prefix"] = keyHead(f.SessionPrefix)
	s.args["past_prefix"] = keyHead(f.SessionPrefix) + string(utf8.MaxRune)
	if s.few {
		return s, nil
	}
	// A prefix that many lines have is soon met among the newest. One that few have is not.
	s.args["few"] = fewLines
	beyondFew, err := query[struct{}](ctx, t, `
		SELECT FROM hooks_audit a WHERE a.tenant = @tenant AND a.class <> 'end'`+hasPrefix+`
		ORDER BY a.session_id OFFSET @few LIMIT 1`, s.args)
	s.few = len(beyondFew) == 0
	return s, err
}

func boundsOf(f *hooks.AuditFilter) (since, until int64) {
	if f.Until.IsZero() || nanos(f.Until) == endOfTime-1 {
		return nanos(f.Since), endOfTime
	}
	return nanos(f.Since), nanos(f.Until)
}

// classesOf returns each value of the column "class" that f selects, once.
func classesOf(f *hooks.AuditFilter) []string {
	classes := []string{}
	if len(f.Types) == 0 || slices.Contains(f.Types, hooks.AuditCall) {
		for v := hooks.VerdictNone; v <= hooks.VerdictDeny; v++ {
			if len(f.Verdicts) == 0 || slices.Contains(f.Verdicts, v) {
				classes = append(classes, v.String())
			}
		}
	}
	for _, t := range f.Types {
		if t != hooks.AuditCall && len(f.Verdicts) == 0 && !slices.Contains(classes, keyOf(string(t))) {
			classes = append(classes, keyOf(string(t)))
		}
	}
	return classes
}

// condition returns the whole filter, in a form that leads the planner to no index on the class.
func (s *selection) condition() string {
	where := s.where + ` AND array_position(@classes::text[], a.class) IS NOT NULL`
	if s.grouped {
		where += ` AND array_position(ARRAY(` + matchingGroups + `), a.group_id) IS NOT NULL`
	}
	return where
}

// streams returns a query for the runs of an index that the selection consists of, each
// in the order of time, and the condition under which a is in the run called stream.
func (s *selection) streams() (list, member string) {
	list = `SELECT * FROM unnest(@classes::text[]) class`
	member = s.where + ` AND a.class = stream.class`
	if s.grouped {
		list += `, (` + matchingGroups + `) g`
		member += ` AND a.group_id = stream.id`
	}
	return list, member
}

// firsts returns a query for the time_ns and seq of the first @limit lines, in the
// direction ASC or DESC. Its cost does not depend on the length of the trail.
func (s *selection) firsts(direction string) string {
	first := strings.ReplaceAll(` ORDER BY a.time_ns ?, a.seq ? LIMIT `, "?", direction)
	const lines = `SELECT a.time_ns, a.seq FROM hooks_audit a WHERE `
	if s.few {
		return lines + s.condition() + first + `@limit`
	}
	// Only the streams whose own first line is among the first can have any there.
	list, member := s.streams()
	leading := `SELECT stream.* FROM (` + list + `) stream, LATERAL (` + lines + member + first + `1) a` +
		first + `@limit`
	return `SELECT a.* FROM (` + leading + `) stream, LATERAL (` + lines + member + first + `@limit) a` +
		first + `@limit`
}

// A foundLine is a line with its place, and the line of its end.
type foundLine struct {
	Time, Seq int64
	Line      string
	End       *string
}

// withEnds completes a query for the places of lines. The next call or end with the ids
// of a call is its end, unless it is a call.
func withEnds(places string) string {
	return `
		SELECT a.time_ns, a.seq, a.line, CASE WHEN next.class = 'end' THEN next.line END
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
	s.where += ` AND (a.time_ns, a.seq) < (@after_time, @after_seq)`
	sql := withEnds(s.firsts("DESC"))
	_, until := boundsOf(f)
	for yielded := 0; ; {
		limit := readAhead
		if f.Limit > 0 {
			limit = min(limit, f.Limit-yielded)
		}
		s.args["limit"] = limit
		s.args["after_time"], s.args["after_seq"] = last.Time, last.Seq
		s.args["until"] = min(until-1, last.Time) + 1 // the scan of an index starts at this bound
		lines, err := query[foundLine](ctx, t, sql, s.args)
		if err != nil {
			return err
		}
		for _, last = range lines {
			e, err := last.decode()
			if err != nil {
				return t.explain(fmt.Errorf("line %d: %w", last.Seq, err))
			}
			if !f.Match(&e) {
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

func (l *foundLine) decode() (hooks.AuditEntry, error) {
	e, err := decodeLine(l.Line)
	e.Cursor = fmt.Sprintf(cursorFormat, l.Time, l.Seq)
	if err != nil || l.End == nil || e.Type != hooks.AuditCall {
		return e, err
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
