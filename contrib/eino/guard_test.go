package einohooks_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	einohooks "github.com/hooks/hooks/contrib/eino"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
	"github.com/hooks/hooks/hookstest"
)

type input struct {
	Command string `json:"command"`
}

type toolFunc = func(context.Context, input) (string, error)

func ran(_ context.Context, in input) (string, error) { return "ran " + in.Command, nil }

var info = &schema.ToolInfo{Name: "probe", ParamsOneOf: schema.NewParamsOneOfByParams(map[string]*schema.ParameterInfo{"command": {Type: schema.String}})}

func textPart(text string) schema.ToolOutputPart {
	return schema.ToolOutputPart{Type: schema.ToolPartTypeText, Text: text}
}

func resultOf(parts ...schema.ToolOutputPart) *schema.ToolResult {
	return &schema.ToolResult{Parts: parts}
}

// Each of these has one of eino's interfaces. The streams send a character at a time.

func invokable(run toolFunc) tool.BaseTool { return utils.NewTool(info, run) }

func streamable(run toolFunc) tool.BaseTool {
	return utils.NewStreamTool(info, func(ctx context.Context, in input) (*schema.StreamReader[string], error) {
		out, err := run(ctx, in)
		return schema.StreamReaderFromArray(strings.Split(out, "")), err
	})
}

func enhanced(run toolFunc) tool.BaseTool {
	return utils.NewEnhancedTool(info, func(ctx context.Context, in input) (*schema.ToolResult, error) {
		out, err := run(ctx, in)
		return resultOf(textPart(out)), err
	})
}

func enhancedStreamable(run toolFunc) tool.BaseTool {
	return utils.NewEnhancedStreamTool(info, func(ctx context.Context, in input) (*schema.StreamReader[*schema.ToolResult], error) {
		out, err := run(ctx, in)
		return schema.StreamReaderWithConvert(schema.StreamReaderFromArray(strings.Split(out, "")),
			func(s string) (*schema.ToolResult, error) { return resultOf(textPart(s)), nil }), err
	})
}

type builder func(*hooks.Registry, caller, toolFunc) agent

// inEveryWay runs a test for each interface, with Invoke and with Stream.
func inEveryWay(t *testing.T, test func(*testing.T, builder)) {
	t.Parallel()
	for name, offer := range map[string]func(toolFunc) tool.BaseTool{
		"invokable": invokable, "streamable": streamable, "enhanced": enhanced, "enhanced streamable": enhancedStreamable,
	} {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/stream=%v", name, stream), func(t *testing.T) {
				t.Parallel()
				test(t, func(reg *hooks.Registry, args caller, run toolFunc) agent {
					return newAgent(t, stream, args, einohooks.Guard(reg, offer(run)))
				})
			})
		}
	}
}

func TestRuntime(t *testing.T) {
	inEveryWay(t, func(t *testing.T, build builder) {
		hookstest.CheckRuntimeStrict(t, func(ctx context.Context, reg *hooks.Registry, p hookstest.Probe) (string, error) {
			msg, err := build(reg, caller(p.Args), func(ctx context.Context, in input) (string, error) {
				args, _ := json.Marshal(in)
				return p.Run(ctx, args)
			})(ctx)
			if err != nil {
				return "", err
			}
			return msg.Content, nil
		})
	})
}

// interruptOf returns the interrupt that a run has paused for.
func interruptOf(t *testing.T, err error) *compose.InterruptCtx {
	t.Helper()
	info, paused := compose.ExtractInterruptInfo(err)
	require.True(t, paused, err)
	require.Len(t, info.InterruptContexts, 1)
	return info.InterruptContexts[0]
}

func TestToolsOwnInterruptIsNoEnd(t *testing.T) {
	inEveryWay(t, func(t *testing.T, build builder) {
		reg := hookstest.NewRegistry(t)
		spy := hookstest.NewSpy(t, reg, hooks.Hook{Kind: hooks.KindPostTool})
		run := build(reg, "{}", func(ctx context.Context, _ input) (string, error) {
			if _, resumed, answer := tool.GetResumeContext[string](ctx); resumed {
				return answer, nil
			}
			return "", tool.Interrupt(ctx, "which one?")
		})

		_, err := run(t.Context())
		interrupt := interruptOf(t, err)
		assert.Equal(t, "which one?", interrupt.Info)
		assert.Empty(t, spy.Seen())

		msg, err := run(compose.ResumeWithData(t.Context(), interrupt.ID, "this one"))
		require.NoError(t, err)
		assert.Equal(t, "this one", msg.Content)
		require.Len(t, spy.Seen(), 1)
		assert.NoError(t, spy.Seen()[0].ToolErr)
	})
}

func answering(ctx context.Context, interrupt *compose.InterruptCtx, approved bool) context.Context {
	return compose.ResumeWithData(ctx, interrupt.ID, einohooks.Answer{To: interrupt.Info.(hooks.Approval), Approved: approved})
}

func TestAskPausesAndResumes(t *testing.T) {
	inEveryWay(t, func(t *testing.T, build builder) {
		for approved, want := range map[bool]string{true: "ran ls", false: "approval was refused: sure?"} {
			reg := hookstest.NewRegistry(t, hooks.WithApprover(einohooks.Approver))
			hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Ask("sure?"))
			run := build(reg, `{"command":"ls"}`, ran)

			_, err := run(t.Context())
			msg, err := run(answering(t.Context(), interruptOf(t, err), approved))
			require.NoError(t, err)
			assert.Contains(t, msg.Content, want)
		}
	})
}

