package einohooks

import (
	"bytes"
	"context"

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
}

// Approver is for [hooks.WithApprover]. It interrupts the run, which needs a
// checkpoint store, until it is resumed with an [Answer]:
//
//	ctx = compose.ResumeWithData(ctx, interrupt.ID, einohooks.Answer{To: approval, Approved: true})
//
// The gates run again then, and might rewrite the call in another way, so an
// answer holds only for the call and the arguments that it was given to.
func Approver(ctx context.Context, q hooks.Approval) (bool, error) {
	_, answered, a := tool.GetResumeContext[Answer](ctx)
	if answered && a.To.Call.Name == q.Call.Name && bytes.Equal(a.To.Call.Args, q.Call.Args) {
		return a.Approved, nil
	}
	return false, tool.Interrupt(ctx, q)
}
