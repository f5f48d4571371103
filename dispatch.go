package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// DispatchTool runs the pre_tool hooks, then run with the final arguments,
// then the post_tool hooks. A nil registry just calls run.
//
// If the call is blocked, run is not called and the error matches
// [ErrBlocked]. The tool's own error comes back unchanged, with its value. If
// a post_tool hook withholds both, the error matches [ErrWithheld]. In both
// cases, and with [ErrClosed], Outcome.Blocked is set: that tells our errors
// from the tool's. If run panics, the post_tool hooks see a failure and the
// panic goes on.
func DispatchTool[T any](ctx context.Context, r *Registry, call ToolCall,
	run func(context.Context, ToolCall) (T, error),
) (res ToolResult[T], err error) {
	g := guard{ctx: ctx, r: r}
	if err := g.before(&call, &res.Outcome); err != nil {
		return res, err
	}
	res.Ran = true
	if !g.watched() {
		res.Value, err = run(ctx, call)
		return res, err
	}

	returned := false
	defer func() {
		if !returned {
			p := recover()
			_ = after(&g, &call, &res, fmt.Errorf("the tool panicked: %v", cmp.Or(p, any(errGoexit))))
			if p != nil {
				panic(p)
			}
		}
	}()
	g.clock.start(&g.r.epoch)
	res.Value, err = run(ctx, call)
	returned = true
	_, g.took = g.clock.lap()
	err = after(&g, &call, &res, err)
	return res, err
}

// BeforeTool is the first half of [DispatchTool], for runtimes with separate
// callbacks. Run the call that it returns, not the one it was given. With an
// error that is the zero value.
func BeforeTool(ctx context.Context, r *Registry, call ToolCall) (ToolCall, Outcome, error) {
	var out Outcome
	g := guard{ctx: ctx, r: r}
	if err := g.before(&call, &out); err != nil {
		return ToolCall{}, out, err
	}
	if g.args != "" {
		// The caller may use its buffer again before it runs the tool.
		call.Args = json.RawMessage(g.args)
	}
	return call, out, nil
}

// AfterTool is the second half of [DispatchTool]. Give it the call that
// [BeforeTool] returned, and use the value and error that it returns.
func AfterTool[T any](ctx context.Context, r *Registry, call ToolCall, value T, toolErr error) (ToolResult[T], error) {
	res := ToolResult[T]{Value: value, Ran: true}
	g := guard{ctx: ctx, r: r}
	if err := g.resume(&call); err != nil {
		return ToolResult[T]{Ran: true, Outcome: refusal(err)}, fmt.Errorf("%w: %w", ErrWithheld, err)
	}
	if g.watched() {
		toolErr = after(&g, &call, &res, toolErr)
	}
	return res, toolErr
}

// A dispatch is one event on its way through the hooks. It lives on the
// caller's stack, out of every hook's reach.
type dispatch struct {
	ctx      context.Context
	r        *Registry
	snap     *snapshot
	kind     kindIndex
	c        *Context
	argsErr  error // why the arguments cannot be shown to a hook
	single   bool  // one hook is run by itself, and waited for even if it is async
	hostOnly bool  // the question is a required hook's, which only the host can approve
	clock    clock
	stripe   *stripe

	// What the hooks are judging. It is put back in c after each.
	event  string
	scope  Scope
	args   string
	result any

	out          Outcome
	block        *BlockedError
	asks         []ask
	remarks      []remark
	failed       bool   // a hook gave no verdict
	ended        bool   // no later hook runs
	replacements int    // of the result
	rewriter     *entry // the source of args, if a hook is
	stale        int    // the hooks before this one may have seen other arguments
}

