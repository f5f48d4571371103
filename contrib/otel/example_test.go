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
	reg, err := hooks.New(telemetry)
	if err != nil {
		panic(err)
	}
	defer reg.Close()
	_, err = reg.Handle(hooks.Hook{Name: "No sudo", Kind: hooks.KindPreTool, If: "shell(sudo *)"}, func(_ context.Context, c *hooks.Context) error {
		c.Block("sudo is not allowed")
		return nil
	})
	if err != nil {
		panic(err)
	}

	call := hooks.ToolCall{Name: "shell", Args: []byte(`{"command": "sudo ls"}`)}
	res, err := hooks.DispatchTool(context.Background(), reg, call, func(context.Context, hooks.ToolCall) (string, error) {
		return "ran", nil
	})
	fmt.Println(res.Outcome.Reply(res.Value, err))
	for _, span := range exporter.GetSpans() {
		fmt.Printf("%s: %s\n", span.Name, span.Status.Code)
	}
	// Output:
	// blocked by host:no-sudo: sudo is not allowed
	// hook host:no-sudo: Unset
	// execute_tool shell: Error
}
