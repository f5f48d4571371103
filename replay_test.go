package hooks_test

import (
	"context"
	"iter"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testreg"
)

// A bulkyTrail is a sink of so many refunds, numbered from 0, which came with bulky arguments.
type bulkyTrail struct {
	hooks.AuditSink
	calls    int
	args     []byte
	readings int
}

func (b *bulkyTrail) Entries(_ context.Context, f hooks.AuditFilter) iter.Seq2[hooks.AuditEntry, error] {
	b.readings++
	end := b.calls
	if after, err := strconv.Atoi(f.After); err == nil {
		end = after
	}
	return func(yield func(hooks.AuditEntry, error) bool) {
		for i := end - 1; i >= 0; i-- {
			e := hooks.AuditEntry{
				Time: time.Unix(int64(i), 0), Cursor: strconv.Itoa(i), Verdict: hooks.VerdictPass,
				Tool: "refund", Args: b.args, Rewritten: []byte(`{}`),
			}
			if !yield(e, nil) {
				return
			}
		}
	}
}

func TestALongTrailIsReplayedInPagesAndInOrder(t *testing.T) {
	t.Parallel()
	trail := &bulkyTrail{calls: 100, args: []byte(`"` + strings.Repeat("a", 1<<20) + `"`)}
	r := testreg.OpenIn(t, t.TempDir(), `{"overrides": {"builtin:tool-permission-gate": {"config": {"rules": [
		{"action": "deny", "if": "refund", "limit": {"calls": 3, "per": "1h"}}]}}}}`, hooks.WithAuditSink(trail))
	changed, err := r.ReplayAudit(hooks.AuditFilter{})
	require.NoError(t, err)
	require.Len(t, changed, 97)
	for i, replay := range changed {
		assert.Equal(t, strconv.Itoa(i+3), replay.Call.Cursor)
	}
	assert.Equal(t, 4, trail.readings)
}
