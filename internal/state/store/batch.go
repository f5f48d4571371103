package store

import (
	"context"
	"slices"
	"sync"
)

// A Batcher lets the changes that wait for one key share one write. The zero
// value is ready. It serves one store.
type Batcher struct {
	mu    sync.Mutex
	lines map[string]*line
}

// A line holds the changes that wait for one key.
type line struct {
	turn chan struct{} // full while one of them writes

	// These are guarded by the Batcher's mutex.
	members int
	waiting []*change
}

type change struct {
	edit Edit
	done chan error
}

// Update is like [Update], but edit may run on the goroutine of another caller. If
// ctx ends while that one writes, the edit may still be saved.
func (b *Batcher) Update(ctx context.Context, s Store, key string, edit Edit) error {
	c := &change{edit: edit, done: make(chan error, 1)}
	l := b.join(key, c)
	defer b.leave(key, l, c)
	select {
	case err := <-c.done:
		return err
	case <-ctx.Done():
		return SaveError{context.Cause(ctx)}
	case l.turn <- struct{}{}:
	}
	if len(c.done) == 0 { // else the last writer has made this change too
		b.write(ctx, s, key, l, c)
	}
	<-l.turn
	return <-c.done
}

// write makes all the changes that wait, of which own is the caller's.
func (b *Batcher) write(ctx context.Context, s Store, key string, l *line, own *change) {
	b.mu.Lock()
	batch := l.waiting
	l.waiting = nil
	b.mu.Unlock()

	refusals := make([]error, len(batch))
	err := Update(ctx, s, key, func(value []byte) ([]byte, error) {
		for i, c := range batch {
			var next []byte
			if next, refusals[i] = c.edit(value); refusals[i] == nil {
				value = next
			}
		}
		return value, nil
	})
	if err != nil && ctx.Err() != nil {
		// That this caller has given up is no reason for the others to fail.
		b.mu.Lock()
		l.waiting = append(slices.DeleteFunc(batch, func(c *change) bool { return c == own }), l.waiting...)
		b.mu.Unlock()
		own.done <- err
		return
	}
	for i, c := range batch {
		if err != nil {
			c.done <- err
		} else {
			c.done <- refusals[i]
		}
	}
}

func (b *Batcher) join(key string, c *change) *line {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.lines[key]
	if l == nil {
		if b.lines == nil {
			b.lines = map[string]*line{}
		}
		l = &line{turn: make(chan struct{}, 1)}
		b.lines[key] = l
	}
	l.members++
	l.waiting = append(l.waiting, c)
	return l
}

func (b *Batcher) leave(key string, l *line, c *change) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(other *change) bool { return other == c })
	l.members--
	if l.members == 0 {
		delete(b.lines, key)
	}
}
