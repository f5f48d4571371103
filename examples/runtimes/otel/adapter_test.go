package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

func Example() {
	main()
	// Output:
	// span "hook host:guard": ok, pass
	// span "hook host:guard": blocked, deny
	// span "hook host:guard": blocked, ask
	// map[hooks.blocks:2 hooks.duration:3 hooks.runs:3]
}

func TestTelemetry(t *testing.T) {
	exporter, reader := tracetest.NewInMemoryExporter(), metric.NewManualReader()
	traces := trace.NewTracerProvider(trace.WithSyncer(exporter))
	telemetry, err := Telemetry(traces, metric.NewMeterProvider(metric.WithReader(reader)))
	require.NoError(t, err)

	reg := hookstest.NewRegistry(t, telemetry)
	_, err = reg.Register(hooks.Hook{Name: "Advisory", Kind: hooks.KindPreTool})
	require.NoError(t, err)
	hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Pass())
	hookstest.Register(t, reg, hooks.Hook{OnFailure: hooks.FailureContinue}, hookstest.Crash())
	hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Deny("no"))

	ctx, caller := traces.Tracer("agent").Start(t.Context(), "turn")
	defer caller.End()
	_, out, err := hooks.BeforeTool(ctx, reg, hooks.ToolCall{Name: "shell"})
	require.ErrorIs(t, err, hooks.ErrBlocked)

	spans := exporter.GetSpans()
	require.Len(t, spans, 3)
	for i, want := range []struct {
		status, verdict string
		code            codes.Code
	}{{"ok", "pass", codes.Unset}, {"error", "none", codes.Error}, {"blocked", "deny", codes.Unset}} {
		span, res := spans[i], out.Results[i+1]
		assert.Equal(t, "hook "+res.HookID, span.Name)
		assert.Equal(t, caller.SpanContext(), span.Parent)
		assert.Equal(t, res.StartedAt, span.StartTime)
		assert.Equal(t, res.Duration, span.EndTime.Sub(span.StartTime))
		assert.Equal(t, "tool.shell", value(span, "hook.event"))
		assert.Equal(t, want.status, value(span, "hook.status"))
		assert.Equal(t, want.verdict, value(span, "hook.verdict"))
		assert.Equal(t, want.code, span.Status.Code)
	}

	counts, err := collect(ctx, reader)
	require.NoError(t, err)
	assert.Equal(t, map[string]int64{"hooks.runs": 3, "hooks.blocks": 1, "hooks.failures": 1, "hooks.duration": 3}, counts)
}
