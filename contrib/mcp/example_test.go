package mcphooks_test

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hooks/hooks"
	mcphooks "github.com/hooks/hooks/contrib/mcp"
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
	server := mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "shell"}, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
		fmt.Println("running", in.Command)
		return nil, nil, nil
	})
	server.AddReceivingMiddleware(mcphooks.Middleware(reg, "tools"))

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
	// Output: blocked by builtin:tool-permission-gate: denied by the rule shell(sudo *)
}
