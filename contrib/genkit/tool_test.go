package genkithooks_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"testing"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	genkithooks "github.com/hooks/hooks/contrib/genkit"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
	"github.com/hooks/hooks/hookstest"
)

type input struct {
	Command string `json:"command,omitempty"`
}

func returning[Out any](out Out, err error) ai.Tool {
	return ai.NewTool("probe", "A probe.", func(*ai.ToolContext, input) (Out, error) { return out, err })
}

// withModel returns a Genkit whose model calls "probe" with args, and then says
// what it was shown, as JSON.
func withModel(ctx context.Context, args json.RawMessage) *genkit.Genkit {
	g := genkit.Init(ctx, genkit.WithDefaultModel("test/caller"))
	genkit.DefineModel(g, "test/caller", &ai.ModelOptions{Supports: &ai.ModelSupports{Tools: true, Multiturn: true}},
		func(_ context.Context, req *ai.ModelRequest, _ ai.ModelStreamCallback) (*ai.ModelResponse, error) {
			part := ai.NewToolRequestPart(&ai.ToolRequest{Name: "probe", Input: args})
			if last := req.Messages[len(req.Messages)-1]; last.Role == ai.RoleTool {
				shown, _ := json.Marshal(last.Content[0].ToolResponse.Output)
				part = ai.NewTextPart(string(shown))
			}
			return &ai.ModelResponse{Request: req, Message: ai.NewModelMessage(part), FinishReason: ai.FinishReasonStop}, nil
		})
	return g
}

func define(t *testing.T, reg *hooks.Registry, tool ai.Tool) ai.Tool {
	return genkithooks.DefineTool(genkit.Init(t.Context()), reg, tool)
}

func TestRuntime(t *testing.T) {
	t.Parallel()
	// This schema allows other keys, as one that Genkit infers does not.
	var schema map[string]any
	require.NoError(t, json.Unmarshal([]byte(adaptertest.Schema), &schema))
	probe := func(p hookstest.Probe) ai.Tool {
		return ai.NewTool(p.Name, "", func(ctx *ai.ToolContext, in any) (string, error) {
			args, _ := json.Marshal(in)
			return p.Run(ctx, args)
		}, ai.WithInputSchema(schema))
	}

	t.Run("by a model", func(t *testing.T) {
		hookstest.CheckRuntimeStrict(t, func(ctx context.Context, reg *hooks.Registry, p hookstest.Probe) (string, error) {
			g := withModel(ctx, p.Args)
			return genkit.GenerateText(ctx, g, ai.WithPrompt("Go."), ai.WithTools(genkithooks.DefineTool(g, reg, probe(p))))
		})
	})
	t.Run("directly", func(t *testing.T) {
		hookstest.CheckRuntimeStrict(t, func(ctx context.Context, reg *hooks.Registry, p hookstest.Probe) (string, error) {
			out, err := define(t, reg, probe(p)).RunRaw(ctx, p.Args)
			shown, _ := json.Marshal(out)
			return string(shown), err
		})
	})
}

func TestModelCannotReachTheUnguardedTool(t *testing.T) {
	t.Parallel()
	reg := adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { c.Block("no") })
	g, tool := withModel(t.Context(), []byte("{}")), returning("it ran", nil)
	definition := tool.Definition()
	assert.Equal(t, definition, genkithooks.DefineTool(g, reg, tool).Definition())

	shown, err := genkit.GenerateText(t.Context(), g, ai.WithPrompt("Go."), ai.WithTools(tool))
	require.NoError(t, err)
	assert.JSONEq(t, `{"error": "blocked by host:test: no"}`, shown)

	registered := genkit.DefineTool(g, "registered", "", func(*ai.ToolContext, input) (string, error) { return "", nil })
	assert.PanicsWithValue(t, `genkithooks: the tool "registered" is registered already, where hooks cannot guard it: make it with ai.NewTool`,
		func() { genkithooks.DefineTool(g, reg, registered) })
}

