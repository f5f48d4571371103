// Package otelhooks reports tool calls and hook runs to OpenTelemetry.
//
//	reg, err := hooks.Open("hooks.json", otelhooks.Telemetry(otelhooks.Config{}))
//
// It watches the registry, and so works with every adapter. Spans are children of
// the span in the dispatch's context. Each is made after what it describes has
// ended, so spans that a tool or a hook starts are its siblings.
package otelhooks

import (
	"context"
	"errors"
	"slices"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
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

	// Attributes returns those of the host's choice, such as the tenant, for the context
	// of a dispatch. They go on every span and measurement as they are, so they should
	// have few values and no secret. It may be nil.
	Attributes func(context.Context) []attribute.KeyValue
}

const instrumentation = "github.com/hooks/hooks/contrib/otel"

// Telemetry returns an option that reports each tool call as the span
// "execute_tool <name>" and in the metric gen_ai.execute_tool.duration of the GenAI
// conventions. It reports each run of a hook as the span "hook <id>" and in the metrics
// hooks.runs, hooks.blocks, hooks.pauses, hooks.failures and hooks.duration. An error in
// making a metric goes to [otel.Handle].
func Telemetry(c Config) hooks.Option {
	if c.TracerProvider == nil {
		c.TracerProvider = otel.GetTracerProvider()
	}
	if c.MeterProvider == nil {
		c.MeterProvider = otel.GetMeterProvider()
	}
	tracer, meter := c.TracerProvider.Tracer(instrumentation), c.MeterProvider.Meter(instrumentation)
	calls, runs := newToolCalls(c, tracer, meter), newHookRuns(c, tracer, meter)
	record := func(ctx context.Context, e hooks.Dispatched) {
		calls.record(ctx, e)
		runs.countStop(ctx, e)
	}
	return both(hooks.WithRecorder(record), hooks.WithObserver(runs.observe))
}

// attributes returns the host's attributes and then ours, which so win over any of the same key.
func (c *Config) attributes(ctx context.Context, ours ...attribute.KeyValue) []attribute.KeyValue {
	if c.Attributes == nil {
		return ours
	}
	return slices.Concat(c.Attributes(ctx), ours)
}

// isPause reports whether an action was stopped only until a person answers: its ask is kept,
// or goes to the caller's own prompt, or the approver has interrupted the run with an error.
func isPause(err error) bool {
	blocked, ok := errors.AsType[*hooks.BlockedError](err)
	return ok && errors.Is(blocked, hooks.ErrNeedsApproval) &&
		(blocked.Key != "" || blocked.HandedOver || blocked.Unwrap() != nil)
}

// both is generic because what an option configures is not exported.
func both[Option ~func(S), S any](a, b Option) Option {
	return func(s S) {
		a(s)
		b(s)
	}
}
