// Package meter times and counts the runs of hooks, at a cost that an
// in-process hook does not notice.
package meter

import (
	"sync/atomic"
	"time"
)

// A Clock times a series of steps. It reads the monotonic clock once for each, since
// that is most of what an in-process hook costs.
type Clock struct {
	origin  time.Time
	elapsed time.Duration
}

// Start sets the clock going, unless it already is.
func (c *Clock) Start() {
	if c.origin.IsZero() {
		c.origin = time.Now()
	}
}

// Lap ends a step and begins the next.
func (c *Clock) Lap() (start time.Time, took time.Duration) {
	began := c.elapsed
	c.elapsed = time.Since(c.origin)
	return c.origin.Add(began), c.elapsed - began
}

// Skip begins the next step, and charges the time since the last to nobody.
func (c *Clock) Skip() { c.elapsed = time.Since(c.origin) }

// A Tally is one processor's share of a hook's counters, alone in its cache line.
type Tally struct {
	Runs, Blocks, Failures, Time atomic.Int64
	_                            [32]byte
}

// Sum adds up the shares.
func Sum(tallies []Tally) (runs, blocks, failures int64, took time.Duration) {
	for i := range tallies {
		t := &tallies[i]
		runs += t.Runs.Load()
		blocks += t.Blocks.Load()
		failures += t.Failures.Load()
		took += time.Duration(t.Time.Load())
	}
	return runs, blocks, failures, took
}
