package main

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

// Approver is for [hooks.WithApprover]. It pauses the run until it is resumed
// with an [Answer]. The gates run again then, and might rewrite the call in
// another way, so an answer holds only for the arguments that it was given to.
func Approver(ctx context.Context, q hooks.Approval) (bool, error) {
	if _, answered, a := tool.GetResumeContext[Answer](ctx); answered && bytes.Equal(a.To.Call.Args, q.Call.Args) {
		return a.Approved, nil
	}
	return false, tool.Interrupt(ctx, q)
}
