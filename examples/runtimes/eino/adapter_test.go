package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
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
	// paused at {"command":"git push"}: this publishes commits; approving
	// pretended to run ls
	// blocked by host:guard: no sudo
	// pretended to run git push
}

// Each of these offers a textTool through one of eino's other interfaces, and
// no other. The streams send a character at a time.
type (
	streamTool     struct{ base }
	partTool       struct{ base }
	partStreamTool struct{ base }
	base           struct{ text textTool }
)

func (b base) Info(ctx context.Context) (*schema.ToolInfo, error) { return b.text.Info(ctx) }

func (t streamTool) StreamableRun(ctx context.Context, args string, _ ...tool.Option) (*schema.StreamReader[string], error) {
	out, err := t.text.InvokableRun(ctx, args)
	return schema.StreamReaderFromArray(strings.Split(out, "")), err
}

func (t partTool) InvokableRun(ctx context.Context, args *schema.ToolArgument, _ ...tool.Option) (*schema.ToolResult, error) {
	out, err := t.text.InvokableRun(ctx, args.Text)
	return textPart(out), err
}

func (t partStreamTool) StreamableRun(ctx context.Context, args *schema.ToolArgument, _ ...tool.Option) (*schema.StreamReader[*schema.ToolResult], error) {
	out, err := streamTool(t).StreamableRun(ctx, args.Text)
	return schema.StreamReaderWithConvert(out, func(s string) (*schema.ToolResult, error) { return textPart(s), nil }), err
}

func textPart(s string) *schema.ToolResult {
	return &schema.ToolResult{Parts: parts{{Type: schema.ToolPartTypeText, Text: s}}}
}

var (
	shapes = map[string]func(textTool) tool.BaseTool{
		"invokable":           func(t textTool) tool.BaseTool { return t },
		"streamable":          func(t textTool) tool.BaseTool { return streamTool{base{t}} },
		"enhanced invokable":  func(t textTool) tool.BaseTool { return partTool{base{t}} },
		"enhanced streamable": func(t textTool) tool.BaseTool { return partStreamTool{base{t}} },
	}
	modes = map[string]func(context.Context, agent) (*schema.Message, error){"Invoke": invoke, "Stream": stream}

	shell  = textTool{"shell", demo.Shell}
	callLs = scripted{"shell", []string{`{"command":"ls"}`}}
)

func invoke(ctx context.Context, a agent) (*schema.Message, error) {
	return a.Invoke(ctx, prompt, compose.WithCheckPointID("test"))
}

func stream(ctx context.Context, a agent) (*schema.Message, error) {
	out, err := a.Stream(ctx, prompt, compose.WithCheckPointID("test"))
	if err != nil {
		return nil, err
	}
	return schema.ConcatMessageStream(out)
}

func lsAgent(t *testing.T, shell tool.BaseTool, guard compose.ToolMiddleware) agent {
	t.Helper()
	a, err := newAgent(t.Context(), callLs, shell, guard)
	require.NoError(t, err)
	return a
}

func TestRuntime(t *testing.T) {
	for shape, offer := range shapes {
		for mode, drive := range modes {
			t.Run(shape+"/"+mode, func(t *testing.T) {
				runtimetest.Check(t, func(ctx context.Context, r *hooks.Registry, p hookstest.Probe) (string, error) {
					a, err := newAgent(ctx, scripted{p.Name, []string{string(p.Args)}}, offer(textTool{p.Name, p.Run}), Middleware(r))
					if err != nil {
						return "", err
					}
					msg, err := drive(ctx, a)
					if err != nil {
						return "", err
					}
					return msg.Content, nil
				})
			})
		}
	}
}

// This is why Middleware fills every field.
func TestInvokableMiddlewareAloneMissesOtherTools(t *testing.T) {
	reg := hookstest.NewRegistry(t)
	hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Deny("no"))
	for shape, offer := range shapes {
		msg, err := invoke(t.Context(), lsAgent(t, offer(shell), compose.ToolMiddleware{Invokable: Middleware(reg).Invokable}))
		require.NoError(t, err)
		assert.Equal(t, shape != "invokable", msg.Content == "pretended to run ls", shape)
	}
}

