package hookstest

import (
	"sync/atomic"
	"time"
)

// A Clock stands still until it is advanced, so that a test sees an approval expire
// or a limit's window pass without sleeping. It is safe for concurrent use, and the
// zero value shows the start of the year 2030, in UTC.
//
//	var clock hookstest.Clock
//	r := hookstest.NewRegistry(t, hooks.WithClock(clock.Now))
type Clock struct{ passed atomic.Int64 }

// Now is the function for [github.com/hooks/hooks.WithClock].
func (c *Clock) Now() time.Time {
	return time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(c.passed.Load()))
}

// Advance moves the clock by d.
func (c *Clock) Advance(d time.Duration) { c.passed.Add(int64(d)) }
