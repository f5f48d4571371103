package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"charm.land/fantasy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/examples/runtimes/internal/demo"
	"github.com/hooks/hooks/examples/runtimes/internal/runtimetest"
	"github.com/hooks/hooks/hookstest"
)

func Example() {
	main()
	// Output:
	// pretended to run ls
	// blocked by host:guard: no sudo
	// blocked by host:guard: approval is needed: this publishes commits
}

const ls = `{"command":"ls"}`

// A driver has an agent call the tool, guarded by r, with each of args.
type driver func(ctx context.Context, r *hooks.Registry, tool fantasy.AgentTool, args ...string) (*fantasy.AgentResult, error)

func newAgent(r *hooks.Registry, tool fantasy.AgentTool, args []string) fantasy.Agent {
	return fantasy.NewAgent(scripted{tool: tool.Info().Name, args: args}, fantasy.WithTools(Guard(r, hooks.Scope{}, tool)...))
}

func generate(ctx context.Context, r *hooks.Registry, tool fantasy.AgentTool, args ...string) (*fantasy.AgentResult, error) {
	return newAgent(r, tool, args).Generate(ctx, fantasy.AgentCall{Prompt: "Go."})
}

func stream(ctx context.Context, r *hooks.Registry, tool fantasy.AgentTool, args ...string) (*fantasy.AgentResult, error) {
	return newAgent(r, tool, args).Stream(ctx, fantasy.AgentStreamCall{Prompt: "Go."})
}

func inBothModes(t *testing.T, test func(*testing.T, driver)) {
	t.Run("Generate", func(t *testing.T) { test(t, generate) })
	t.Run("Stream", func(t *testing.T) { test(t, stream) })
}

// fixedTool always ends in the same way.
func fixedTool(out fantasy.ToolResponse, err error) fantasy.AgentTool {
	return fantasy.NewAgentTool("fixed", "", func(context.Context, struct{}, fantasy.ToolCall) (fantasy.ToolResponse, error) {
		return out, err
	})
}

func TestRuntime(t *testing.T) {
	inBothModes(t, func(t *testing.T, drive driver) {
		runtimetest.Check(t, func(ctx context.Context, r *hooks.Registry, p hookstest.Probe) (string, error) {
			res, err := drive(ctx, r, textTool(p.Name, p.Run), string(p.Args))
			if err != nil {
				return "", err
			}
			return res.Response.Content.Text(), nil
		})
	})
}

func TestHaltStopsTheTurn(t *testing.T) {
	inBothModes(t, func(t *testing.T, drive driver) {
		for _, kind := range []hooks.Kind{hooks.KindPreTool, hooks.KindPostTool} {
			reg := hookstest.NewRegistry(t)
			runtimetest.On(t, reg, hooks.Hook{Kind: kind}, func(c *hooks.Context) { c.Halt("over budget") })

			res, err := drive(t.Context(), reg, textTool("shell", demo.Shell), ls)
			require.NoError(t, err)
			require.Len(t, res.Steps, 1, "after a halt in %s the model is not called again", kind)
			result := res.Steps[0].Content.ToolResults()[0]
			assert.True(t, result.StopTurn)
			transcript, err := json.Marshal(result)
			require.NoError(t, err)
			assert.Contains(t, string(transcript), "over budget")
		}
	})
}

func TestParallelCallsKeepTheirOwnVerdicts(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	reg, err := demo.Registry()
	require.NoError(t, err)
	defer reg.Close()

	// Neither of the two permitted calls ends until both have begun.
	var begun atomic.Int32
	both := make(chan struct{})
	tool := textTool("shell", func(ctx context.Context, args json.RawMessage) (string, error) {
		if begun.Add(1) == 2 {
			close(both)
		}
		select {
		case <-both:
			return demo.Shell(ctx, args)
		case <-ctx.Done():
			return "", ctx.Err()
		}
	})

	res, err := stream(ctx, reg, tool, ls, `{"command":"sudo ls"}`, `{"command":"pwd"}`)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"pretended to run ls", "blocked by host:guard: no sudo", "pretended to run pwd"},
		strings.Split(res.Response.Content.Text(), "\n"))
}

func TestFailures(t *testing.T) {
	reg := hookstest.NewRegistry(t)
	spy := hookstest.NewSpy(t, reg, hooks.Hook{Kind: hooks.KindPostTool, On: hooks.WhenFailure})

	res, err := generate(t.Context(), reg, fixedTool(fantasy.NewTextErrorResponse("disk full"), nil), "{}")
	require.NoError(t, err)
	assert.Equal(t, "disk full", res.Response.Content.Text())

	fatal := errors.New("no sandbox")
	_, err = fixedRun(t, reg, fantasy.ToolResponse{}, fatal)
	require.ErrorIs(t, err, fatal)
	assert.Len(t, spy.Seen(), 2)
}

func fixedRun(t *testing.T, r *hooks.Registry, out fantasy.ToolResponse, err error) (fantasy.ToolResponse, error) {
	return Guard(r, hooks.Scope{}, fixedTool(out, err))[0].Run(t.Context(), fantasy.ToolCall{Name: "fixed", Input: "{}"})
}

func TestMediaAndMetadataGoWithTheText(t *testing.T) {
	media := fantasy.ToolResponse{Type: "media", Content: "a scan", Data: []byte("private"), Metadata: "private"}
	for _, tt := range []struct {
		name string
		hook func(*hooks.Context)
		want fantasy.ToolResponse
	}{
		{"untouched", func(*hooks.Context) {}, media},
		{"replaced", func(c *hooks.Context) { _ = c.SetResult("masked") }, fantasy.NewTextResponse("masked")},
		{"withheld", func(c *hooks.Context) { c.Block("no") }, fantasy.NewTextErrorResponse(hooks.ErrWithheld.Error() + " by host:test: no")},
	} {
		t.Run(tt.name, func(t *testing.T) {
			reg := hookstest.NewRegistry(t)
			runtimetest.On(t, reg, hooks.Hook{Kind: hooks.KindPostTool, OnFailure: hooks.FailureBlock}, tt.hook)
			got, err := fixedRun(t, reg, media, nil)
			require.NoError(t, err)
			assert.Equal(t, tt.want, got)
		})
	}
}

// A judge is a model that objects to a prompt that mentions sudo, and is out
// of order for one that mentions pwd.
type judge struct{ fantasy.LanguageModel }

func (judge) Generate(_ context.Context, call fantasy.Call) (*fantasy.Response, error) {
	switch prompt := call.Prompt[0].Content[0].(fantasy.TextPart).Text; {
	case strings.Contains(prompt, "sudo"):
		return say(`{"ok": false, "reason": "it needs root"}`), nil
	case strings.Contains(prompt, "pwd"):
		return nil, errors.New("overloaded")
	}
	return say(`{"ok": true}`), nil
}

func TestPromptHookAsksTheModel(t *testing.T) {
	reg := hookstest.NewRegistry(t, Evaluator(judge{}))
	_, err := reg.Register(hooks.Hook{Name: "Judge", Kind: hooks.KindPreTool, Prompt: "Is this safe? $ARGUMENTS"})
	require.NoError(t, err)

	for args, want := range map[string]string{
		ls:                      "pretended to run ls",
		`{"command":"sudo ls"}`: "it needs root",
		`{"command":"pwd"}`:     "no verdict",
	} {
		res, err := generate(t.Context(), reg, textTool("shell", demo.Shell), args)
		require.NoError(t, err)
		assert.Contains(t, res.Response.Content.Text(), want)
	}
}
