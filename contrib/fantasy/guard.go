// Package fantasyhooks guards the tools of a fantasy agent.
//
//	agent := fantasy.NewAgent(model, fantasy.WithTools(fantasyhooks.Guard(reg, tools...)...))
//
// A block is an error response, and a halt sets StopTurn. The scope comes from
// the context of Generate or Stream.
//
// Post_tool hooks see a response as its text or, if it has Data, as a map with
// its JSON's keys, in which "data" is []byte. If they change either, Metadata is
// dropped, since it may hold the original.
package fantasyhooks

import (
	"context"
	"encoding/json"

	"charm.land/fantasy"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
)

// Guard returns the tools with every call going through reg.
func Guard(reg *hooks.Registry, tools ...fantasy.AgentTool) []fantasy.AgentTool {
	all := make([]fantasy.AgentTool, len(tools))
	for i, tool := range tools {
		all[i] = guarded{tool, reg}
	}
	return all
}

// GuardProviderTool is [Guard] for a tool that the provider defines and the
// host runs, such as computer use. Only the provider has its schema, so the tool
// must itself refuse a key in another case, as [hooks.ToolCall.Decode] does.
func GuardProviderTool(reg *hooks.Registry, tool fantasy.ExecutableProviderTool) fantasy.ExecutableProviderTool {
	return fantasy.NewExecutableProviderTool(tool.Definition(),
		func(ctx context.Context, in fantasy.ToolCall) (fantasy.ToolResponse, error) {
			return dispatch(ctx, reg, fantasy.ToolInfo{Name: tool.GetName()}, in, tool.Run)
		})
}

// A guarded tool keeps no state, because Stream runs calls in parallel.
type guarded struct {
	fantasy.AgentTool
	reg *hooks.Registry
}

func (g guarded) Run(ctx context.Context, in fantasy.ToolCall) (fantasy.ToolResponse, error) {
	return dispatch(ctx, g.reg, g.Info(), in, g.AgentTool.Run)
}

func dispatch(ctx context.Context, reg *hooks.Registry, info fantasy.ToolInfo, in fantasy.ToolCall,
	run func(context.Context, fantasy.ToolCall) (fantasy.ToolResponse, error),
) (fantasy.ToolResponse, error) {
	var stop bool // a tool that ends the turn does so even if its response is withheld
	call := hooks.ToolCall{ID: in.ID, Name: info.Name, Args: json.RawMessage(in.Input)}
	resp, out, err := format.Dispatch(ctx, reg, call,
		func(ctx context.Context, args json.RawMessage) (fantasy.ToolResponse, error) {
			if err := adapter.CheckKeys(args, map[string]any{"properties": info.Parameters}); err != nil {
				return fantasy.ToolResponse{}, err
			}
			in.Input = string(args)
			resp, err := run(ctx, in)
			stop = resp.StopTurn
			return resp, err
		})
	resp.StopTurn = stop || out.Halt
	return resp, err
}

var format = adapter.Format[fantasy.ToolResponse]{
	Show: func(r fantasy.ToolResponse) any {
		if len(r.Data) == 0 {
			return r.Content
		}
		r.Metadata, r.StopTurn = "", false // for the host, not the model
		return r
	},
	Binary: []string{"data"},
	WithText: func(old fantasy.ToolResponse, text string) fantasy.ToolResponse {
		return fantasy.ToolResponse{Type: "text", Content: text, IsError: old.IsError}
	},
	WithJSON: func(_ fantasy.ToolResponse, data []byte) (r fantasy.ToolResponse, err error) {
		err = adapter.Unmarshal(data, &r)
		if len(r.Data) == 0 {
			r.Type, r.MediaType = "text", ""
		}
		return r, err
	},
	Append: func(r fantasy.ToolResponse, feedback string) fantasy.ToolResponse {
		r.Content = adapter.Paragraphs(r.Content, feedback)
		return r
	},
	Error:  fantasy.NewTextErrorResponse,
	Failed: func(r fantasy.ToolResponse) bool { return r.IsError },
}
