// Eino guards the tools of an eino ReAct agent, and pauses it for an approval.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"github.com/hooks/hooks"
	einohooks "github.com/hooks/hooks/contrib/eino"
	"github.com/hooks/hooks/examples/runtimes/internal/demo"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

var prompt = []*schema.Message{schema.UserMessage("Ship it.")}

func run(ctx context.Context) error {
	reg, err := demo.Registry(hooks.WithApprover(einohooks.Approver))
	if err != nil {
		return err
	}
	defer reg.Close()
	agent, err := newAgent(ctx, scripted{"shell", demo.Calls}, einohooks.Guard(reg, textTool{"shell", demo.Shell}))
	if err != nil {
		return err
	}

	for next := ctx; ; {
		msg, err := agent.Invoke(next, prompt, compose.WithCheckPointID("demo"))
		if err == nil {
			fmt.Println(msg.Content)
			return nil
		}
		id, q, ok := question(err)
		if !ok {
			return err
		}
		fmt.Printf("paused at %s: %s; approving\n", q.Call.Args, q.Reason)
		next = compose.ResumeWithData(ctx, id, einohooks.Answer{To: q, Approved: true})
	}
}

// question returns the first approval that a run has paused for.
func question(err error) (id string, q hooks.Approval, ok bool) {
	if info, paused := compose.ExtractInterruptInfo(err); paused {
		for _, interrupt := range info.InterruptContexts {
			if q, ok := interrupt.Info.(hooks.Approval); ok {
				return interrupt.ID, q, true
			}
		}
	}
	return "", q, false
}

type agent = compose.Runnable[[]*schema.Message, *schema.Message]

// newAgent returns a ReAct agent with a checkpoint store, so that it can pause.
func newAgent(ctx context.Context, model scripted, tools []tool.BaseTool) (agent, error) {
	loop, err := react.NewAgent(ctx, &react.AgentConfig{
		ToolCallingModel: model,
		ToolsConfig:      compose.ToolsNodeConfig{Tools: tools},
	})
	if err != nil {
		return nil, err
	}
	graph, opts := loop.ExportGraph()
	return compose.NewChain[[]*schema.Message, *schema.Message]().
		AppendGraph(graph, opts...).
		Compile(ctx, compose.WithCheckPointStore(checkpoints{}))
}

type checkpoints map[string][]byte

func (c checkpoints) Get(_ context.Context, id string) ([]byte, bool, error) {
	data, ok := c[id]
	return data, ok, nil
}

func (c checkpoints) Set(_ context.Context, id string, data []byte) error {
	c[id] = data
	return nil
}

// A textTool gives run the raw arguments.
type textTool struct {
	name string
	run  func(context.Context, json.RawMessage) (string, error)
}

func (t textTool) Info(context.Context) (*schema.ToolInfo, error) {
	params := map[string]*schema.ParameterInfo{"command": {Type: schema.String, Required: true}}
	return &schema.ToolInfo{
		Name: t.name, Desc: "Runs a command.", ParamsOneOf: schema.NewParamsOneOfByParams(params),
	}, nil
}

func (t textTool) InvokableRun(ctx context.Context, args string, _ ...tool.Option) (string, error) {
	return t.run(ctx, json.RawMessage(args))
}
