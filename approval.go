package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hooks/hooks/internal/kind"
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
	Votes  []Vote // who has approved so far, where an ask has a [Requirement]

	// Key is the same for the same question: it is a digest of the scope, the
	// tool, its arguments, and every hook and rule that asked.
	Key string
}

// seekApproval settles the asks once, on the final arguments: with the
// permission_request hooks, then with an answer in the store, then with the
// approver. If none of them can, the ask is kept, and the call may wait.
func (d *dispatch) seekApproval() {
	var settled []ask
	for len(d.asks) > 0 && d.block == nil {
		asked := d.asks
		d.settleQuestion()
		settled = append(settled, asked...)
	}
	if d.block == nil {
		d.asks, d.out.Approved = settled, true
	}
}

// settleQuestion blocks the call, or leaves in d.asks what is still to be asked: an
// answer covers only the asks that it was given for.
func (d *dispatch) settleQuestion() {
	q := d.question()
	if d.requestPermission(q.Approval) && d.block == nil {
		d.asks = nil
		return
	}
	if d.block != nil {
		return
	}
	if err := q.checkRequester(); err != nil {
		d.blockOnAsk(&BlockedError{HookID: q.HookID, Reason: err.Error()})
		return
	}
	d.key = q.Key
	a, err := d.answer(&q)
	var open *BlockedError
	if a == nil {
		a, open = d.leaveOpen(&q, err)
	}
	d.clock.Skip() // a person's time is nobody's run time
	d.answered = a
	switch {
	case a == nil:
		d.blockOnAsk(open)
	case !a.Approved && a.Reason != "":
		reason := "approval was refused: " + a.Reason + " (the question was: " + d.why(&q) + ")"
		d.blockOnAsk(&BlockedError{HookID: q.HookID, Reason: reason})
	case !a.Approved:
		d.blockOnAsk(&BlockedError{HookID: q.HookID, Reason: "approval was refused: " + d.why(&q)})
	case d.kind == kind.PreTool && (a.Args != nil || !q.waitEnd.IsZero()):
		d.noteApproval(&q)
		d.resume(&q, a)
	default:
		d.noteApproval(&q)
		d.asks = nil
	}
}

// why returns the reasons of the asks. The caller may show them to the approver, so
// no lower layer may mask them either.
func (d *dispatch) why(q *question) string {
	return d.askerView().masker(d.scope, q.subject).String(q.Reason)
}

