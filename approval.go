package hooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/state/approval"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/tool"
)

// An Approval is the question put to the function given to [WithApprover] or
// [WithApprovals].
type Approval struct {
	Call   ToolCall // with the final arguments; only its Scope is set if the event has no tool
	Kind   Kind
	HookID string // the first hook that asked
	Reason string // of all that asked
	Asks   []Ask

	// Key is the same for the same question: it is a digest of the scope, the
	// tool, its arguments, and every hook and rule that asked.
	Key string
}

// seekApproval settles the asks once, on the final arguments: with the
// permission_request hooks, then with an answer in the store, then with the
// approver. If none of them can, the ask is kept for later.
func (d *dispatch) seekApproval() {
	q := d.question()
	d.out.Approved = d.requestPermission(q.Approval)
	if d.out.Approved || d.block != nil {
		return
	}
	d.key = q.Key
	a, err := d.answer(&q)
	d.clock.Skip() // a person's time is nobody's run time
	d.answered = a
	if a != nil && a.Approved {
		d.out.Approved = true
		d.noteApproval(&q)
		return
	}

	// The caller may show this to the approver, so no lower layer may mask it either.
	why := d.highestAsker().view(d.snap).masker(d.scope, q.subject).String(q.Reason)
	block := &BlockedError{HookID: q.HookID}
	switch {
	case a == nil:
		block.why, block.cause = ErrNeedsApproval, err
		d.leaveOpen(&q, block, why)
	case a.Reason != "":
		block.Reason = "approval was refused: " + a.Reason + " (the question was: " + why + ")"
	default:
		block.Reason = "approval was refused: " + why
	}
	first := d.asks[0]
	res := &d.out.Results[first.result]
	res.Detail = text.Head(block.Reason, maxDetail)
	d.stop(res, block)
	first.by.tallies[d.stripe].Blocks.Add(1)
}

// noteApproval notes for which layers a person's yes vouches for the call's targets. One
// that was given for always in another session vouches for nothing here.
func (d *dispatch) noteApproval(q *question) {
	switch {
	case d.key != q.Key:
	case d.r.approver != nil:
		d.approvedFrom = new(rank(0))
	default:
		d.approvedFrom = new(d.snap.approvals.from)
	}
}

// leaveOpen hands an ask that nobody has answered to the caller, keeps it for
// later, or both. It says so in block.
func (d *dispatch) leaveOpen(q *question, block *BlockedError, why string) {
	block.Reason = "approval is needed: " + why
	if d.trial {
		return
	}
	prompting := promptingOf(d.ctx)
	switch {
	case prompting == PromptsAlways || !d.snap.approvals.on:
	case !q.keeps:
		block.Reason += ` (it is not kept, as "approvals" is set below the layer that asks)`
	default:
		key, err := d.keep(q)
		if err != nil {
			d.r.warn("an ask cannot be kept", err)
			block.Reason = "approval is needed, and the ask cannot be kept (" + store.Conceal(err).Error() + "): " + why
			break
		}
		d.key, block.Key = key, key
		block.Reason = "approval is needed: ask a person to run `hooks approve " + key +
			"`, then make exactly this call again: " + why
	}
	// A call that is kept comes again, and must not be counted both times.
	block.HandedOver = prompting != PromptsNever && (block.Key == "" || !d.c.counter.Pending())
}

// requestPermission runs the permission_request hooks as part of d, and
// reports whether they approved.
func (d *dispatch) requestPermission(q Approval) bool {
	c := &Context{
		Kind: KindPermissionRequest, Event: d.event, Scope: d.scope, tool: d.c.tool,
		Payload: map[string]any{"asked_by": q.HookID, "ask_reason": q.Reason}, Metadata: d.c.Metadata, Vars: d.c.Vars,
	}
	sub := dispatch{
		ctx:    d.ctx,
		r:      d.r,
		snap:   d.snap,
		kind:   kind.PermissionRequest,
		c:      c,
		clock:  d.clock,
		stripe: d.stripe,
	}
	hooks := d.snap.lookup(kind.PermissionRequest, c)
	if highest := d.standing(); highest < d.snap.ownRank() {
		// From the top down, so that no hook can edit the question before a higher one sees it.
		sub.askers = &highest
		hooks = slices.SortedStableFunc(slices.Values(hooks), func(a, b *entry) int {
			return cmp.Compare(a.authority(), b.authority())
		})
	}
	sub.decide(hooks)

	d.block = sub.block
	d.clock = sub.clock
	d.marks = append(d.marks, sub.marks...)
	d.out.Halt = sub.out.Halt
	d.out.Results = append(d.out.Results, sub.out.Results...)
	d.out.Feedback, d.out.Notes = append(d.out.Feedback, sub.out.Feedback...), append(d.out.Notes, sub.out.Notes...)
	return sub.out.Approved
}

