package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/loop/meter"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/state/approval"
)

// This file is the course of one event: run each hook, recheck after a rewrite, and
// settle the asks. What a hook's answer comes to is in verdict.go.

// Dispatch runs the hooks for an event. The error is non-nil exactly when the
// action must not go ahead. A nil registry has no hooks.
//
// Read the hooks' edits from c.Payload, and give [Outcome.Feedback] to the model.
// Of the gates that ran before an edit of the payload, only those of a higher layer
// are shown it. A stop that hooks have blocked 8 times in a row goes through.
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

// A dispatch is one event on its way through the hooks. It lives on the
// caller's stack, out of every hook's reach.
type dispatch struct {
	ctx     context.Context
	r       *Registry
	snap    *snapshot
	kind    *kind.Kind
	c       *Context
	argsErr error        // why the arguments cannot be shown to a hook
	trial   bool         // one hook is being tried by itself
	askers  *rank        // the highest standing among the asks that it settles, if it does
	memo    *policy.Memo // what the rules before the tool have read of the call, if this is its end
	clock   meter.Clock
	stripe  int // of the run log and the tallies

	arrival     arrival
	needsPeople bool // one of the asks that it settles has a requirement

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
	grant        approval.Rows[KeptAsk] // the answers for once, which the commit spends
	waitsUntil   *time.Time             // nil until the call begins to wait
	resumed      *resumption            // nil unless it was judged again after an answer
	approvedFrom *rank                  // the highest for which a person's approval vouches; nil for none
	marks        []hookMark
	sessionUndo  *session.Change // of the commit
	rules        map[int]string  // which decided, by the place of the result; only for the audit trail
	copy         callCopy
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
	d.arrival = d.arrived()
	d.decide(hooks)
	if d.snap.memory.readers != nil || d.marks != nil {
		d.remember()
	}
	if d.snap.audit != nil {
		d.audit(given)
	}
	d.reportCopy()
	d.report()

	if d.block != nil {
		d.out.Blocked = true
		d.out.Reason = d.block.Reason
		d.out.Approved = false
		err = d.block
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
	d.event = c.Event
	d.scope = c.Scope
	d.args = c.tool.args
	d.result = c.tool.result
	c.turn = turn{snap: d.snap, kind: d.kind, trial: d.trial, stopHeld: d.kind.Stops && d.r.stops.Held(d.stopKey())}
	c.tool.approved = c.tool.approved && d.kind == kind.PostTool

	if d.snap.broken != nil && d.kind.Class == kind.Gate && !d.trial {
		d.block = new(*d.snap.broken)
		d.ended = true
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
	case d.asks != nil || c.counter != nil || c.session != nil || d.marks != nil || c.endangers:
		d.settle(hooks)
		d.tellOfEdit()
	}
}

// walk runs each hook that applies, in order, until one ends the event.
func (d *dispatch) walk(hooks []*entry) {
	for i := 0; i < len(hooks) && !d.ended; {
		e := hooks[i]
		rewriter := d.rewriter
		n := 1
		switch {
		case !d.applies(e):
		case d.argsErr != nil && e.exec != nil:
			d.refuseArgs(e)
		case e.parallel:
			n = d.runParallel(hooks[i:])
		default:
			d.runHook(e)
		}
		i += n
		if d.rewriter != rewriter {
			d.stale = i
		}
	}
}

func (d *dispatch) runHook(e *entry) {
	var err error
	if e.exec != nil {
		err = invoke(d.contextFor(e), e.exec, d.c)
	}
	start, took := d.clock.Lap()
	d.take(e, d.args, err, start, took)
}

// runParallel runs the parallel hooks at the head of hooks, each on a copy of the
// event, takes their answers in order, and returns how far it got.
func (d *dispatch) runParallel(hooks []*entry) (n int) {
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
		runs = append(runs, r)
		if forkErr == nil {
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
			d.runHook(r.entry)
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
	ambiguous := d.kind != kind.PostTool && !pastLimit(d.argsErr)
	if d.block != nil || (ambiguous && !e.Shadow) {
		res := &d.out.Results[len(d.out.Results)-1]
		if res.Status != StatusBlocked {
			e.tallies[d.stripe].Blocks.Add(1)
		}
		// It is the call that needs fixing, not the hook.
		d.block = nil
		d.stop(res, &BlockedError{HookID: e.ID, Reason: res.Detail, why: ErrNoVerdict, cause: err})
	}
}

// take records and applies the answer that a hook left in the Context, after it
// had been shown the arguments seen. It then puts the event back as the next hook is
// to see it. Every run of every hook ends here.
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
	res.HookID = e.ID
	res.Name = e.Name
	res.Kind = e.Kind
	res.Event = d.event
	res.SessionID = d.scope.SessionID
	res.CallID = c.tool.id
	res.Status = StatusOK
	res.Verdict = VerdictPass
	res.Recheck = c.recheck
	res.Shadow = e.Shadow
	res.StartedAt = start
	res.Duration = took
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
		a := c.say()
		delivered := d.readVerdict(e, a, res, seen, err)
		if delivered && e.decides {
			d.apply(e, a, res, seen)
		}
		if res.Status == StatusBlocked {
			tally.Blocks.Add(1)
		}
		if res.failed() {
			tally.Failures.Add(1)
		}
		d.noteRules(e, n, c.answer)
		c.answer = nil
		c.tool.result = d.result
		d.clock.Skip()
	}
	c.Kind = e.Kind
	c.Event = d.event
	c.Scope = d.scope
	c.tool.args = d.args
}

