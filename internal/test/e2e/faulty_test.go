package e2e

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/state/store"
)

// errOutage is what a database's driver says when it cannot connect.
var errOutage = errors.New("failed to connect to `user=billing_rw database=prod`: 10.1.2.3:5432: connection refused")

// A faultyStore is a store in memory that can be made to fail.
type faultyStore struct {
	store.Memory

	mu          sync.Mutex
	unreachable string // every use of a key with this prefix fails
	emptied     string // every key with this prefix reads as empty
	writesLeft  *int   // past them every write fails, as if the process had been killed
}

func newFaultyStore(t *testing.T, policy string) *faultyStore {
	s := &faultyStore{}
	s.setPolicy(t, policy)
	return s
}

// setPolicy deletes the policy if it is given "gone".
func (s *faultyStore) setPolicy(t *testing.T, policy string) {
	t.Helper()
	require.NoError(t, store.Update(t.Context(), &s.Memory, store.Policy, func([]byte) ([]byte, error) {
		if policy == "gone" {
			return nil, nil
		}
		return []byte(policy), nil
	}))
}

func under(prefix, key string) bool { return prefix != "" && strings.HasPrefix(key, prefix) }

func (s *faultyStore) Get(ctx context.Context, key string) ([]byte, error) {
	switch {
	case under(s.unreachable, key):
		return nil, errOutage
	case under(s.emptied, key):
		return []byte{}, nil
	}
	return s.Memory.Get(ctx, key)
}

func (s *faultyStore) List(ctx context.Context, prefix string) ([]string, error) {
	if under(s.unreachable, prefix) {
		return nil, errOutage
	}
	return s.Memory.List(ctx, prefix)
}

func (s *faultyStore) mayWrite(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writesLeft != nil {
		*s.writesLeft--
	}
	return !under(s.unreachable, key) && (s.writesLeft == nil || *s.writesLeft >= 0)
}

func (s *faultyStore) Swap(ctx context.Context, key string, old, value []byte) (bool, error) {
	if !s.mayWrite(key) {
		return false, errOutage
	}
	return s.Memory.Swap(ctx, key, old, value)
}

func (s *faultyStore) Delete(ctx context.Context, key string, old []byte) (bool, error) {
	if !s.mayWrite(key) {
		return false, errOutage
	}
	return s.Memory.Delete(ctx, key, old)
}

func openStore(t *testing.T, s hooks.Store, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	r, err := hooks.OpenStore(s, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

// rulesPolicy returns a hooks.json that keeps asks, with these rules.
func rulesPolicy(rules ...string) string {
	return `{"approvals":{},` + gateConfig(`{"rules":[`+strings.Join(rules, ",")+`]}`) + `}`
}
