package hooks

import (
	"fmt"
	"sync"
)

const (
	// maxStopBlocks is how many stops in a row hooks may hold.
	maxStopBlocks = 8

	// maxHeldSessions bounds the memory of sessions that never came back.
	maxHeldSessions = 10_000
)

// A stopCounter counts the stops that were held in a row, for each session.
type stopCounter struct {
	mu     sync.Mutex
	counts map[stopKey]int
}

type stopKey struct {
	kind           Kind
	session, agent string
}

func newStopKey(kind Kind, s Scope) stopKey {
	if kind == KindStop {
		s.AgentID = "" // only subagents stop apart from their session
	}
	return stopKey{kind, s.SessionID, s.AgentID}
}

func (sc *stopCounter) held(kind Kind, s Scope) bool {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	return sc.counts[newStopKey(kind, s)] > 0
}

// hold counts a stop, and reports whether it is to be held.
func (sc *stopCounter) hold(kind Kind, s Scope, wanted bool) bool {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	key := newStopKey(kind, s)
	if !wanted || sc.counts[key] == maxStopBlocks {
		delete(sc.counts, key)
		return false
	}
	if sc.counts == nil || len(sc.counts) >= maxHeldSessions {
		sc.counts = map[stopKey]int{key: sc.counts[key]}
	}
	sc.counts[key]++
	return true
}

// limitStops lets a stop through that a hook halted, or that hooks have held
// too often.
func (d *dispatch) limitStops() {
	block := d.block
	held := block != nil && !d.out.Halt
	if !d.single { // a trial is none of the session's stops
		held = d.r.stops.hold(d.c.Kind, d.scope, held)
	}
	if held || block == nil {
		return
	}
	d.block = nil
	for i := range d.out.Results {
		if res := &d.out.Results[i]; res.Status == StatusBlocked {
			res.Status = StatusError
		}
	}
	if !d.out.Halt {
		warning := fmt.Sprintf("hooks held the stop %d times in a row, so it goes through although %s objects", maxStopBlocks, block.HookID)
		d.out.Notes = append(d.out.Notes, warning)
		d.r.warn(warning, nil)
	}
}