func TestAnswerHoldsOnlyForItsArguments(t *testing.T) {
	t.Parallel()
	reg := hookstest.NewRegistry(t, hooks.WithApprover(einohooks.Approver))
	hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Ask("sure?"))
	run := newAgent(t, false, `{"command":"ls"}`, einohooks.Guard(reg, invokable(ran)))
	_, err := run(t.Context())

	hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Rewrite(`{"command":"pwd"}`))
	_, err = run(answering(t.Context(), interruptOf(t, err), true))
	assert.JSONEq(t, `{"command":"pwd"}`, string(interruptOf(t, err).Info.(hooks.Approval).Call.Args))
}

func TestHaltEndsTheTurn(t *testing.T) {
	inEveryWay(t, func(t *testing.T, build builder) {
		reg := adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { c.Halt("over budget") })
		msg, err := build(reg, "{}", ran)(t.Context())
		require.NoError(t, err)
		assert.Equal(t, schema.Tool, msg.Role, "the model is not called again")
	})
}

func TestToolErrorStaysAnError(t *testing.T) {
	inEveryWay(t, func(t *testing.T, build builder) {
		failure := errors.New("no sandbox")
		_, err := build(adaptertest.Redacting(t), "{}", func(context.Context, input) (string, error) { return "", failure })(t.Context())
		assert.ErrorIs(t, err, failure)
	})
}

func TestHooksSeeThroughAliases(t *testing.T) {
	t.Parallel()
	reg := hookstest.NewRegistry(t)
	spy := hookstest.NewSpy(t, reg, hooks.Hook{})
	node, err := compose.NewToolNode(t.Context(), &compose.ToolsNodeConfig{
		Tools:       einohooks.Guard(reg, invokable(ran)),
		ToolAliases: map[string]compose.ToolAliasConfig{"probe": {NameAliases: []string{"other"}, ArgumentsAliases: map[string][]string{"command": {"line"}}}},
	})
	require.NoError(t, err)
	_, err = node.Invoke(t.Context(), calling("other", `{"line":"ls"}`))
	require.NoError(t, err)
	assert.Equal(t, hooks.ToolCall{ID: "call-1", Name: "probe", Args: []byte(`{"command":"ls"}`)}, spy.Seen()[0].Call)
}

func TestBytesAreShownAsBytes(t *testing.T) {
	t.Parallel()
	call := func(inner tool.BaseTool) string {
		out, err := einohooks.Guard(adaptertest.Redacting(t), inner)[0].(tool.InvokableTool).InvokableRun(t.Context(), "{}")
		require.NoError(t, err)
		return out
	}
	var got []byte
	out := call(utils.NewTool(info, func(context.Context, input) ([]byte, error) { return []byte("found " + adaptertest.Secret), nil }))
	require.NoError(t, json.Unmarshal([]byte(out), &got))
	assert.Equal(t, "found [REDACTED]", string(got))

	// With no underscore, this one is valid base64.
	quoted := `"AKIA` + strings.Repeat("Q7ZX", 4) + `"`
	assert.Equal(t, `"[REDACTED]"`, call(invokable(func(context.Context, input) (string, error) { return quoted, nil })))
}

func TestEveryPartPassesThroughHooks(t *testing.T) {
	t.Parallel()
	data := func(s string) schema.MessagePartCommon {
		return schema.MessagePartCommon{Base64Data: new(base64.StdEncoding.EncodeToString([]byte(s))), MIMEType: "text/plain"}
	}
	image := schema.ToolOutputPart{Type: schema.ToolPartTypeImage, Image: &schema.ToolOutputImage{MessagePartCommon: data("\x89PNG")}}
	file := func(s string) schema.ToolOutputPart {
		return schema.ToolOutputPart{Type: schema.ToolPartTypeFile, File: &schema.ToolOutputFile{MessagePartCommon: data(s)}}
	}
	secret := adaptertest.Secret
	inner := utils.NewEnhancedStreamTool(info, func(context.Context, input) (*schema.StreamReader[*schema.ToolResult], error) {
		return schema.StreamReaderFromArray([]*schema.ToolResult{
			resultOf(image, textPart(secret[:9])), nil, resultOf(textPart(secret[9:]), image, file("has "+secret)),
		}), nil
	})
	call := func(reg *hooks.Registry) *schema.ToolResult {
		got, err := einohooks.Guard(reg, inner)[0].(tool.EnhancedInvokableTool).InvokableRun(t.Context(), &schema.ToolArgument{Text: "{}"})
		require.NoError(t, err)
		return got
	}

	assert.Equal(t, resultOf(image, textPart(secret), image, file("has "+secret)), call(nil))
	assert.Equal(t, resultOf(image, textPart("[REDACTED]"), image, file("has [REDACTED]")), call(adaptertest.Redacting(t)))
	assert.Equal(t, resultOf(image), call(adaptertest.Replacing(t, resultOf(image))))
	assert.Contains(t, call(adaptertest.Replacing(t, resultOf(schema.ToolOutputPart{Type: "image"}))).Parts[0].Text, "withheld")
}
