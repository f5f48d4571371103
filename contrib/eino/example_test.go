package einohooks_test

import (
	"context"
	"fmt"

	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/hooks/hooks"
	einohooks "github.com/hooks/hooks/contrib/eino"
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
	shell, err := utils.InferTool("shell", "Runs a command.", func(_ context.Context, in input) (string, error) {
		return "ran " + in.Command, nil
	})
	if err != nil {
		panic(err)
	}
	ctx := hooks.Scope{SessionID: "chat-1"}.Context(context.Background())
	node, err := compose.NewToolNode(ctx, &compose.ToolsNodeConfig{Tools: einohooks.Guard(reg, shell)})
	if err != nil {
		panic(err)
	}

	call := schema.ToolCall{ID: "1", Function: schema.FunctionCall{Name: "shell", Arguments: `{"command": "sudo ls"}`}}
	results, err := node.Invoke(ctx, schema.AssistantMessage("", []schema.ToolCall{call}))
	if err != nil {
		panic(err)
	}
	fmt.Println(results[0].Content)
	// Output: blocked by host:no-sudo: sudo is not allowed
}
