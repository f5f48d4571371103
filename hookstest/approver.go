package hookstest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/hooks/hooks"
)

// An Approver answers from a script. It is safe for concurrent use.
type Approver struct {
	t       testing.TB
	answers []hooks.Answer

	mu    sync.Mutex
	asked []hooks.Approval
}

// NewApprover returns an approver that gives the answers in order. A question
// beyond them fails the test.
func NewApprover(t testing.TB, answers ...bool) *Approver {
	a := &Approver{t: t}
	for _, approved := range answers {
		a.answers = append(a.answers, hooks.Answer{Approved: approved})
	}
	return a
}

// NewScriptedApprover is like [NewApprover], for answers that say who gave them,
// why, and for how long.
func NewScriptedApprover(t testing.TB, answers ...hooks.Answer) *Approver {
	return &Approver{t: t, answers: answers}
}

// Approve is the function for [hooks.WithApprover].
func (a *Approver) Approve(ctx context.Context, q hooks.Approval) (bool, error) {
	answer, err := a.Answer(ctx, q)
	return answer.Approved, err
}

// Answer is the function for [hooks.WithApprovals].
func (a *Approver) Answer(_ context.Context, q hooks.Approval) (hooks.Answer, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.asked = append(a.asked, q); len(a.asked) > len(a.answers) {
		a.t.Errorf("hookstest: the approver has %d answers, and %s asked again: %s", len(a.answers), q.HookID, q.Reason)
		return hooks.Answer{}, errors.New("hookstest: the approver has no answer left")
	}
	return a.answers[len(a.asked)-1], nil
}

// Asked returns the questions so far, oldest first.
func (a *Approver) Asked() []hooks.Approval {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.asked)
}
