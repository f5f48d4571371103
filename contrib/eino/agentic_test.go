package einohooks_test

import (
	"context"
	"testing"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	einohooks "github.com/hooks/hooks/contrib/eino"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
)

type agentic = *schema.AgenticMessage

// An agenticCaller is a model that calls "probe", and then says what it was shown.
type agenticCaller struct{}

func (agenticCaller) Generate(_ context.Context, history []agentic, _ ...model.Option) (agentic, error) {
	block := schema.NewContentBlock(&schema.FunctionToolCall{CallID: "call-1", Name: "probe", Arguments: "{}"})
	if result := history[len(history)-1].ContentBlocks[0].FunctionToolResult; result != nil {
		block = schema.NewContentBlock(&schema.AssistantGenText{Text: result.Content[0].Text.Text})
	}
	return &schema.AgenticMessage{Role: schema.AgenticRoleTypeAssistant, ContentBlocks: []*schema.ContentBlock{block}}, nil
}

func (m agenticCaller) Stream(ctx context.Context, history []agentic, _ ...model.Option) (*schema.StreamReader[agentic], error) {
	msg, err := m.Generate(ctx, history)
	return schema.StreamReaderFromArray([]agentic{msg}), err
}

func TestAnAgentOnAgenticMessagesIsGuarded(t *testing.T) {
	t.Parallel()
	for want, reg := range map[string]*hooks.Registry{
		"blocked by host:test: not call-1": adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { c.Block("not " + c.Tool().ID) }),
		"a summary":                        adaptertest.Replacing(t, "a summary"),
	} {
		a, err := adk.NewTypedChatModelAgent(t.Context(), &adk.TypedChatModelAgentConfig[agentic]{
			Name: "agent", Description: "An agent.", Model: agenticCaller{},
			ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: compose.ToolsNodeConfig{Tools: []tool.BaseTool{invokable(ran)}}},
			Handlers:    []adk.TypedChatModelAgentMiddleware[agentic]{einohooks.AgenticHandler(reg)},
		})
		require.NoError(t, err)
		events := adk.NewTypedRunner(adk.TypedRunnerConfig[agentic]{Agent: a}).Query(t.Context(), "Go.")
		var last agentic
		for event, ok := events.Next(); ok; event, ok = events.Next() {
			require.NoError(t, event.Err)
			last = event.Output.MessageOutput.Message
		}
		assert.Equal(t, want, last.ContentBlocks[0].AssistantGenText.Text)
	}
}
