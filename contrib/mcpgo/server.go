// Package mcpgohooks guards the tool calls of a server or a client that is built
// on mark3labs/mcp-go.
//
//	s := server.NewMCPServer(name, version, mcpgohooks.Guard(reg, "github")) // the calls that you serve
//	guarded := mcpgohooks.Client(reg, "github", c)                           // or those that you make
//
// A block is a result with IsError. MCP has no turn to end, so a halt is an
// ordinary block. The scope comes from the context; its SessionID defaults
// to MCP's on a server, or else to one for its UserEmail.
//
// Post_tool hooks see a result as the protocol spells it: a map with "content",
// "structuredContent", "isError" and "_meta", in which binary data is []byte.
// They may replace it with such a map, an [*mcp.CallToolResult] or a string.
//
// To hooks, the read of a resource is a call of the tool "read_mcp_resource" with its "uri".
// They see its "contents", and a block is an error.
package mcpgohooks

import (
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
)

// Guard returns the option that adds [Middleware], takes every read of a resource through
// reg too, and masks the secrets in prompts. Give it last.
func Guard(reg *hooks.Registry, source string) server.ServerOption {
	return func(s *server.MCPServer) {
		s.Use(Middleware(reg, source))
		server.WithResourceHandlerMiddleware(guard{reg: reg, source: source}.resources)(s)
		server.WithPromptHandlerMiddleware(maskPrompts(reg))(s)
	}
}

// Middleware returns middleware that takes every tool call through reg, with source
// as its [hooks.ToolCall.Source]. Add it last, so that no other changes the
// arguments after the gates.
//
// The SDK runs no middleware for a tool that is added with AddTaskTool: see
// [TaskTool].
func Middleware(reg *hooks.Registry, source string) server.ToolHandlerMiddleware {
	return func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return guard{reg: reg, source: source, find: servedTool}.call(ctx, req, sessionID(ctx), next)
		}
	}
}

// TaskTool returns the tool with every call going through reg. A blocked task
// completes with an error result.
func TaskTool(reg *hooks.Registry, source string, tool server.ServerTaskTool) server.ServerTaskTool {
	find := func(context.Context, string, json.RawMessage) (mcp.Tool, error) { return tool.Tool, nil }
	g := guard{reg: reg, source: source, find: find}
	handler := func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CreateTaskResult, error) {
		var task mcp.Task
		r, err := g.call(ctx, req, sessionID(ctx),
			func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				r, err := tool.Handler(ctx, req)
				if r == nil {
					return nil, err
				}
				task = r.Task
				return &mcp.CallToolResult{
					Result:            r.Result,
					Content:           r.Content,
					StructuredContent: r.StructuredContent,
					IsError:           r.IsError,
				}, err
			})
		if err != nil {
			return nil, err
		}
		task, err = adapter.Masked(task, decode, adapter.Masker(ctx, reg).Result)
		if err != nil {
			return nil, err
		}
		return &mcp.CreateTaskResult{
			Result:            r.Result,
			Task:              task,
			Content:           r.Content,
			StructuredContent: structured(r),
			IsError:           r.IsError,
		}, nil
	}
	return server.ServerTaskTool{Tool: tool.Tool, Handler: handler}
}

// servedTool finds a tool as the server does: the session's own come first.
func servedTool(ctx context.Context, name string, _ json.RawMessage) (mcp.Tool, error) {
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithTools); ok {
		if tool, ok := session.GetSessionTools()[name]; ok {
			return tool.Tool, nil
		}
	}
	if s := server.ServerFromContext(ctx); s != nil {
		if tool := s.GetTool(name); tool != nil {
			return tool.Tool, nil
		}
	}
	return mcp.Tool{}, nil
}

func sessionID(ctx context.Context) string {
	if session := server.ClientSessionFromContext(ctx); session != nil {
		return session.SessionID()
	}
	return ""
}
