package fantasyhooks_test

import (
	"context"
	"fmt"

	"charm.land/fantasy"

	"github.com/hooks/hooks"
	fantasyhooks "github.com/hooks/hooks/contrib/fantasy"
)

func Example() {
	reg, err := hooks.New(hooks.WithBuiltins(hooks.PermissionConfig{Deny: []string{"shell(sudo *)"}}))
	if err != nil {
		panic(err)
	}
	defer reg.Close()

	type input struct {
		Command string `json:"command"`
	}
	shell := fantasy.NewAgentTool("shell", "Runs a command.", func(_ context.Context, in input, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
		return fantasy.NewTextResponse("ran " + in.Command), nil
	})
	tools := fantasyhooks.Guard(reg, shell) // for fantasy.WithTools

	ctx := hooks.Scope{SessionID: "chat-1"}.Context(context.Background())
	resp, err := tools[0].Run(ctx, fantasy.ToolCall{Name: "shell", Input: `{"command": "sudo ls"}`})
	if err != nil {
		panic(err)
	}
	fmt.Println(resp.Content)
	// Output: blocked by builtin:tool-permission-gate: denied by the rule shell(sudo *)
}
