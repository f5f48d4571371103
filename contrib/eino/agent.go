package einohooks

import (
	"context"

	"github.com/cloudwego/eino/adk"

	"github.com/hooks/hooks"
)

// Handler returns a handler that applies [Guard] to all the tools of an
// [adk.ChatModelAgent]. Put it last in Handlers, so that it covers the tools that
// the others add, such as those of the file system.
func Handler(reg *hooks.Registry) adk.ChatModelAgentMiddleware {
	return handler{&adk.BaseChatModelAgentMiddleware{}, reg}
}

type handler struct {
	*adk.BaseChatModelAgentMiddleware
	reg *hooks.Registry
}

func (h handler) BeforeAgent(
	ctx context.Context, run *adk.ChatModelAgentContext,
) (context.Context, *adk.ChatModelAgentContext, error) {
	guarded := *run
	guarded.Tools = Guard(h.reg, run.Tools...)
	return ctx, &guarded, nil
}
