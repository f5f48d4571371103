// Package einohooks guards the tools of an eino graph or agent.
//
//	config := compose.ToolsNodeConfig{Tools: einohooks.Guard(reg, tools...)}
//
// A block is the tool's result. A halt also ends the turn of a react agent, and
// elsewhere is an ordinary block. The scope comes from the context of the run.
// A tool's own interrupt is no end of its call: post_tool hooks run once it has
// been resumed and has returned.
//
// Post_tool hooks see a string, or the []byte that a tool has returned as JSON.
// Of an enhanced tool they see a map with the "parts" of its [schema.ToolResult],
// in which "base64data" is []byte. A stream is read to its end before they run,
// and goes on as one chunk, since a chunk once passed on cannot be withheld.
package einohooks

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cloudwego/eino/components"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
)

// Guard returns the tools with every call going through reg.
//
// It wraps the tools, and is no middleware, because only a tool knows its schema
// and its name: middleware is told the alias that the model used.
func Guard(reg *hooks.Registry, tools ...tool.BaseTool) []tool.BaseTool {
	all := make([]tool.BaseTool, len(tools))
	for i, t := range tools {
		switch t.(type) {
		case tool.EnhancedInvokableTool, tool.EnhancedStreamableTool: // eino prefers these too
			all[i] = partsTool{guarded{t, reg}}
		case tool.InvokableTool, tool.StreamableTool:
			all[i] = textTool{guarded{t, reg}}
		default:
			all[i] = t // it cannot be run, which eino will report
		}
	}
	return all
}

type guarded struct {
	tool.BaseTool
	reg *hooks.Registry
}

func (g guarded) GetType() string {
	name, _ := components.GetType(g.BaseTool)
	return name
}

func (g guarded) IsCallbacksEnabled() bool { return components.IsCallbacksEnabled(g.BaseTool) }

func dispatch[R any](
	ctx context.Context, g guarded, format adapter.Format[R], args string,
	run func(context.Context, string) (R, error),
) (none R, _ error) {
	info, err := g.Info(ctx)
	if err != nil {
		return none, fmt.Errorf("getting a tool's name for its hooks: %w", err)
	}
	call := hooks.ToolCall{ID: compose.GetToolCallID(ctx), Name: info.Name, Args: json.RawMessage(args)}
	format.Paused = isInterrupt
	result, out, err := format.Dispatch(ctx, g.reg, call, func(ctx context.Context, args json.RawMessage) (R, error) {
		params, err := info.ToJSONSchema()
		if err == nil {
			err = adapter.CheckKeys(args, params)
		}
		if err != nil {
			return none, err
		}
		return run(ctx, string(args))
	})
	if out.Halt {
		_ = react.SetReturnDirectly(ctx) // fails outside a react agent
	}
	return result, err
}

// isInterrupt reports an interrupt by the tool, or by a graph that it runs.
func isInterrupt(err error) bool {
	_, own := compose.IsInterruptRerunError(err)
	_, nested := compose.ExtractInterruptInfo(err)
	return own || nested
}

// A textTool has both ways to run. Each uses the tool's own, if it has it.
type textTool struct{ guarded }

func (t textTool) InvokableRun(ctx context.Context, args string, opts ...tool.Option) (string, error) {
	_, invokable := t.BaseTool.(tool.InvokableTool)
	return t.run(ctx, !invokable, args, opts)
}

func (t textTool) StreamableRun(
	ctx context.Context, args string, opts ...tool.Option,
) (*schema.StreamReader[string], error) {
	_, streamable := t.BaseTool.(tool.StreamableTool)
	return oneChunk(t.run(ctx, streamable, args, opts))
}

func (t textTool) run(ctx context.Context, stream bool, args string, opts []tool.Option) (string, error) {
	return dispatch(ctx, t.guarded, textFormat, args, func(ctx context.Context, args string) (string, error) {
		if stream {
			return joinText(drain(t.BaseTool.(tool.StreamableTool).StreamableRun(ctx, args, opts...)))
		}
		return t.BaseTool.(tool.InvokableTool).InvokableRun(ctx, args, opts...)
	})
}

// A partsTool is a textTool for the enhanced interfaces.
type partsTool struct{ guarded }

func (t partsTool) InvokableRun(
	ctx context.Context, args *schema.ToolArgument, opts ...tool.Option,
) (*schema.ToolResult, error) {
	_, invokable := t.BaseTool.(tool.EnhancedInvokableTool)
	return t.run(ctx, !invokable, args, opts)
}

func (t partsTool) StreamableRun(
	ctx context.Context, args *schema.ToolArgument, opts ...tool.Option,
) (*schema.StreamReader[*schema.ToolResult], error) {
	_, streamable := t.BaseTool.(tool.EnhancedStreamableTool)
	return oneChunk(t.run(ctx, streamable, args, opts))
}

func (t partsTool) run(
	ctx context.Context, stream bool, args *schema.ToolArgument, opts []tool.Option,
) (*schema.ToolResult, error) {
	if args == nil {
		args = &schema.ToolArgument{}
	}
	return dispatch(ctx, t.guarded, partsFormat, args.Text,
		func(ctx context.Context, text string) (*schema.ToolResult, error) {
			args := &schema.ToolArgument{Text: text}
			if stream {
				return joinParts(drain(t.BaseTool.(tool.EnhancedStreamableTool).StreamableRun(ctx, args, opts...)))
			}
			return t.BaseTool.(tool.EnhancedInvokableTool).InvokableRun(ctx, args, opts...)
		})
}
