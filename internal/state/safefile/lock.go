package safefile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	pollInterval = 2 * time.Millisecond

	// grace is how long a wait outlasts its context, so that the record of a
	// cancelled call is not lost to a writer that was about to finish.
	grace = 50 * time.Millisecond
)

// Lock takes the lock that guards path among goroutines and processes. It waits
// until ctx ends, or until nobody in this process has had the lock for patience.
//
// The system releases the lock if its owner dies. It lives in a hidden file beside
// path, since path itself is replaced by every write.
func Lock(ctx context.Context, path string, patience time.Duration) (unlock func(), err error) {
	path = Resolve(path)
	unlock, err = lock(ctx, path, patience)
	if err == nil {
		sweep(path, 0)
	}
	return unlock, err
}

// LockLog is [Lock] for a file that is only appended to, so that no killed writer can have
// left a temporary file to look for.
func LockLog(ctx context.Context, path string, patience time.Duration) (unlock func(), err error) {
	return lock(ctx, Resolve(path), patience)
}

func lock(ctx context.Context, path string, patience time.Duration) (unlock func(), err error) {
	guarded, absent := os.Stat(path)
	if absent != nil {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
	}
	file := flock.New(lockPath(path), flock.SetFlag(os.O_CREATE|os.O_RDONLY|NoWait))
	q := joinQueue(file.Path())
	if err := q.acquire(ctx, file, patience); err != nil {
		q.leave()
		return nil, err
	}
	if absent == nil {
		keepOwner(file.Path(), guarded)
	}
	return func() {
		_ = file.Unlock()
		<-q.turn
		q.leave()
	}, nil
}

func lockPath(guarded string) string {
	dir, name := filepath.Split(guarded)
	return filepath.Join(dir, "."+name+".lock")
}

// A queue lines up the goroutines that want one lock, so that only the first polls for it.
type queue struct {
	path string
	turn chan struct{} // full while a goroutine holds the lock or polls for it

	// These are guarded by queues.
	members   int
	lastTaken time.Time
}

var queues = struct {
	sync.Mutex
	byPath map[string]*queue
}{byPath: map[string]*queue{}}

func joinQueue(path string) *queue {
	queues.Lock()
	defer queues.Unlock()
	q := queues.byPath[path]
	if q == nil {
		q = &queue{path: path, turn: make(chan struct{}, 1)}
		queues.byPath[path] = q
	}
	q.members++
	return q
}

// hasQueue reports whether a goroutine holds the lock at path, or waits for it.
func hasQueue(path string) bool {
	queues.Lock()
	defer queues.Unlock()
	return queues.byPath[path] != nil
}

func (q *queue) leave() {
	queues.Lock()
	defer queues.Unlock()
	q.members--
	if q.members == 0 {
		delete(queues.byPath, q.path)
	}
}

// acquire takes the queue's turn, and then the file.
func (q *queue) acquire(ctx context.Context, file *flock.Flock, patience time.Duration) error {
	w := wait{queue: q, ctx: ctx, cancelled: ctx.Done(), patience: patience, giveUp: time.NewTimer(patience)}
	defer w.giveUp.Stop()
	if err := w.until(q.turn, nil); err != nil {
		return err
	}
	for {
		locked, err := file.TryLock()
		if locked {
			queues.Lock()
			q.lastTaken = time.Now()
			queues.Unlock()
			return nil
		}
		if err == nil {
			err = w.until(nil, time.After(pollInterval))
		}
		if err != nil {
			<-q.turn
			return err
		}
	}
}

// A wait is one goroutine's wait for a lock.
type wait struct {
	queue     *queue
	ctx       context.Context
	cancelled <-chan struct{} // nil once the grace has begun
	patience  time.Duration
	giveUp    *time.Timer
}

// until returns nil once it has taken the turn or had the tick, and else why it gave up.
func (w *wait) until(turn chan<- struct{}, tick <-chan time.Time) error {
	for {
		select {
		case turn <- struct{}{}:
			return nil
		case <-tick:
			return nil
		case <-w.cancelled:
			w.cancelled = nil
			w.giveUp.Reset(grace)
		case <-w.giveUp.C:
			if err := context.Cause(w.ctx); err != nil {
				return fmt.Errorf("the wait for %s was cut short: %w", w.queue.path, err)
			}
			queues.Lock()
			left := w.patience - time.Since(w.queue.lastTaken)
			queues.Unlock()
			if left <= 0 {
				return fmt.Errorf("another process has held %s for %v", w.queue.path, w.patience)
			}
			w.giveUp.Reset(left)
		}
	}
}
