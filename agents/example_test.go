package agents_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
)

// Importing into a registry in memory is a live load at start-up.
func ExampleImport() {
	reg, err := hooks.New()
	if err != nil {
		log.Fatal(err)
	}
	defer reg.Close()

	done, err := agents.Import(reg, agents.ImportOptions{Agent: agents.Codex, File: "testdata/codex.json"})
	for _, h := range done.Added {
		fmt.Println(h.Kind, h.Match, h.Timeout, h.Dialect)
	}
	fmt.Println(err)
	// Output:
	// pre_tool ^Bash$ 30s codex
	// <nil>
}

func ExampleResponder_Respond() {
	reg, err := hooks.New(hooks.WithBuiltins(hooks.PermissionConfig{Deny: []string{"shell(sudo *)"}}))
	if err != nil {
		log.Fatal(err)
	}
	defer reg.Close()

	reply := agents.Responder{Registry: reg}.Respond(context.Background(), agents.Request{
		Agent: agents.Gemini,
		Stdin: strings.NewReader(`{"hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"sudo ls"}}`),
	})
	fmt.Println(reply.Exit, reply.Stderr)
	// Output: 2 blocked by builtin:tool-permission-gate: denied by the rule shell(sudo *) (`sudo ls`)
}
