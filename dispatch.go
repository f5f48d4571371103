package hooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/approval"
	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/hostcode"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/meter"
	"github.com/hooks/hooks/internal/stops"
	"github.com/hooks/hooks/internal/store"
	"github.com/hooks/hooks/internal/text"
)

// This file is the course of one event, from top to bottom: select the hooks,
// run each, read its verdict, apply it, recheck after a rewrite, ask, run the
// tool, and the same again after it.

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

	returned := false
	defer func() {
		if !returned {
			p := recover()
			_ = g.after(&call, &res, fmt.Errorf("the tool panicked: %v", cmp.Or(p, any(hostcode.ErrGoexit))))
			if p != nil {
				panic(p)
			}
		}
	}()
	g.clock.Start(&g.r.epoch)
	res.Value, err = run(ctx, call)
	returned = true
	_, g.took = g.clock.Lap()
	err = g.after(&call, &res, err)
	return res, err
}

// BeforeTool is the first half of [DispatchTool], for runtimes with separate
// callbacks. Run the call that it returns, not the one it was given. With an
// error that is the zero value.
func BeforeTool(ctx context.Context, r *Registry, call ToolCall) (ToolCall, Outcome, error) {
	var out Outcome
	g := toolRun[struct{}]{ctx: ctx, r: r, half: true}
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

// Dispatch runs the hooks for an event. The error is non-nil exactly when the
// action must not go ahead. A nil registry has no hooks.
//
// Read the hooks' edits from c.Payload, and give [Outcome.Feedback] to the model.
// Unlike a rewrite of a tool's arguments, an edit of the payload is not shown to
// earlier gates, but for those of a higher layer. A stop that hooks have blocked 8 times in a row goes through.
func (r *Registry) Dispatch(ctx context.Context, c *Context) (Outcome, error) {
	if r == nil {
		return Outcome{}, nil
	}
	d, err := r.newDispatch(ctx, c)
	if err != nil {
		return refusal(err), err
	}
	hooks := d.snap.lookup(d.kind, c)
	if hooks == nil && !d.snap.seesAll && !d.kind.Stops {
		return Outcome{}, nil
	}
	err = d.runEvent(hooks)
	return d.out, err
}

// A toolRun takes one tool call through the hooks before and after it, on one
// snapshot. It allocates nothing until a hook matches.
type toolRun[T any] struct {
	ctx   context.Context
	r     *Registry
	half  bool // it ends before the tool
	snap  *snapshot
	route *route
	post  []*entry
	end   *ending[T] // nil until it is needed, or comes free with another allocation

	event, args string // empty until a hook needs them
	argsErr     error
	clock       meter.Clock
	stripe      int
	took        time.Duration // by the tool
}

// watched reports whether anything is to be done after the tool.
func (g *toolRun[T]) watched() bool { return g.post != nil || g.r != nil && g.snap.seesAll }

// open selects the hooks that may be for the call.
func (g *toolRun[T]) open(call *ToolCall) (err error) {
	call.Scope.inherit(g.ctx)
	if g.r != nil {
		if g.snap, err = g.r.current(g.ctx); err == nil {
			g.route = g.snap.route(call.Name)
			g.post = g.snap.forTool(g.route.post, call.Name)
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
		g.clock.Start(&g.r.epoch)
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
	pre := g.snap.forTool(g.route.pre, call.Name)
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
		var d dispatch
		g.clock.Start(&g.r.epoch)
		g.prepare(&d, g.newContext(), kind.PreTool, call, out.Results)
		err := d.run(pre)
		if *out = d.out; err != nil {
			return err
		}
		g.args, g.clock, call.PreApproved = d.args, d.clock, out.Approved
	}
	if string(call.Args) != g.args {
		call.Args = json.RawMessage(g.args)
	}
	return nil
}

// newContext returns a Context for the first half of the call. Each half has its
// own, since a runner may keep the one that it was given, but one allocation does for both.
func (g *toolRun[T]) newContext() *Context {
	if g.half || !g.watched() {
		return new(Context)
	}
	both := new(struct {
		first Context
		end   ending[T]
	})
	g.end = &both.end
	return &both.first
}

// prepare sets up one half of the call, whose results go into room.
func (g *toolRun[T]) prepare(d *dispatch, c *Context, k *kind.Kind, call *ToolCall, room []Result) {
	c.setCall(Kind(k.Name), call, g.event, g.args)
	d.ctx, d.r, d.snap, d.kind, d.argsErr, d.clock, d.stripe = g.ctx, g.r, g.snap, k, g.argsErr, g.clock, g.stripe
	d.c, d.out.Results = c, room
}

// A dispatch is one event on its way through the hooks. It lives on the
// caller's stack, out of every hook's reach.
type dispatch struct {
	ctx     context.Context
	r       *Registry
	snap    *snapshot
	kind    *kind.Kind
	c       *Context
	argsErr error // why the arguments cannot be shown to a hook
	trial   bool  // one hook is being tried by itself
	askers  *rank // the highest standing among the asks that it settles, if it does
	clock   meter.Clock
	stripe  int // of the run log and the tallies

	// What the hooks are judging. It is put back in c after each.
	event  string
	scope  Scope
	args   string
	result any

	out          Outcome
	block        *BlockedError
	asks         []ask
	key          string                 // of the asks
	answered     *Answer                // by a person
	grant        *approval.Row[KeptAsk] // the answer for once, which the commit spends
	rules        map[int]string         // which decided, by the place of the result; only for the audit trail
	remarks      []remark
	failed       bool   // a hook gave no verdict
	ended        bool   // no later hook runs
	replacements int    // of the result
	rewriter     *entry // the source of args, or of a payload that higher layers must see
	stale        int    // the hooks before this one may have seen other arguments
}

// run takes the event through the hooks and reports what came of it.
func (d *dispatch) run(hooks []*entry) (err error) {
	var input *Context
	if d.r.recorders != nil {
		input = d.keepInput()
	}
	given := d.c.tool.args
	d.decide(hooks)
	if d.snap.audit != nil {
		d.audit(given)
	}
	d.report()

	if d.block != nil {
		d.out.Blocked, d.out.Reason, d.out.Approved, err = true, d.block.Reason, false, d.block
		if d.kind == kind.PostTool {
			err = withheldError{d.block}
		}
	}
	if d.kind != kind.PostTool {
		d.c.tool.approved = d.out.Approved
	}
	if input != nil {
		d.record(input, err)
	}
	return err
}

// decide is the whole course of an event: each hook in turn, the recheck,
// and the approval.
func (d *dispatch) decide(hooks []*entry) {
	c := d.c
	d.event, d.scope, d.args, d.result = c.Event, c.Scope, c.tool.args, c.tool.result
	c.turn = turn{snap: d.snap, kind: d.kind, trial: d.trial, stopHeld: d.kind.Stops && d.r.stops.Held(d.stopKey())}
	c.tool.approved = c.tool.approved && d.kind == kind.PostTool

	if d.snap.broken != nil && d.kind.Class == kind.Gate && !d.trial {
		d.block, d.ended = new(*d.snap.broken), true
	}
	d.walk(hooks)
	if d.rewriter != nil && !d.ended {
		d.recheck(hooks[:d.stale])
	}
	d.gather()

	switch {
	case d.kind.Stops:
		d.limitStops()
	case d.kind == kind.PermissionRequest:
		d.out.Approved = d.out.Approved && !d.failed && d.asks == nil
	case d.asks != nil || c.counter != nil:
		d.settle(hooks)
	}
}

// walk is the loop.
func (d *dispatch) walk(hooks []*entry) {
	for i := 0; i < len(hooks) && !d.ended; {
		e, rewriter, n := hooks[i], d.rewriter, 1
		switch {
		case !d.applies(e):
		case d.argsErr != nil && e.exec != nil:
			d.refuseArgs(e)
		case e.parallel:
			n = d.runTogether(hooks[i:])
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
	start, took := d.clock.Lap()
	d.take(e, d.args, err, start, took)
}

// runTogether runs the parallel hooks at the head of hooks, each on a copy of the
// event, takes their answers in order, and returns how far it got.
func (d *dispatch) runTogether(hooks []*entry) (n int) {
	type run struct {
		*entry
		c    *Context
		done <-chan error
		err  error
		took time.Duration
	}
	base, forkErr := d.c.fork()
	var runs []*run
	for ; n < len(hooks) && (hooks[n].parallel || !d.snap.selects(hooks[n], d.c)); n++ {
		if !d.applies(hooks[n]) {
			continue
		}
		r := &run{entry: hooks[n], err: forkErr}
		if runs = append(runs, r); forkErr == nil {
			ctx, start := d.contextFor(r.entry), time.Now()
			r.c, _ = base.fork()
			r.done = hostcode.Go(ctx, func() error {
				defer func() { r.took = time.Since(start) }()
				return r.exec.execute(ctx, r.c)
			})
		}
	}
	for _, r := range runs {
		if r.done != nil {
			r.err = <-r.done
		}
	}

	seen, replacements := d.args, d.replacements
	start, _ := d.clock.Lap()
	for _, r := range runs {
		if r.c != nil && r.c.answer != nil && r.c.answer.newResult && d.replacements > replacements {
			// Its result would bring back what an earlier hook has just masked.
			d.c.recheck = true
			d.runOne(r.entry)
			d.c.recheck = false
			continue
		}
		if r.c != nil {
			d.c.join(base, r.c)
		}
		d.take(r.entry, seen, r.err, start, r.took)
	}
	return n
}

// contextFor lets an observer run although the caller has given up. A job is
// new work, and does not start then.
func (d *dispatch) contextFor(e *entry) context.Context {
	if e.outlives && d.ctx.Err() != nil {
		return context.WithoutCancel(d.ctx)
	}
	return d.ctx
}

// refuseArgs answers for a hook that cannot be shown the arguments. If they
// are ambiguous, not even a warn-only hook lets the call go on.
func (d *dispatch) refuseArgs(e *entry) {
	err := fmt.Errorf("the tool's arguments cannot be judged: %w", d.argsErr)
	start, took := d.clock.Lap()
	d.take(e, d.args, err, start, took)
	if d.block != nil || d.kind != kind.PostTool && !pastLimit(d.argsErr) && !e.Shadow {
		res := &d.out.Results[len(d.out.Results)-1]
		if res.Status != StatusBlocked {
			e.tallies[d.stripe].Blocks.Add(1)
		}
		// It is the call that needs fixing, not the hook.
		d.block = nil
		d.stop(res, &BlockedError{HookID: e.ID, Reason: res.Detail, why: ErrNoVerdict, cause: err})
	}
}

// take takes the answer that a hook left in the Context, after it had been shown
// the arguments seen, and puts the event back as the next hook is to see it. Every
// run of every hook ends here.
func (d *dispatch) take(e *entry, seen string, err error, start time.Time, took time.Duration) {
	c := d.c
	if c.answer != nil && c.answer.later {
		c.answer = nil
		return
	}
	// Filled in place: to build the record and copy it costs as much as a hook.
	n := len(d.out.Results)
	d.out.Results = slices.Grow(d.out.Results, 1)[:n+1]
	res := &d.out.Results[n]
	res.HookID, res.Name, res.Kind, res.Event = e.ID, e.Name, e.Kind, d.event
	res.SessionID, res.CallID = d.scope.SessionID, c.tool.id
	res.Status, res.Verdict, res.Recheck, res.Shadow, res.StartedAt, res.Duration = StatusOK, VerdictPass, c.recheck, e.Shadow, start, took
	tally := &e.tallies[d.stripe]
	tally.Runs.Add(1)
	tally.Time.Add(int64(took))

	if err == nil && e.gates && d.ctx.Err() != nil {
		err = context.Cause(d.ctx)
	}
	switch {
	case e.exec == nil:
		res.Status, res.Verdict = StatusAdvisory, VerdictNone
	case err != nil || c.answer != nil: // anything but silence
		if a := c.say(); d.readVerdict(e, a, res, seen, err) && e.decides {
			d.apply(e, a, res, seen)
		}
		if res.Status == StatusBlocked {
			tally.Blocks.Add(1)
		}
		if res.failed() {
			tally.Failures.Add(1)
		}
		d.noteRules(n, c.answer)
		c.answer, c.tool.result = nil, d.result
		d.clock.Skip()
	}
	c.Kind, c.Event, c.Scope, c.tool.args = e.Kind, d.event, d.scope, d.args
}

var errRewroteAgain = errors.New("it would change the arguments again, or the payload, after a later hook had rewritten them: let one hook do both")

// readVerdict fills in the record of an answer, and reports whether that is a
// verdict. If it is none, all that the hook said is void.
func (d *dispatch) readVerdict(e *entry, a *answer, res *Result, seen string, err error) bool {
	redact := d.snap.ownView().lazyMask(seen, d.c.tool.args)
	for i, note := range a.notes {
		a.notes[i] = text.Head(redact(note), maxReason)
	}
	output := cmp.Or(strings.Join(a.notes, "\n"), redact(a.output))
	if p, ok := err.(*hostcode.Panic); ok { //nolint:errorlint // only this hook's own panic
		output = text.JoinLines(output, redact(p.Stack))
		d.r.warn("the hook "+e.ID+" panicked", p)
	}
	// The clones let go of the whole text, since the run log keeps these.
	res.Output, res.Process = strings.Clone(text.Ends(output, maxOutput)), a.process

	if d.c.recheck && (d.c.tool.args != seen || d.setsUnderHigher(e, a)) {
		// Even a warn-only hook must not be undone from below.
		err, a.fatal = cmp.Or(err, errRewroteAgain), a.fatal || e.layer != ""
	}
	switch err = cmp.Or(a.misuse, err); {
	case a.skipped != "":
		res.Status, res.Verdict, res.Detail = StatusSkipped, VerdictNone, text.Head(redact(a.skipped), maxDetail)
		return false
	case err != nil && (a.verdict != VerdictDeny || a.fatal && !e.denyBlocks):
		d.fail(e, res, err, a.fatal)
		return false
	case a.verdict == VerdictAllow:
		if why := d.cannotApprove(e, seen); why != "" {
			a.verdict, a.reason = VerdictPass, "its approval does not count: "+why
		}
	case a.verdict == VerdictDeny:
		res.Status = StatusError // unless it goes on to block
	}
	a.asked, a.reason = a.reason, text.Head(redact(a.reason), maxReason)
	res.Verdict, res.Detail = a.verdict, strings.Clone(text.Head(a.reason, maxDetail))
	return true
}

// fail handles a hook that delivered no verdict.
func (d *dispatch) fail(e *entry, res *Result, err error, fatal bool) {
	mask := d.snap.ownView().masker(d.args).String
	// fmt survives an Error method that panics, as that of a nil pointer may.
	cause := mask(fmt.Sprint(err))
	res.Status, res.Verdict, res.Detail = StatusError, VerdictNone, strings.Clone(text.Ends(cause, maxDetail))
	d.failed = true
	if e.failureBlocks || fatal && e.decides {
		reason := "the hook gave no verdict, and blocks until its owner fixes or disables it: " + cause
		switch {
		case d.kind.HasResult: // the cause may quote what is to be withheld
			reason = "the hook gave no verdict on it; the run log says why"
		case e.policy != nil:
			reason = "the gate has no verdict: " + mask(store.Conceal(err).Error())
		}
		d.stop(res, &BlockedError{HookID: e.ID, Reason: text.Ends(reason, maxReason), why: ErrNoVerdict, cause: err})
	}
}

// apply does what follows from a verdict.
func (d *dispatch) apply(e *entry, a *answer, res *Result, seen string) {
	if a.newResult {
		d.result = d.c.tool.result
		d.replacements++
	}
	rewrote := d.c.tool.args != seen
	if rewrote && a.verdict != VerdictDeny {
		// What was said of the old arguments no longer holds.
		d.args, d.rewriter, d.asks, d.out.Approved = d.c.tool.args, e, nil, false
	} else if d.setsUnderHigher(e, a) {
		d.rewriter = e
	}
	switch observer := d.kind.Class == kind.Observer; {
	case a.verdict == VerdictDeny:
		d.deny(e, a, res)
	case !rewrote && seen != d.args: // it ran beside a rewriter, and will be asked again
	case a.verdict == VerdictAllow:
		d.out.Approved = !observer
	case a.verdict == VerdictAsk && !observer && !d.kind.Stops:
		d.addAsks(e, a)
	case a.verdict == VerdictAsk && a.reason != "":
		a.feedback = append(a.feedback, a.reason)
	}

	for i, feedback := range a.feedback {
		a.feedback[i] = text.Head(feedback, maxReason)
	}
	if a.notes != nil || a.feedback != nil {
		d.remarks = append(d.remarks, remark{e, a.notes, a.feedback})
		d.c.notes = append(d.c.notes[:len(d.c.notes):len(d.c.notes)], a.notes...)
	}
}

func (d *dispatch) deny(e *entry, a *answer, res *Result) {
	reason := cmp.Or(a.reason, "it gave no reason")
	res.Detail = cmp.Or(res.Detail, reason)
	if a.halt && !d.out.Halt {
		d.out.Halt, d.out.Reason = true, reason
	}
	switch {
	case a.halt && d.kind.Stops:
		res.Status, d.ended = StatusOK, true
	case e.denyBlocks:
		d.stop(res, &BlockedError{HookID: e.ID, Reason: reason})
	default:
		a.feedback = append(a.feedback, reason)
	}
}

// stop ends the chain. Of hooks that ran together, the first to block is named.
func (d *dispatch) stop(res *Result, block *BlockedError) {
	res.Status, d.block, d.ended = StatusBlocked, cmp.Or(d.block, block), true
}

// A remark is what a hook had to say beside its verdict.
type remark struct {
	by              *entry
	notes, feedback []string
}

// setsUnderHigher reports whether the hook has changed the payload of an action
// that a higher layer has judged.
func (d *dispatch) setsUnderHigher(e *entry, a *answer) bool {
	return a.newPayload && !d.c.tool.present && d.kind.Class != kind.Observer && e.version.rank > d.snap.topRank[d.kind.Index]
}

// recheck puts the event as it ended to the hooks that may have seen it otherwise.
// Their new answers replace the old ones.
func (d *dispatch) recheck(hooks []*entry) {
	d.remarks = slices.DeleteFunc(d.remarks, func(r remark) bool { return d.asksAgain(r.by) && slices.Contains(hooks, r.by) })
	d.c.recheck, d.c.notes = true, nil
	for _, r := range d.remarks {
		d.c.notes = append(d.c.notes, r.notes...)
	}
	d.walk(hooks)
}

// asksAgain reports whether a recheck is for the hook. That of a payload is only
// for the layers above the one that set it.
func (d *dispatch) asksAgain(e *entry) bool {
	return e != d.rewriter && e.decides && e.exec != nil && (d.c.tool.present || e.version.rank < d.rewriter.version.rank)
}

// gather moves into the outcome what the hooks left standing.
func (d *dispatch) gather() {
	d.out.Notes, d.out.Job = slices.Clone(d.c.notes), d.c.job
	for _, r := range d.remarks {
		// What others said of a result that is withheld may quote it.
		if !d.kind.HasResult || d.block == nil || d.block.HookID == r.by.ID {
			d.out.Feedback = append(d.out.Feedback, r.feedback...)
		}
	}
}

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
		warning := fmt.Sprintf("hooks held the stop %d times in a row, so it goes through although %s objects", stops.Limit, block.HookID)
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

// after runs the post_tool hooks on res, and returns the error that goes with it.
func (g *toolRun[T]) after(call *ToolCall, res *ToolResult[T], toolErr error) error {
	if g.end == nil {
		g.end = new(ending[T])
	}
	var d dispatch
	out := &res.Outcome
	g.prepare(&d, &g.end.c, kind.PostTool, call, out.Results[len(out.Results):])
	t := &d.c.tool
	g.end.value = res.Value
	t.result, t.typed, t.err, t.duration, t.approved = unchanged{}, g.end, toolErr, g.took, call.PreApproved
	err := d.run(g.post)

	out.Blocked, out.Reason, out.Halt, out.Job = d.out.Blocked, d.out.Reason, d.out.Halt, d.out.Job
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
