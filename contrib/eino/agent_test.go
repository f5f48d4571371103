package einohooks_test

import (
	"context"
	"strings"
	"testing"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	einohooks "github.com/hooks/hooks/contrib/eino"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
)

// A caller is a model that calls "probe" with these arguments, and then says
// what it was shown.
type caller string

func (args caller) Generate(_ context.Context, history []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	last := history[len(history)-1]
	if last.Role != schema.Tool {
		return calling("probe", string(args)), nil
	}
	shown := []string{last.Content}
	for _, part := range last.UserInputMultiContent {
		shown = append(shown, part.Text)
	}
	return schema.AssistantMessage(strings.Join(shown, ""), nil), nil
}

func (args caller) Stream(ctx context.Context, history []*schema.Message, _ ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	msg, err := args.Generate(ctx, history)
	return schema.StreamReaderFromArray([]*schema.Message{msg}), err
}

func (args caller) WithTools([]*schema.ToolInfo) (model.ToolCallingChatModel, error) {
	return args, nil
}

func calling(name, args string) *schema.Message {
	return schema.AssistantMessage("", []schema.ToolCall{{ID: "call-1", Function: schema.FunctionCall{Name: name, Arguments: args}}})
}

type checkpoints map[string][]byte

func (c checkpoints) Get(_ context.Context, id string) ([]byte, bool, error) {
	return c[id], c[id] != nil, nil
}

func (c checkpoints) Set(_ context.Context, id string, data []byte) error {
	c[id] = data
	return nil
}

// An agent runs or resumes one conversation.
type agent func(context.Context) (*schema.Message, error)

func newAgent(t *testing.T, stream bool, args caller, tools []tool.BaseTool) agent {
	t.Helper()
	loop, err := react.NewAgent(t.Context(), &react.AgentConfig{ToolCallingModel: args, ToolsConfig: compose.ToolsNodeConfig{Tools: tools}})
	require.NoError(t, err)
	graph, opts := loop.ExportGraph()
	chain, err := compose.NewChain[[]*schema.Message, *schema.Message]().AppendGraph(graph, opts...).
		Compile(t.Context(), compose.WithCheckPointStore(checkpoints{}))
	require.NoError(t, err)

	prompt, id := []*schema.Message{schema.UserMessage("Go.")}, compose.WithCheckPointID("test")
	return func(ctx context.Context) (*schema.Message, error) {
		if !stream {
			return chain.Invoke(ctx, prompt, id)
		}
		out, err := chain.Stream(ctx, prompt, id)
		if err != nil {
			return nil, err
		}
		return schema.ConcatMessageStream(out)
	}
}

// An adder is a handler that gives the agent a tool.
type adder struct {
	*adk.BaseChatModelAgentMiddleware
}

func (adder) BeforeAgent(ctx context.Context, run *adk.ChatModelAgentContext) (context.Context, *adk.ChatModelAgentContext, error) {
	run.Tools = append(run.Tools, invokable(ran))
	return ctx, run, nil
}

func TestHandlerGuardsToolsThatOthersAdd(t *testing.T) {
	t.Parallel()
	reg := adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { c.Block("not in " + c.SessionID) })
	a, err := adk.NewChatModelAgent(t.Context(), &adk.ChatModelAgentConfig{
		Name: "agent", Description: "An agent.", Model: caller("{}"),
		Handlers: []adk.ChatModelAgentMiddleware{adder{&adk.BaseChatModelAgentMiddleware{}}, einohooks.Handler(reg)},
	})
	require.NoError(t, err)

	ctx := hooks.Scope{SessionID: "chat"}.Context(t.Context())
	events := adk.NewRunner(ctx, adk.RunnerConfig{Agent: a}).Query(ctx, "Go.")
	var last string
	for event, ok := events.Next(); ok; event, ok = events.Next() {
		require.NoError(t, event.Err)
		last = event.Output.MessageOutput.Message.Content
	}
	assert.Equal(t, "blocked by host:test: not in chat", last)
}
