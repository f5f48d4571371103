// Package genkithooks guards the tools of a Genkit program.
//
//	shell := genkithooks.DefineTool(g, reg, ai.NewTool("shell", "Runs a command.", runShell))
//
// A block is the output {"error": reason}. Feedback is added to an output that is
// a string; any other becomes {"output": output, "feedback": feedback}. A halt is
// an interrupt, whose metadata has the reason under "halt" and what the model
// would have been shown under "output". The scope comes from the context.
//
// Post_tool hooks see an output that is a string or a []byte as that. Of any
// other response they see a map with its "output" and its "content", where the
// data of a media part's URL is the []byte under "data". A tool's own interrupt is
// no end of its call: they run once it has been restarted and has returned.
package genkithooks

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/core"
	"github.com/firebase/genkit/go/core/api"
	"github.com/firebase/genkit/go/genkit"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
)

// DefineTool registers tool with g, with every call going through reg: a model's,
// the developer UI's, and a direct one of the tool that it returns.
//
// Make tool with [ai.NewTool] or [ai.NewMultipartTool]. Like [genkit.DefineTool],
// DefineTool panics if g has the name already. Genkit finds a tool by its name,
// and so would run the registered one in place of any wrapper.
func DefineTool(g *genkit.Genkit, reg *hooks.Registry, tool ai.Tool) ai.Tool {
	if genkit.LookupTool(g, tool.Name()) != nil {
		panic(fmt.Sprintf("genkithooks: the tool %q is registered already, where hooks cannot guard it: "+
			"make it with ai.NewTool", tool.Name()))
	}
	genkit.RegisterAction(g, registration{tool, reg})
	return genkit.LookupTool(g, tool.Name())
}

// A registration lets a tool register itself, and guards the action that it
// hands over. That keeps its schemas and metadata, which it shows in no other way.
type registration struct {
	tool ai.Tool
	reg  *hooks.Registry
}

func (r registration) Register(actions api.Registry) {
	r.tool.Register(guardingRegistry{actions, r.reg})
}

type guardingRegistry struct {
	api.Registry
	reg *hooks.Registry
}

func (r guardingRegistry) RegisterAction(key string, a api.Action) {
	r.Registry.RegisterAction(key, guardedAction{a, r})
}

type guardedAction struct {
	api.Action
	home guardingRegistry
}

type stream = func(context.Context, json.RawMessage) error

func (a guardedAction) Register(actions api.Registry) { actions.RegisterAction(a.Desc().Key, a) }

func (a guardedAction) RunJSON(ctx context.Context, input json.RawMessage, _ stream) (json.RawMessage, error) {
	run, err := a.RunJSONWithTelemetry(ctx, input, nil)
	return run.Result, err
}

// RunJSONWithTelemetry streams nothing, since a chunk cannot be withheld.
func (a guardedAction) RunJSONWithTelemetry(
	ctx context.Context, input json.RawMessage, _ stream,
) (*api.ActionRunResult[json.RawMessage], error) {
	var run api.ActionRunResult[json.RawMessage]
	desc := a.Desc()
	resp, out, err := formatFor(desc).Dispatch(ctx, a.home.reg, hooks.ToolCall{Name: desc.Name, Args: input},
		func(ctx context.Context, args json.RawMessage) (resp response, _ error) {
			schema, err := core.ResolveSchema(a.home, desc.InputSchema)
			if err == nil {
				err = adapter.CheckKeys(args, schema)
			}
			if err != nil {
				return resp, err
			}
			inner, err := a.Action.RunJSONWithTelemetry(ctx, args, nil)
			if inner != nil {
				run.TraceId, run.SpanId = inner.TraceId, inner.SpanId
			}
			if err != nil {
				return resp, err
			}
			return decodeResponse(inner.Result)
		})
	switch {
	case err != nil:
	case out.Halt:
		err = new(ai.ToolContext).Interrupt(&ai.InterruptOptions{
			Metadata: map[string]any{"halt": out.Reason, "output": resp.Output},
		})
	default:
		run.Result, err = json.Marshal(resp)
	}
	return &run, err
}
