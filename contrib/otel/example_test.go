package otelhooks_test

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/hooks/hooks"
	otelhooks "github.com/hooks/hooks/contrib/otel"
)

func Example() {
	exporter := tracetest.NewInMemoryExporter()
	telemetry := otelhooks.Telemetry(otelhooks.Config{TracerProvider: trace.NewTracerProvider(trace.WithSyncer(exporter))})
	reg, err := hooks.New(telemetry, hooks.WithBuiltins(hooks.PermissionConfig{Deny: []string{"shell(sudo *)"}}))
	if err != nil {
		panic(err)
	}
	defer reg.Close()

	call := hooks.ToolCall{Name: "shell", Args: []byte(`{"command": "sudo ls"}`)}
	res, err := hooks.DispatchTool(context.Background(), reg, call, func(context.Context, hooks.ToolCall) (string, error) {
		return "ran", nil
	})
	fmt.Println(res.Outcome.Reply(res.Value, err))
	for _, span := range exporter.GetSpans() {
		fmt.Printf("%s: %s\n", span.Name, span.Status.Code)
	}
	// Output:
	// blocked by builtin:tool-permission-gate: denied by the rule shell(sudo *)
	// hook builtin:tool-permission-gate: Unset
	// execute_tool shell: Error
}
