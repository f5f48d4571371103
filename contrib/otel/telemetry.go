// Package otelhooks reports tool calls and hook runs to OpenTelemetry.
//
//	reg, err := hooks.Open("hooks.json", otelhooks.Telemetry(otelhooks.Config{}))
//
// It watches the registry, and so works with every adapter. Spans are children of
// the span in the dispatch's context. Each is made after what it describes has
// ended, so spans that a tool or a hook starts are its siblings.
package otelhooks

import (
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/hooks/hooks"
)

// A Config says where telemetry goes, and what it holds. The zero value uses the
// global providers, and records nothing that a tool was given or returned.
type Config struct {
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider

	// Arguments and Results add to a tool's span what it ran with, and what the
	// hooks left of its result. Both are redacted, but may still be sensitive.
	Arguments, Results bool
}

const instrumentation = "github.com/hooks/hooks/contrib/otel"

// Telemetry returns an option that reports each tool call as the span
// "execute_tool <name>" of the GenAI conventions, and each run of a hook as the
// span "hook <id>" and in the metrics hooks.runs, hooks.blocks, hooks.failures
// and hooks.duration. An error in making a metric goes to [otel.Handle].
func Telemetry(c Config) hooks.Option {
	if c.TracerProvider == nil {
		c.TracerProvider = otel.GetTracerProvider()
	}
	if c.MeterProvider == nil {
		c.MeterProvider = otel.GetMeterProvider()
	}
	tracer := c.TracerProvider.Tracer(instrumentation)
	calls := &toolCalls{tracer: tracer, arguments: c.Arguments, results: c.Results}
	runs := newHookRuns(tracer, c.MeterProvider.Meter(instrumentation))
	return both(hooks.WithRecorder(calls.record), hooks.WithObserver(runs.observe))
}

// both is generic because what an option configures is not exported.
func both[Option ~func(S), S any](a, b Option) Option {
	return func(s S) {
		a(s)
		b(s)
	}
}
