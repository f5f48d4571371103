// Refund shows a support agent whose large refund waits until two people in finance
// have approved it, with a lower amount.
//
//	go run ./examples/refund
//
// It works in a temporary directory. The agent and the people each have a registry of
// their own, as two processes would, so all that they share is on disk.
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
	service, err := hooks.Open(path)
	if err != nil {
		return err
	}
	defer service.Close()
	office, err := hooks.Open(path)
	if err != nil {
		return err
	}
	defer office.Close()

	// A real service would post this to a chat, with a "url" hook or in Go.
	chat := make(chan map[string]any, 1)
	notifier := hooks.Hook{Name: "chat", Kind: hooks.KindNotification, Match: hooks.NotificationApproval}
	if _, err := service.Handle(notifier, func(_ context.Context, c *hooks.Context) error {
		chat <- c.Payload
		return nil
	}); err != nil {
		return err
	}

	fmt.Fprintln(out, "agent:", refund(ctx, service, 30))
	reply := make(chan string, 1)
	go func() { reply <- refund(ctx, service, 450) }()
	select {
	case text := <-reply:
		return errors.New("the refund did not wait: " + text)
	case notice := <-chat:
		fmt.Fprintln(out, "chat: ", notice["message"])
		if err := approve(ctx, office, fmt.Sprint(notice["key"]), out); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "agent:", <-reply)
	return audit(office, out)
}

// refund is the agent's call of its tool, on behalf of Ann. It returns what the model is told.
func refund(ctx context.Context, reg *hooks.Registry, amount int) string {
	call := hooks.ToolCall{
		Name:  "refund",
		Args:  fmt.Appendf(nil, `{"order":7,"amount":%d}`, amount),
		Scope: hooks.Scope{SessionID: "ticket-12", UserEmail: "ann@acme.example"},
	}
	res, err := hooks.DispatchTool(ctx, reg, call, pay)
	return res.Outcome.Reply(res.Value, err)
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

// approve does in Go what "hooks approve KEY --by NAME --role finance --args JSON" does.
// Ann tries too, though the refund is her own.
func approve(ctx context.Context, reg *hooks.Registry, key string, out io.Writer) error {
	for _, name := range []string{"ann", "kim", "lee"} {
		ask, err := reg.Answer(ctx, key, hooks.Answer{
			Approved: true,
			By:       name + "@acme.example",
			Roles:    []string{"finance"},
			Args:     []byte(`{"order":7,"amount":400}`),
		})
		switch {
		case errors.Is(err, hooks.ErrCannotApprove):
			fmt.Fprintf(out, "%s:   %v\n", name, err)
		case err != nil:
			return err
		case ask.Answer == nil:
			fmt.Fprintf(out, "%s:   approves 400, which still needs %v\n", name, ask.Needs()[0].Approval)
		default:
			fmt.Fprintf(out, "%s:   approves 400\n", name)
		}
	}
	return nil
}

// audit prints the calls in the trail, newest first.
func audit(reg *hooks.Registry, out io.Writer) error {
	for call, err := range reg.Audit(hooks.AuditFilter{}) {
		if err != nil {
			return err
		}
		line := fmt.Sprintf("audit: %s %s", call.Args, call.Verdict)
		if call.Answer != nil {
			line += fmt.Sprintf(" as %s", call.Rewritten)
			for _, vote := range call.Answer.Votes {
				line += ", by " + vote.By
			}
		}
		fmt.Fprintln(out, line)
	}
	_, err := reg.VerifyAudit()
	return err
}
