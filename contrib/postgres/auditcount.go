package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hooks/hooks"
)

// countedSteps are the lengths of time for which hooks_audit_counts has rows, the longest first.
var countedSteps = [...]time.Duration{24 * time.Hour, 3 * time.Hour, 15 * time.Minute}

// A span is a part of a period, whose calls are found in one way.
type span struct {
	from, to int64
	step     int64 // of the counts that cover it exactly, or 0 if its lines must be counted
}

// spansOf covers the time between from and to with the longest steps that fit.
func spansOf(from, to int64, steps []time.Duration) []span {
	if from >= to {
		return nil
	}
	if len(steps) == 0 {
		return []span{{from: from, to: to}}
	}
	step := int64(steps[0])
	whole := span{from: (from + step - 1) / step * step, to: to / step * step, step: step}
	if whole.from >= whole.to {
		return spansOf(from, to, steps[1:])
	}
	spans := append(spansOf(from, whole.from, steps[1:]), whole)
	return append(spans, spansOf(whole.to, to, steps[1:])...)
}

// Count does what [hooks.Registry.CountAudit] describes. It reads the lines of a session or
// a call. For any other filter it adds up counts, and reads only the lines that those leave over.
func (t *AuditTrail) Count(
	ctx context.Context, f hooks.AuditFilter, divide func(first, last time.Time) []time.Time,
) ([]hooks.AuditPeriod, error) {
	f.Types = nil
	s, err := t.selectionOf(ctx, &f)
	if err != nil {
		return nil, err
	}
	s.args["limit"] = 1
	ends, err := query[struct{ Time, Seq int64 }](ctx, t,
		`(`+s.firsts("ASC")+`) UNION ALL (`+s.firsts("DESC")+`) ORDER BY time_ns`, s.args)
	if err != nil || len(ends) == 0 {
		return nil, err
	}
	starts := divide(time.Unix(0, ends[0].Time).UTC(), time.Unix(0, ends[1].Time).UTC())
	if len(starts) == 0 {
		return nil, nil
	}

	since, until := boundsOf(&f)
	bounds := column(starts, func(start time.Time) int64 { return min(max(since, nanos(start)), until) })
	s.args["starts"] = bounds
	s.args["since"] = bounds[0]
	calls := `SELECT a.time_ns, a.class, 1 AS calls FROM hooks_audit a WHERE ` + s.condition()
	if f.SessionID == "" && f.SessionPrefix == "" && f.CallID == "" {
		calls = s.fromCounts(append(bounds, until))
	}
	type total struct {
		Period, Calls int
		Class         string
	}
	totals, err := query[total](ctx, t, `
		SELECT width_bucket(time_ns, @starts::bigint[]) - 1, sum(calls)::bigint, class
		FROM (`+calls+`) found GROUP BY 1, 3 HAVING sum(calls) > 0`, s.args)
	if err != nil {
		return nil, err
	}

	periods := column(starts, func(start time.Time) hooks.AuditPeriod {
		return hooks.AuditPeriod{Start: start, Calls: map[hooks.Verdict]int{}}
	})
	for _, total := range totals {
		var verdict hooks.Verdict
		if err := verdict.UnmarshalText([]byte(total.Class)); err != nil {
			return nil, t.explain(err)
		}
		periods[total.Period].Calls[verdict] = total.Calls
	}
	return periods, nil
}

// fromCounts returns a query for numbers of calls, each with a time in its period. They
// come from the counts, from the lines of the spans that no count fits, and from the
// newest lines, which have not been counted yet.
func (s *selection) fromCounts(bounds []int64) string {
	var spans []span
	for i := range len(bounds) - 1 {
		for _, next := range spansOf(bounds[i], bounds[i+1], countedSteps[:]) {
			if last := len(spans) - 1; last >= 0 && spans[last].step == 0 && next.step == 0 {
				spans[last].to = next.to // each line has its own time, so periods can share a scan
			} else {
				spans = append(spans, next)
			}
		}
	}
	s.args["froms"] = column(spans, func(s span) int64 { return s.from })
	s.args["tos"] = column(spans, func(s span) int64 { return s.to })
	s.args["steps"] = column(spans, func(s span) int64 { return s.step })
	list, member := s.streams()
	// OFFSET 0 keeps the planner from turning a look-up for each span into a scan of all.
	return `
		WITH head AS (SELECT counted_seq FROM hooks_audit_heads WHERE tenant = @tenant),
		span (from_ns, to_ns, step_ns) AS (SELECT * FROM unnest(@froms::bigint[], @tos::bigint[], @steps::bigint[]))
		SELECT span.from_ns AS time_ns, c.class, c.calls FROM span, LATERAL (
			SELECT class, calls FROM hooks_audit_counts
			WHERE tenant = @tenant AND tool = @tool AND hook = @hook AND step_ns = span.step_ns
			  AND start_ns >= span.from_ns AND start_ns < span.to_ns OFFSET 0) c
		WHERE span.step_ns > 0 AND c.class = ANY (@classes::text[])
		UNION ALL
		SELECT a.time_ns, a.class, 1 FROM span, (` + list + `) stream, LATERAL (
			SELECT a.time_ns, a.class, a.seq FROM hooks_audit a
			WHERE ` + member + ` AND a.time_ns >= span.from_ns AND a.time_ns < span.to_ns
			ORDER BY a.time_ns OFFSET 0) a
		WHERE span.step_ns = 0 AND a.seq <= (SELECT counted_seq FROM head)
		UNION ALL
		SELECT a.time_ns, a.class, 1 FROM (` + uncounted + `) a WHERE ` + s.condition()
}

// uncounted is a query for the newest lines, which hooks_audit_append counts before there are 256.
const uncounted = `SELECT * FROM hooks_audit
	WHERE tenant = @tenant AND seq > (SELECT counted_seq FROM hooks_audit_heads WHERE tenant = @tenant)
	ORDER BY seq LIMIT 256`

// Sessions returns each session that has calls, with their number and the time of the latest.
func (t *AuditTrail) Sessions(ctx context.Context) ([]hooks.SessionSummary, error) {
	type session struct {
		Key         string
		Calls, Time int64
		Line        *string // any of its lines, if the key may not be its id
	}
	sessions, err := query[session](ctx, t, `
		SELECT session_id, sum(calls)::bigint, max(time_ns), CASE WHEN `+mayBeAltered("session_id")+` THEN (
			SELECT line FROM hooks_audit a
			WHERE tenant = @tenant AND a.session_id = s.session_id AND class <> 'end' ORDER BY time_ns LIMIT 1) END
		FROM (
			SELECT session_id, calls, time_ns FROM hooks_audit_sessions WHERE tenant = @tenant AND calls > 0
			UNION ALL
			SELECT session_id, 1, time_ns FROM (`+uncounted+`) a WHERE class = ANY (@classes)
		) s GROUP BY session_id`, pgx.NamedArgs{"classes": classesOf(&hooks.AuditFilter{})})
	if err != nil {
		return nil, err
	}
	summaries := make([]hooks.SessionSummary, len(sessions))
	for i, s := range sessions {
		summaries[i] = hooks.SessionSummary{ID: s.Key, Calls: int(s.Calls), Time: time.Unix(0, s.Time).UTC()}
		if s.Line != nil {
			e, err := decodeLine(*s.Line)
			if err != nil {
				return nil, t.explain(err)
			}
			summaries[i].ID = e.SessionID
		}
	}
	return summaries, nil
}
