package hooks

import (
	"sync/atomic"
	"time"
)

// An epoch is a recent reading of the wall clock. Times are counted from it on
// the monotonic clock, which costs half as much to read. It is renewed often
// enough to follow a clock that is set or a machine that has slept.
type epoch = atomic.Pointer[time.Time]

const epochLife = 100 * time.Millisecond

// A clock times a series of steps with one reading for each, since that is
// most of what an in-process hook costs.
type clock struct {
	origin  *time.Time
	elapsed time.Duration
}

// start sets the clock going, unless it already is.
func (c *clock) start(e *epoch) {
	if c.origin != nil {
		return
	}
	if c.origin = e.Load(); c.origin != nil {
		c.elapsed = time.Since(*c.origin)
	}
	if c.origin == nil || c.elapsed.Abs() > epochLife {
		c.origin, c.elapsed = new(time.Now()), 0
		e.Store(c.origin)
	}
}

// lap ends a step and begins the next.
func (c *clock) lap() (start time.Time, took time.Duration) {
	began := c.elapsed
	c.elapsed = time.Since(*c.origin)
	return c.origin.Add(began), c.elapsed - began
}
