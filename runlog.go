package hooks

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/hostcode"
	"github.com/hooks/hooks/internal/runlog"
	"github.com/hooks/hooks/internal/text"
)

// logName is the run log's file, beside hooks.json.
const logName = "hooks_runs.json"

// A RunFilter selects records of the run log. The zero value selects all.
type RunFilter struct {
	Kind   Kind
	HookID string
	Status Status
	Limit  int

	SessionID, CallID string
}

// Runs returns records of the run log, newest first. They include those that
// other processes have saved.
//
// The log keeps the newest 100 records, or as many as [WithRunLogSize] says. It
// is saved to hooks_runs.json, beside hooks.json, within a second and on Close.
// A log that cannot be saved or is damaged never fails a dispatch.
func (r *Registry) Runs(f RunFilter) []Result {
	if known, err := ParseKind(string(f.Kind)); err == nil {
		f.Kind = known
	}
	runs := slices.DeleteFunc(r.log.All(), func(res Result) bool {
		return f.Kind != "" && res.Kind != f.Kind || f.HookID != "" && res.HookID != f.HookID || f.Status != "" && res.Status != f.Status ||
			f.SessionID != "" && res.SessionID != r.label(f.SessionID) || f.CallID != "" && res.CallID != r.label(f.CallID)
	})
	if f.Limit > 0 && len(runs) > f.Limit {
		runs = runs[:f.Limit]
	}
	return runs
}

// label returns an id as the run log holds it.
func (r *Registry) label(id string) string { return text.Head(r.Redact(id), maxEvent) }

func (r *Registry) openLog() {
	config := runlog.Config[Result]{
		Size: r.logSize, Warn: r.warn,
		Started: func(res Result) time.Time { return res.StartedAt },
		Redact: func(res *Result) {
			res.Event, res.SessionID, res.CallID = r.Redact(res.Event), r.label(res.SessionID), r.label(res.CallID)
		},
	}
	if r.logDir != "" {
		config.Path = filepath.Join(r.logDir, logName)
	}
	r.log.Init(config)
}

// Dispatched is an event with what came of it, as [WithRecorder] sees it.
type Dispatched struct {
	Registry *Registry
	Before   *Context // a copy of the event as it came in
	After    *Context // the event as the hooks left it; not to be changed
	Outcome  Outcome
	Err      error
}

// noteRules keeps what the rules had to say in the result at n. Each shadow rule
// gets a result of its own.
func (d *dispatch) noteRules(n int, a *answer) {
	note := func(n int, rule string) {
		if rule != "" && d.snap.audit != nil {
			if d.rules == nil {
				d.rules = map[int]string{}
			}
			d.rules[n] = rule
		}
	}
	note(n, a.rule)
	for _, would := range a.shadows {
		res := d.out.Results[n]
		res.Status, res.Verdict, res.Shadow, res.Duration = StatusOK, verdictOf(would.Decision), true, 0
		if res.Detail = text.Head(d.snap.ownView().masker(d.args).String(would.Reason), maxDetail); res.Verdict == VerdictDeny {
			res.Status = StatusError
		}
		note(len(d.out.Results), would.Rule)
		d.out.Results = append(d.out.Results, res)
	}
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
	d.r.log.Add(d.stripe, results)
	if d.r.logger == nil && d.r.observers == nil {
		return
	}
	for i := range results {
		d.r.observe(d.ctx, &results[i])
	}
	d.clock.Skip()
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
				slog.String("detail", res.Detail), slog.Duration("duration", res.Duration))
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
