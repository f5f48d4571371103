package mcpgohooks

import (
	"context"
	"fmt"
	"sync"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/hooks/hooks"
)

// Client returns c with every CallTool going through reg, with source as its
// [hooks.ToolCall.Source]. To check the spelling of keys, it lists the tools
// when it is to call one that it has not seen listed.
func Client(reg *hooks.Registry, source string, c client.MCPClient) client.MCPClient {
	g := &guardedClient{MCPClient: c}
	g.guard = guard{reg, source, g.tool}
	return g
}

type guardedClient struct {
	client.MCPClient
	guard  guard
	listed sync.Map // from a name to the mcp.Tool, as it was last listed
}

func (g *guardedClient) CallTool(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return g.guard.call(ctx, req, "", g.MCPClient.CallTool)
}

func (g *guardedClient) ListTools(ctx context.Context, req mcp.ListToolsRequest) (*mcp.ListToolsResult, error) {
	return g.remember(g.MCPClient.ListTools(ctx, req))
}

func (g *guardedClient) ListToolsByPage(ctx context.Context, req mcp.ListToolsRequest) (*mcp.ListToolsResult, error) {
	return g.remember(g.MCPClient.ListToolsByPage(ctx, req))
}

func (g *guardedClient) remember(list *mcp.ListToolsResult, err error) (*mcp.ListToolsResult, error) {
	if err == nil {
		for _, tool := range list.Tools {
			g.listed.Store(tool.Name, tool)
		}
	}
	return list, err
}

func (g *guardedClient) tool(ctx context.Context, name string) (mcp.Tool, error) {
	if _, ok := g.listed.Load(name); !ok {
		if _, err := g.ListTools(ctx, mcp.ListToolsRequest{}); err != nil {
			return mcp.Tool{}, fmt.Errorf("listing the tools, to check the arguments of %s: %w", name, err)
		}
	}
	listed, _ := g.listed.Load(name)
	tool, _ := listed.(mcp.Tool)
	return tool, nil
}
