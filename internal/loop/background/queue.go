// Package background runs work off the caller's path, a bounded amount at a
// time, for an owner that can wait for it.
package background

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"sync"
	"time"
)

const (
	maxWaiting = 256
	maxRunning = 8

	// abandonWait is how long cancelled work gets to leave its record.
	abandonWait = 200 * time.Millisecond
)

// The errors of [Queue.Add].
var (
	ErrFull   = errors.New("256 async hooks are waiting already: make them faster or fewer")
	ErrClosed = errors.New("the queue is closed")
)

// A Queue runs tasks in order of arrival, a few at a time. It has goroutines
// only while it has work. The zero value is ready, and safe for concurrent use.
type Queue struct {
	members sync.Map // the ids of the goroutines that work for a task

	mu      sync.Mutex // guards the fields below
	waiting []func()
	running int
	idle    chan struct{} // closed when running falls to 0
	closed  bool
}

type queueKey struct{}

// Add queues a task. Its context has the values of ctx, and does not end with it.
func (q *Queue) Add(ctx context.Context, task func(context.Context)) error {
	ctx = context.WithValue(context.WithoutCancel(ctx), queueKey{}, q)
	run := func() {
		defer Join(ctx)()
		task(ctx)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed:
		return ErrClosed
	case q.running < maxRunning:
		q.running++
		if q.running == 1 {
			q.idle = make(chan struct{})
		}
		go q.work(run)
	case len(q.waiting) < maxWaiting:
		q.waiting = append(q.waiting, run)
	default:
		return ErrFull
	}
	return nil
}

func (q *Queue) work(task func()) {
	// Deferred, since the task may end the goroutine.
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if len(q.waiting) > 0 {
			go q.work(q.waiting[0])
			q.waiting[0] = nil
			q.waiting = q.waiting[1:]
			return
		}
		q.running--
		if q.running == 0 {
			close(q.idle)
		}
	}()
	task()
}

// Drain waits until there is no work, or ctx ends, and then takes no more.
func (q *Queue) Drain(ctx context.Context) {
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

// Abandon is [Queue.Drain] for work that has been cancelled: it waits a moment only.
func (q *Queue) Abandon() {
	ctx, cancel := context.WithTimeout(context.Background(), abandonWait)
	defer cancel()
	q.Drain(ctx)
}

// Owns reports whether ctx comes from that of one of q's tasks.
func (q *Queue) Owns(ctx context.Context) bool { return ctx.Value(queueKey{}) == q }

// Inside reports whether the calling goroutine works for one of q's tasks, so
// that it would wait for itself in [Queue.Drain]. It is for callers that have no
// context to show, such as a Close method.
func (q *Queue) Inside() bool {
	for range q.members.Range { // as a rule there are none, which spares the stack trace
		_, ok := q.members.Load(goroutineID())
		return ok
	}
	return false
}

// Join counts the calling goroutine as part of the task that ctx comes from, if
// there is one, until leave is called.
func Join(ctx context.Context) (leave func()) {
	q, ok := ctx.Value(queueKey{}).(*Queue)
	if !ok {
		return func() {}
	}
	id := goroutineID()
	q.members.Store(id, true)
	return func() { q.members.Delete(id) }
}

// goroutineID returns the start of a stack trace, as in "goroutine 7 ".
func goroutineID() string {
	var buf [40]byte
	id, _, _ := bytes.Cut(buf[:runtime.Stack(buf[:], false)], []byte("["))
	return string(id)
}
