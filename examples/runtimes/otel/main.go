// Otel reports tool calls and hook runs to OpenTelemetry, and prints what the
// SDK collected.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/hooks/hooks"
	otelhooks "github.com/hooks/hooks/contrib/otel"
	"github.com/hooks/hooks/examples/runtimes/internal/demo"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	spans, reader := tracetest.NewInMemoryExporter(), metric.NewManualReader()
	traces := trace.NewTracerProvider(trace.WithSyncer(spans))
	metrics := metric.NewMeterProvider(metric.WithReader(reader))
	reg, err := demo.Registry(otelhooks.Telemetry(otelhooks.Config{TracerProvider: traces, MeterProvider: metrics}))
	if err != nil {
		return err
	}
	defer reg.Close()

	turn, span := traces.Tracer("agent").Start(ctx, "turn")
	defer span.End()
	for _, args := range demo.Calls {
		// Two of the calls are blocked, as the spans will show.
		_, _ = hooks.DispatchTool(turn, reg, hooks.ToolCall{Name: "shell", Args: json.RawMessage(args)},
			func(ctx context.Context, call hooks.ToolCall) (string, error) { return demo.Shell(ctx, call.Args) })
	}

	for _, s := range spans.GetSpans() {
		fmt.Printf("span %q: %s\n", s.Name, cmp.Or(value(s, "hook.verdict"), value(s, "error.type"), "ran"))
	}
	counts, err := collect(ctx, reader)
	fmt.Println(counts)
	return err
}

func value(span tracetest.SpanStub, key attribute.Key) string {
	set := attribute.NewSet(span.Attributes...)
	v, _ := set.Value(key)
	return v.AsString()
}

// collect returns each counter's total and each histogram's number of samples.
func collect(ctx context.Context, reader metric.Reader) (map[string]int64, error) {
	var all metricdata.ResourceMetrics
	if err := reader.Collect(ctx, &all); err != nil {
		return nil, err
	}
	counts := map[string]int64{}
	for _, scope := range all.ScopeMetrics {
		for _, m := range scope.Metrics {
			switch data := m.Data.(type) {
			case metricdata.Sum[int64]:
				for _, point := range data.DataPoints {
					counts[m.Name] += point.Value
				}
			case metricdata.Histogram[float64]:
				for _, point := range data.DataPoints {
					counts[m.Name] += int64(point.Count)
				}
			}
		}
	}
	return counts, nil
}