func TestInterruptIsNoEnd(t *testing.T) {
	t.Parallel()
	reg := hookstest.NewRegistry(t)
	spy := hookstest.NewSpy(t, reg, hooks.Hook{Kind: hooks.KindPostTool})
	g := withModel(t.Context(), []byte("{}"))
	tool := genkithooks.DefineTool(g, reg, ai.NewTool("probe", "", func(ctx *ai.ToolContext, _ input) (string, error) {
		if ctx.IsResumed() {
			return "resumed", nil
		}
		return "", ctx.Interrupt(nil)
	}))

	resp, err := genkit.Generate(t.Context(), g, ai.WithPrompt("Go."), ai.WithTools(tool))
	require.NoError(t, err)
	require.Len(t, resp.Interrupts(), 1)
	assert.Empty(t, spy.Seen())

	shown, err := genkit.GenerateText(t.Context(), g, ai.WithMessages(resp.History()...), ai.WithTools(tool),
		ai.WithToolRestarts(tool.Restart(resp.Interrupts()[0], nil)))
	require.NoError(t, err)
	assert.Equal(t, `"resumed"`, shown)
	assert.Len(t, spy.Seen(), 1)
}

func TestHaltInterrupts(t *testing.T) {
	t.Parallel()
	reg := adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { c.Halt("over budget") })
	g := withModel(t.Context(), []byte("{}"))
	resp, err := genkit.Generate(t.Context(), g, ai.WithPrompt("Go."), ai.WithTools(genkithooks.DefineTool(g, reg, returning("it ran", nil))))
	require.NoError(t, err)
	require.Len(t, resp.Interrupts(), 1)
	assert.Equal(t, map[string]any{"halt": "over budget", "output": map[string]any{"error": "blocked by host:test: over budget"}},
		resp.Interrupts()[0].Metadata["interrupt"])
}

func TestToolErrorStaysAnError(t *testing.T) {
	t.Parallel()
	failure := errors.New("no sandbox")
	_, err := define(t, adaptertest.Redacting(t), returning("", failure)).RunRaw(t.Context(), input{})
	assert.ErrorIs(t, err, failure)
}

func TestOutputs(t *testing.T) {
	t.Parallel()
	type object = map[string]any
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	parts := func(word string) *ai.MultipartToolResponse {
		return &ai.MultipartToolResponse{Output: object{"line": word}, Content: []*ai.Part{
			ai.NewMediaPart("text/plain", "data:text/plain;base64,"+encode("has "+word)),
			ai.NewMediaPart("image/png", "data:image/png;base64,"+encode("\x89PNG")),
			ai.NewMediaPart("image/png", "file:///a.png"),
		}}
	}
	multipart := func(word string) ai.Tool {
		return ai.NewMultipartTool("probe", "", func(*ai.ToolContext, input) (*ai.MultipartToolResponse, error) { return parts(word), nil })
	}
	secret, redacting := adaptertest.Secret, adaptertest.Redacting(t)
	telling := adaptertest.On(t, hooks.KindPostTool, func(c *hooks.Context) { c.Tell("a hint") })
	for name, tt := range map[string]struct {
		reg  *hooks.Registry
		tool ai.Tool
		want *ai.MultipartToolResponse
	}{
		"a struct":        {redacting, returning(input{secret}, nil), &ai.MultipartToolResponse{Output: object{"command": "[REDACTED]"}}},
		"bytes":           {redacting, returning([]byte("has "+secret), nil), &ai.MultipartToolResponse{Output: encode("has [REDACTED]")}},
		"parts":           {redacting, multipart(secret), parts("[REDACTED]")},
		"parts untouched": {redacting, multipart("nothing"), parts("nothing")},
		"feedback":        {telling, returning(7, nil), &ai.MultipartToolResponse{Output: object{"output": 7.0, "feedback": "a hint"}}},
	} {
		got, err := define(t, tt.reg, tt.tool).RunRawMultipart(t.Context(), input{})
		require.NoError(t, err, name)
		assert.Equal(t, tt.want, got, name)
	}
}
