//go:build soak && unix

package soak

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
)

// TestWaiting has calls wait for two people, who approve, edit or refuse them through
// another registry. Every call has equal ones beside it, and each needs its own answer.
func TestWaiting(t *testing.T) {
	const equal = 3
	rounds := 20
	if testing.Short() {
		rounds = 2
	}
	path := filepath.Join(t.TempDir(), "hooks.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"approvals": {"wait": "5m"},
		"overrides": {"builtin:tool-permission-gate": {"config": {"rules": [
			{"action": "ask", "if": "refund", "approval": {"count": 2}}]}}}}`), 0o600))
	before := measure(t)
	service, err := hooks.Open(path)
	require.NoError(t, err)
	office, err := hooks.Open(path)
	require.NoError(t, err)

	var people sync.WaitGroup
	var approved, ran atomic.Int64
	_, err = service.Handle(hooks.Hook{Name: "chat", Kind: hooks.KindNotification}, func(_ context.Context, c *hooks.Context) error {
		var n int
		_, err := fmt.Sscan(c.SessionID, &n)
		key := fmt.Sprint(c.Payload["key"])
		for _, name := range []string{"kim", "lee"} {
			people.Go(func() {
				k, err := office.Answer(t.Context(), key, answerFor(n, name))
				if err != nil {
					assert.True(t, n%3 == 0 && errors.Is(err, hooks.ErrNoAsk), "call %d: %v", n, err)
				} else if k.Answer != nil && k.Answer.Approved {
					approved.Add(1)
				}
			})
		}
		return err
	})
	require.NoError(t, err)

	for round := range rounds {
		var calls sync.WaitGroup
		for i := range callers * equal {
			n := round*callers + i/equal
			calls.Go(func() {
				call := hooks.ToolCall{Name: "refund", Args: []byte(`{"amount":2}`), Scope: hooks.Scope{SessionID: fmt.Sprint(n)}}
				final, _, err := hooks.BeforeTool(t.Context(), service, call)
				if n%3 == 0 {
					assert.ErrorContains(t, err, "approval was refused")
				} else if assert.NoError(t, err) {
					ran.Add(1)
					assert.JSONEq(t, fmt.Sprintf(`{"amount":%d}`, n%3), string(final.Args))
				}
			})
		}
		calls.Wait()
		people.Wait()
	}
	t.Logf("%d calls waited; %d were approved and %d ran", rounds*callers*equal, approved.Load(), ran.Load())
	assert.Equal(t, approved.Load(), ran.Load())
	waiting, err := office.Approvals(t.Context())
	require.NoError(t, errors.Join(err, service.Close(), office.Close()))
	assert.Empty(t, waiting)
	for deadline := time.Now().Add(10 * time.Second); measure(t).exceeds(before); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "a goroutine or a descriptor is left")
	}
}

// answerFor refuses call n, lowers its amount to 1, or approves it as it is.
func answerFor(n int, name string) hooks.Answer {
	a := hooks.Answer{Approved: n%3 != 0, By: name}
	if n%3 == 1 {
		a.Args = []byte(`{"amount":1}`)
	}
	return a
}
