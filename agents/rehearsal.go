package agents

import (
	"bufio"
	"slices"
)

// A probe is a rehearsal: the hooks judge it as any call, but all that they keep of it
// goes to a scratch directory. A variable names that, and a line before the payload
// marks the call, so that the variable alone changes nothing for an agent. A program
// that knows neither cannot read the payload, and so keeps no ask and counts nothing.
const (
	probeVariable = "HOOKS_PROBE"
	probeMark     = "a probe by hooks doctor\n"
)

// rehearse returns the responder and the request for a probe. For any other call they stay as they are.
func (rs Responder) rehearse(req Request) (Responder, Request) {
	scratch := getenv(req.Env, probeVariable)
	if scratch == "" || req.Stdin == nil || rs.Registry != nil {
		return rs, req
	}
	stdin := bufio.NewReader(req.Stdin)
	req.Stdin = stdin
	if start, _ := stdin.Peek(len(probeMark)); string(start) != probeMark {
		return rs, req
	}
	_, _ = stdin.Discard(len(probeMark)) // which is in the buffer
	req.Env = append(slices.Clip(req.Env), "HOOKS_RECORD=")
	rs.scratch = scratch
	rs.Recorder = nil
	return rs, req
}
