package langchaingohooks_test

import (
	"context"
	"fmt"

	"github.com/tmc/langchaingo/tools"

	"github.com/hooks/hooks"
	langchaingohooks "github.com/hooks/hooks/contrib/langchaingo"
)

func Example() {
	reg, err := hooks.New()
	if err != nil {
		panic(err)
	}
	defer reg.Close()
	_, err = reg.Handle(hooks.Hook{Name: "No math", Kind: hooks.KindPreTool, Match: "calculator"}, func(_ context.Context, c *hooks.Context) error {
		c.Block("work it out yourself")
		return nil
	})
	if err != nil {
		panic(err)
	}

	guarded := langchaingohooks.Guard(reg, tools.Calculator{}) // for an agent

	ctx := hooks.Scope{SessionID: "chat-1"}.Context(context.Background())
	observation, err := guarded[0].Call(ctx, "6 * 7")
	if err != nil {
		panic(err)
	}
	fmt.Println(observation)
	// Output: blocked by host:no-math: work it out yourself
}
