package mcpgohooks

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
)

// Client returns c with every CallTool and ReadResource going through reg, with source as
// its [hooks.ToolCall.Source], and with the secrets in prompts and notifications masked. To
// check the spelling of keys, it lists the tools if they have changed, or the schema that it
// was shown lacks a key of the call.
func Client(reg *hooks.Registry, source string, c client.MCPClient) client.MCPClient {
	g := &guardedClient{MCPClient: c}
	g.guard = guard{reg: reg, source: source, find: g.tool}
	c.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == mcp.MethodNotificationToolsListChanged {
			g.listed.Clear()
		}
	})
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

func (g *guardedClient) ReadResource(ctx context.Context, req mcp.ReadResourceRequest,
) (*mcp.ReadResourceResult, error) {
	return g.guard.read(ctx, req, "", g.MCPClient.ReadResource)
}

func (g *guardedClient) GetPrompt(ctx context.Context, req mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	return maskPrompts(g.guard.reg)(g.MCPClient.GetPrompt)(ctx, req)
}

// OnNotification drops a notification that cannot be masked.
func (g *guardedClient) OnNotification(handler func(mcp.JSONRPCNotification)) {
	mask := adapter.Masker(context.Background(), g.guard.reg).Message
	g.MCPClient.OnNotification(func(n mcp.JSONRPCNotification) {
		if masked, err := adapter.Masked(n, decode, mask); err == nil {
			handler(masked)
		}
	})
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

func (g *guardedClient) tool(ctx context.Context, name string, args json.RawMessage) (mcp.Tool, error) {
	if listed, ok := g.listed.Load(name); ok && adapter.Fits(args, inputSchema(listed.(mcp.Tool))) {
		return listed.(mcp.Tool), nil
	}
	list, err := g.ListTools(ctx, mcp.ListToolsRequest{})
	if err != nil {
		return mcp.Tool{}, fmt.Errorf("listing the tools, to check the arguments of %s: %w", name, err)
	}
	for _, tool := range list.Tools {
		if tool.Name == name {
			return tool, nil
		}
	}
	return mcp.Tool{}, nil
}
