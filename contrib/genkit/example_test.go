package genkithooks_test

import (
	"context"
	"fmt"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"

	"github.com/hooks/hooks"
	genkithooks "github.com/hooks/hooks/contrib/genkit"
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
	ctx := hooks.Scope{SessionID: "chat-1"}.Context(context.Background())
	g := genkit.Init(ctx)
	shell := genkithooks.DefineTool(g, reg, ai.NewTool("shell", "Runs a command.", func(_ *ai.ToolContext, in input) (string, error) {
		return "ran " + in.Command, nil
	})) // for ai.WithTools

	output, err := shell.RunRaw(ctx, input{"sudo ls"})
	if err != nil {
		panic(err)
	}
	fmt.Println(output)
	// Output: map[error:blocked by host:no-sudo: sudo is not allowed]
}
