// Package limit counts the calls that match a rule, or sums a value of theirs, in a
// store that processes share.
package limit

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/text"
)

const (
	// maxInWindow bounds a limit by duration, which remembers the time of each call.
	maxInWindow      = 10_000
	maxOutsideWindow = 5_000
	// sessionIdle is how long the count of a session outlasts its last call.
	sessionIdle = 7 * 24 * time.Hour
	// minSkew is how far the clocks of two replicas may differ, however short a window is.
	minSkew = time.Minute
)

// A Spec is a limit as it is written.
type Spec struct {
	Calls int
	Per   string
	Same  bool
	Sum   string
	Max   float64
}

// SessionExpiry returns when the state of a session that is used now may be forgotten.
func SessionExpiry(now time.Time) time.Time {
	return now.Add(sessionIdle + time.Hour).Truncate(time.Hour).UTC()
}

// A Limit says how many calls pass before a rule holds.
type Limit struct {
	Calls  int
	Window time.Duration // 0 for a session
	Same   bool          // only identical calls in a row count
	Shadow bool          // it stops no call, even if its count cannot be saved

	// A limit on a sum has these in place of Calls.
	Sum string // what is summed, as it is written
	Max *big.Rat

	rule string
}

// New checks the limit of a rule, whose name tells it from the others of its policy.
func New(spec Spec, rule string) (l *Limit, err error) {
	l = &Limit{Calls: spec.Calls, Same: spec.Same, rule: rule}
	if per := strings.TrimSpace(spec.Per); !strings.EqualFold(per, "session") && (per != "" || !l.Same) {
		if l.Window, err = text.ParseDuration(per); err != nil {
			return nil, fmt.Errorf(`"per" must be "session" or a duration: %w`, err)
		}
	}
	switch {
	case spec.Sum != "" || spec.Max != 0:
		return l, l.setSum(spec)
	case l.Calls < 1:
		return nil, errors.New(`"calls" must be 1 or more: to let no call through, leave the limit out`)
	case l.Calls > maxInWindow && l.Window > 0:
		return nil, fmt.Errorf(`"calls" can be at most %d for a duration: take a shorter one`, maxInWindow)
	}
	return l, nil
}

// String says what the limit lets through.
func (l *Limit) String() string {
	calls := fmt.Sprintf("%d calls", l.Calls)
	switch {
	case l.Sum != "":
		calls = formatAmount(l.Max) + " for the sum of " + l.Sum
	case l.Calls == 1:
		calls = "1 call"
	case l.Same:
		calls = fmt.Sprintf("%d identical calls in a row", l.Calls)
	}
	if l.Window > 0 {
		return calls + " in " + text.FormatDuration(l.Window)
	}
	return calls + " in a session"
}

// A Call is one that is put to a limit.
type Call struct {
	Gate    string // tells the policy from the others that use the store
	Session string
	Digest  string // the same for identical calls
	Matches bool   // if not, all it does is end a row of identical ones

	// These are for a sum.
	Amount *big.Rat
	Label  string // the session's id, masked
}

func (l *Limit) locate(call Call) (id, key string) {
	if l.Window > 0 && !l.Same {
		call.Session = "" // a rate is one for all sessions
	}
	id = digest.Of(call.Gate, l.rule, call.Session, fmt.Sprint(l.Window, l.Same))
	if l.Sum != "" {
		return id, sumDir + id[:2]
	}
	return id, shardDir + id[:2]
}

// current returns a copy of the count that a matching call meets at that time.
func (l *Limit) current(s *shard, id string, call Call, now time.Time) count {
	var c count
	held := s.Counts[id]
	lives := held != nil && (l.Window > 0 || now.Before(held.Expires))
	if lives && (!l.Same || held.Last == call.Digest) {
		c = *held
	}
	if l.Same {
		c.Last = call.Digest
	}
	c.Times = slices.Clone(c.Times)
	c.Amounts = slices.Clone(c.Amounts)
	return c
}

// A window is a span of Unix milliseconds, without its start.
type window struct{ start, end int64 }

func (w window) holds(at int64) bool { return w.start < at && at <= w.end }

// window returns the times of the calls that count now. One far ahead comes from a
// clock that is wrong, and would hold its place until then.
func (l *Limit) window(now time.Time) window {
	return window{start: now.Add(-l.Window).UnixMilli(), end: now.Add(max(l.Window, minSkew)).UnixMilli()}
}

// isPast reports whether the limit has no room for a call that meets that count.
func (l *Limit) isPast(c count, call Call, now time.Time) bool {
	if l.Sum == "" {
		return l.isFull(c, now)
	}
	total := l.total(c, now)
	return total.Add(total, call.Amount).Cmp(l.Max) > 0
}

func (l *Limit) isFull(c count, now time.Time) bool {
	calls, w := c.Calls, l.window(now)
	for _, at := range c.Times {
		if w.holds(at) {
			calls++
		}
	}
	return calls >= l.Calls
}

// with returns c after one more call. A call past the limit is not added.
func (l *Limit) with(c count, now time.Time) *count {
	if l.Window == 0 {
		c.Calls = min(c.Calls+1, max(c.Calls, l.Calls))
		c.Expires = SessionExpiry(now)
		return &c
	}
	if !l.isFull(c, now) {
		c.Times = append(c.Times, now.UnixMilli())
	}
	// The latest calls outside the window stay, as they may be inside another replica's.
	spare, w := min(l.Calls, maxOutsideWindow), l.window(now)
	slices.Reverse(c.Times)
	c.Times = slices.DeleteFunc(c.Times, func(at int64) bool {
		if w.holds(at) {
			return false
		}
		spare--
		return spare < 0
	})
	slices.Reverse(c.Times)
	c.Expires = time.UnixMilli(slices.Max(c.Times)).Add(l.Window).UTC()
	return &c
}
