// Command agent is a small scripted agent with real tools, under a real
// hooks.json in a temporary directory. Run it with "go run ./examples/agent".
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/hooks/hooks"
)

// The hooks are this very program, so that the example needs no shell.
const hooksJSON = `{
  "version": 1,
  "custom": [
    {"name": "Protect env", "kind": "pre_tool", "match": "read|write", "command": SELF, "args": ["protect-env"]},
    {"name": "Drafts", "kind": "pre_tool", "match": "write", "order": 110, "command": SELF, "args": ["to-drafts"]},
    {"name": "Licence check", "kind": "pre_tool", "if": "read(vendor/**)", "command": SELF, "args": ["crash"]}
  ],
  "overrides": {
    "builtin:tool-permission-gate": {"config": {"ask": ["shell"]}}
  }
}`

// script stands in for a model.
var script = []struct{ title, tool, args string }{
	{"A call is allowed", "read", `{"path":"todo.txt"}`},
	{"A command hook denies one", "read", `{"path":".env"}`},
	{
		"A hook rewrites one, and the gates before it judge it again", "write",
		`{"path":"plan.md","content":"1. water the plants"}`,
	},
	{"A rule asks, and the approver approves", "shell", `{"command":["go","env","GOOS"]}`},
	{"A gate crashes, and so blocks", "read", `{"path":"vendor/lib.txt"}`},
}

func main() {
	if len(os.Args) > 1 {
		os.Exit(hook(os.Args[1]))
	}
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "agent-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := setUp(dir); err != nil {
		return err
	}

	reg, err := hooks.Open(filepath.Join(dir, "hooks.json"),
		hooks.WithApprover(func(_ context.Context, q hooks.Approval) (bool, error) {
			fmt.Fprintf(out, "   asked    %s. Approved.\n", q.Reason)
			return true, nil
		}))
	if err != nil {
		return err
	}
	defer reg.Close()

	for i, step := range script {
		fmt.Fprintf(out, "%d. %s\n   call     %s %s\n", i+1, step.title, step.tool, step.args)
		call := hooks.ToolCall{Name: step.tool, Args: json.RawMessage(step.args), Scope: hooks.Scope{Dir: dir}}
		res, err := hooks.DispatchTool(ctx, reg, call, func(ctx context.Context, call hooks.ToolCall) (string, error) {
			fmt.Fprintf(out, "   ran      %s %s\n", call.Name, call.Args)
			return runTool(ctx, call)
		})
		reply := res.Outcome.Reply(res.Value, err)
		fmt.Fprintf(out, "   to model %s\n\n", strings.Join(strings.Fields(reply), " "))
	}

	fmt.Fprintln(out, "The run log, oldest first")
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, res := range slices.Backward(reg.Runs(hooks.RunFilter{})) {
		if res.Recheck {
			res.Detail = "(recheck) " + res.Detail
		}
		fmt.Fprintf(table, "   %s\t%s\t%s\t%s\t%s\n", res.Event, res.HookID, res.Status, res.Verdict, res.Detail)
	}
	return table.Flush()
}

func setUp(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	quoted, err := json.Marshal(self)
	if err != nil {
		return err
	}
	for name, content := range map[string]string{
		"hooks.json": strings.ReplaceAll(hooksJSON, "SELF", string(quoted)),
		"todo.txt":   "water the plants",
		".env":       "DATABASE=production",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}
