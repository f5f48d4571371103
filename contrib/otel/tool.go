package otelhooks

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/hooks/hooks"
)

// toolCalls reports tool calls, each of which it hears of as two events.
type toolCalls struct {
	Config
	tracer   trace.Tracer
	duration metric.Float64Histogram
	running  running
}

func newToolCalls(c Config, tracer trace.Tracer, meter metric.Meter) *toolCalls {
	duration := made(meter.Float64Histogram("gen_ai.execute_tool.duration", metric.WithUnit("s"),
		metric.WithDescription("The time that a tool ran."),
		metric.WithExplicitBucketBoundaries(
			0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92)))
	return &toolCalls{Config: c, tracer: tracer, duration: duration}
}

// record makes a span that lasts for as long as the tool ran or, if the call
// was blocked, as the gates did.
func (t *toolCalls) record(ctx context.Context, e hooks.Dispatched) {
	now := time.Now()
	hooksBegan := now
	if len(e.Outcome.Results) > 0 {
		hooksBegan = e.Outcome.Results[0].StartedAt
	}
	switch {
	case e.After.Kind == hooks.KindPreTool && e.Err == nil:
		t.running.begin(keyOf(ctx, e.After.Tool()), now)
	case e.After.Kind == hooks.KindPreTool:
		t.span(ctx, e, hooksBegan, now)
	case e.After.Kind == hooks.KindPostTool:
		began, ok := t.running.end(keyOf(ctx, e.After.Tool()))
		if !ok || began.After(hooksBegan) {
			began = hooksBegan
		}
		t.span(ctx, e, began, hooksBegan)
		if ok {
			t.measure(ctx, e, hooksBegan.Sub(began))
		}
	}
}

// textOf masks a text of the event, and makes it UTF-8: an exporter drops the whole batch if one string is not.
func textOf(e hooks.Dispatched, s string) string {
	return strings.ToValidUTF8(e.Registry.Redact(s), "\uFFFD")
}

func (t *toolCalls) measure(ctx context.Context, e hooks.Dispatched, took time.Duration) {
	call := e.After.Tool()
	attrs := []attribute.KeyValue{
		attribute.String("gen_ai.tool.name", textOf(e, call.Name)),
		attribute.String("gen_ai.tool.type", "function"),
	}
	if failure := errorType(e); failure != "" {
		attrs = append(attrs, attribute.String("error.type", failure))
	}
	t.duration.Record(ctx, took.Seconds(), metric.WithAttributes(t.attributes(ctx, attrs...)...))
}

func (t *toolCalls) span(ctx context.Context, e hooks.Dispatched, start, end time.Time) {
	call := e.After.Tool()
	name := textOf(e, call.Name)
	attrs := t.attributes(ctx,
		attribute.String("gen_ai.operation.name", "execute_tool"),
		attribute.String("gen_ai.tool.name", name),
		attribute.String("gen_ai.tool.type", "function"),
	)
	for key, value := range map[string]string{
		"gen_ai.tool.call.id": call.ID, "gen_ai.conversation.id": call.SessionID, "gen_ai.agent.name": call.AgentID,
	} {
		if value != "" {
			attrs = append(attrs, attribute.String(key, value))
		}
	}
	_, span := t.tracer.Start(ctx, "execute_tool "+name,
		trace.WithSpanKind(trace.SpanKindInternal), trace.WithTimestamp(start), trace.WithAttributes(attrs...))
	defer span.End(trace.WithTimestamp(end))
	if !span.IsRecording() {
		return
	}

	if t.Arguments {
		span.SetAttributes(attribute.String("gen_ai.tool.call.arguments", textOf(e, string(call.Args))))
	}
	if failure := errorType(e); failure != "" {
		span.SetAttributes(attribute.String("error.type", failure))
		if !isPause(e.Err) {
			span.SetStatus(codes.Error, e.Outcome.Reason) // not the tool's error, which is a result
		}
	} else if t.Results {
		if text, ok := resultText(e.After.Result()); ok {
			span.SetAttributes(attribute.String("gen_ai.tool.call.result", textOf(e, text)))
		}
	}
}

func errorType(e hooks.Dispatched) string {
	switch {
	case errors.Is(e.Err, hooks.ErrWithheld):
		return "withheld"
	case errors.Is(e.Err, hooks.ErrNoVerdict):
		return "no_verdict"
	case errors.Is(e.Err, hooks.ErrNeedsApproval):
		return "needs_approval"
	case e.Err != nil:
		return "blocked"
	case e.After.ToolError() != nil:
		return "tool_error"
	}
	return ""
}

func resultText(result any) (string, bool) {
	switch result := result.(type) {
	case string:
		return result, true
	case []byte:
		return string(result), true
	}
	data, err := json.Marshal(result)
	return string(data), err == nil
}
