//go:build soak && unix

package soak

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
)

// The layer above hooks.json keeps asks, sessions, copies and the audit trail, and has
// rules for some more tools.
const (
	sessionLimit = 3
	floor        = `{"approvals": {}, "audit": {"rotate_bytes": 4000000},
		"tools": {"page": {"untrusted": true}, "mail": {"send": "target"}, "erase": {"delete": "target"}},
		"overrides": {"builtin:tool-permission-gate": {"config": {"packs": ["files", "injection"], "rules": [
			{"action": "ask", "if": "granted"},
			{"action": "deny", "if": "limited", "limit": {"calls": 3, "per": "session"}},
			{"action": "deny", "if": "forbidden", "where": "args.rewritten"}]}}}}`
)

// stateCounts say how often each rule of the floor was put to the test.
type stateCounts struct{ granted, limited, forbidden, poisoned, undone atomic.Int64 }

func (s *soak) floor() hooks.Option {
	path := filepath.Join(s.dir, "floor.json")
	require.NoError(s.t, os.WriteFile(path, []byte(floor), 0o600))
	return hooks.WithLayer("floor", hooks.FileStore(path))
}

// sessionOf returns the session of call n, which is also the name of its target.
func sessionOf(n int) string { return fmt.Sprint("session-", n) }

// race makes call n so many times at once, in a session of its own. It returns
// how often the tool ran, and the key of an ask that was kept.
func (s *soak) race(n int, tool string, times int) (ran int, key string) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	for range times {
		wg.Go(func() {
			_, err := s.dispatch(n, 0, tool, sessionOf(n))
			mu.Lock()
			defer mu.Unlock()
			blocked, ok := errors.AsType[*hooks.BlockedError](err)
			if err == nil {
				ran++
			} else if ok && blocked.Key != "" {
				key = blocked.Key
			}
		})
	}
	wg.Wait()
	return ran, key
}

// stateful puts the floor's rules to the test. The number is one that the lower
// layer rewrites.
func (s *soak) stateful(n int) {
	ran, key := s.race(n, "granted", 2)
	s.expect(ran == 0, "call %d ran before it was approved", n)
	if key != "" {
		_, err := s.r.Answer(s.t.Context(), key, hooks.Answer{Approved: true, By: "soak", For: hooks.ForOnce})
		assert.NoError(s.t, err)
		ran, _ = s.race(n, "granted", 3)
		s.expect(ran <= 1, "call %d was approved once, and ran %d times", n, ran)
		s.state.granted.Add(int64(ran))
		// Neither a grant that was not used nor the losers' ask may fill the store.
		for range 2 {
			_, _ = s.r.Revoke(s.t.Context(), key)
			_, _ = s.r.Answer(s.t.Context(), key, hooks.Answer{})
		}
	}

	ran, _ = s.race(n, "limited", 2*sessionLimit)
	s.expect(ran <= sessionLimit, "session %d made %d calls, past its limit", n, ran)
	if ran == sessionLimit {
		s.state.limited.Add(1)
	}

	ran, _ = s.race(n, "forbidden", 1)
	s.expect(ran == 0, "call %d was rewritten below into what the floor denies, and ran", n)
	s.state.forbidden.Add(1)

	s.erase(n)
	s.poison(n)
}

// erase deletes a file under the guard, and brings it back.
func (s *soak) erase(n int) {
	path := filepath.Join(s.project, sessionOf(n))
	assert.NoError(s.t, os.WriteFile(path, []byte(path), 0o600))
	defer os.Remove(path)
	out, err := s.dispatch(n, 0, "erase", sessionOf(n))
	if err != nil {
		return
	}
	assert.NoError(s.t, os.Remove(path))
	if out.Copy != nil {
		_, err = s.r.Undo(s.t.Context(), hooks.UndoRequest{CopyFilter: hooks.CopyFilter{ID: out.Copy.ID}})
		assert.NoError(s.t, err)
	}
	back, _ := os.ReadFile(path)
	s.expect(string(back) == path, "call %d deleted a file that did not come back", n)
	s.state.undone.Add(1)
}

// poison has a session read an outsider's text, after which it must not send unasked.
func (s *soak) poison(n int) {
	if ran, _ := s.race(n, "page", 2); ran == 0 {
		return
	}
	ran, key := s.race(n, "mail", 2)
	s.expect(ran == 0, "session %d read a page, and sent mail to a target that nobody vouched for", n)
	if key != "" {
		s.state.poisoned.Add(1)
		_, _ = s.r.Answer(s.t.Context(), key, hooks.Answer{Approved: true}) // so that the asks do not fill the store
		_, _ = s.r.Revoke(s.t.Context(), key)
	}
}

// checkState looks at what the floor has left, once all calls have returned.
func (s *soak) checkState() {
	granted, limited := s.state.granted.Load(), s.state.limited.Load()
	s.t.Logf("%d grants were used, %d sessions reached their limit, %d rewrites were refused from above", granted, limited, s.state.forbidden.Load())
	poisoned, undone := s.state.poisoned.Load(), s.state.undone.Load()
	s.t.Logf("%d sessions were asked about after a page, and %d deleted files came back", poisoned, undone)
	assert.NotZero(s.t, granted*limited*poisoned*undone)

	report, err := s.r.VerifyAudit()
	assert.NoError(s.t, err)
	s.t.Logf("the chain holds over the %d lines that rotation has left", report.Lines)
	assert.Greater(s.t, report.Lines, 10_000)
}
