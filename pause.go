package hooks

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/state/digest"
)

// A Pause is the error with which a tool tells [DispatchRound] that the call is not
// over, as when an MCP tool asks its client for input.
type Pause struct {
	// Token must come with the round that goes on with the call. If it is empty no round
	// can, and the caller ends the call with [AfterTool].
	Token string
}

func (*Pause) Error() string { return "the call is paused" }

func pauseIn(err error) *Pause {
	pause, _ := errors.AsType[*Pause](err)
	return pause
}

// DispatchRound is [DispatchTool] for a call that may take several rounds. They are one
// call: it is judged, approved, counted and written to the audit trail in the first,
// and the post_tool hooks see the last.
//
// Run ends any other round with a [*Pause]. That comes back with run's value, which has
// passed no hook. The outcome of the gates comes again with the last round.
//
// A round goes on with a paused call if it has the token of the pause, and the same scope,
// tool, source and arguments. Run is then handed the call that the gates judged. Each
// pause serves one round, within an hour and in this registry. Any other round is a new call.
func DispatchRound[T any](ctx context.Context, r *Registry, call ToolCall, token string,
	run func(context.Context, ToolCall) (T, error),
) (res ToolResult[T], err error) {
	call.inherit(ctx)
	given := call
	g := toolRun[T]{ctx: ctx, r: r, mayPause: true}
	if !g.unpause(&call, token, &res.Outcome) {
		if err := g.before(&call, &res.Outcome); err != nil {
			return res, err
		}
	}
	res.Ran = true
	if g.watched() {
		err = g.watch(&call, &res, run)
	} else {
		res.Value, err = run(ctx, call)
	}
	if pause := pauseIn(err); pause != nil && pause.Token != "" && r != nil && !res.Outcome.Blocked {
		call.Args = bytes.Clone(call.Args)
		paused := pausedCall{call: call, outcome: res.Outcome, roots: rootsOf(ctx), took: g.took}
		paused.outcome.Results = slices.Clone(res.Outcome.Results)
		r.paused.Add(pauseKey(&given, pause.Token), paused, len(call.Args), r.now().Add(pauseLife))
	}
	return res, err
}

// pauseLife leaves a person the time to answer what a tool has asked.
const pauseLife = time.Hour

// A pausedCall has passed the gates, and waits for its next round.
type pausedCall struct {
	call    ToolCall // as it was judged
	outcome Outcome
	roots   []string
	took    time.Duration // by the tool, so far
}

// pauseKey returns a digest of all that the rounds of one call have in common.
func pauseKey(call *ToolCall, token string) string {
	return digest.Of(token, call.Name, call.Source, digest.Canonical(call.argsText()),
		call.SessionID, call.AgentID, call.UserEmail, call.WorkspaceID, call.Dir, call.Project, call.Attributes.object)
}

// unpause stands in for before if the round goes on with a paused call, and reports whether it does.
func (g *toolRun[T]) unpause(call *ToolCall, token string, out *Outcome) bool {
	if token == "" || g.r == nil {
		return false
	}
	paused, ok := g.r.paused.Take(pauseKey(call, token), g.r.now())
	if !ok {
		return false
	}
	resumed := *g
	if err := resumed.resume(&paused.call); err != nil {
		return false // for before to report
	}
	// The gates have not seen where its paths lead from a root that was named since.
	if resumed.snap.pathsDiffer(&paused.call, paused.roots, rootsOf(g.ctx)) {
		return false
	}
	*g = resumed
	g.took = paused.took
	*call = paused.call
	*out = paused.outcome
	return true
}
