// Fantasy guards the tools of a fantasy agent.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"charm.land/fantasy"

	"github.com/hooks/hooks"
	fantasyhooks "github.com/hooks/hooks/contrib/fantasy"
	"github.com/hooks/hooks/examples/runtimes/internal/demo"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	model := scripted{tool: "shell", args: demo.Calls}
	reg, err := demo.Registry(fantasyhooks.Evaluator(model))
	if err != nil {
		return err
	}
	defer reg.Close()

	ctx = hooks.Scope{SessionID: "demo"}.Context(ctx)
	tools := fantasyhooks.Guard(reg, textTool("shell", demo.Shell))
	res, err := fantasy.NewAgent(model, fantasy.WithTools(tools...)).Generate(ctx,
		fantasy.AgentCall{Prompt: "Ship it."})
	if err != nil {
		return err
	}
	fmt.Println(res.Response.Content.Text())
	return nil
}

// textTool gives run the raw arguments.
func textTool(name string, run func(context.Context, json.RawMessage) (string, error)) fantasy.AgentTool {
	type input struct {
		Command string `json:"command"`
	}
	return fantasy.NewParallelAgentTool(name, "Runs a command.",
		func(ctx context.Context, _ input, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
			out, err := run(ctx, json.RawMessage(call.Input))
			if err != nil {
				return fantasy.NewTextErrorResponse(err.Error()), nil
			}
			return fantasy.NewTextResponse(out), nil
		})
}
