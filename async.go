package hooks

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	maxQueued  = 256
	maxRunning = 8

	// abandonWait is how long cancelled work gets to leave its record.
	abandonWait = 200 * time.Millisecond
)

var errQueueFull = errors.New("256 async hooks are waiting already: make them faster or fewer")

// backgroundKey marks the context of async work with its *Registry.
type backgroundKey struct{}

// enqueue runs a hook off the dispatch path, on a copy of the event. Its
// result goes to the run log alone.
func (d *dispatch) enqueue(e *entry) {
	c, err := d.c.fork()
	if e.Job != nil && d.ctx.Err() != nil {
		err = fmt.Errorf("the job was not started: %w", context.Cause(d.ctx))
	}
	if err == nil {
		r, sub := d.r, &dispatch{r: d.r, snap: d.snap, kind: d.kind, c: c, single: true}
		parent := context.WithValue(context.WithoutCancel(d.ctx), backgroundKey{}, r)
		err = r.background.add(func() {
			var stop func()
			sub.ctx, stop = r.untilClosed(parent)
			defer stop()
			sub.alone(e)
		})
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

// A queue runs tasks in order of arrival, a few at a time. It has goroutines
// only while it has work.
type queue struct {
	mu      sync.Mutex
	waiting []func()
	running int
	idle    chan struct{} // closed when running falls to 0
	closed  bool
}

func (q *queue) add(task func()) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed:
		return ErrClosed
	case q.running < maxRunning:
		if q.running++; q.running == 1 {
			q.idle = make(chan struct{})
		}
		go q.work(task)
	case len(q.waiting) < maxQueued:
		q.waiting = append(q.waiting, task)
	default:
		return errQueueFull
	}
	return nil
}

func (q *queue) work(task func()) {
	// Deferred, since the host's code may end the goroutine.
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if len(q.waiting) > 0 {
			go q.work(q.waiting[0])
			q.waiting[0], q.waiting = nil, q.waiting[1:]
		} else if q.running--; q.running == 0 {
			close(q.idle)
		}
	}()
	task()
}

// drain waits until there is no work, or ctx ends, and then takes no more.
func (q *queue) drain(ctx context.Context) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.running > 0 && ctx.Err() == nil {
		idle := q.idle
		q.mu.Unlock()
		select {
		case <-idle:
		case <-ctx.Done():
		}
		q.mu.Lock()
	}
	q.closed = true
}

func (q *queue) abandon() {
	ctx, cancel := context.WithTimeout(context.Background(), abandonWait)
	defer cancel()
	q.drain(ctx)
}