// blockOnAsk stops the call in the name of the first hook that asks.
func (d *dispatch) blockOnAsk(block *BlockedError) {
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

// leaveOpen hands an ask that nobody has answered to the caller, keeps it for later, or
// both. It returns the block that says so, or the answer if one comes while the call waits.
func (d *dispatch) leaveOpen(q *question, approverErr error) (*Answer, *BlockedError) {
	why := d.why(q)
	if isUncounted(approverErr) {
		why += " (" + approverErr.Error() + ")"
	}
	block := &BlockedError{
		HookID: q.HookID, Reason: "approval is needed: " + why, why: ErrNeedsApproval, cause: approverErr,
	}
	if d.trial {
		return nil, block
	}
	prompting, needsPeople := promptingOf(d.ctx), hasRequirement(q.Asks)
	if needsPeople { // an agent's prompt does not say who has answered it
		prompting = PromptsNever
	}
	switch {
	case !d.snap.approvals.on && needsPeople:
		block.Reason += ` (its "approval" cannot be given, as no asks are kept: the operator must add "approvals": {})`
	case prompting == PromptsAlways || !d.snap.approvals.on:
	case !q.keeps:
		block.Reason += ` (it is not kept, as "approvals" is set below the layer that asks)`
	default:
		if a := d.keepAndWait(q, block, why); a != nil {
			return a, nil
		}
	}
	if needsPeople && block.Key == "" {
		block.why = nil // or a caller might put it to whoever is there
	}
	// A call that is kept comes again, and must not be counted both times.
	block.HandedOver = prompting != PromptsNever && (block.Key == "" || !d.c.counter.Pending())
	return nil, block
}

// keepAndWait returns the answer that comes in time. If none does, block says what has
// become of the ask.
func (d *dispatch) keepAndWait(q *question, block *BlockedError, why string) *Answer {
	// The approver's own error may be how its runtime pauses, so that must get there at once.
	if block.cause == nil || isUncounted(block.cause) {
		q.waitEnd = d.waitEnd()
	}
	if !q.waitEnd.IsZero() {
		resume := yieldCaller(d.ctx)
		defer resume()
	}
	if err := d.keep(q); err != nil {
		d.r.warn("an ask cannot be kept", err)
		block.Reason = "approval is needed, and the ask cannot be kept (" + store.Conceal(err).Error() + "): " + why
		return nil
	}
	if !q.waitEnd.IsZero() {
		a, err := d.await(q)
		switch {
		case a != nil:
			return a
		case errors.Is(err, errWaitOver):
			why += " (" + err.Error() + ")"
		default:
			block.cause = errors.Join(block.cause, err)
		}
	}
	d.key, block.Key = q.kept.Value.Key, q.kept.Value.Key
	block.Reason = d.r.keptReason(q.kept.Value, why)
	return nil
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

		needsPeople: hasRequirement(q.Asks),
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
	d.remarks = append(d.remarks, sub.remarks...)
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
	case d.needsPeople:
		return `a rule that asks has an "approval", which only people can give`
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
	if a := d.answerFromStore(q); a != nil || d.r.approver == nil {
		return a, nil
	}
	a, err := d.answerFromApprover(q)
	if a == nil && err == nil { // its approval was the last that the kept ask needed
		a = d.answerFromStore(q)
	}
	return a, err
}

// answerFromStore returns the stored answer to q, or nil. One for once is left for the commit to spend.
func (d *dispatch) answerFromStore(q *question) *Answer {
	if !q.keeps {
		return nil
	}
	row, err := d.storedAnswer(q)
	if err != nil {
		d.r.warn("nothing is granted, as the answers cannot be read", err)
	}
	if row == nil {
		return nil
	}
	d.key = row.Value.Key // as it is listed, and revoked
	q.shown = string(row.Value.Args)
	if row.Value.Answer.once() {
		d.grant = append(d.grant, row)
	} else if q.kept != nil && q.kept.Value.Answer == nil {
		_, _ = q.kept.Take(d.ctx) // if it is still there, it was kept just too late to be cleared
	}
	return row.Value.Answer
}

// storedAnswer returns the record that answers q, if there is one. An answer for this
// call in its session comes first, then one for its rules, and then one for always.
func (d *dispatch) storedAnswer(q *question) (*approval.Row[KeptAsk], error) {
	asks, answers := d.r.asks(), d.r.answers()
	find := func(table approval.Table[KeptAsk], key string) (*approval.Row[KeptAsk], error) {
		row, err := table.Get(d.ctx, key)
		// Edits can lead back to a question, and an answer for once serves once.
		isUsed := func(used *approval.Row[KeptAsk]) bool { return used.Value.Key == row.Value.Key }
		if row == nil || row.Value.Answer == nil || !q.isShownBy(&row.Value) || slices.ContainsFunc(d.grant, isUsed) {
			return nil, err
		}
		return row, nil
	}
	for _, key := range []string{q.Key, q.rulelessKey} {
		for _, table := range []approval.Table[KeptAsk]{asks, answers} {
			if row, err := find(table, key); row != nil || err != nil {
				return row, err
			}
		}
	}
	if row, err := d.r.answerForRules(d.ctx, q.ruleKeys); row != nil || err != nil {
		return row, err
	}
	if row, err := find(answers, q.alwaysKey); row != nil || err != nil {
		return row, err
	}
	return find(answers, q.rulelessAlwaysKey)
}
