package admin

import (
	"maps"
	"slices"
	"time"

	"github.com/hooks/hooks"
)

const (
	maxBuckets = 60
	maxNames   = 50
	namedCalls = 500 // the newest so many give the names
)

type chart struct {
	Total   counts   `json:"total"`
	Step    int64    `json:"step_seconds"`
	Buckets []bucket `json:"buckets"` // oldest first, with no gaps

	// These hold some of the names that were seen, to filter by.
	Sessions []string `json:"sessions"`
	Tools    []string `json:"tools"`
}

type counts struct {
	Pass  int `json:"pass"`
	Allow int `json:"allow"`
	Ask   int `json:"ask"`
	Deny  int `json:"deny"`
	None  int `json:"none"`
}

func (c *counts) add(v hooks.Verdict, n int) {
	switch v {
	case hooks.VerdictPass:
		c.Pass += n
	case hooks.VerdictAllow:
		c.Allow += n
	case hooks.VerdictAsk:
		c.Ask += n
	case hooks.VerdictDeny:
		c.Deny += n
	default:
		c.None += n
	}
}

type bucket struct {
	Time time.Time `json:"time"`
	counts
}

func (h *handler) chart(r *request) (chart, error) {
	f, query, err := filterOf(r, "utc_offset")
	if err != nil {
		return chart{}, err
	}
	offset, err := number(query, "utc_offset", 0, -24*60, 24*60)
	if err != nil {
		return chart{}, err
	}
	c := chart{Buckets: []bucket{}}
	periods, err := h.registry.CountAudit(r.Context(), f, func(first, last time.Time) []time.Time {
		from, to := span(first.Unix(), last.Unix(), f)
		c.Step = stepFor(to - from)
		return starts(from, to, c.Step, int64(offset)*60)
	})
	if err != nil {
		return chart{}, err
	}
	for _, period := range periods {
		b := bucket{Time: period.Start}
		for verdict, n := range period.Calls {
			b.add(verdict, n)
			c.Total.add(verdict, n)
		}
		c.Buckets = append(c.Buckets, b)
	}

	sessions, tools := names{}, names{}
	f.Brief = true
	f.Limit = namedCalls
	for e, err := range h.registry.AuditContext(r.Context(), f) {
		if err != nil {
			return chart{}, err
		}
		sessions.add(e.SessionID)
		tools.add(e.Tool)
	}
	c.Sessions = sessions.sorted()
	c.Tools = tools.sorted()
	return c, nil
}

// span returns the first and the last second to draw: those of the calls, which it is
// given, or of the filter if it has a start.
func span(from, to int64, f hooks.AuditFilter) (int64, int64) {
	if f.Since.IsZero() {
		return min(from, to-maxBuckets/2), to // one call is a bar, not a wall
	}
	end := time.Now()
	if !f.Until.IsZero() && f.Until.Before(end) {
		end = f.Until.Add(-time.Nanosecond)
	}
	return max(f.Since.Unix(), min(from, 0)), max(to, end.Unix())
}

// stepFor returns the least round number of seconds that keeps the buckets few enough.
func stepFor(seconds int64) (step int64) {
	const minute, hour, day = 60, 3600, 86400
	steps := []int64{
		1, 5, 15, minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute,
		hour, 3 * hour, 6 * hour, 12 * hour, day, 7 * day,
	}
	for _, step = range steps {
		if seconds/step+2 <= maxBuckets {
			break
		}
	}
	for seconds/step+2 > maxBuckets {
		step *= 2
	}
	return step
}

// starts returns those of the buckets, at round times of the zone which is offset
// seconds ahead of UTC.
func starts(from, to, step, offset int64) (times []time.Time) {
	for at := from - ((from+offset)%step+step)%step; at <= to; at += step {
		times = append(times, time.Unix(at, 0).UTC())
	}
	return times
}

// names holds the first few that it is given.
type names map[string]bool

func (n names) add(name string) {
	if name != "" && len(n) < maxNames {
		n[name] = true
	}
}

func (n names) sorted() []string { return orEmpty(slices.Sorted(maps.Keys(n))) }
