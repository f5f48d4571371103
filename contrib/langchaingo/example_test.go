package langchaingohooks_test

import (
	"context"
	"fmt"

	"github.com/tmc/langchaingo/tools"

	"github.com/hooks/hooks"
	langchaingohooks "github.com/hooks/hooks/contrib/langchaingo"
)

func Example() {
	reg, err := hooks.New(hooks.WithBuiltins(hooks.PermissionConfig{Deny: []string{"calculator"}}))
	if err != nil {
		panic(err)
	}
	defer reg.Close()

	guarded := langchaingohooks.Guard(reg, tools.Calculator{}) // for an agent

	ctx := hooks.Scope{SessionID: "chat-1"}.Context(context.Background())
	observation, err := guarded[0].Call(ctx, "6 * 7")
	if err != nil {
		panic(err)
	}
	fmt.Println(observation)
	// Output: blocked by builtin:tool-permission-gate: denied by the rule calculator
}
