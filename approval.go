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
	if sub.hostOnly = slices.ContainsFunc(d.asks, func(a ask) bool { return a.by.Required }); sub.hostOnly {
		// The host's go first, so that no other can edit the question before they see it.
		isHosts := func(e *entry) bool { return sourceOf(e.ID) == SourceHost }
		others := slices.DeleteFunc(slices.Clone(hooks), isHosts)
		hooks = append(slices.DeleteFunc(slices.Clone(hooks), func(e *entry) bool { return !isHosts(e) }), others...)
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
	switch {
	case d.hostOnly && sourceOf(e.ID) != SourceHost:
		return "only the host can answer a required hook"
	case e.rule != nil && (!covers(d.snap.tools) || e.Required && !covers(d.snap.hostTools)):
		return "part of the call is outside its rule " + e.If
	case e.where != nil:
		if _, err := e.where.Holds(asSeen(d.snap.tools)); err != nil {
			return fmt.Sprintf("its condition %s is undecidable, as %v", e.Where, err)
		}
	}
	return ""
}
