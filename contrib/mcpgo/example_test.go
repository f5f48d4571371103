package mcpgohooks_test

import (
	"context"
	"fmt"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/hooks/hooks"
	mcpgohooks "github.com/hooks/hooks/contrib/mcpgo"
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

	s := server.NewMCPServer("tools", "1")
	s.AddTool(mcp.NewTool("shell", mcp.WithString("command")), func(_ context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("ran " + req.GetString("command", "")), nil
	})
	s.Use(mcpgohooks.Middleware(reg, "tools"))

	ctx := hooks.Scope{SessionID: "chat-1"}.Context(context.Background())
	c, err := client.NewInProcessClient(s)
	if err != nil {
		panic(err)
	}
	defer c.Close()
	_, err = c.Initialize(ctx, mcp.InitializeRequest{})
	if err != nil {
		panic(err)
	}

	res, err := c.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "shell", Arguments: map[string]any{"command": "sudo ls"}}})
	if err != nil {
		panic(err)
	}
	fmt.Println(mcp.GetTextFromContent(res.Content[0]))
	// Output: blocked by host:no-sudo: sudo is not allowed
}
