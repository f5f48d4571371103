package mcphooks_test

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hooks/hooks"
	mcphooks "github.com/hooks/hooks/contrib/mcp"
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
	server := mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "shell"}, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
		fmt.Println("running", in.Command)
		return nil, nil, nil
	})
	guard := mcphooks.Middleware(reg, "tools")
	server.AddReceivingMiddleware(guard)
	server.AddSendingMiddleware(guard)

	ctx := context.Background()
	near, far := mcp.NewInMemoryTransports()
	_, err = server.Connect(ctx, far, nil)
	if err != nil {
		panic(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(ctx, near, nil)
	if err != nil {
		panic(err)
	}
	defer session.Close()

	res, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "shell", Arguments: input{"sudo ls"}})
	if err != nil {
		panic(err)
	}
	fmt.Println(res.Content[0].(*mcp.TextContent).Text)
	// Output: blocked by host:no-sudo: sudo is not allowed
}
