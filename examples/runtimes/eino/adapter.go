package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"github.com/hooks/hooks"
)

// Middleware guards the tools of a node; put it last in ToolCallMiddlewares.
// It fills all four fields, because a tool passes only through the one for the
// interface that it implements.
func Middleware(reg *hooks.Registry) compose.ToolMiddleware {
	return compose.ToolMiddleware{
		Invokable:          guard[compose.InvokableToolEndpoint](reg, readText, writeText),
		Streamable:         guard[compose.StreamableToolEndpoint](reg, readStream, writeStream),
		EnhancedInvokable:  guard[compose.EnhancedInvokableToolEndpoint](reg, readParts, writeParts),
		EnhancedStreamable: guard[compose.EnhancedStreamableToolEndpoint](reg, readPartStream, writePartStream),
	}
}

// guard returns the middleware for one kind of endpoint. The hooks see what
// read makes of its output, and write turns their result into a new one.
func guard[E ~func(context.Context, *compose.ToolInput) (*Out, error), Out, T any](
	reg *hooks.Registry, read func(*Out) (T, error), write func(hooks.ToolResult[T], error) *Out,
) func(E) E {
	return func(next E) E {
		return func(ctx context.Context, in *compose.ToolInput) (*Out, error) {
			call := hooks.ToolCall{ID: in.CallID, Name: in.Name, Args: json.RawMessage(in.Arguments)}
			res, err := hooks.DispatchTool(ctx, reg, call, func(ctx context.Context, call hooks.ToolCall) (none T, _ error) {
				judged := *in
				judged.Arguments = string(call.Args)
				out, err := next(ctx, &judged)
				if err != nil {
					return none, err
				}
				return read(out)
			})
			if _, paused := compose.IsInterruptRerunError(err); paused || err != nil && !res.Outcome.Blocked {
				return nil, err
			}
			if res.Outcome.Halt {
				_ = react.SetReturnDirectly(ctx) // fails outside a ReAct agent, which alone has a turn to end
			}
			return write(res, err), nil
		}
	}
}

func readText(out *compose.ToolOutput) (string, error) { return out.Result, nil }

func writeText(res hooks.ToolResult[string], err error) *compose.ToolOutput {
	return &compose.ToolOutput{Result: res.Outcome.Reply(res.Value, err)}
}

func readStream(out *compose.StreamToolOutput) (string, error) {
	chunks, err := drain(out.Result)
	return strings.Join(chunks, ""), err
}

func writeStream(res hooks.ToolResult[string], err error) *compose.StreamToolOutput {
	return &compose.StreamToolOutput{Result: schema.StreamReaderFromArray([]string{writeText(res, err).Result})}
}

// drain reads a stream to its end: a chunk once passed on cannot be withheld.
func drain[T any](stream *schema.StreamReader[T]) (chunks []T, _ error) {
	defer stream.Close()
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return chunks, nil
		} else if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
	}
}
