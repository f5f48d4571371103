package langchaingohooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tmc/langchaingo/agents"
	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms/fake"
	"github.com/tmc/langchaingo/schema"
	"github.com/tmc/langchaingo/tools"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
	langchaingohooks "github.com/hooks/hooks/contrib/langchaingo"
	"github.com/hooks/hooks/hookstest"
)

type probe func(ctx context.Context, input string) (string, error)

func (probe) Name() string        { return "probe" }
func (probe) Description() string { return "A probe." }

func (p probe) Call(ctx context.Context, input string) (string, error) { return p(ctx, input) }

var echo = probe(func(_ context.Context, input string) (string, error) { return "ran " + input, nil })

// observe has an agent call "probe" once, and returns what it was shown.
func observe(ctx context.Context, input string, all ...tools.Tool) (string, error) {
	llm := fake.NewFakeLLM([]string{"Action: probe\nAction Input: " + input, "Final Answer: done"})
	executor := agents.NewExecutor(agents.NewOneShotAgent(llm, all), agents.WithReturnIntermediateSteps())
	out, err := chains.Call(ctx, executor, map[string]any{"input": "Go."})
	if err != nil {
		return "", err
	}
	return out["intermediateSteps"].([]schema.AgentStep)[0].Observation, nil
}

func TestRuntime(t *testing.T) {
	t.Parallel()
	type input struct {
		Command string `json:"command"`
	}
	hookstest.CheckRuntimeStrict(t, func(ctx context.Context, reg *hooks.Registry, p hookstest.Probe) (string, error) {
		tool := probe(func(ctx context.Context, text string) (string, error) { return p.Run(ctx, json.RawMessage(text)) })
		return observe(ctx, string(p.Args), langchaingohooks.GuardJSON[input](reg, tool))
	})
}

func TestRulesReadText(t *testing.T) {
	t.Parallel()
	reg := hookstest.NewRegistry(t,
		hooks.WithToolAlias("probe", "shell", map[string]string{"input": "command"}),
		hooks.WithBuiltins(hooks.PermissionConfig{Deny: []string{"shell(sudo *)"}}))
	for input, want := range map[string]string{
		"ls":                                "^ran ls$",
		"sudo ls":                           "^blocked by .*sudo",
		`{"command":"ls","x":"$(sudo ls)"}`: "^blocked by ",
	} {
		got, err := observe(t.Context(), input, langchaingohooks.Guard(reg, echo)...)
		require.NoError(t, err)
		assert.Regexp(t, want, got)
	}
}

func TestRewriteOfText(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		`{"input":"a \"<b>\""}`:        `ran a "<b>"`,
		`{"command":"pwd"}`:            "the tool did not run",
		`{"Input":"pwd"}`:              "the tool did not run",
		`{"input":1}`:                  "the tool did not run",
		`{"input":"ls","flag":"safe"}`: "the tool did not run",
	} {
		reg := hookstest.NewRegistry(t)
		hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Rewrite(args))
		got, err := observe(t.Context(), "ls", langchaingohooks.Guard(reg, echo)...)
		require.NoError(t, err)
		assert.Contains(t, got, want, args)
	}
}

func TestToolGetsTheTextThatWasJudged(t *testing.T) {
	t.Parallel()
	var judged string
	reg := adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { judged = c.Arg("input") })
	got, err := langchaingohooks.Guard(reg, echo)[0].Call(t.Context(), "not \xff UTF-8")
	require.NoError(t, err)
	assert.Equal(t, "ran "+judged, got)
}

func TestWhatEndsTheRun(t *testing.T) {
	t.Parallel()
	reg := adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { c.Halt("over budget") })
	_, err := observe(t.Context(), "ls", langchaingohooks.Guard(reg, echo)...)
	assert.ErrorIs(t, err, langchaingohooks.ErrHalted)
	assert.ErrorContains(t, err, "over budget")

	failure := errors.New("no sandbox")
	broken := probe(func(context.Context, string) (string, error) { return "", failure })
	_, err = observe(t.Context(), "ls", langchaingohooks.Guard(adaptertest.Redacting(t), broken)...)
	assert.ErrorIs(t, err, failure)
}
