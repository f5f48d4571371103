package hooks

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hooks/hooks/internal/text"
)

// Dispatched is an event with what came of it, as [WithRecorder] sees it.
type Dispatched struct {
	Registry *Registry
	Before   *Context // a copy of the event as it came in
	After    *Context // the event as the hooks left it; not to be changed
	Outcome  Outcome
	Err      error
}

// report hands the results to the run log, the logger and the observers.
func (d *dispatch) report() {
	results := d.out.Results
	if len(results) == 0 {
		return
	}
	if len(d.event) > maxEvent {
		event := text.Head(d.snap.redactor.String(d.event), maxEvent)
		for i := range results {
			results[i].Event = event
		}
	}
	d.r.log.add(d.stripe, results)
	if d.r.logger == nil && d.r.observers == nil {
		return
	}
	for i := range results {
		d.r.observe(d.ctx, &results[i])
	}
	d.clock.lap()
}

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
				slog.String("detail", res.Detail), slog.Duration("duration", res.Duration))
		}
	}
	for _, observer := range r.observers {
		r.watch("an observer failed", func() { observer(ctx, *res) })
	}
}

func (r *Registry) record(ctx context.Context, event Dispatched) {
	for _, recorder := range r.recorders {
		r.watch("a recorder failed", func() { recorder(ctx, event) })
	}
}

// watch calls a function of the host that only watches, and so must not be
// able to fail a dispatch.
func (r *Registry) watch(message string, f func()) {
	var err error
	defer func() {
		if err != nil {
			r.warn(message, err)
		}
	}()
	defer contain(&err)
	f()
}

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
	if p, ok := errors.AsType[*panicError](err); ok {
		attrs = append(attrs, "stack", redactor.String(p.stack))
	}
	r.logger.Warn(redactor.String(message), attrs...)
}

func (res *Result) failed() bool {
	return res.Verdict == VerdictNone && (res.Status == StatusError || res.Status == StatusBlocked)
}

// Counters sum up the runs of a hook in this process.
type Counters struct {
	Runs     int64         `json:"runs"`
	Blocks   int64         `json:"blocks"`
	Failures int64         `json:"failures"` // runs with no verdict
	Time     time.Duration `json:"time_ns"`
}

// A tally is one stripe's share of a hook's counters, alone in its cache line.
type tally struct {
	runs, blocks, failures, time atomic.Int64
	_                            [32]byte
}

func (t *tally) count(res *Result) {
	if res.Status == StatusBlocked {
		t.blocks.Add(1)
	}
	if res.failed() {
		t.failures.Add(1)
	}
}

func sum(tallies []tally) (c Counters) {
	for i := range tallies {
		t := &tallies[i]
		c.Runs += t.runs.Load()
		c.Blocks += t.blocks.Load()
		c.Failures += t.failures.Load()
		c.Time += time.Duration(t.time.Load())
	}
	return c
}
