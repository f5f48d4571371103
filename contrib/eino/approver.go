package einohooks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/schema"

	"github.com/hooks/hooks"
)

// The question is saved in the checkpoint.
func init() { schema.RegisterName[hooks.Approval]("hooks.Approval") }

// An Answer is the data to resume with, after [Approver] has paused a run.
type Answer struct {
	To       hooks.Approval // the Info of the interrupt
	Approved bool

	// These are as in [hooks.Answer], and only [Approvals] passes them on.
	By     string
	Roles  []string
	Reason string
	For    hooks.Span
	Args   json.RawMessage
}

// Approver is for [hooks.WithApprover]. It interrupts the run, which needs a
// checkpoint store, until it is resumed with an [Answer]:
//
//	ctx = compose.ResumeWithData(ctx, interrupt.ID, einohooks.Answer{To: approval, Approved: true})
//
// The gates run again then, and might rewrite the call in another way, so an
// answer holds only for the call and the arguments that it was given to.
func Approver(ctx context.Context, q hooks.Approval) (bool, error) {
	a, err := Approvals(ctx, q)
	if a.Args != nil { // to pass only the yes on would run what the person did not want
		return false, errors.New("the answer edits the call: give einohooks.Approvals to hooks.WithApprovals")
	}
	return a.Approved, err
}

// Approvals is like [Approver], for [hooks.WithApprovals], so that an answer can say who
// gave it, and edit the call. Where a rule takes several people, the run is interrupted
// again after each of them.
func Approvals(ctx context.Context, q hooks.Approval) (hooks.Answer, error) {
	_, answered, a := tool.GetResumeContext[Answer](ctx)
	if !answered || a.To.Call.Name != q.Call.Name || !bytes.Equal(a.To.Call.Args, q.Call.Args) || a.isCounted(q) {
		return hooks.Answer{}, tool.Interrupt(ctx, q)
	}
	return hooks.Answer{Approved: a.Approved, By: a.By, Roles: a.Roles, Reason: a.Reason, For: a.For, Args: a.Args}, nil
}

// isCounted reports whether q has the vote that the answer gave.
func (a Answer) isCounted(q hooks.Approval) bool {
	return a.Approved && slices.ContainsFunc(q.Votes, func(v hooks.Vote) bool {
		isSame := func(old hooks.Vote) bool { return old.Person == v.Person && old.Time.Equal(v.Time) }
		return v.By == a.By && !slices.ContainsFunc(a.To.Votes, isSame)
	})
}
