package mcpproxy

import (
	"context"
	"sync/atomic"
)

// A crew runs each job on a goroutine of its own, and keeps one that has finished for the
// next job. The hooks need a deep stack, which a new goroutine would have to grow each time.
type crew struct {
	next    chan func()
	hasIdle atomic.Bool
}

// run starts a job. The goroutine that is kept ends with ctx.
func (c *crew) run(ctx context.Context, job func()) {
	select {
	case c.next <- job:
	default:
		go c.work(ctx, job)
	}
}

func (c *crew) work(ctx context.Context, job func()) {
	job()
	for c.hasIdle.CompareAndSwap(false, true) {
		select {
		case job = <-c.next:
			c.hasIdle.Store(false)
			job()
		case <-ctx.Done():
			return
		}
	}
}
