package admin

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hooks/hooks"
)

const (
	maxBuckets = 60
	maxNames   = 50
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

func (c *counts) add(v hooks.Verdict) {
	switch v {
	case hooks.VerdictPass:
		c.Pass++
	case hooks.VerdictAllow:
		c.Allow++
	case hooks.VerdictAsk:
		c.Ask++
	case hooks.VerdictDeny:
		c.Deny++
	default:
		c.None++
	}
}

type bucket struct {
	Time time.Time `json:"time"`
	counts
}

// A point is one call, at a time in Unix seconds.
type point struct {
	at      int64
	verdict hooks.Verdict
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
	var (
		c               chart
		points          []point
		sessions, tools = names{}, names{}
	)
	f.Brief = true
	for e, err := range h.calls(r.Context(), f, cursor{}) {
		if err != nil {
			return chart{}, err
		}
		points = append(points, point{e.Time.Unix(), e.Verdict})
		c.Total.add(e.Verdict)
		sessions.add(e.SessionID)
		tools.add(e.Tool)
	}
	c.Sessions = sessions.sorted()
	c.Tools = tools.sorted()
	c.Buckets = []bucket{}
	if points != nil {
		from, to := span(points, f)
		c.Step = stepFor(to - from)
		c.Buckets = fill(points, from, to, c.Step, int64(offset)*60)
	}
	return c, nil
}

// span returns the first and the last second to draw: those of the calls, or of
// the filter if it has a start.
func span(points []point, f hooks.AuditFilter) (from, to int64) {
	byTime := func(a, b point) int { return cmp.Compare(a.at, b.at) }
	from, to = slices.MinFunc(points, byTime).at, slices.MaxFunc(points, byTime).at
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

// fill counts the points in buckets that start at round times of the zone which is
// offset seconds ahead of UTC.
func fill(points []point, from, to, step, offset int64) []bucket {
	from -= ((from+offset)%step + step) % step
	buckets := make([]bucket, (to-from)/step+1)
	for i := range buckets {
		buckets[i].Time = time.Unix(from+int64(i)*step, 0).UTC()
	}
	for _, p := range points {
		buckets[(p.at-from)/step].add(p.verdict)
	}
	return buckets
}

// names holds the first few that it is given.
type names map[string]bool

func (n names) add(name string) {
	if name != "" && len(n) < maxNames {
		n[name] = true
	}
}

func (n names) sorted() []string { return orEmpty(slices.Sorted(maps.Keys(n))) }
