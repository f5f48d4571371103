// Package ticket keeps values in memory, each until it is taken once or expires.
package ticket

import (
	"slices"
	"sync"
	"time"
)

// Past either of these bounds a [Box] forgets its oldest values.
const (
	MaxValues = 10_000
	MaxBytes  = 64 << 20
)

// A Box holds values under keys, which need not differ. The zero value is empty, and it
// is safe for concurrent use.
type Box[T any] struct {
	mu      sync.Mutex
	tickets []*ticket[T] // oldest first
	bytes   int
}

type ticket[T any] struct {
	key     string
	value   T
	size    int
	expires time.Time
}

// Add keeps a value of about size bytes.
func (b *Box[T]) Add(key string, value T, size int, expires time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tickets = append(b.tickets, &ticket[T]{key: key, value: value, size: size, expires: expires})
	b.bytes += size
	for len(b.tickets) > MaxValues || b.bytes > MaxBytes {
		b.remove(0)
	}
}

// Take removes and returns the oldest value under a key that has not expired.
func (b *Box[T]) Take(key string, now time.Time) (value T, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.tickets) > 0 && !now.Before(b.tickets[0].expires) {
		b.remove(0)
	}
	i := slices.IndexFunc(b.tickets, func(t *ticket[T]) bool { return t.key == key && now.Before(t.expires) })
	if i < 0 {
		return value, false
	}
	value = b.tickets[i].value
	b.remove(i)
	return value, true
}

func (b *Box[T]) remove(i int) {
	b.bytes -= b.tickets[i].size
	b.tickets = slices.Delete(b.tickets, i, i+1)
}
