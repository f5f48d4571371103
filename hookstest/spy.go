package hookstest

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/hooks/hooks"
)

// A Spy is a hook that has no objection and keeps what it saw. It is safe for
// concurrent use, and the zero value is ready for [hooks.Registry.Handle].
type Spy struct {
	mu   sync.Mutex
	seen []Seen
}

// Seen is an event as a [Spy] saw it.
type Seen struct {
	Kind    hooks.Kind
	Event   string
	Payload map[string]any // copied one level deep
	Scope   hooks.Scope
	Call    hooks.ToolCall
	Result  any
	ToolErr error
	Recheck bool
}

// NewSpy adds a spy to r, with the defaults of [Handle].
func NewSpy(t testing.TB, r *hooks.Registry, h hooks.Hook) *Spy {
	t.Helper()
	s := &Spy{}
	if _, err := r.Handle(Behavior{name: "spy"}.complete(r, h), s.Run); err != nil {
		t.Fatalf("hookstest: %v", err)
	}
	return s
}

// Run is the spy as a [hooks.Runner].
func (s *Spy) Run(_ context.Context, c *hooks.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = append(s.seen, Seen{
		Kind: c.Kind, Event: c.Event, Payload: maps.Clone(c.Payload), Scope: c.Scope,
		Call: c.Tool(), Result: c.Result(), ToolErr: c.ToolError(), Recheck: c.Recheck(),
	})
	return nil
}

// Seen returns the events so far, oldest first.
func (s *Spy) Seen() []Seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}
