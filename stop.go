package hooks

import (
	"fmt"

	"github.com/hooks/hooks/internal/loop/stops"
)

// limitStops lets a stop through that a hook halted, or that hooks have held
// too often.
func (d *dispatch) limitStops() {
	block := d.block
	held := block != nil && !d.out.Halt
	if !d.trial { // a trial is none of the session's stops
		held = d.r.stops.Hold(d.stopKey(), held)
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
		warning := fmt.Sprintf("hooks held the stop %d times in a row, so it goes through although %s objects",
			stops.Limit, block.HookID)
		d.out.Notes = append(d.out.Notes, warning)
		d.r.warn(warning, nil)
	}
}

func (d *dispatch) stopKey() stops.Key {
	key := stops.Key{Kind: d.kind.Name, Session: d.scope.SessionID}
	if Kind(key.Kind) == KindSubagentStop { // only subagents stop apart from their session
		key.Agent = d.scope.AgentID
	}
	return key
}
