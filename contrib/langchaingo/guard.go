// Package langchaingohooks guards the tools of a LangChainGo agent.
//
//	agent := agents.NewOneShotAgent(llm, langchaingohooks.Guard(reg, tools...))
//
// A block is the tool's observation, and a halt ends the run with [ErrHalted].
// The scope comes from the context of the run. Post_tool hooks see a string.
package langchaingohooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tmc/langchaingo/tools"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
)

// ErrHalted matches the error of a call on which a hook has halted the agent.
// An error is the only way for a tool to end an executor's run.
var ErrHalted = errors.New("halted by a hook")

// Guard returns the tools with every call going through reg.
//
// A tool's input is text, which hooks see as the arguments {"input": text}, even
// if it looks like JSON: a shell would run all of it. For rules on commands or
// paths to read it, say what it is:
//
//	hooks.WithToolAlias("terminal", "shell", map[string]string{"input": "command"})
func Guard(reg *hooks.Registry, all ...tools.Tool) []tools.Tool {
	wrapped := make([]tools.Tool, len(all))
	for i, tool := range all {
		wrapped[i] = guarded{tool, reg, wrapText, unwrapText}
	}
	return wrapped
}

// GuardJSON is [Guard] for a tool that decodes its input, as JSON, into an In.
// Hooks see that input as the arguments. It is refused unless it decodes with
// [hooks.ToolCall.Decode], so that no key in another case gets past a gate.
func GuardJSON[In any](reg *hooks.Registry, tool tools.Tool) tools.Tool {
	return guarded{tool, reg,
		func(input string) json.RawMessage { return json.RawMessage(input) },
		func(args json.RawMessage) (string, error) {
			return string(args), hooks.ToolCall{Args: args}.Decode(new(In))
		},
	}
}

type guarded struct {
	tools.Tool
	reg     *hooks.Registry
	toArgs  func(input string) json.RawMessage
	toInput func(args json.RawMessage) (string, error)
}

func (g guarded) Call(ctx context.Context, input string) (string, error) {
	call := hooks.ToolCall{Name: g.Name(), Args: g.toArgs(input)}
	observation, out, err := adapter.Text().Dispatch(ctx, g.reg, call,
		func(ctx context.Context, args json.RawMessage) (string, error) {
			input, err := g.toInput(args)
			if err != nil {
				return "", adapter.Refuse(fmt.Errorf("the tool did not run: %w", err))
			}
			return g.Tool.Call(ctx, input)
		})
	if out.Halt {
		err = errors.Join(fmt.Errorf("%w: %s", ErrHalted, out.Reason), err)
	}
	return observation, err
}

func wrapText(input string) json.RawMessage {
	args, _ := json.Marshal(map[string]string{"input": input}) // a string always encodes
	return args
}

// unwrapText refuses a rewrite with any other key, which would be lost.
func unwrapText(args json.RawMessage) (string, error) {
	var members map[string]string
	err := json.Unmarshal(args, &members)
	input, ok := members["input"]
	if err != nil || !ok || len(members) > 1 {
		return "", errors.New(`a hook rewrote its arguments to something other than {"input": text}`)
	}
	return input, nil
}