// run takes the event through the hooks and reports what came of it.
func (d *dispatch) run(hooks []*entry) error {
	var input *Context
	if d.r.recorders != nil {
		var err error
		if input, err = d.c.fork(); err != nil {
			d.r.warn("the recorders get the event without its payload and result", err)
			input = &Context{Kind: d.c.Kind, Event: d.c.Event, Scope: d.c.Scope, tool: d.c.tool}
			input.tool.result = nil
		}
		d.clock.lap()
	}
	if d.stripe == nil {
		d.stripe = d.r.log.stripe()
	}
	d.decide(hooks)
	d.report()

	var err error
	if d.block != nil {
		d.out.Blocked, d.out.Reason, d.out.Approved, err = true, d.block.Reason, false, d.block
		if d.kind == postTool {
			err = withheldError{d.block}
		}
	}
	if d.kind != postTool {
		d.c.tool.approved = d.out.Approved
	}
	if input != nil {
		d.r.record(d.ctx, Dispatched{Registry: d.r, Before: input, After: d.c, Outcome: d.out, Err: err})
		d.clock.lap()
	}
	return err
}

// decide is the whole course of an event: each hook in turn, the recheck,
// and the approval.
func (d *dispatch) decide(hooks []*entry) {
	c, spec := d.c, &kinds[d.kind]
	d.event, d.scope, d.args, d.result = c.Event, c.Scope, c.tool.args, c.tool.result
	c.turn = turn{snap: d.snap, spec: spec, stopHeld: spec.stops && d.r.stops.held(spec.Kind, d.scope)}
	c.tool.approved = c.tool.approved && d.kind == postTool

	d.walk(hooks)
	if d.rewriter != nil && !d.ended {
		c.recheck = true
		d.forget(hooks[:d.stale])
		d.walk(hooks[:d.stale])
	}
	d.gather()

	switch {
	case spec.stops:
		d.limitStops()
	case d.kind == permissionRequest:
		d.out.Approved = d.out.Approved && !d.failed && d.asks == nil
	case d.asks != nil && d.block == nil:
		d.seekApproval()
	}
}

// walk is the loop.
func (d *dispatch) walk(hooks []*entry) {
	for i := 0; i < len(hooks) && !d.ended; {
		e, rewriter, n := hooks[i], d.rewriter, 1
		due := d.due(e)
		if e.rule != nil {
			d.clock.lap() // to choose a hook is no part of its run, or of the next one's
		}
		switch {
		case !due:
		case d.argsErr != nil && e.exec != nil:
			d.refuseArgs(e)
		case e.async && !d.single:
			d.enqueue(e)
			d.clock.lap()
		case e.parallel:
			n = d.together(hooks[i:])
		default:
			d.runOne(e)
		}
		if i += n; d.rewriter != rewriter {
			d.stale = i
		}
	}
}

func (d *dispatch) runOne(e *entry) {
	var err error
	if e.exec != nil {
		err = invoke(d.contextFor(e), e.exec, d.c)
	}
	start, took := d.clock.lap()
	d.apply(e, d.args, err, start, took)
}

// contextFor lets an observer run although the caller has given up. A job is
// new work, and does not start then.
func (d *dispatch) contextFor(e *entry) context.Context {
	if e.outlives && d.ctx.Err() != nil {
		return context.WithoutCancel(d.ctx)
	}
	return d.ctx
}

// A remark is what a hook had to say beside its verdict.
type remark struct {
	by              *entry
	notes, feedback []string
}

// forget drops the remarks of hooks that are about to answer again.
func (d *dispatch) forget(hooks []*entry) {
	d.remarks = slices.DeleteFunc(d.remarks, func(r remark) bool { return r.by != d.rewriter && slices.Contains(hooks, r.by) })
	d.c.notes = nil
	for _, r := range d.remarks {
		d.c.notes = append(d.c.notes, r.notes...)
	}
}

// gather moves into the outcome what the hooks left standing.
func (d *dispatch) gather() {
	d.out.Notes = slices.Clone(d.c.notes)
	for _, r := range d.remarks {
		// What others said of a result that is withheld may quote it.
		if d.kind != postTool || d.block == nil || d.block.HookID == r.by.ID {
			d.out.Feedback = append(d.out.Feedback, r.feedback...)
		}
	}
}
