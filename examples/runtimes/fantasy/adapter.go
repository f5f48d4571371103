package main

import (
	"context"
	"encoding/json"
	"errors"

	"charm.land/fantasy"

	"github.com/hooks/hooks"
)

// Guard returns the tools with every call going through reg.
func Guard(reg *hooks.Registry, scope hooks.Scope, tools ...fantasy.AgentTool) []fantasy.AgentTool {
	all := make([]fantasy.AgentTool, len(tools))
	for i, tool := range tools {
		all[i] = guarded{tool, reg, scope}
	}
	return all
}

// A guarded tool keeps no state, because Stream runs calls in parallel.
type guarded struct {
	fantasy.AgentTool
	reg   *hooks.Registry
	scope hooks.Scope
}

func (g guarded) Run(ctx context.Context, in fantasy.ToolCall) (fantasy.ToolResponse, error) {
	var out fantasy.ToolResponse
	var fatal error // to fantasy, a Go error ends the whole run
	call := hooks.ToolCall{ID: in.ID, Name: in.Name, Args: json.RawMessage(in.Input), Scope: g.scope}
	res, err := hooks.DispatchTool(ctx, g.reg, call, func(ctx context.Context, call hooks.ToolCall) (string, error) {
		in.Input = string(call.Args)
		if out, fatal = g.AgentTool.Run(ctx, in); fatal == nil && out.IsError {
			return out.Content, errFailed
		}
		return out.Content, fatal
	})

	stop := out.StopTurn || res.Outcome.Halt
	switch {
	case res.Outcome.Blocked:
		out, fatal = fantasy.NewTextErrorResponse(err.Error()), nil
	case res.Value != out.Content: // replaced: Data and Metadata may hold the original
		out = fantasy.ToolResponse{Type: "text", Content: res.Value, IsError: out.IsError}
	}
	out.Content, out.StopTurn = res.Outcome.Reply(out.Content, nil), stop
	return out, fatal
}

// errFailed tells post_tool hooks of a response with IsError.
var errFailed = errors.New("the tool reported an error")

// Evaluator puts every prompt hook to model, whichever model the hook names.
func Evaluator(model fantasy.LanguageModel) hooks.Option {
	return hooks.WithPromptEvaluator(func(ctx context.Context, _, prompt string) (string, error) {
		resp, err := model.Generate(ctx, fantasy.Call{Prompt: fantasy.Prompt{fantasy.NewUserMessage(prompt)}})
		if err != nil {
			return "", err
		}
		return resp.Content.Text(), nil
	})
}
