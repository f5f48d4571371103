package otelhooks_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
	otelhooks "github.com/hooks/hooks/contrib/otel"
	"github.com/hooks/hooks/hookstest"
)

// A turn is a registry with telemetry, and a span of the host's.
type turn struct {
	ctx      context.Context
	reg      *hooks.Registry
	exporter *tracetest.InMemoryExporter
}

func newTurn(t *testing.T, c otelhooks.Config, opts ...hooks.Option) turn {
	exporter := tracetest.NewInMemoryExporter()
	c.TracerProvider = sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter))
	ctx, _ := c.TracerProvider.Tracer("host").Start(t.Context(), "turn")
	return turn{ctx, hookstest.NewRegistry(t, append(opts, otelhooks.Telemetry(c))...), exporter}
}

var call = hooks.ToolCall{
	ID: "call-1", Name: "shell", Args: []byte(`{"command":"ls"}`),
	Scope: hooks.Scope{SessionID: "chat", AgentID: "coder", UserEmail: "private@example.com"},
}

// toolSpan makes the call, and returns its one span.
func (u turn) toolSpan(t *testing.T, tool func() (any, error)) tracetest.SpanStub {
	t.Helper()
	_, _ = hooks.DispatchTool(u.ctx, u.reg, call, func(context.Context, hooks.ToolCall) (any, error) { return tool() })
	var found tracetest.SpanStubs
	for _, span := range u.exporter.GetSpans() {
		if span.Name == "execute_tool shell" {
			found = append(found, span)
		}
	}
	require.Len(t, found, 1)
	return found[0]
}

func attributes(span tracetest.SpanStub) map[string]string {
	all := map[string]string{}
	for _, a := range span.Attributes {
		all[string(a.Key)] = a.Value.AsString()
	}
	return all
}

func TestToolSpan(t *testing.T) {
	t.Parallel()
	u := newTurn(t, otelhooks.Config{})
	var ran time.Time
	span := u.toolSpan(t, func() (any, error) {
		ran = time.Now()
		return "private", nil
	})

	assert.Equal(t, trace.SpanKindInternal, span.SpanKind)
	assert.Equal(t, trace.SpanContextFromContext(u.ctx), span.Parent)
	assert.Equal(t, codes.Unset, span.Status.Code)
	assert.WithinRange(t, ran, span.StartTime, span.EndTime)
	assert.Equal(t, map[string]string{
		"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "shell", "gen_ai.tool.type": "function",
		"gen_ai.tool.call.id": "call-1", "gen_ai.conversation.id": "chat", "gen_ai.agent.name": "coder",
	}, attributes(span))
}

func TestContentOnRequest(t *testing.T) {
	t.Parallel()
	secret := adaptertest.Secret
	for want, result := range map[string]any{
		"a [REDACTED] \uFFFD":       "a " + secret + " \xff",
		"b [REDACTED]":              []byte("b " + secret),
		`{"lines":"c\n[REDACTED]"}`: map[string]any{"lines": "c\n" + secret},
	} {
		u := newTurn(t, otelhooks.Config{Arguments: true, Results: true})
		hookstest.Handle(t, u.reg, hooks.Hook{}, hookstest.Rewrite(`{"command":"pwd","password":"swordfish"}`))
		var ran time.Time
		span := u.toolSpan(t, func() (any, error) {
			ran = time.Now()
			return result, nil
		})
		assert.WithinRange(t, ran, span.StartTime, span.EndTime)
		assert.Equal(t, `{"command":"pwd","password":"[REDACTED]"}`, attributes(span)["gen_ai.tool.call.arguments"])
		assert.Equal(t, want, attributes(span)["gen_ai.tool.call.result"])
	}
}

func TestErrorType(t *testing.T) {
	t.Parallel()
	for want, tt := range map[string]struct {
		hook     hooks.Hook
		behavior hookstest.Behavior
		toolErr  error
	}{
		"blocked":        {behavior: hookstest.Deny("no")},
		"no_verdict":     {behavior: hookstest.Garbage()},
		"needs_approval": {behavior: hookstest.Ask("sure?")},
		"withheld":       {hook: hooks.Hook{Kind: hooks.KindPostTool, OnFailure: hooks.FailureBlock}, behavior: hookstest.Deny("no")},
		"tool_error":     {toolErr: errors.New("private")},
	} {
		u := newTurn(t, otelhooks.Config{Results: true})
		hookstest.Handle(t, u.reg, tt.hook, tt.behavior)
		span := u.toolSpan(t, func() (any, error) { return "private", tt.toolErr })
		assert.Equal(t, want, attributes(span)["error.type"])
		assert.Equal(t, codes.Error, span.Status.Code, want)
		assert.NotContains(t, span.Status.Description, "private", want)
		assert.NotContains(t, attributes(span), "gen_ai.tool.call.result", want)
	}
}

