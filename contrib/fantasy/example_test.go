package fantasyhooks_test

import (
	"context"
	"fmt"

	"charm.land/fantasy"

	"github.com/hooks/hooks"
	fantasyhooks "github.com/hooks/hooks/contrib/fantasy"
)

func Example() {
	reg, err := hooks.New()
	if err != nil {
		panic(err)
	}
	defer reg.Close()
	_, err = reg.Handle(hooks.Hook{Name: "No sudo", Kind: hooks.KindPreTool, If: "shell(sudo *)"}, func(_ context.Context, c *hooks.Context) error {
		c.Block("sudo is not allowed")
		return nil
	})
	if err != nil {
		panic(err)
	}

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
	// Output: blocked by host:no-sudo: sudo is not allowed
}
