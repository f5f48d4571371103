package main

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/hooks/hooks"
)

const scope = "github.com/hooks/hooks"

// Telemetry returns an option that reports each run of a hook as a span under
// the caller's, and as metrics.
func Telemetry(traces trace.TracerProvider, metrics metric.MeterProvider) (hooks.Option, error) {
	tracer, meter := traces.Tracer(scope), metrics.Meter(scope)
	runs, err1 := meter.Int64Counter("hooks.runs", metric.WithUnit("{run}"))
	blocks, err2 := meter.Int64Counter("hooks.blocks", metric.WithUnit("{run}"))
	failures, err3 := meter.Int64Counter("hooks.failures", metric.WithUnit("{run}"))
	duration, err4 := meter.Float64Histogram("hooks.duration", metric.WithUnit("s"),
		metric.WithExplicitBucketBoundaries(0.00001, 0.0001, 0.001, 0.01, 0.1, 1, 10))
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return nil, err
	}

	return hooks.WithObserver(func(ctx context.Context, res hooks.Result) {
		if res.Status == hooks.StatusSkipped || res.Status == hooks.StatusAdvisory {
			return // nothing ran
		}
		attrs := []attribute.KeyValue{
			attribute.String("hook.id", res.HookID),
			attribute.String("hook.kind", string(res.Kind)),
			attribute.String("hook.status", string(res.Status)),
			attribute.String("hook.verdict", res.Verdict.String()),
		}
		// The hook has ended, so its span is backdated. The model chooses the
		// tool's name, which keeps the event out of the metrics' attributes.
		ctx, span := tracer.Start(ctx, "hook "+res.HookID, trace.WithTimestamp(res.StartedAt), trace.WithAttributes(attrs...))
		defer span.End(trace.WithTimestamp(res.StartedAt.Add(res.Duration)))
		span.SetAttributes(attribute.String("hook.event", res.Event), attribute.String("hook.detail", res.Detail))

		with := metric.WithAttributes(attrs...)
		runs.Add(ctx, 1, with)
		duration.Record(ctx, res.Duration.Seconds(), with)
		if res.Status == hooks.StatusBlocked {
			blocks.Add(ctx, 1, with)
		}
		if res.Verdict == hooks.VerdictNone { // a deny is a hook at work, not a fault
			failures.Add(ctx, 1, with)
			span.SetStatus(codes.Error, res.Detail)
		}
	}), nil
}
