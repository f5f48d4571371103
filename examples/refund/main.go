// Refund shows a support agent whose large refund waits for a person, across a
// restart of the service.
//
//	go run ./examples/refund
//
// It works in a temporary directory. Each step opens the registry anew and closes
// it, so all that one step knows of another is what is on disk.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/hooks/hooks"
)

//go:embed hooks.json
var policy []byte

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "refund-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "hooks.json")
	if err := os.WriteFile(path, policy, 0o600); err != nil {
		return err
	}

	for _, step := range []step{refund(30), refund(450), approve, refund(450), refund(450), audit} {
		reg, err := hooks.Open(path)
		if err == nil {
			err = step(ctx, reg, out)
		}
		if err := errors.Join(err, reg.Close()); err != nil {
			return err
		}
	}
	return nil
}

// A step is one life of the service.
type step func(ctx context.Context, reg *hooks.Registry, out io.Writer) error

// refund is the agent's call of its tool.
func refund(amount int) step {
	return func(ctx context.Context, reg *hooks.Registry, out io.Writer) error {
		call := hooks.ToolCall{
			Name:  "refund",
			Args:  fmt.Appendf(nil, `{"order":7,"amount":%d}`, amount),
			Scope: hooks.Scope{SessionID: "ticket-12"},
		}
		res, err := hooks.DispatchTool(ctx, reg, call, pay)
		if blocked, ok := errors.AsType[*hooks.BlockedError](err); ok && blocked.Key != "" {
			fmt.Fprintf(out, "agent:  the refund of %d waits under the key %.8s\n", amount, blocked.Key)
			return nil
		}
		fmt.Fprintln(out, "agent: ", res.Outcome.Reply(res.Value, err))
		return err
	}
}

func pay(_ context.Context, call hooks.ToolCall) (string, error) {
	var args struct {
		Order  int `json:"order"`
		Amount int `json:"amount"`
	}
	if err := call.Decode(&args); err != nil {
		return "", err
	}
	return fmt.Sprintf("refunded %d on order %d", args.Amount, args.Order), nil
}

// approve does in Go what "hooks approvals" and "hooks approve KEY" do.
func approve(ctx context.Context, reg *hooks.Registry, out io.Writer) error {
	asks, err := reg.Approvals(ctx)
	for _, ask := range asks {
		fmt.Fprintf(out, "person: approves %s %s, once\n", ask.Tool, ask.Args)
		approval := hooks.Answer{Approved: true, By: "supervisor", Reason: "the parcel was lost"}
		if _, err := reg.Answer(ctx, ask.Key, approval); err != nil {
			return err
		}
	}
	return err
}

// audit prints the trail, newest first.
func audit(_ context.Context, reg *hooks.Registry, out io.Writer) error {
	for call, err := range reg.Audit(hooks.AuditFilter{}) {
		if err != nil {
			return err
		}
		line := fmt.Sprintf("audit:  %s %s", call.Args, call.Verdict)
		if call.Answer != nil {
			line += fmt.Sprintf(", by %s: %s", call.Answer.By, call.Answer.Reason)
		}
		fmt.Fprintln(out, line)
	}
	_, err := reg.VerifyAudit()
	return err
}
