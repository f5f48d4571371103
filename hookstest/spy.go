package hookstest

import (
	"context"
	"errors"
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

// An Approver answers from a script. It is safe for concurrent use.
type Approver struct {
	t       testing.TB
	answers []bool

	mu    sync.Mutex
	asked []hooks.Approval
}

// NewApprover returns an approver that gives the answers in order. A question
// beyond them fails the test.
func NewApprover(t testing.TB, answers ...bool) *Approver { return &Approver{t: t, answers: answers} }

// Approve is the function for [hooks.WithApprover].
func (a *Approver) Approve(_ context.Context, q hooks.Approval) (bool, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.asked = append(a.asked, q); len(a.asked) > len(a.answers) {
		a.t.Errorf("hookstest: the approver has %d answers, and %s asked again: %s", len(a.answers), q.HookID, q.Reason)
		return false, errors.New("hookstest: the approver has no answer left")
	}
	return a.answers[len(a.asked)-1], nil
}

// Asked returns the questions so far, oldest first.
func (a *Approver) Asked() []hooks.Approval {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.asked)
}