func TestAskPausesAndResumes(t *testing.T) {
	for mode, drive := range modes {
		for shape, offer := range shapes {
			for approved, want := range map[bool]string{true: "pretended to run ls", false: "approval was refused: sure?"} {
				t.Run(shape+"/"+mode+"/"+want, func(t *testing.T) {
					reg := hookstest.NewRegistry(t, hooks.WithApprover(Approver))
					hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Ask("sure?"))
					ran := hookstest.NewSpy(t, reg, hooks.Hook{Kind: hooks.KindPostTool})
					a := lsAgent(t, offer(shell), Middleware(reg))

					_, err := drive(t.Context(), a)
					id, q, paused := question(err)
					require.True(t, paused, err)
					assert.Equal(t, "sure?", q.Reason)
					assert.Empty(t, ran.Seen())

					msg, err := drive(compose.ResumeWithData(t.Context(), id, Answer{q, approved}), a)
					require.NoError(t, err)
					assert.Contains(t, msg.Content, want)
					assert.Equal(t, approved, len(ran.Seen()) == 1)
				})
			}
		}
	}
}

func TestAnswerHoldsOnlyForItsArguments(t *testing.T) {
	reg := hookstest.NewRegistry(t, hooks.WithApprover(Approver))
	hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Ask("sure?"))
	a := lsAgent(t, shell, Middleware(reg))
	_, err := invoke(t.Context(), a)
	id, q, paused := question(err)
	require.True(t, paused, err)

	hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Rewrite(`{"command":"pwd"}`))
	_, err = invoke(compose.ResumeWithData(t.Context(), id, Answer{q, true}), a)
	_, q, paused = question(err)
	require.True(t, paused, err)
	assert.JSONEq(t, `{"command":"pwd"}`, string(q.Call.Args))
}

func TestHaltEndsTheTurn(t *testing.T) {
	reg := hookstest.NewRegistry(t)
	runtimetest.On(t, reg, hooks.Hook{Kind: hooks.KindPreTool}, func(c *hooks.Context) { c.Halt("over budget") })

	msg, err := invoke(t.Context(), lsAgent(t, shell, Middleware(reg)))
	require.NoError(t, err)
	assert.Equal(t, schema.Tool, msg.Role, "the model is not called again")
	assert.Contains(t, msg.Content, "over budget")
}

func TestToolErrorStaysAnError(t *testing.T) {
	failure := errors.New("no sandbox")
	broken := textTool{"shell", func(context.Context, json.RawMessage) (string, error) { return "", failure }}
	_, err := invoke(t.Context(), lsAgent(t, broken, Middleware(hookstest.NewRegistry(t))))
	assert.ErrorIs(t, err, failure)
}

// Eino does not tell a middleware which tool an alias stands for.
func TestHooksSeeAnAliasByItsOwnName(t *testing.T) {
	reg := hookstest.NewRegistry(t)
	spy := hookstest.NewSpy(t, reg, hooks.Hook{})
	node, err := compose.NewToolNode(t.Context(), &compose.ToolsNodeConfig{
		Tools:               []tool.BaseTool{shell},
		ToolAliases:         map[string]compose.ToolAliasConfig{"shell": {NameAliases: []string{"terminal"}}},
		ToolCallMiddlewares: []compose.ToolMiddleware{Middleware(reg)},
	})
	require.NoError(t, err)

	call := schema.ToolCall{ID: "1", Function: schema.FunctionCall{Name: "terminal", Arguments: "{}"}}
	_, err = node.Invoke(t.Context(), schema.AssistantMessage("", []schema.ToolCall{call}))
	require.NoError(t, err)
	require.Len(t, spy.Seen(), 1)
	assert.Equal(t, "terminal", spy.Seen()[0].Call.Name)
}
