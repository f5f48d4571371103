package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hooks/hooks"
)

// Middleware guards tool calls. Give it to a client's AddSendingMiddleware or
// a server's AddReceivingMiddleware. The source names the server to the hooks.
func Middleware(reg *hooks.Registry, source string) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			call := hooks.ToolCall{Source: source, Scope: hooks.Scope{SessionID: req.GetSession().ID()}}
			switch p := req.GetParams().(type) {
			case *mcp.CallToolParamsRaw: // on a server
				call.Name, call.Args = p.Name, p.Arguments
				return guard(ctx, reg, call, func(args json.RawMessage) (mcp.Result, error) {
					p.Arguments = args
					return next(ctx, method, req)
				})
			case *mcp.CallToolParams: // on a client, where p is still the caller's
				args, err := json.Marshal(p.Arguments)
				if err != nil {
					return nil, err
				}
				call.Name, call.Args = p.Name, args
				return guard(ctx, reg, call, func(args json.RawMessage) (mcp.Result, error) {
					judged := *p
					judged.Arguments = args
					return next(ctx, method, &mcp.ClientRequest[*mcp.CallToolParams]{Session: req.GetSession().(*mcp.ClientSession), Params: &judged})
				})
			}
			return next(ctx, method, req)
		}
	}
}

// errFailed tells post_tool hooks of a failure, which MCP reports as IsError
// with a nil error.
var errFailed = errors.New("the tool reported an error")

func guard(ctx context.Context, reg *hooks.Registry, call hooks.ToolCall, send func(json.RawMessage) (mcp.Result, error)) (mcp.Result, error) {
	var content, structured string // as the tool returned them
	res, err := hooks.DispatchTool(ctx, reg, call, func(_ context.Context, call hooks.ToolCall) (*mcp.CallToolResult, error) {
		result, err := send(call.Args)
		out, _ := result.(*mcp.CallToolResult)
		if err != nil || out == nil {
			return nil, err
		}
		if content, structured = encode(out.Content), encode(out.StructuredContent); out.IsError {
			return out, errFailed
		}
		return out, nil
	})

	out := *cmp.Or(res.Value, &mcp.CallToolResult{}) // a copy: a handler may reuse its result
	// A result says the same thing twice. If a hook edited only one of the
	// two, what it took out must not survive in the other.
	switch sameContent, sameStructured := encode(out.Content) == content, encode(out.StructuredContent) == structured; {
	case res.Outcome.Blocked:
		out.SetError(err)
	case err != nil && !errors.Is(err, errFailed):
		return nil, err // of the protocol, such as an unknown tool
	case sameStructured && !sameContent:
		out.StructuredContent = nil
	case sameContent && !sameStructured:
		out.Content = []mcp.Content{&mcp.TextContent{Text: encode(out.StructuredContent)}}
	}
	if feedback := res.Outcome.Reply("", nil); feedback != "" {
		out.Content = append(slices.Clip(out.Content), &mcp.TextContent{Text: feedback})
	}
	return &out, nil
}

func encode(v any) string {
	b, _ := json.Marshal(v) // what cannot be encoded cannot be sent either
	return string(b)
}
