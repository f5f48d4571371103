package hooks

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// A guard takes one tool call through the hooks before and after it, on one
// snapshot. It allocates nothing until a hook matches.
type guard struct {
	ctx   context.Context
	r     *Registry
	snap  *snapshot
	route *route
	post  []*entry

	event, args string // empty until a hook needs them
	argsErr     error
	clock       clock
	stripe      *stripe
	took        time.Duration // by the tool
}

// watched reports whether anything is to be done after the tool.
func (g *guard) watched() bool { return g.post != nil || g.r != nil && g.r.recorders != nil }

func (g *guard) open(call *ToolCall) (err error) {
	if g.r != nil {
		if g.snap, err = g.r.current(g.ctx); err == nil {
			g.route = g.snap.route(call.Name)
			g.post = g.snap.forTool(g.route.post, call.Name)
		}
	}
	return err
}

// read takes the arguments away from the caller, who could still change them.
func (g *guard) read(call *ToolCall) {
	if g.event = g.route.event; g.event == "" || g.event[len(toolPrefix):] != call.Name {
		g.event = toolEvent(call.Name)
	}
	g.args = call.argsText()
	g.argsErr = checkArgs(g.args)
}

// resume stands in for before, when that was done by another guard.
func (g *guard) resume(call *ToolCall) error {
	err := g.open(call)
	if err == nil && g.watched() {
		g.read(call)
		g.clock.start(&g.r.epoch)
	}
	return err
}

// before runs the pre_tool hooks and makes call the one to run.
func (g *guard) before(call *ToolCall, out *Outcome) error {
	call.PreApproved = false
	if err := g.open(call); err != nil {
		*out = refusal(err)
		return err
	}
	if g.r == nil {
		return nil
	}
	pre := g.snap.forTool(g.route.pre, call.Name)
	if pre == nil && !g.watched() {
		return nil
	}
	g.read(call)
	if g.argsErr != nil && !pastLimit(g.argsErr) {
		// Even a hook that only watches must not be misled about what ran.
		watchers := slices.DeleteFunc(slices.Clone(g.post), func(e *entry) bool { return e.exec == nil })
		pre = slices.Concat(pre, watchers)
	}

	out.Results = make([]Result, 0, len(pre)+len(g.post))
	if pre != nil || g.r.recorders != nil {
		var d dispatch
		g.clock.start(&g.r.epoch)
		g.prepare(&d, preTool, call, out.Results)
		err := d.run(pre)
		if *out = d.out; err != nil {
			return err
		}
		g.args, g.clock, g.stripe, call.PreApproved = d.args, d.clock, d.stripe, out.Approved
	}
	if string(call.Args) != g.args {
		call.Args = json.RawMessage(g.args)
	}
	return nil
}

// prepare sets up one half of the call, whose results go into room. Each half
// has a Context of its own, since a runner may keep the one that it was given.
func (g *guard) prepare(d *dispatch, kind kindIndex, call *ToolCall, room []Result) {
	d.ctx, d.r, d.snap, d.kind, d.argsErr, d.clock, d.stripe = g.ctx, g.r, g.snap, kind, g.argsErr, g.clock, g.stripe
	d.c, d.out.Results = newToolContext(kinds[kind].Kind, call, g.event, g.args), room
}

// after runs the post_tool hooks on res, and returns the error that goes with it.
func after[T any](g *guard, call *ToolCall, res *ToolResult[T], toolErr error) error {
	var d dispatch
	out := &res.Outcome
	g.prepare(&d, postTool, call, out.Results[len(out.Results):])
	t := &d.c.tool
	t.result, t.err, t.duration, t.approved, t.fit = res.Value, toolErr, g.took, call.PreApproved, fitTo[T]{}
	err := d.run(g.post)

	out.Blocked, out.Reason, out.Halt, out.Job = d.out.Blocked, d.out.Reason, d.out.Halt, d.out.Job
	out.Results = append(out.Results, d.out.Results...)
	out.Feedback, out.Notes = append(out.Feedback, d.out.Feedback...), append(out.Notes, d.out.Notes...)
	if err != nil {
		res.Value = *new(T)
		return err
	}
	res.Value, _ = d.result.(T) // nil is the zero value of an interface
	return toolErr
}
