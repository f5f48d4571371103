// Package mcphooks guards the tool calls of a client or a server that is built
// on the official MCP Go SDK.
//
//	client.AddSendingMiddleware(mcphooks.Middleware(reg, "github"))   // the calls that you make
//	server.AddReceivingMiddleware(mcphooks.Middleware(reg, "github")) // or those that you serve
//
// A block is a result with IsError. MCP has no turn to end, so a halt is an
// ordinary block.
//
// Post_tool hooks see a result as the protocol spells it: a map with "content",
// "structuredContent", "isError" and "_meta", in which binary data is []byte.
// They may replace it with such a map, an [*mcp.CallToolResult] or a string.
package mcphooks

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
)

// Middleware returns middleware that takes every tools/call through reg, with
// source as its [hooks.ToolCall.Source]. Add it first: the SDK runs what is added
// later before it, so that nothing changes the arguments after the gates.
//
// The scope comes from the context; its SessionID defaults to MCP's. To check
// the spelling of keys, the middleware lists the tools: on a server for each
// call, and on a client if it has not seen the tool listed.
func Middleware(reg *hooks.Registry, source string) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return (&guard{reg: reg, source: source, next: next}).handle
	}
}

type guard struct {
	reg    *hooks.Registry
	source string
	next   mcp.MethodHandler
	listed catalog // only on a client
}

const methodCall, methodList = "tools/call", "tools/list"

func (g *guard) handle(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	if method != methodCall {
		result, err := g.next(ctx, method, req)
		if page, ok := result.(*mcp.ListToolsResult); ok && err == nil {
			g.listed.add(req.GetSession(), page)
		}
		return result, err
	}

	// The tool gets a copy of the request, which is still the caller's.
	switch p := req.GetParams().(type) {
	case *mcp.CallToolParamsRaw:
		return g.call(ctx, req, p.Name, p.Arguments, func(args json.RawMessage) mcp.Request {
			judged := *p
			judged.Arguments = args
			return &mcp.CallToolRequest{
				Session: req.GetSession().(*mcp.ServerSession), Params: &judged, Extra: req.GetExtra(),
			}
		})
	case *mcp.CallToolParams:
		args, err := json.Marshal(p.Arguments)
		if err != nil {
			return nil, fmt.Errorf("encoding the arguments of %s: %w", p.Name, err)
		}
		return g.call(ctx, req, p.Name, args, func(args json.RawMessage) mcp.Request {
			judged := *p
			judged.Arguments = args
			return &mcp.ClientRequest[mcp.Params]{Session: req.GetSession().(*mcp.ClientSession), Params: &judged}
		})
	}
	return nil, fmt.Errorf("hooks cannot judge a tool call whose params are a %T: update the adapter", req.GetParams())
}

// call guards req. The function with returns it with other arguments.
func (g *guard) call(
	ctx context.Context, req mcp.Request, name string, args json.RawMessage, with func(json.RawMessage) mcp.Request,
) (mcp.Result, error) {
	call := hooks.ToolCall{
		Name:   name,
		Source: g.source,
		Args:   args,
		Scope:  hooks.Scope{SessionID: req.GetSession().ID()},
	}
	result, _, err := format.Dispatch(ctx, g.reg, call,
		func(ctx context.Context, args json.RawMessage) (*mcp.CallToolResult, error) {
			schema, err := g.schema(ctx, req, name)
			if err != nil {
				return nil, fmt.Errorf("listing the tools, to check the arguments of %s: %w", name, err)
			}
			if err := adapter.CheckKeys(args, schema); err != nil {
				return nil, err
			}
			result, err := g.next(ctx, methodCall, with(args))
			if err != nil {
				return nil, err
			}
			if result, ok := result.(*mcp.CallToolResult); ok && result != nil {
				return result, nil
			}
			return nil, fmt.Errorf("the tool %s returned no result", name)
		})
	if err != nil {
		return nil, err
	}
	return result, nil
}