// A remark is what a hook had to say beside its verdict.
type remark struct {
	by              *entry
	notes, feedback []string
}

// setsUnderHigher reports whether the hook has changed the payload of an action
// that a higher layer has judged.
func (d *dispatch) setsUnderHigher(e *entry, a *answer) bool {
	return a.newPayload && !d.c.tool.present && d.kind.Class != kind.Observer &&
		e.version.rank > d.snap.topRank[d.kind.Index]
}

// recheck puts the event as it ended to the hooks that may have seen it otherwise.
// Their new answers replace the old ones.
func (d *dispatch) recheck(hooks []*entry) {
	d.remarks = slices.DeleteFunc(d.remarks, func(r remark) bool {
		return d.asksAgain(r.by) && slices.Contains(hooks, r.by)
	})
	d.c.recheck = true
	d.c.notes = nil
	for _, r := range d.remarks {
		d.c.notes = append(d.c.notes, r.notes...)
	}
	d.walk(hooks)
}

// asksAgain reports whether a recheck is for the hook. That of a payload is only
// for the layers above the one that set it.
func (d *dispatch) asksAgain(e *entry) bool {
	return e != d.rewriter && e.decides && e.exec != nil &&
		(d.c.tool.present || e.version.rank < d.rewriter.version.rank)
}

// gather moves into the outcome what the hooks left standing.
func (d *dispatch) gather() {
	d.out.Notes = slices.Clone(d.c.notes)
	d.out.Job = d.c.job
	for _, r := range d.remarks {
		// What others said of a result that is withheld may quote it.
		if !d.kind.HasResult || d.block == nil || d.block.HookID == r.by.ID {
			d.out.Feedback = append(d.out.Feedback, r.feedback...)
		}
	}
}

// newDispatch checks an event that the caller has filled in.
func (r *Registry) newDispatch(ctx context.Context, c *Context) (dispatch, error) {
	s, err := r.current(ctx)
	if err != nil {
		return dispatch{}, err
	}
	if c == nil {
		return dispatch{}, errors.New("the event is nil")
	}
	k, err := kind.Parse(c.Kind)
	if err != nil {
		return dispatch{}, err
	}
	switch {
	case k.NeedsTool && !c.tool.present:
		return dispatch{}, fmt.Errorf("%s needs a tool call: use DispatchTool, NewToolContext or NewResultContext",
			k.Name)
	case !k.TakesTool && c.tool.present:
		return dispatch{}, fmt.Errorf("%s takes no tool call", k.Name)
	}
	c.Kind, c.Event = Kind(k.Name), cmp.Or(c.Event, k.Name)
	c.inherit(ctx)
	return dispatch{ctx: ctx, r: r, snap: s, kind: k, c: c}, nil
}

// runEvent runs a Context that came from the caller, who may be a runner that
// is still in the middle of answering through it.
func (d *dispatch) runEvent(hooks []*entry) error {
	c := d.c
	outer, before := c.turn, c.tool
	defer func() {
		c.turn = outer
		if outer.kind != nil && before.present {
			d.handBack(&before)
		}
	}()
	if !c.tool.present && c.Payload == nil {
		c.Payload = map[string]any{}
	} else if c.tool.present && !d.trial {
		d.argsErr = checkArgs(c.tool.args)
	}
	d.out.Results = make([]Result, 0, len(hooks))
	d.stripe = d.r.log.Stripe()
	d.clock.Start()
	return d.run(hooks)
}

// handBack makes what the hooks did to a runner's tool call that runner's own
// doing, so that its dispatch judges the change and neither drops nor trusts it.
func (d *dispatch) handBack(before *toolUse) {
	d.c.tool = *before
	if d.args != before.args {
		_ = d.c.SetArgs(d.args) // a refusal takes away the runner's verdict
	}
	if d.replacements > 0 {
		_ = d.c.SetResult(d.result)
	}
}