func TestHookRuns(t *testing.T) {
	t.Parallel()
	reader := metric.NewManualReader()
	u := newTurn(t, otelhooks.Config{MeterProvider: metric.NewMeterProvider(metric.WithReader(reader))})
	_, err := u.reg.Register(hooks.Hook{Name: "Advisory", Kind: hooks.KindPreTool})
	require.NoError(t, err)
	hookstest.Handle(t, u.reg, hooks.Hook{}, hookstest.Pass())
	hookstest.Register(t, u.reg, hooks.Hook{OnFailure: hooks.FailureContinue}, hookstest.Crash())
	hookstest.Handle(t, u.reg, hooks.Hook{}, hookstest.Deny("no"))
	_, out, err := hooks.BeforeTool(u.ctx, u.reg, call)
	require.ErrorIs(t, err, hooks.ErrBlocked)

	spans := u.exporter.GetSpans()
	require.Len(t, spans, 4, "three hooks and the tool")
	for i, want := range []struct {
		status, verdict string
		code            codes.Code
	}{{"ok", "pass", codes.Unset}, {"error", "none", codes.Error}, {"blocked", "deny", codes.Unset}} {
		span, res := spans[i], out.Results[i+1]
		assert.Equal(t, "hook "+res.HookID, span.Name)
		assert.Equal(t, trace.SpanContextFromContext(u.ctx), span.Parent)
		assert.Equal(t, res.StartedAt, span.StartTime)
		assert.Equal(t, res.Duration, span.EndTime.Sub(span.StartTime))
		assert.Subset(t, attributes(span), map[string]string{"hook.event": "tool.shell", "hook.status": want.status, "hook.verdict": want.verdict})
		assert.Equal(t, want.code, span.Status.Code)
	}

	assert.Equal(t, map[string]int64{"hooks.runs": 3, "hooks.blocks": 1, "hooks.failures": 1, "hooks.duration": 3}, counts(t, reader))
}

// counts returns how many measurements of each metric have all of these attributes.
func counts(t *testing.T, reader metric.Reader, want ...attribute.KeyValue) map[string]int64 {
	t.Helper()
	var collected metricdata.ResourceMetrics
	require.NoError(t, reader.Collect(t.Context(), &collected))
	counts := map[string]int64{}
	add := func(name string, has attribute.Set, n int64) {
		if !slices.ContainsFunc(want, func(a attribute.KeyValue) bool { return !slices.Contains(has.ToSlice(), a) }) {
			counts[name] += n
		}
	}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			for _, point := range data.DataPoints {
				add(m.Name, point.Attributes, point.Value)
			}
		case metricdata.Histogram[float64]:
			for _, point := range data.DataPoints {
				add(m.Name, point.Attributes, int64(point.Count))
			}
		}
	}
	return counts
}

func TestTheHostsAttributesAndTheToolsDuration(t *testing.T) {
	t.Parallel()
	reader := metric.NewManualReader()
	u := newTurn(t, otelhooks.Config{
		MeterProvider: metric.NewMeterProvider(metric.WithReader(reader)),
		Attributes: func(ctx context.Context) []attribute.KeyValue {
			return []attribute.KeyValue{attribute.String("tenant", hooks.ScopeFromContext(ctx).WorkspaceID)}
		},
	})
	u.ctx = hooks.Scope{WorkspaceID: "acme"}.Context(u.ctx)
	hookstest.Handle(t, u.reg, hooks.Hook{}, hookstest.Pass())
	u.toolSpan(t, func() (any, error) { return nil, assert.AnError })

	require.Len(t, u.exporter.GetSpans(), 2)
	for _, span := range u.exporter.GetSpans() {
		assert.Equal(t, "acme", attributes(span)["tenant"], span.Name)
	}
	assert.Equal(t, map[string]int64{"hooks.runs": 1, "hooks.duration": 1, "gen_ai.execute_tool.duration": 1},
		counts(t, reader, attribute.String("tenant", "acme")))
	assert.Equal(t, map[string]int64{"gen_ai.execute_tool.duration": 1},
		counts(t, reader, attribute.String("gen_ai.tool.name", "shell"), attribute.String("error.type", "tool_error")))
}

func TestAPauseIsNoBlock(t *testing.T) {
	t.Parallel()
	answering := func(err error) hooks.Option {
		return hooks.WithApprover(func(context.Context, hooks.Approval) (bool, error) { return false, err })
	}
	for name, tt := range map[string]struct {
		option hooks.Option
		metric string
		code   codes.Code
	}{
		"kept":          {hooks.WithApprovals(nil), "hooks.pauses", codes.Unset},
		"interrupted":   {answering(assert.AnError), "hooks.pauses", codes.Unset},
		"refused":       {answering(nil), "hooks.blocks", codes.Error},
		"nobody to ask": {nil, "hooks.blocks", codes.Error},
	} {
		reader := metric.NewManualReader()
		u := newTurn(t, otelhooks.Config{MeterProvider: metric.NewMeterProvider(metric.WithReader(reader))}, tt.option)
		hookstest.Handle(t, u.reg, hooks.Hook{}, hookstest.Ask("sure?"))
		assert.Equal(t, tt.code, u.toolSpan(t, nil).Status.Code, name)
		assert.Equal(t, map[string]int64{"hooks.runs": 1, "hooks.duration": 1, tt.metric: 1},
			counts(t, reader, attribute.String("hook.verdict", "ask")), name)
	}
}
