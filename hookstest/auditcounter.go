package hookstest

import (
	"maps"
	"slices"
	"time"

	"github.com/hooks/hooks"
)

func checkCount(c sinkCheck) {
	counter, ok := c.b.(hooks.AuditCounter)
	if !ok {
		return
	}
	all := c.fill(600)
	c.hasSessions(all)
	starts := []time.Time{minute(-60), minute(21), minute(100).Truncate(time.Hour), minute(1700)}
	for _, f := range sampleFilters() {
		f.Types = nil
		calls := matching(all, f)
		periods, err := counter.Count(c.Context(), f, func(first, last time.Time) []time.Time {
			if len(calls) == 0 || !first.Equal(calls[len(calls)-1].Time) || !last.Equal(calls[0].Time) {
				c.Errorf("Count(%+v) gives %v and %v as the times of its %d calls", f, first, last, len(calls))
			}
			return starts
		})
		if err != nil || len(periods) != len(starts)*min(1, len(calls)) {
			c.Fatalf("Count(%+v) = %d periods, %v; it has %d calls", f, len(periods), err, len(calls))
		}
		for i, got := range slices.Backward(periods) {
			want := map[hooks.Verdict]int{}
			for ; len(calls) > 0 && !calls[0].Time.Before(starts[i]); calls = calls[1:] {
				want[calls[0].Verdict]++
			}
			if !got.Start.Equal(starts[i]) || !maps.Equal(got.Calls, want) {
				c.Fatalf("Count(%+v) has the period %v; want %v from %v", f, got, want, starts[i])
			}
		}
	}
}

// hasSessions wants an [hooks.AuditCounter] to know the sessions of all those lines, and no others.
func (c sinkCheck) hasSessions(all []hooks.AuditEntry) {
	c.Helper()
	counter, ok := c.b.(hooks.AuditCounter)
	if !ok {
		return
	}
	want := map[string]hooks.SessionSummary{}
	for _, e := range matching(all, hooks.AuditFilter{}) {
		session := want[e.SessionID]
		session.Calls++
		if e.Time.After(session.Time) {
			session.Time = e.Time
		}
		want[e.SessionID] = session
	}
	sessions, err := counter.Sessions(c.Context())
	if err != nil || len(sessions) != len(want) {
		c.Fatalf("Sessions = %d sessions, %v; want %d", len(sessions), err, len(want))
	}
	for _, got := range sessions {
		if w := want[got.ID]; got.Calls != w.Calls || !got.Time.Equal(w.Time) {
			c.Fatalf("the session %.40q has %d calls up to %v; want %d up to %v",
				got.ID, got.Calls, got.Time, w.Calls, w.Time)
		}
	}
}
