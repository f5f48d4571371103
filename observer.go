package hooks

import (
	"context"
	"errors"
	"log/slog"

	"github.com/hooks/hooks/internal/loop/hostcode"
)

// Dispatched is an event with what came of it, as [WithRecorder] sees it.
type Dispatched struct {
	Registry *Registry
	Before   *Context // a copy of the event as it came in
	After    *Context // the event as the hooks left it; not to be changed
	Outcome  Outcome
	Err      error
}

// observe shows one result to the logger and the observers.
func (r *Registry) observe(ctx context.Context, res *Result) {
	if r.logger != nil {
		level := slog.LevelDebug
		switch {
		case res.failed():
			level = slog.LevelWarn
		case res.Verdict == VerdictDeny || res.Status == StatusBlocked:
			level = slog.LevelInfo
		}
		if r.logger.Enabled(ctx, level) {
			r.logger.LogAttrs(ctx, level, "hook ran",
				slog.String("hook", res.HookID), slog.String("event", r.load().redactor.String(res.Event)),
				slog.String("status", string(res.Status)), slog.String("verdict", res.Verdict.String()),
				slog.String("detail", r.Redact(res.Detail)), slog.Duration("duration", res.Duration))
		}
	}
	for _, observer := range r.observers {
		r.watch("an observer failed", func() { observer(ctx, *res) })
	}
}

// keepInput returns the event as it came in, for the recorders.
func (d *dispatch) keepInput() *Context {
	defer d.clock.Skip()
	input, err := d.c.fork()
	if err != nil {
		d.r.warn("the recorders get the event without its payload and result", err)
		input = &Context{Kind: d.c.Kind, Event: d.c.Event, Scope: d.c.Scope, tool: d.c.tool}
		input.tool.result = nil
	}
	return input
}

// record shows the recorders what came of an event.
func (d *dispatch) record(input *Context, err error) {
	ctx, event := d.ctx, Dispatched{Registry: d.r, Before: input, After: d.c, Outcome: d.out, Err: err}
	for _, recorder := range d.r.recorders {
		d.r.watch("a recorder failed", func() { recorder(ctx, event) })
	}
	d.clock.Skip()
}

// watch calls a function of the host that only watches, and so must not be
// able to fail a dispatch.
func (r *Registry) watch(message string, f func()) {
	if err := hostcode.Call(func() error { f(); return nil }); err != nil {
		r.warn(message, err)
	}
}

// warn logs what went wrong beside a dispatch. The error may be nil.
func (r *Registry) warn(message string, err error) {
	if r.logger == nil {
		return
	}
	redactor := r.load().redactor
	if err == nil {
		r.logger.Warn(redactor.String(message))
		return
	}
	attrs := []any{"error", redactor.String(err.Error())}
	if p, ok := errors.AsType[*hostcode.Panic](err); ok {
		attrs = append(attrs, "stack", redactor.String(p.Stack))
	}
	r.logger.Warn(redactor.String(message), attrs...)
}
