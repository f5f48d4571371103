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
	find   func(ctx context.Context, name string) (mcp.Tool, error) // the zero value if there is none
}

func (g guard) call(
	ctx context.Context, req mcp.CallToolRequest, session string, next server.ToolHandlerFunc,
) (*mcp.CallToolResult, error) {
	name := req.Params.Name
	args, err := arguments(req.Params)
	if err != nil {
		return nil, fmt.Errorf("encoding the arguments of %s: %w", name, err)
	}
	call := hooks.ToolCall{Name: name, Source: g.source, Args: args, Scope: hooks.Scope{SessionID: session}}
	result, _, err := format.Dispatch(ctx, g.reg, call,
		func(ctx context.Context, args json.RawMessage) (*mcp.CallToolResult, error) {
			tool, err := g.find(ctx, name)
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
	return result, err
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
