// Package limit counts the calls that match a rule, in a store that processes share.
package limit

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/digest"
	"github.com/hooks/hooks/internal/text"
)

const (
	version = 1

	// Counts are spread over 256 keys, each of which is rid of what has expired
	// whenever it is written. So nobody has to sweep, and the whole is bounded.
	maxShard = 256 << 10
	// maxInWindow bounds a limit by duration, which remembers the time of each call.
	maxInWindow = 10_000
	// sessionIdle is how long the count of a session outlasts its last call.
	sessionIdle = 7 * 24 * time.Hour
)

// A Spec is a limit as it is written.
type Spec struct {
	Calls int
	Per   string
	Same  bool
}

// A Limit says how many calls pass before a rule holds.
type Limit struct {
	Calls  int
	Window time.Duration // 0 for a session
	Same   bool          // only identical calls in a row count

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
}

type shard struct {
	Version int               `json:"version"`
	Counts  map[string]*count `json:"counts"`
}

type count struct {
	Calls   int       `json:"calls,omitempty"` // in a session
	Times   []int64   `json:"times,omitempty"` // in a window, as Unix milliseconds
	Last    string    `json:"last,omitempty"`  // the digest of a row's calls
	Expires time.Time `json:"expires"`
}

func (l *Limit) locate(call Call) (id, key string) {
	if l.Window > 0 && !l.Same {
		call.Session = "" // a rate is one for all sessions
	}
	id = digest.Of(call.Gate, l.rule, call.Session, fmt.Sprint(l.Window, l.Same))
	return id, "counts/" + id[:2]
}

// add returns the shard with the call in it.
func (l *Limit) add(key string, old []byte, id string, call Call, now time.Time) (data []byte, past bool, err error) {
	s := shard{Version: version}
	if old != nil && json.Unmarshal(old, &s) != nil {
		return nil, false, fmt.Errorf("%s is damaged: delete it", key)
	} else if s.Version != version {
		return nil, false, fmt.Errorf("%s has version %d, and this program reads version %d: upgrade it", key, s.Version, version)
	}
	maps.DeleteFunc(s.Counts, func(_ string, c *count) bool { return c == nil || !now.Before(c.Expires) })
	c := s.Counts[id]
	if c == nil && !call.Matches {
		return old, false, nil
	}
	if c == nil || l.Same && c.Last != call.Digest {
		c = &count{}
	}
	if s.Counts == nil {
		s.Counts = map[string]*count{}
	}
	if s.Counts[id] = c; call.Matches {
		past = l.tick(c, call, now)
	} else {
		delete(s.Counts, id)
	}
	if data, err = json.Marshal(s); len(data) > maxShard && len(data) > len(old) {
		return nil, false, fmt.Errorf("%s is full, as too many sessions have counts", key)
	}
	return data, past, err
}

func (l *Limit) tick(c *count, call Call, now time.Time) (past bool) {
	if l.Same {
		c.Last = call.Digest
	}
	if l.Window == 0 {
		past = c.Calls >= l.Calls
		// By the hour, so that a loop past its limit seldom has anything to save.
		c.Expires = now.Add(sessionIdle + time.Hour).Truncate(time.Hour).UTC()
		if !past {
			c.Calls++
		}
		return past
	}
	since := now.Add(-l.Window).UnixMilli()
	c.Times = slices.DeleteFunc(c.Times, func(t int64) bool { return t <= since })
	if past = len(c.Times) >= l.Calls; !past {
		c.Times = append(c.Times, now.UnixMilli())
		c.Expires = time.UnixMilli(slices.Max(c.Times)).Add(l.Window).UTC()
	}
	return past
}
