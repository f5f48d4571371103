// Package stops keeps hooks from holding an agent at work for ever.
package stops

import "sync"

// Limit is how many stops in a row hooks may hold.
const Limit = 8

// maxKeys bounds the memory of sessions that never came back.
const maxKeys = 10_000

// A Key says whose stop it is.
type Key struct{ Kind, Session, Agent string }

// A Counter counts the stops that were held in a row. The zero value is ready,
// and safe for concurrent use.
type Counter struct {
	mu     sync.Mutex
	counts map[Key]int
}

// Held reports whether the last stop was held.
func (c *Counter) Held(key Key) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counts[key] > 0
}

// Hold counts a stop, which hooks want held or not, and reports whether it is.
func (c *Counter) Hold(key Key, wanted bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !wanted || c.counts[key] == Limit {
		delete(c.counts, key)
		return false
	}
	if c.counts == nil || len(c.counts) >= maxKeys {
		c.counts = map[Key]int{key: c.counts[key]}
	}
	c.counts[key]++
	return true
}
