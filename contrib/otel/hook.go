package otelhooks

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/hooks/hooks"
)

// hookRuns reports the runs of hooks.
type hookRuns struct {
	tracer                 trace.Tracer
	runs, blocks, failures metric.Int64Counter
	duration               metric.Float64Histogram
}

func newHookRuns(tracer trace.Tracer, meter metric.Meter) hookRuns {
	runs, err1 := meter.Int64Counter("hooks.runs", metric.WithUnit("{run}"), metric.WithDescription("Runs of hooks."))
	blocks, err2 := meter.Int64Counter("hooks.blocks", metric.WithUnit("{run}"),
		metric.WithDescription("Runs that stopped the action."))
	failures, err3 := meter.Int64Counter("hooks.failures", metric.WithUnit("{run}"),
		metric.WithDescription("Runs with no verdict."))
	duration, err4 := meter.Float64Histogram("hooks.duration", metric.WithUnit("s"),
		metric.WithDescription("The time of a run."),
		metric.WithExplicitBucketBoundaries(0.00001, 0.0001, 0.001, 0.01, 0.1, 1, 10))
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		otel.Handle(err)
	}
	return hookRuns{tracer, runs, blocks, failures, duration}
}

func (h hookRuns) observe(ctx context.Context, res hooks.Result) {
	if res.Status == hooks.StatusSkipped || res.Status == hooks.StatusAdvisory {
		return // nothing ran
	}
	attrs := []attribute.KeyValue{
		attribute.String("hook.id", res.HookID),
		attribute.String("hook.kind", string(res.Kind)),
		attribute.String("hook.status", string(res.Status)),
		attribute.String("hook.verdict", res.Verdict.String()),
	}
	ctx, span := h.tracer.Start(ctx, "hook "+res.HookID, trace.WithTimestamp(res.StartedAt),
		trace.WithAttributes(attrs...))
	defer span.End(trace.WithTimestamp(res.StartedAt.Add(res.Duration)))
	// The model chooses the tool's name, which keeps the event out of the metrics.
	span.SetAttributes(attribute.String("hook.event", res.Event), attribute.String("hook.detail", res.Detail))

	with := metric.WithAttributes(attrs...)
	h.runs.Add(ctx, 1, with)
	h.duration.Record(ctx, res.Duration.Seconds(), with)
	if res.Status == hooks.StatusBlocked {
		h.blocks.Add(ctx, 1, with)
	}
	if res.Verdict == hooks.VerdictNone { // a deny is a hook at work, not an error
		h.failures.Add(ctx, 1, with)
		span.SetStatus(codes.Error, res.Detail)
	}
}
