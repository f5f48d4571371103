package approval

import (
	"bytes"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hooks/hooks/internal/state/store"
)

// bell is the key that changes with each answer, in a store that cannot be watched.
// However many calls wait, it is all that has to be read to know that none is answered.
const bell = "signals/answers"

const (
	// PollEvery is how often the bell is read.
	PollEvery = 200 * time.Millisecond

	// Now and then every record is read all the same, since whoever answered may have been
	// killed before ringing. The more there are, the longer the pause.
	minRoundPause       = 5 * time.Second
	roundPausePerRecord = 50 * time.Millisecond
)

type watchStore interface {
	WatchAsks(changed func(key string)) (stop func())
}

// A Room is where calls wait for their records to change. One goroutine looks out
// for all of them, and an empty room has none. The zero value is ready. It serves one store.
type Room struct {
	mu      sync.Mutex
	waiters map[string]map[*waiter]struct{} // by the key in the store
	lookout *lookout
}

type waiter struct {
	seen []byte
	wake chan struct{}
}

type lookout struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Await returns once the record is no longer as it was read, or else with the cause
// of the end of ctx. It outlasts an outage of the store.
func (row *Row[T]) Await(ctx context.Context, room *Room) error {
	w := &waiter{seen: row.data, wake: make(chan struct{}, 1)}
	room.enter(row.store, row.key, w)
	defer room.leave(row.key, w)
	for {
		var retry <-chan time.Time
		switch data, err := store.Read(ctx, row.store, row.key); {
		case err != nil:
			retry = time.After(minRoundPause)
		case !bytes.Equal(data, w.seen):
			return nil
		}
		select {
		case <-w.wake:
		case <-retry:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Ring tells the calls that wait, in any process, that records have changed.
func Ring(ctx context.Context, s store.Store) {
	if _, isWatched := s.(watchStore); isWatched {
		return
	}
	// One try will do. Whoever comes between the two steps has rung after this change too.
	if old, err := store.Read(ctx, s, bell); err == nil {
		_, _ = store.Replace(ctx, s, bell, old, []byte(rand.Text())) // or else the next round finds the change
	}
}

func (r *Room) enter(s store.Store, key string, w *waiter) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lookout == nil {
		ctx, cancel := context.WithCancel(context.Background())
		done := make(chan struct{})
		r.lookout = &lookout{cancel: cancel, done: done}
		r.waiters = map[string]map[*waiter]struct{}{}
		go func() {
			defer close(done)
			r.lookOut(ctx, s)
		}()
	}
	if r.waiters[key] == nil {
		r.waiters[key] = map[*waiter]struct{}{}
	}
	r.waiters[key][w] = struct{}{}
}

// leave ends the lookout with the last waiter.
func (r *Room) leave(key string, w *waiter) {
	var idle *lookout
	r.mu.Lock()
	delete(r.waiters[key], w)
	if len(r.waiters[key]) == 0 {
		delete(r.waiters, key)
	}
	if len(r.waiters) == 0 {
		idle = r.lookout
		r.lookout, r.waiters = nil, nil
	}
	r.mu.Unlock()
	if idle != nil {
		idle.cancel()
		<-idle.done
	}
}

func (r *Room) lookOut(ctx context.Context, s store.Store) {
	missed := make(chan struct{}, 1)
	var ticks <-chan time.Time
	if watched, ok := s.(watchStore); ok {
		defer watched.WatchAsks(func(key string) {
			if key == "" {
				signal(missed)
			}
			r.wake(key, nil)
		})()
		signal(missed) // the first waiter has not waited for the watch to begin
	} else {
		ticks = time.Tick(PollEvery)
	}

	round := time.NewTimer(minRoundPause)
	defer round.Stop()
	var rung []byte
	for {
		select {
		case <-ctx.Done():
			return
		case <-missed:
		case <-round.C:
		case <-ticks:
			now, err := store.Read(ctx, s, bell)
			if err != nil || bytes.Equal(now, rung) {
				continue
			}
			rung = now
		}
		n := r.readAll(ctx, s)
		round.Reset(max(minRoundPause, time.Duration(n)*roundPausePerRecord))
	}
}

// readAll wakes those whose records have changed, and returns how many records there are.
func (r *Room) readAll(ctx context.Context, s store.Store) int {
	r.mu.Lock()
	keys := slices.Collect(maps.Keys(r.waiters))
	r.mu.Unlock()
	for _, key := range keys {
		data, err := store.Read(ctx, s, key)
		if ctx.Err() != nil {
			break
		}
		if err == nil {
			r.wake(key, data)
		}
	}
	return len(keys)
}

// wake wakes those who wait for a key, unless they have seen it hold data.
func (r *Room) wake(key string, data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for w := range r.waiters[key] {
		if !bytes.Equal(w.seen, data) {
			signal(w.wake)
		}
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
