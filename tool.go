package hooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/loop/meter"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
)

// DispatchTool runs the pre_tool hooks, then run with the final arguments,
// then the post_tool hooks. A nil registry just calls run.
//
// Run must use the call that it is handed, since a hook may have rewritten it,
// and should read it with [ToolCall.Decode]. Give the model [Outcome.Reply] as the
// tool's result, blocked or not, and end its turn if [Outcome.Halt] is set.
//
// The tool's own error comes back unchanged, with its value. Any other error is
// the hooks', and comes with Outcome.Blocked set:
//
//   - [ErrBlocked]: run was not called. The error is a [*BlockedError].
//   - [ErrWithheld]: run was called, and a post_tool hook withholds its value and
//     its error. Do not retry.
//   - [ErrClosed]: run was not called.
//
// If run panics, the post_tool hooks see a failure and the panic goes on. A call
// that no hook matches allocates nothing.
func DispatchTool[T any](ctx context.Context, r *Registry, call ToolCall,
	run func(context.Context, ToolCall) (T, error),
) (res ToolResult[T], err error) {
	g := toolRun[T]{ctx: ctx, r: r}
	if err := g.before(&call, &res.Outcome); err != nil {
		return res, err
	}
	res.Ran = true
	if !g.watched() {
		res.Value, err = run(ctx, call)
		return res, err
	}
	err = g.watch(&call, &res, run)
	return res, err
}

// watch runs the tool, and then the hooks after it.
func (g *toolRun[T]) watch(call *ToolCall, res *ToolResult[T], run func(context.Context, ToolCall) (T, error),
) (err error) {
	returned := false
	defer func() {
		if !returned {
			p := recover()
			_ = g.after(call, res, fmt.Errorf("the tool panicked: %v", cmp.Or(p, any(hostcode.ErrGoexit))))
			if p != nil {
				panic(p)
			}
		}
	}()
	g.clock.Start()
	res.Value, err = run(g.ctx, *call)
	returned = true
	_, took := g.clock.Lap()
	g.took += took
	if g.mayPause && pauseIn(err) != nil {
		return err
	}
	return g.after(call, res, err)
}

// BeforeTool is the first half of [DispatchTool], for runtimes with separate
// callbacks. Run the call that it returns, not the one it was given. With an
// error that is the zero value.
func BeforeTool(ctx context.Context, r *Registry, call ToolCall) (ToolCall, Outcome, error) {
	var out Outcome
	g := toolRun[struct{}]{ctx: ctx, r: r}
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
	g := toolRun[T]{ctx: ctx, r: r}
	if err := g.resume(&call); err != nil {
		return ToolResult[T]{Ran: true, Outcome: refusal(err)}, fmt.Errorf("%w: %w", ErrWithheld, err)
	}
	if g.watched() {
		toolErr = g.after(&call, &res, toolErr)
	}
	return res, toolErr
}

// A toolRun takes one tool call through the hooks before and after it, on one
// snapshot. It allocates nothing until a hook matches.
type toolRun[T any] struct {
	ctx   context.Context
	r     *Registry
	snap  *snapshot
	route *route
	post  []*entry

	event, args string // empty until a hook needs them
	argsErr     error
	memo        *policy.Memo
	clock       meter.Clock
	stripe      int
	took        time.Duration // by the tool
	mayPause    bool          // see [DispatchRound]
}

// watched reports whether anything is to be done after the tool.
func (g *toolRun[T]) watched() bool { return g.post != nil || g.r != nil && g.snap.seesAll }

// open selects the hooks that may be for the call.
func (g *toolRun[T]) open(call *ToolCall) (err error) {
	call.inherit(g.ctx)
	if g.r != nil {
		if g.snap, err = g.r.current(g.ctx); err == nil {
			g.route = g.snap.route(call.Name)
			g.post = g.snap.forTool(g.route.post, call.Source, call.Name)
		}
	}
	return err
}

// read takes the arguments away from the caller, who could still change them.
func (g *toolRun[T]) read(call *ToolCall) {
	if g.event = g.route.event; g.event == "" || g.event[len(dialect.ToolPrefix):] != call.Name {
		g.event = toolEvent(call.Name)
	}
	g.args = call.argsText()
	g.argsErr, g.stripe = checkArgs(g.args), g.r.log.Stripe()
}

