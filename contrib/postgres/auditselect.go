package postgres

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/hooks/hooks"
)

// fewLines can be sorted at no cost that anybody would notice.
const fewLines = 1000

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
	list, member := s.streams()
	merged := func(condition, each string) string {
		return `SELECT a.* FROM (` + list + `) stream, LATERAL (` + lines + member + condition + first + each + `) a` +
			first + `@limit`
	}
	if !s.grouped || direction == "ASC" {
		return merged("", "@limit")
	}
	// There may be many streams. A few lines of each show how far back the page goes at most.
	oldest := `SELECT CASE count(*) WHEN @limit THEN min(time_ns) ELSE 0 END FROM (` +
		merged("", "@limit / 8 + 1") + `) sample`
	return `WITH oldest (time_ns) AS MATERIALIZED (` + oldest + `) ` +
		merged(` AND a.time_ns >= (SELECT time_ns FROM oldest)`, "@limit")
}
