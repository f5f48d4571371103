package fantasyhooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"

	"charm.land/fantasy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	fantasyhooks "github.com/hooks/hooks/contrib/fantasy"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
	"github.com/hooks/hooks/hookstest"
)

// A driver has an agent call the tool "probe" once.
type driver func(ctx context.Context, args string, tools fantasy.AgentOption) (*fantasy.AgentResult, error)

func generate(ctx context.Context, args string, tools fantasy.AgentOption) (*fantasy.AgentResult, error) {
	return fantasy.NewAgent(caller{args: args}, tools).Generate(ctx, fantasy.AgentCall{Prompt: "Go."})
}

func stream(ctx context.Context, args string, tools fantasy.AgentOption) (*fantasy.AgentResult, error) {
	return fantasy.NewAgent(caller{args: args}, tools).Stream(ctx, fantasy.AgentStreamCall{Prompt: "Go."})
}

func inBothModes(t *testing.T, test func(*testing.T, driver)) {
	t.Parallel()
	t.Run("Generate", func(t *testing.T) { test(t, generate) })
	t.Run("Stream", func(t *testing.T) { test(t, stream) })
}

func guarded(reg *hooks.Registry, tool fantasy.AgentTool) fantasy.AgentOption {
	return fantasy.WithTools(fantasyhooks.Guard(reg, tool)...)
}

type input struct {
	Command string `json:"command,omitempty"`
}

func returning(resp fantasy.ToolResponse, err error) fantasy.AgentTool {
	return fantasy.NewAgentTool("probe", "", func(context.Context, input, fantasy.ToolCall) (fantasy.ToolResponse, error) { return resp, err })
}

func TestRuntime(t *testing.T) {
	inBothModes(t, func(t *testing.T, drive driver) {
		hookstest.CheckRuntimeStrict(t, func(ctx context.Context, reg *hooks.Registry, p hookstest.Probe) (string, error) {
			tool := fantasy.NewAgentTool(p.Name, "", func(ctx context.Context, in input, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
				args, _ := json.Marshal(in)
				out, err := p.Run(ctx, args)
				if err != nil {
					return fantasy.NewTextErrorResponse(err.Error()), nil
				}
				return fantasy.NewTextResponse(out), nil
			})
			res, err := drive(ctx, string(p.Args), guarded(reg, tool))
			if err != nil {
				return "", err
			}
			return res.Response.Content.Text(), nil
		})
	})
}

func TestKeysThatFantasyWouldAccept(t *testing.T) {
	t.Parallel()
	type untagged struct {
		FilePath string
		Steps    map[string]input `json:"steps"`
	}
	tool := fantasy.NewAgentTool("probe", "", func(_ context.Context, in untagged, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
		return fantasy.NewTextResponse(in.FilePath + in.Steps["a"].Command), nil
	})
	for _, args := range []string{`{"filepath":"it ran"}`, `{"steps":{"a":{"Command":"it ran"}}}`} {
		resp, err := tool.Run(t.Context(), fantasy.ToolCall{Input: args})
		require.NoError(t, err)
		require.Equal(t, "it ran", resp.Content)

		resp, err = fantasyhooks.Guard(nil, tool)[0].Run(t.Context(), fantasy.ToolCall{Input: args})
		require.NoError(t, err)
		assert.True(t, resp.IsError)
		assert.Contains(t, resp.Content, "must be spelled")
	}
}

func TestHaltStopsTheTurn(t *testing.T) {
	inBothModes(t, func(t *testing.T, drive driver) {
		for _, kind := range []hooks.Kind{hooks.KindPreTool, hooks.KindPostTool} {
			reg := adaptertest.On(t, kind, func(c *hooks.Context) { c.Halt("over budget") })
			res, err := drive(t.Context(), "{}", guarded(reg, returning(fantasy.NewTextResponse("done"), nil)))
			require.NoError(t, err)
			require.Len(t, res.Steps, 1, "after a halt in %s the model is not called again", kind)
			transcript, err := json.Marshal(res.Steps[0].Content.ToolResults())
			require.NoError(t, err)
			assert.Contains(t, string(transcript), "over budget")
		}
	})
}

func TestToolErrorStaysAnError(t *testing.T) {
	t.Parallel()
	fatal := errors.New("no sandbox")
	_, err := fantasyhooks.Guard(adaptertest.Redacting(t), returning(fantasy.ToolResponse{}, fatal))[0].Run(t.Context(), fantasy.ToolCall{Input: "{}"})
	assert.ErrorIs(t, err, fatal)
}

func TestMedia(t *testing.T) {
	t.Parallel()
	media := func(word, metadata string) fantasy.ToolResponse {
		return fantasy.ToolResponse{Type: "media", MediaType: "text/csv", Content: "a scan", Data: []byte("a," + word), Metadata: metadata, StopTurn: true}
	}
	for _, tt := range []struct {
		name      string
		reg       *hooks.Registry
		got, want fantasy.ToolResponse
	}{
		{"untouched", adaptertest.Redacting(t), media("b", "private"), media("b", "private")},
		{"masked", adaptertest.Redacting(t), media(adaptertest.Secret, adaptertest.Secret), media("[REDACTED]", "")},
		{"replaced", adaptertest.Replacing(t, "a summary"), media("b", "private"), fantasy.ToolResponse{Type: "text", Content: "a summary", StopTurn: true}},
	} {
		got, err := fantasyhooks.Guard(tt.reg, returning(tt.got, nil))[0].Run(t.Context(), fantasy.ToolCall{Input: "{}"})
		require.NoError(t, err)
		assert.Equal(t, tt.want, got, tt.name)
	}
}

func TestOneToolServesManyConversations(t *testing.T) {
	t.Parallel()
	reg := adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { c.Block("in " + c.SessionID) })
	tool := fantasyhooks.Guard(reg, returning(fantasy.ToolResponse{}, nil))[0]
	tool.Info() // as an agent does: the first call writes to the tool
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			session := strconv.Itoa(i)
			resp, err := tool.Run(hooks.Scope{SessionID: session}.Context(t.Context()), fantasy.ToolCall{Input: "{}"})
			assert.NoError(t, err)
			assert.Equal(t, "blocked by host:test: in "+session, resp.Content)
		})
	}
	wg.Wait()
}

func TestProviderTool(t *testing.T) {
	inBothModes(t, func(t *testing.T, drive driver) {
		tool := fantasy.NewExecutableProviderTool(fantasy.ProviderDefinedTool{Name: "probe"}, returning(fantasy.NewTextResponse("it ran"), nil).Run)
		reg := adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { c.Block("no " + c.Tool().Name) })
		res, err := drive(t.Context(), "{}", fantasy.WithProviderDefinedTools(fantasyhooks.GuardProviderTool(reg, tool)))
		require.NoError(t, err)
		assert.Equal(t, "blocked by host:test: no probe", res.Response.Content.Text())
	})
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

func TestEvaluator(t *testing.T) {
	t.Parallel()
	reg := hookstest.NewRegistry(t, fantasyhooks.Evaluator(judge{}))
	_, err := reg.Register(hooks.Hook{Name: "Judge", Kind: hooks.KindPreTool, Prompt: "Is this safe? $ARGUMENTS"})
	require.NoError(t, err)
	hookstest.Call(t, reg, "shell", `{"command":"ls"}`).WantRan(`{"command":"ls"}`)
	hookstest.Call(t, reg, "shell", `{"command":"sudo ls"}`).WantBlocked("it needs root")
	hookstest.Call(t, reg, "shell", `{"command":"pwd"}`).WantBlocked("no verdict")
}
