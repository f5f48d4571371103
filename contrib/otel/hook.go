package otelhooks

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/hooks/hooks"
)

// hookRuns reports the runs of hooks.
type hookRuns struct {
	Config
	tracer                         trace.Tracer
	runs, blocks, pauses, failures metric.Int64Counter
	duration                       metric.Float64Histogram
}

func newHookRuns(c Config, tracer trace.Tracer, meter metric.Meter) *hookRuns {
	counter := func(name, description string) metric.Int64Counter {
		return made(meter.Int64Counter(name, metric.WithUnit("{run}"), metric.WithDescription(description)))
	}
	return &hookRuns{
		Config:   c,
		tracer:   tracer,
		runs:     counter("hooks.runs", "Runs of hooks."),
		blocks:   counter("hooks.blocks", "Runs that stopped the action."),
		pauses:   counter("hooks.pauses", "Runs that left the action to a person's answer."),
		failures: counter("hooks.failures", "Runs with no verdict."),
		duration: made(meter.Float64Histogram("hooks.duration", metric.WithUnit("s"),
			metric.WithDescription("The time of a run."),
			metric.WithExplicitBucketBoundaries(0.00001, 0.0001, 0.001, 0.01, 0.1, 1, 10))),
	}
}

// made returns an instrument, which can be used even if it came with an error.
func made[Instrument any](instrument Instrument, err error) Instrument {
	if err != nil {
		otel.Handle(err)
	}
	return instrument
}

func (h *hookRuns) attributesOf(ctx context.Context, res *hooks.Result) []attribute.KeyValue {
	return h.attributes(ctx,
		attribute.String("hook.id", res.HookID),
		attribute.String("hook.kind", string(res.Kind)),
		attribute.String("hook.status", string(res.Status)),
		attribute.String("hook.verdict", res.Verdict.String()),
	)
}

// countStop counts the run that has stopped an action. Only the event as a whole tells a pause from a block.
func (h *hookRuns) countStop(ctx context.Context, e hooks.Dispatched) {
	counter := h.blocks
	if isPause(e.Err) {
		counter = h.pauses
	}
	for _, res := range e.Outcome.Results {
		if res.Status == hooks.StatusBlocked {
			counter.Add(ctx, 1, metric.WithAttributes(h.attributesOf(ctx, &res)...))
		}
	}
}

func (h *hookRuns) observe(ctx context.Context, res hooks.Result) {
	if res.Status == hooks.StatusSkipped || res.Status == hooks.StatusAdvisory {
		return // nothing ran
	}
	attrs := h.attributesOf(ctx, &res)
	ctx, span := h.tracer.Start(ctx, "hook "+res.HookID, trace.WithTimestamp(res.StartedAt),
		trace.WithAttributes(attrs...))
	defer span.End(trace.WithTimestamp(res.StartedAt.Add(res.Duration)))
	// The model chooses the tool's name, which keeps the event out of the metrics.
	span.SetAttributes(attribute.String("hook.event", res.Event), attribute.String("hook.detail", res.Detail))

	with := metric.WithAttributes(attrs...)
	h.runs.Add(ctx, 1, with)
	h.duration.Record(ctx, res.Duration.Seconds(), with)
	if res.Verdict == hooks.VerdictNone { // a deny is a hook at work, not an error
		h.failures.Add(ctx, 1, with)
		span.SetStatus(codes.Error, res.Detail)
	}
}
