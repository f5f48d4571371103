package einohooks

import (
	"context"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/schema"

	"github.com/hooks/hooks"
)

// AgenticHandler is [Handler] for an agent on [schema.AgenticMessage]. A tool that the
// model's provider runs, such as its web search or a remote MCP server, passes no hook.
func AgenticHandler(reg *hooks.Registry) adk.TypedChatModelAgentMiddleware[*schema.AgenticMessage] {
	return &agenticHandler{plain: Handler(reg)}
}

type agenticHandler struct {
	adk.TypedBaseChatModelAgentMiddleware[*schema.AgenticMessage]
	plain adk.ChatModelAgentMiddleware
}

func (h *agenticHandler) BeforeAgent(
	ctx context.Context, run *adk.ChatModelAgentContext,
) (context.Context, *adk.ChatModelAgentContext, error) {
	return h.plain.BeforeAgent(ctx, run)
}
