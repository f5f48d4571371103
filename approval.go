package hooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/hostcode"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/rule"
	"github.com/hooks/hooks/internal/text"
)

// An Approval is the question put to the function given to [WithApprover].
type Approval struct {
	Call   ToolCall // with the final arguments; only its Scope is set if the event has no tool
	Kind   Kind
	HookID string // the first hook that asked
	Reason string // of all that asked
}

// An ask is a hook's demand for approval, which waits until all gates have spoken.
type ask struct {
	by     *entry
	result int // its place in the outcome
	reason string
}

// seekApproval settles the asks once, on the final arguments: with the
// permission_request hooks, and then with the approver.
func (d *dispatch) seekApproval() {
	var reasons []string
	for _, a := range d.asks {
		if a.reason != "" && !slices.Contains(reasons, a.reason) {
			reasons = append(reasons, a.reason)
		}
	}
	first := d.asks[0]
	q := Approval{
		Call: d.c.Tool(), Kind: d.c.Kind, HookID: first.by.ID,
		Reason: text.Head(cmp.Or(strings.Join(reasons, "; "), "it gave no reason"), maxReason),
	}
	q.Call.Scope = d.scope

	if d.out.Approved = d.requestPermission(q); d.out.Approved || d.block != nil {
		return
	}
	block := &BlockedError{HookID: q.HookID, Reason: "approval is needed: " + q.Reason, why: ErrNeedsApproval}
	if d.r.approver != nil {
		approved, err := d.r.askApprover(d.ctx, q)
		d.clock.Skip() // a person's time is nobody's run time
		switch {
		case err != nil:
			block.cause = err
		case approved:
			d.out.Approved = true
			return
		default:
			block.Reason, block.why = "approval was refused: "+q.Reason, nil
		}
	}
	res := &d.out.Results[first.result]
	res.Detail = text.Head(block.Reason, maxDetail)
	d.stop(res, block)
	first.by.tallies[d.stripe].Blocks.Add(1)
}

func (r *Registry) askApprover(ctx context.Context, q Approval) (approved bool, err error) {
	defer hostcode.Contain(&err)
	return r.approver(ctx, q)
}

// requestPermission runs the permission_request hooks as part of d, and
// reports whether they approved.
func (d *dispatch) requestPermission(q Approval) bool {
	c := &Context{
		Kind: KindPermissionRequest, Event: d.event, Scope: d.scope, tool: d.c.tool,
		Payload: map[string]any{"asked_by": q.HookID, "ask_reason": q.Reason}, Metadata: d.c.Metadata, Vars: d.c.Vars,
	}
	sub := dispatch{ctx: d.ctx, r: d.r, snap: d.snap, kind: kind.PermissionRequest, c: c, clock: d.clock, stripe: d.stripe}
	hooks := d.snap.lookup(kind.PermissionRequest, c)
	highest := slices.MinFunc(d.asks, func(a, b ask) int { return cmp.Compare(a.by.standing(), b.by.standing()) }).by.standing()
	if highest < d.snap.ownRank() {
		// From the top down, so that no hook can edit the question before a higher one sees it.
		sub.askers = &highest
		hooks = slices.SortedStableFunc(slices.Values(hooks), func(a, b *entry) int { return cmp.Compare(a.authority(), b.authority()) })
	}
	sub.decide(hooks)

	d.block, d.clock, d.out.Halt = sub.block, sub.clock, sub.out.Halt
	d.out.Results = append(d.out.Results, sub.out.Results...)
	d.out.Feedback, d.out.Notes = append(d.out.Feedback, sub.out.Feedback...), append(d.out.Notes, sub.out.Notes...)
	return sub.out.Approved
}

// cannotApprove returns why the hook's approval of the arguments that it has
// seen is only no objection, or "".
func (d *dispatch) cannotApprove(e *entry, seen string) string {
	asSeen := func(tools dialect.Tools) rule.Call {
		shown := *d.c // the hook may have changed its Context
		shown.tool.args, shown.Scope = seen, d.scope
		return shown.ruleCall(tools)
	}
	covers := func(tools dialect.Tools) bool { return e.rule.Covers(asSeen(tools)) }
	// The aliases of a lower layer must not widen what the hook answers for.
	tools, strict := e.view(d.snap).tools, d.snap.views[min(e.standing(), *cmp.Or(d.askers, &e.version.rank))].tools
	switch name := d.c.tool.name; {
	case d.askers != nil && e.authority() > *d.askers:
		return "the ask comes from a higher layer, or from a hook that the host requires"
	case d.askers != nil && d.c.tool.present && !e.protocol.SelectsTool(name, strict.Lookup(name)):
		return "it matches the tool only through an alias of a lower layer"
	case e.rule != nil && (!covers(tools) || !covers(strict)):
		return "part of the call is outside its rule " + e.If
	case e.where != nil:
		if _, err := e.where.Holds(asSeen(tools)); err != nil {
			return fmt.Sprintf("its condition %s is undecidable, as %v", e.Where, err)
		}
	}
	return ""
}
