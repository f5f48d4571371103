package postgres

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxWorkers keeps a change of a layer that all tenants share from starting a
	// goroutine for each, and from putting all their queries ahead of the host's.
	maxWorkers = 4

	// slowCall is how long a worker waits for a call before it goes on to the next.
	slowCall = 100 * time.Millisecond
)

// A callback is the function of one Watch.
type callback struct {
	queued atomic.Bool // a call is yet to start, and so covers any change until then

	mu sync.Mutex // held during a call
	f  func()     // nil once stopped
}

func (c *callback) call() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queued.Store(false)
	if c.f != nil {
		c.f()
	}
}

func (c *callback) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.f = nil
}

// A callQueue calls callbacks in turn, a few at a time. While it is empty it has
// no goroutine. The zero value is empty.
type callQueue struct {
	running sync.WaitGroup // the workers and their calls

	mu      sync.Mutex // guards the fields below
	waiting []*callback
	workers int
}

// push never blocks.
func (q *callQueue) push(c *callback) {
	if c.queued.Swap(true) {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, c)
	if q.workers < maxWorkers {
		q.workers++
		q.running.Go(q.work)
	}
}

func (q *callQueue) work() {
	for c := q.pop(); c != nil; c = q.pop() {
		done := make(chan struct{})
		q.running.Go(func() {
			defer close(done)
			c.call()
		})
		select {
		case <-done:
		case <-time.After(slowCall):
		}
	}
}

// pop returns nil if nothing waits, and the worker must then end.
func (q *callQueue) pop() *callback {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.waiting = nil
		q.workers--
		return nil
	}
	c := q.waiting[0]
	q.waiting = q.waiting[1:]
	return c
}

// close drops the calls that wait, and waits for the others. No push may follow.
func (q *callQueue) close() {
	q.mu.Lock()
	q.waiting = nil
	q.mu.Unlock()
	q.running.Wait()
}
