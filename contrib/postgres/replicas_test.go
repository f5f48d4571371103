package postgres_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
)

const supportPolicy = `{
	"version": 1,
	"approvals": {},
	"overrides": {"builtin:tool-permission-gate": {"config": {"rules": [
		{"action": "ask", "if": "refund", "reason": "A refund needs a person."},
		{"action": "deny", "if": "search", "limit": {"calls": 20, "per": "session"}, "reason": "That is enough searching."}
	]}}}
}`

// A service is three replicas of one tenant's registry, each with its own pool.
type service struct {
	replicas [3]*hooks.Registry
	ran      atomic.Int32 // calls that reached the tool
}

func newService(t *testing.T, url, tenant string) *service {
	t.Helper()
	var s service
	for i := range s.replicas {
		store := open(t, url).Tenant(tenant)
		put(t, store, policy, supportPolicy)
		s.replicas[i] = openRegistry(t, store)
	}
	return &s
}

func (s *service) call(ctx context.Context, replica int, tool, session string) error {
	call := hooks.ToolCall{Name: tool, Args: json.RawMessage(`{"order": 7}`), Scope: hooks.Scope{SessionID: session}}
	_, err := hooks.DispatchTool(ctx, s.replicas[replica], call, func(context.Context, hooks.ToolCall) (int32, error) { return s.ran.Add(1), nil })
	return err
}

// race makes n calls on each replica, all at once, and returns the errors.
func (s *service) race(ctx context.Context, n int, tool, session string) (errs []error) {
	var wg sync.WaitGroup
	start, results := make(chan struct{}), make([]error, n*len(s.replicas))
	for i := range results {
		wg.Go(func() {
			<-start
			results[i] = s.call(ctx, i%len(s.replicas), tool, session)
		})
	}
	close(start)
	wg.Wait()
	for _, err := range results {
		if err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

// approve raises an ask on the first replica, and approves it on the second.
func (s *service) approve(t *testing.T, session string) {
	t.Helper()
	blocked, ok := errors.AsType[*hooks.BlockedError](s.call(t.Context(), 0, "refund", session))
	require.True(t, ok)
	require.ErrorIs(t, blocked, hooks.ErrNeedsApproval)
	_, err := s.replicas[1].Answer(t.Context(), blocked.Key, hooks.Answer{Approved: true, For: hooks.ForOnce})
	require.NoError(t, err)
}

func TestAnApprovalCrossesReplicas(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	s, other := newService(t, url, "acme"), newService(t, url, "globex")
	s.approve(t, "s")
	assert.ErrorIs(t, other.call(t.Context(), 2, "refund", "s"), hooks.ErrNeedsApproval, "it is for one tenant")
	assert.NoError(t, s.call(t.Context(), 2, "refund", "s"))
	assert.ErrorIs(t, s.call(t.Context(), 2, "refund", "s"), hooks.ErrNeedsApproval)
	assert.EqualValues(t, 1, s.ran.Load())

	waiting, err := s.replicas[0].Approvals(t.Context())
	require.NoError(t, err)
	assert.Len(t, waiting, 1, "the last call has asked anew")
}

func TestAnApprovalRunsOnceWhenRetriesRace(t *testing.T) {
	t.Parallel()
	s := newService(t, pgtest.Database(t), "acme")
	for round := range 10 {
		session := fmt.Sprint(round)
		s.approve(t, session)
		for _, err := range s.race(t.Context(), 4, "refund", session) {
			assert.ErrorIs(t, err, hooks.ErrNeedsApproval)
		}
		require.EqualValues(t, 1, s.ran.Swap(0))
	}
}

// A count has ten seconds to be saved, so this test runs alone.
func TestALimitHoldsAcrossReplicas(t *testing.T) {
	s := newService(t, pgtest.Database(t), "acme")
	for round := range 3 {
		for _, err := range s.race(t.Context(), 12, "search", fmt.Sprint(round)) {
			assert.ErrorContains(t, err, "That is enough searching.")
			assert.NotErrorIs(t, err, hooks.ErrNeedsApproval) // as when the count is in doubt
		}
		require.EqualValues(t, 20, s.ran.Swap(0))
	}
}

func TestAnOutageGrantsNothingAndForgetsNothing(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t)
	s := newService(t, server.URL(), "acme")
	s.approve(t, "s")
	require.Empty(t, s.race(t.Context(), 5, "search", "s"))

	server.Crash()
	assert.Len(t, s.race(t.Context(), 1, "refund", "s"), 3)
	assert.Len(t, s.race(t.Context(), 1, "search", "s"), 3)
	assert.EqualValues(t, 15, s.ran.Swap(0))

	server.Start(t)
	assert.NoError(t, s.call(t.Context(), 2, "refund", "s"))
	s.race(t.Context(), 5, "search", "s")
	assert.EqualValues(t, 1+5, s.ran.Load())
}
