// Mcp guards the tools of an MCP server, first from the client's side and then
// from the server's.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hooks/hooks"
	mcphooks "github.com/hooks/hooks/contrib/mcp"
	"github.com/hooks/hooks/examples/runtimes/internal/demo"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	reg, err := demo.Registry()
	if err != nil {
		return err
	}
	defer reg.Close()

	for _, side := range sides {
		for _, args := range demo.Calls {
			params := &mcp.CallToolParams{Name: "shell", Arguments: json.RawMessage(args)}
			res, err := callTool(ctx, reg, side, textServer("shell", demo.Shell), params)
			if err != nil {
				return err
			}
			fmt.Printf("%s: %s -> %s\n", side, args, text(res))
		}
	}
	return nil
}

var sides = []string{"client", "server"}

// callTool makes one call over an in-memory connection, one side of which is
// guarded by reg.
func callTool(
	ctx context.Context, reg *hooks.Registry, side string, server *mcp.Server, params *mcp.CallToolParams,
) (*mcp.CallToolResult, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil)
	if side == "client" {
		client.AddSendingMiddleware(mcphooks.Middleware(reg, "tools"))
	} else {
		server.AddReceivingMiddleware(mcphooks.Middleware(reg, "tools"))
	}

	near, far := mcp.NewInMemoryTransports()
	served, err := server.Connect(ctx, far, nil)
	if err != nil {
		return nil, err
	}
	defer served.Close()
	session, err := client.Connect(ctx, near, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.CallTool(ctx, params)
}

// textServer returns a server with one tool.
func textServer(name string, tool func(context.Context, json.RawMessage) (string, error)) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)
	server.AddTool(&mcp.Tool{
		Name: name, InputSchema: json.RawMessage(`{"type":"object","properties":{"command":{"type":"string"}}}`),
	},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var res mcp.CallToolResult
			if out, err := tool(ctx, req.Params.Arguments); err != nil {
				res.SetError(err)
			} else {
				res.Content = []mcp.Content{&mcp.TextContent{Text: out}}
			}
			return &res, nil
		})
	return server
}

func text(res *mcp.CallToolResult) string {
	var parts []string
	for _, c := range res.Content {
		if c, ok := c.(*mcp.TextContent); ok {
			parts = append(parts, c.Text)
		}
	}
	return strings.Join(parts, "\n")
}
