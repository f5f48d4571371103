package approval

import (
	"context"
	"sync"
)

// Flights lets callers with the same key share one answer. The zero value is ready.
type Flights[T any] struct {
	mu   sync.Mutex
	open map[string]*flight[T]
}

type flight[T any] struct {
	done   chan struct{}
	value  T
	err    error
	landed bool // its caller stayed to the end
}

// Do calls ask, unless a call for that key is under way: then it waits for what
// that one returns, and sets shared. If that caller gives up, the next one asks.
func (fs *Flights[T]) Do(ctx context.Context, key string, ask func() (T, error)) (value T, shared bool, err error) {
	for {
		f, first := fs.join(key)
		if first {
			defer fs.leave(key, f)
			f.value, f.err = ask()
			f.landed = ctx.Err() == nil
			return f.value, false, f.err
		}
		select {
		case <-f.done:
			if f.landed {
				return f.value, true, f.err
			}
		case <-ctx.Done():
			return value, true, context.Cause(ctx)
		}
	}
}

func (fs *Flights[T]) join(key string) (f *flight[T], first bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f = fs.open[key]; f != nil {
		return f, false
	}
	if fs.open == nil {
		fs.open = map[string]*flight[T]{}
	}
	fs.open[key] = &flight[T]{done: make(chan struct{})}
	return fs.open[key], true
}

func (fs *Flights[T]) leave(key string, f *flight[T]) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	delete(fs.open, key)
	close(f.done)
}
