package mcpgohooks

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
)

// A guard is what a server and a client have in common.
type guard struct {
	reg    *hooks.Registry
	source string

	// find returns the tool that a call is for, or the zero value.
	find func(ctx context.Context, name string, args json.RawMessage) (mcp.Tool, error)
}

func (g guard) call(
	ctx context.Context, req mcp.CallToolRequest, session string, next server.ToolHandlerFunc,
) (*mcp.CallToolResult, error) {
	name := req.Params.Name
	args, err := arguments(req.Params)
	if err != nil {
		return nil, fmt.Errorf("encoding the arguments of %s: %w", name, err)
	}
	round := g.round(session, req.Params.MultiRoundTripParams)
	round.Name, round.Args = name, args
	return format.DispatchMCP(ctx, g.reg, round,
		func(ctx context.Context, args json.RawMessage) (*mcp.CallToolResult, error) {
			tool, err := g.find(ctx, name, args)
			if err != nil {
				return nil, err
			}
			if err := adapter.CheckKeys(args, inputSchema(tool)); err != nil {
				return nil, err
			}
			// A handler may read either form, so both are made from what was judged.
			req.Params.RawArguments, req.Params.Arguments = args, nil
			if len(args) > 0 {
				if err := json.Unmarshal(args, &req.Params.Arguments); err != nil {
					return nil, adapter.Refuse(fmt.Errorf("the arguments cannot be read: %w", err))
				}
			}
			result, err := next(ctx, req)
			if result == nil && err == nil {
				err = fmt.Errorf("the tool %s returned no result", name)
			}
			return result, err
		})
}

// round returns what hooks need to know of any request that they judge.
func (g guard) round(session string, retry mcp.MultiRoundTripParams) adapter.MCPRequest {
	return adapter.MCPRequest{
		Source: g.source, Session: session,
		RequestState: retry.RequestState, HasInputResponses: retry.InputResponses != nil,
	}
}

// arguments returns the raw arguments, which have every digit and every repeated
// key, unless earlier middleware has edited the decoded ones.
func arguments(p mcp.CallToolParams) (json.RawMessage, error) {
	var decoded any
	if p.Arguments == nil ||
		json.Unmarshal(p.RawArguments, &decoded) == nil && reflect.DeepEqual(decoded, p.Arguments) {
		return p.RawArguments, nil
	}
	return json.Marshal(p.Arguments)
}

func inputSchema(tool mcp.Tool) any {
	if tool.RawInputSchema != nil {
		return tool.RawInputSchema
	}
	return tool.InputSchema
}
