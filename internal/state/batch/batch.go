// Package batch lets callers that wait for the same thing share one trip to it.
package batch

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hooks/hooks/internal/loop/hostcode"
)

// A Run does some jobs at once. It returns a result for each, or an error for all.
type Run[Job, Result any] func(ctx context.Context, jobs []Job) ([]Result, error)

// A Group does one run at a time for each key. The jobs that arrive during a run share
// the next, so a run always starts after its jobs have arrived. The zero value is ready,
// and an idle Group has no goroutine.
type Group[Job, Result any] struct {
	mu      sync.Mutex
	waiting map[string][]*caller[Job, Result] // has a key while a run for it is under way
}

type caller[Job, Result any] struct {
	ctx context.Context
	job Job

	done   chan struct{}
	result Result
	err    error
}

// Do has a job done, and waits for that while ctx lasts. If ctx ends during the run, the job
// may be done all the same. The callers of one key must give runs that can stand for each other.
func (g *Group[Job, Result]) Do(ctx context.Context, key string, job Job, run Run[Job, Result]) (Result, error) {
	var none Result
	c := g.join(ctx, key, job)
	if c == nil {
		defer g.handOver(key, run)
		results, err := run(ctx, []Job{job})
		if err != nil {
			return none, err
		}
		return results[0], nil
	}
	select {
	case <-c.done:
		return c.result, c.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// join returns nil if no run is under way, and the caller is to make its own.
func (g *Group[Job, Result]) join(ctx context.Context, key string, job Job) *caller[Job, Result] {
	g.mu.Lock()
	defer g.mu.Unlock()
	waiting, busy := g.waiting[key]
	if !busy {
		if g.waiting == nil {
			g.waiting = map[string][]*caller[Job, Result]{}
		}
		g.waiting[key] = nil
		return nil
	}
	c := &caller[Job, Result]{ctx: ctx, job: job, done: make(chan struct{})}
	g.waiting[key] = append(waiting, c)
	return c
}

// handOver ends a run, and starts the next if anybody still waits for it. That one's
// goroutine belongs to its callers, and is cancelled once they have all given up.
func (g *Group[Job, Result]) handOver(key string, run Run[Job, Result]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	callers := slices.DeleteFunc(g.waiting[key], func(c *caller[Job, Result]) bool { return c.ctx.Err() != nil })
	if len(callers) == 0 {
		delete(g.waiting, key)
		return
	}
	g.waiting[key] = nil
	go func() {
		defer g.handOver(key, run)
		serve(callers, run)
	}()
}

func serve[Job, Result any](callers []*caller[Job, Result], run Run[Job, Result]) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(callers[0].ctx))
	defer cancel()
	var gone atomic.Int64
	leave := func() {
		if gone.Add(1) == int64(len(callers)) {
			cancel()
		}
	}
	jobs := make([]Job, len(callers))
	for i, c := range callers {
		jobs[i] = c.job
		stop := context.AfterFunc(c.ctx, leave)
		defer stop()
	}

	var results []Result
	err := hostcode.Call(func() (err error) {
		results, err = run(ctx, jobs)
		return err
	})
	for i, c := range callers {
		switch {
		case err == nil:
			c.result = results[i]
		case c.ctx.Err() != nil:
			c.err = context.Cause(c.ctx)
		default:
			c.err = err
		}
		close(c.done)
	}
}

// A Reads lets the callers that wait to read one key share one reading, which none may
// change. It is no older than any of their calls. The zero value is ready.
type Reads[Value any] struct{ group Group[struct{}, Value] }

// Do returns what read does, on this call or on another of the same key.
func (r *Reads[Value]) Do(ctx context.Context, key string, read func(context.Context) (Value, error)) (Value, error) {
	return r.group.Do(ctx, key, struct{}{}, func(ctx context.Context, readers []struct{}) ([]Value, error) {
		value, err := read(ctx)
		return slices.Repeat([]Value{value}, len(readers)), err
	})
}