// cannotApprove returns why the hook's approval of the arguments that it has
// seen is only no objection, or "".
func (d *dispatch) cannotApprove(e *entry, seen string) string {
	asSeen := func(tools tool.Table) policy.Call {
		shown := *d.c // the hook may have changed its Context
		shown.tool.args, shown.Scope = seen, d.scope
		return shown.ruleCall(d.ctx, tools)
	}
	covers := func(tools tool.Table) bool { return e.rule.Covers(asSeen(tools)) }
	// The aliases of a lower layer must not widen what the hook answers for.
	tools, strict := e.view(d.snap).tools, d.snap.views[min(e.standing(), *cmp.Or(d.askers, &e.version.rank))].tools
	matches := func(tools tool.Table) bool {
		name := d.c.tool.name
		return !d.c.tool.present || e.protocol.MayApprove(name, d.c.toolIn(tools), seen)
	}
	switch {
	case d.askers != nil && e.authority() > *d.askers:
		return "the ask comes from a higher layer, or from a hook that the host requires"
	case !matches(tools):
		return fmt.Sprintf("its match %q covers %s only to stop it: to approve it, name it", e.Match, d.c.tool.name)
	case d.askers != nil && !matches(strict):
		return "it matches the tool only through an alias of a lower layer"
	case e.rule != nil && (!covers(tools) || !covers(strict)):
		return "part of the call is outside its rule " + e.If
	case e.where != nil:
		call := asSeen(tools)
		call.Session = e.sessionCall(d.ctx, d.c, d.snap).Session
		if _, err := e.where.Holds(call); err != nil {
			return fmt.Sprintf("its condition %s is undecidable, as %v", e.Where, err)
		}
	}
	return ""
}

// answer returns nil if nobody has one. The error is the approver's.
func (d *dispatch) answer(q *question) (*Answer, error) {
	if q.keeps {
		row, err := d.storedAnswer(q)
		if err != nil {
			d.r.warn("nothing is granted, as the answers cannot be read", err)
		} else if row != nil {
			d.key = row.Value.Key // as it is listed, and revoked
			if row.Value.Answer.once() {
				d.grant = row
			}
			return row.Value.Answer, nil
		}
	}
	switch {
	case d.r.approver == nil:
		return nil, nil
	case !d.r.keepAsks:
		return d.askApprover(q)
	}
	a, shared, err := d.r.flights.Do(d.ctx, q.Key, func() (*Answer, error) { return d.askApprover(q) })
	if shared && a != nil && a.Approved && a.once() {
		return &Answer{Reason: "it was given once, and an equal call has used it"}, nil
	}
	return a, err
}

// storedAnswer returns the record that answers q, if there is one. An answer for
// the session comes before one for always.
func (d *dispatch) storedAnswer(q *question) (*approval.Row[KeptAsk], error) {
	asks, answers := d.r.asks(), d.r.answers()
	for _, place := range []struct {
		table approval.Table[KeptAsk]
		key   string
	}{
		{asks, q.Key}, {answers, q.Key}, {asks, q.rulelessKey}, {answers, q.rulelessKey},
		{answers, q.alwaysKey}, {answers, q.rulelessAlwaysKey},
	} {
		row, err := place.table.Get(d.ctx, place.key)
		if err != nil || row != nil && row.Value.Answer != nil && q.isShownBy(&row.Value) {
			return row, err
		}
	}
	return nil, nil
}

func (d *dispatch) askApprover(q *question) (*Answer, error) {
	var a Answer
	approver, ctx := d.r.approver, d.ctx
	err := hostcode.Call(func() (err error) {
		a, err = approver(ctx, q.Approval)
		return cmp.Or(err, a.check())
	})
	if err != nil {
		return nil, err
	}
	a = *a.stored(d.snap.views[d.standing()].masker(d.scope, q.subject))
	a.For = a.spanIn(d.scope.SessionID)
	if q.keeps && !d.trial {
		if err := d.saveAnswer(ctx, q, a); err != nil {
			d.r.warn("the approver's answer holds for this call only", err)
		}
	}
	return &a, nil
}

// saveAnswer saves what the approver has said, if that is to last, and takes the
// same ask of an earlier try off the list.
func (d *dispatch) saveAnswer(ctx context.Context, q *question, a Answer) (err error) {
	if !a.once() {
		err = d.r.file(ctx, d.toKeep(q).answered(a, d.r.now()))
	}
	if row := d.waiting(q); row != nil && err == nil {
		_, err = row.Take(ctx)
	}
	return err
}
