// Package meter times and counts the runs of hooks, at a cost that an
// in-process hook does not notice.
package meter

import (
	"sync/atomic"
	"time"
)

// An Epoch is a recent reading of the wall clock. Times are counted from it on
// the monotonic clock, which costs half as much to read. It is renewed often
// enough to follow a clock that is set or a machine that has slept. The zero
// value is ready, and safe for concurrent use.
type Epoch struct{ at atomic.Pointer[time.Time] }

const epochLife = 100 * time.Millisecond

// A Clock times a series of steps with one reading for each, since that is
// most of what an in-process hook costs.
type Clock struct {
	origin  *time.Time
	elapsed time.Duration
}

// Start sets the clock going, unless it already is.
func (c *Clock) Start(e *Epoch) {
	if c.origin != nil {
		return
	}
	if c.origin = e.at.Load(); c.origin != nil {
		c.elapsed = time.Since(*c.origin)
	}
	if c.origin == nil || c.elapsed.Abs() > epochLife {
		c.origin, c.elapsed = new(time.Now()), 0
		e.at.Store(c.origin)
	}
}

// Lap ends a step and begins the next.
func (c *Clock) Lap() (start time.Time, took time.Duration) {
	began := c.elapsed
	c.elapsed = time.Since(*c.origin)
	return c.origin.Add(began), c.elapsed - began
}

// Skip begins the next step, and charges the time since the last to nobody.
func (c *Clock) Skip() { c.elapsed = time.Since(*c.origin) }

// A Tally is one processor's share of a hook's counters, alone in its cache line.
type Tally struct {
	Runs, Blocks, Failures, Time atomic.Int64
	_                            [32]byte
}

// Sum adds up the shares.
func Sum(tallies []Tally) (runs, blocks, failures int64, took time.Duration) {
	for i := range tallies {
		t := &tallies[i]
		runs, blocks, failures = runs+t.Runs.Load(), blocks+t.Blocks.Load(), failures+t.Failures.Load()
		took += time.Duration(t.Time.Load())
	}
	return runs, blocks, failures, took
}
