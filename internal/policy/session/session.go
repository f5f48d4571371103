// Package session keeps what rules remember of a session: its marks, and the
// targets that somebody has vouched for.
//
// A call is judged on one [Reading] of the [State]. What it does to the session is a
// [Change], which is saved once the call is certain to run, or has ended.
package session

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/state/limit"
)

// The built-in marks. All layers share them.
const (
	Untrusted = "untrusted" // the model has seen text that outsiders may have written
	Private   = "private"   // the model has seen data that must not leak
)

const (
	version = 1

	maxMarks    = 256
	maxMarkName = 64
	maxAsked    = 100
)

// A MarkID tells a mark from those that other layers have under its name.
type MarkID struct {
	Layer string `json:"layer,omitempty"`
	Name  string `json:"name"`
}

// ID returns the id of the mark that a layer means by a name.
func ID(layer, name string) MarkID {
	if IsBuiltin(name) {
		return MarkID{Name: name}
	}
	return MarkID{layer, name}
}

// IsBuiltin reports whether name is [Untrusted] or [Private].
func IsBuiltin(name string) bool { return name == Untrusted || name == Private }

// CheckName fails unless a condition could name the mark as session.name.
func CheckName(name string) error {
	const letters, others = "abcdefghijklmnopqrstuvwxyz", "0123456789_"
	if name == "" || len(name) > maxMarkName || !strings.Contains(letters, name[:1]) ||
		strings.Trim(name, letters+others) != "" {
		return fmt.Errorf("%.80q cannot be the name of a mark: start with a letter, and use at most %d of "+
			"a to z, 0 to 9 and _", name, maxMarkName)
	}
	return nil
}

// A Mark is one that is set.
type Mark struct {
	MarkID
	Cause
}

// A Cause is the event that set a mark. Its text is masked.
type Cause struct {
	Time   time.Time `json:"time"`
	Call   string    `json:"call"` // the tool and the start of its arguments, or the name of another event
	CallID string    `json:"call_id,omitempty"`
	HookID string    `json:"hook_id,omitempty"` // if a hook set it, and no rule
}

// A State is all that is remembered of one session. The zero value is that of a new one.
type State struct {
	Version int       `json:"version"`
	ID      string    `json:"id"` // masked
	Changed time.Time `json:"changed"`
	Expires time.Time `json:"expires"`

	Marks    []Mark    `json:"marks,omitempty"`
	Vouchers []Voucher `json:"vouchers,omitempty"` // oldest first
	// Asked holds digests of the calls that were left to the agent's own prompt, oldest first.
	Asked []string `json:"asked,omitempty"`
}

// Mark returns the mark if it is set, or else nil.
func (s *State) Mark(id MarkID) *Mark {
	if i := slices.IndexFunc(s.Marks, func(m Mark) bool { return m.MarkID == id }); i >= 0 {
		return &s.Marks[i]
	}
	return nil
}

func (s *State) isEmpty() bool { return len(s.Marks)+len(s.Vouchers)+len(s.Asked) == 0 }

// A Change is what one event does to a session.
type Change struct {
	Clear []MarkID
	Set   []Mark // one that is set already keeps its cause
	Vouch []Voucher

	// Cause, if set, is called for each mark of Set that is new and has no cause.
	Cause func() Cause

	// Ask is the digest of a call that is left to the agent's own prompt.
	Ask string
	// Answer is the digest of a call that has run. If that was left to the agent's
	// prompt, then a person has approved it, and Approved holds too.
	Answer   string
	Approved []Voucher

	revoke []Voucher
}

// IsZero reports whether there is nothing to do.
func (c *Change) IsZero() bool {
	return len(c.Clear)+len(c.Set)+len(c.Vouch)+len(c.revoke) == 0 && c.Ask == "" && c.Answer == ""
}

// apply makes a change, and returns the one that takes it back. With an error, s must be dropped.
func (s *State) apply(c Change, now time.Time) (undo Change, changed bool, err error) {
	undo.Set = s.clear(c.Clear)
	for _, m := range c.Set {
		if s.Mark(m.MarkID) == nil {
			if m.Cause == (Cause{}) && c.Cause != nil {
				m.Cause = c.Cause()
			}
			s.Marks = append(s.Marks, m)
			undo.Clear = append(undo.Clear, m.MarkID)
		}
	}
	if len(s.Marks) > maxMarks {
		return Change{}, false, fmt.Errorf("a session can have at most %d marks", maxMarks)
	}

	if i := slices.Index(s.Asked, c.Answer); i >= 0 {
		s.Asked = slices.Delete(s.Asked, i, i+1)
		c.Vouch = slices.Concat(c.Vouch, c.Approved)
		changed = true
	}
	if c.Ask != "" && !slices.Contains(s.Asked, c.Ask) {
		s.Asked = append(s.Asked[max(0, len(s.Asked)+1-maxAsked):], c.Ask)
		undo.Answer = c.Ask
	}
	for _, v := range c.Vouch {
		if s.vouch(v) {
			undo.revoke = append(undo.revoke, v)
		}
	}
	for _, v := range c.revoke {
		s.Vouchers = slices.DeleteFunc(s.Vouchers, v.equal)
		changed = true
	}

	changed = changed || !undo.IsZero()
	if changed {
		s.Changed = now.UTC()
	}
	// A session that is in use lives on, at the cost of one write in an hour.
	if expires := limit.SessionExpiry(now); expires.After(s.Expires) && (changed || !s.isEmpty()) {
		s.Expires = expires
		changed = true
	}
	return undo, changed, nil
}

// clear returns those of the marks that were set.
func (s *State) clear(ids []MarkID) (cleared []Mark) {
	s.Marks = slices.DeleteFunc(s.Marks, func(m Mark) bool {
		if slices.Contains(ids, m.MarkID) {
			cleared = append(cleared, m)
			return true
		}
		return false
	})
	return cleared
}
