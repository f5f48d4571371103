// Package mcphooks guards the tool calls of a client or a server that is built
// on the official MCP Go SDK.
//
//	guard := mcphooks.Middleware(reg, "github")
//	server.AddReceivingMiddleware(guard) // judges the calls that you serve
//	server.AddSendingMiddleware(guard)   // masks your log, progress and requests for sampling
//
// A client takes the same two lines. There it is the sending side that judges.
//
// A block is a result with IsError. MCP has no turn to end, so a halt is an
// ordinary block.
//
// Post_tool hooks see a result as the protocol spells it: a map with "content",
// "structuredContent", "isError" and "_meta", in which binary data is []byte.
// They may replace it with such a map, an [*mcp.CallToolResult] or a string.
//
// To hooks, the read of a resource is a call of the tool "read_mcp_resource" with its "uri".
// They see its "contents", and a block is an error.
package mcphooks

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
	"github.com/hooks/hooks/internal/mcpwire"
)

// Middleware returns middleware that takes every tools/call and resources/read through
// reg, with source as its [hooks.ToolCall.Source], and masks what else a server says. Add
// it first: the SDK runs what is added later before it, so that nothing changes the
// arguments after the gates.
//
// The scope comes from the context. Its UserEmail defaults to the UserID of the request's
// token, and its SessionID to MCP's, or else to one for that user. To check the spelling
// of keys, the middleware lists the tools: on a server for each call, and on a client if
// they have changed, or the schema that it was shown lacks a key of the call.
func Middleware(reg *hooks.Registry, source string) mcp.Middleware {
	listed := new(catalog) // one for both directions
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return (&guard{reg: reg, source: source, next: next, listed: listed}).handle
	}
}

type guard struct {
	reg    *hooks.Registry
	source string
	next   mcp.MethodHandler
	listed *catalog // only on a client
}

const methodList = "tools/list"

func (g *guard) handle(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	switch method {
	case mcpwire.MethodCall:
		return g.handleCall(ctx, req)
	case mcpwire.MethodRead:
		return g.handleRead(ctx, req)
	case "sampling/createMessage", "elicitation/create", "notifications/progress", "notifications/message":
		return g.maskParams(ctx, method, req)
	case "prompts/get", "initialize", "server/discover":
		return g.maskResult(ctx, method, req)
	case "notifications/tools/list_changed":
		g.listed.forget(req.GetSession())
	}
	result, err := g.next(ctx, method, req)
	if page, ok := result.(*mcp.ListToolsResult); ok && err == nil {
		g.listed.add(req.GetSession(), page)
	}
	return result, err
}

// round returns what hooks need to know of any request that they judge.
func (g *guard) round(req mcp.Request, state string, input mcp.InputResponseMap) adapter.MCPRequest {
	round := adapter.MCPRequest{
		Source: g.source, Session: req.GetSession().ID(), RequestState: state, HasInputResponses: input != nil,
	}
	if extra := req.GetExtra(); extra != nil && extra.TokenInfo != nil {
		round.User = extra.TokenInfo.UserID
	}
	return round
}

func (g *guard) handleCall(ctx context.Context, req mcp.Request) (mcp.Result, error) {
	switch p := req.GetParams().(type) {
	case *mcp.CallToolParamsRaw:
		round := g.round(req, p.RequestState, p.InputResponses)
		round.Name, round.Args = p.Name, p.Arguments
		return g.call(ctx, req, round, func(args json.RawMessage) mcp.Params {
			judged := *p
			judged.Arguments = args
			return &judged
		})
	case *mcp.CallToolParams:
		args, err := json.Marshal(p.Arguments)
		if err != nil {
			return nil, fmt.Errorf("encoding the arguments of %s: %w", p.Name, err)
		}
		round := g.round(req, p.RequestState, p.InputResponses)
		round.Name, round.Args = p.Name, args
		return g.call(ctx, req, round, func(args json.RawMessage) mcp.Params {
			judged := *p
			judged.Arguments = args
			return &judged
		})
	}
	return nil, fmt.Errorf("hooks cannot judge a tool call whose params are a %T: update the adapter", req.GetParams())
}

// call guards req. The function with returns its params with other arguments.
func (g *guard) call(
	ctx context.Context, req mcp.Request, round adapter.MCPRequest, with func(json.RawMessage) mcp.Params,
) (mcp.Result, error) {
	result, err := format.DispatchMCP(ctx, g.reg, round,
		func(ctx context.Context, args json.RawMessage) (*mcp.CallToolResult, error) {
			schema, err := g.schema(ctx, req, round.Name, args)
			if err != nil {
				return nil, fmt.Errorf("listing the tools, to check the arguments of %s: %w", round.Name, err)
			}
			if err := adapter.CheckKeys(args, schema); err != nil {
				return nil, err
			}
			result, err := g.next(ctx, mcpwire.MethodCall, withParams(req, with(args)))
			if err != nil {
				return nil, err
			}
			if result, ok := result.(*mcp.CallToolResult); ok && result != nil {
				return result, nil
			}
			return nil, fmt.Errorf("the tool %s returned no result", round.Name)
		})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// withParams returns a copy of a request, which is still its caller's, with other params of the same type.
// Each method has a type of request of its own, and the SDK asserts it.
func withParams(req mcp.Request, params mcp.Params) mcp.Request {
	clone := reflect.New(reflect.TypeOf(req).Elem())
	clone.Elem().Set(reflect.ValueOf(req).Elem())
	clone.Elem().FieldByName("Params").Set(reflect.ValueOf(params))
	return clone.Interface().(mcp.Request)
}
