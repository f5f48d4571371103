package hooks

import (
	"context"
	"errors"
	"fmt"

	"github.com/hooks/hooks/internal/background"
)

// enqueue runs a hook off the dispatch path, on a copy of the event. Its
// result goes to the run log alone.
func (d *dispatch) enqueue(e *entry) {
	c, err := d.c.fork()
	if e.Job != nil && d.ctx.Err() != nil {
		err = fmt.Errorf("the job was not started: %w", context.Cause(d.ctx))
	}
	if err == nil {
		r, sub := d.r, &dispatch{r: d.r, snap: d.snap, kind: d.kind, c: c, single: true}
		err = r.background.Add(d.ctx, func(parent context.Context) {
			var stop func()
			sub.ctx, stop = r.untilClosed(parent)
			defer stop()
			sub.alone(e)
		})
		if errors.Is(err, background.ErrClosed) {
			err = ErrClosed
		}
	}
	if err != nil {
		start, took := d.clock.lap()
		d.apply(e, d.args, err, start, took)
	}
}

// alone runs one hook whose answer changes nothing.
func (d *dispatch) alone(e *entry) {
	c := d.c
	d.event, d.scope, d.args, d.stripe = c.Event, c.Scope, c.tool.args, d.r.log.stripe()
	d.clock.start(&d.r.epoch)
	err := context.Cause(d.r.life) // what still waits at a shutdown never starts
	if err == nil {
		err = invoke(d.ctx, e.exec, c)
	}
	start, took := d.clock.lap()
	d.apply(e, d.args, err, start, took)
	d.report()
}

// untilClosed returns a context that also ends when the registry does.
func (r *Registry) untilClosed(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(r.life, func() { cancel(ErrClosed) })
	return ctx, func() {
		detach()
		cancel(nil)
	}
}
