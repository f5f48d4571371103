// Fantasy guards the tools of a fantasy agent. The part to copy is adapter.go.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"charm.land/fantasy"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/examples/runtimes/internal/demo"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	model := scripted{tool: "shell", args: demo.Calls}
	reg, err := demo.Registry(Evaluator(model))
	if err != nil {
		return err
	}
	defer reg.Close()

	tools := Guard(reg, hooks.Scope{SessionID: "demo"}, textTool("shell", demo.Shell))
	res, err := fantasy.NewAgent(model, fantasy.WithTools(tools...)).Generate(ctx, fantasy.AgentCall{Prompt: "Ship it."})
	if err != nil {
		return err
	}
	fmt.Println(res.Response.Content.Text())
	return nil
}

// textTool gives run the raw arguments. The input that fantasy decodes is good
// for the schema only, since it takes a key in any case.
func textTool(name string, run func(context.Context, json.RawMessage) (string, error)) fantasy.AgentTool {
	type input struct {
		Command string `json:"command"`
	}
	return fantasy.NewParallelAgentTool(name, "Runs a command.", func(ctx context.Context, _ input, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
		out, err := run(ctx, json.RawMessage(call.Input))
		if err != nil {
			return fantasy.NewTextErrorResponse(err.Error()), nil
		}
		return fantasy.NewTextResponse(out), nil
	})
}