// resume stands in for before, when that was done by another toolRun.
func (g *toolRun[T]) resume(call *ToolCall) error {
	err := g.open(call)
	if err == nil && g.watched() {
		g.read(call)
		g.clock.Start()
	}
	return err
}

// before runs the pre_tool hooks and makes call the one to run.
func (g *toolRun[T]) before(call *ToolCall, out *Outcome) error {
	call.PreApproved = false
	if err := g.open(call); err != nil {
		*out = refusal(err)
		return err
	}
	if g.r == nil {
		return nil
	}
	pre := g.snap.forTool(g.route.pre, call.Source, call.Name)
	if pre == nil && !g.watched() {
		return nil
	}
	g.read(call)
	if g.argsErr != nil && !pastLimit(g.argsErr) {
		// Even a hook that only watches must not be misled about what ran.
		watchers := slices.DeleteFunc(slices.Clone(g.post), func(e *entry) bool { return e.exec == nil || e.Shadow })
		pre = slices.Concat(pre, watchers)
	}

	out.Results = make([]Result, 0, len(pre)+len(g.post))
	if pre != nil || g.snap.seesAll {
		if g.snap.audit != nil && call.ID == "" {
			call.ID = rand.Text() // for its end to be filed under
		}
		g.clock.Start()
		d := g.newDispatch(new(Context), kind.PreTool, call, out.Results)
		err := d.run(pre)
		*out = d.out
		if err != nil {
			return err
		}
		g.args = d.args
		g.clock = d.clock
		g.memo = d.c.memo
		call.PreApproved = out.Approved
	}
	if string(call.Args) != g.args {
		call.Args = json.RawMessage(g.args)
	}
	return nil
}

// newDispatch returns one half of the call, whose results go into room. Each half has
// a Context of its own, since a runner may keep the one that it was given.
func (g *toolRun[T]) newDispatch(c *Context, k *kind.Kind, call *ToolCall, room []Result) dispatch {
	c.setCall(Kind(k.Name), call, g.event, g.args)
	return dispatch{
		ctx: g.ctx, r: g.r, snap: g.snap, kind: k, c: c,
		argsErr: g.argsErr, memo: g.memo, clock: g.clock, stripe: g.stripe, out: Outcome{Results: room},
	}
}

// after runs the post_tool hooks on res, and returns the error that goes with it.
func (g *toolRun[T]) after(call *ToolCall, res *ToolResult[T], toolErr error) error {
	out := &res.Outcome
	end := &ending[T]{value: res.Value}
	d := g.newDispatch(&end.c, kind.PostTool, call, out.Results[len(out.Results):])
	t := &d.c.tool
	t.result, t.typed = unchanged{}, end
	t.err, t.duration = toolErr, g.took
	t.approved = call.PreApproved
	err := d.run(g.post)

	out.Blocked = d.out.Blocked
	out.Reason = d.out.Reason
	out.Halt = d.out.Halt
	out.Job = d.out.Job
	out.Results = append(out.Results, d.out.Results...)
	out.Feedback, out.Notes = append(out.Feedback, d.out.Feedback...), append(out.Notes, d.out.Notes...)
	if err != nil {
		res.Value = *new(T)
		return err
	}
	if d.replacements > 0 {
		res.Value, _ = d.result.(T) // nil is the zero value of an interface
	}
	return toolErr
}

// An ending is the second half of a tool call, with the result in its own type:
// to put that in an interface costs an allocation, which waits for a hook that reads it.
type ending[T any] struct {
	c     Context
	value T
}

// unchanged stands for the result that an ending holds.
type unchanged struct{}

// A typedResult is an ending of any type.
type typedResult interface {
	original() any
	convert(replacement any) (any, error)
}

func (e *ending[T]) original() any { return e.value }

func (*ending[T]) convert(v any) (any, error) {
	if value, ok := rawjson.Convert[T](v); ok {
		return value, nil
	}
	// It says no more, since that might quote what is to be withheld.
	return nil, fmt.Errorf("its replacement does not fit the result's type, %v", reflect.TypeFor[T]())
}
