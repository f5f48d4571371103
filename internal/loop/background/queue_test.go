package background

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAQueueIsBoundedAndDrains(t *testing.T) {
	var q Queue
	var done atomic.Int32
	release := make(chan struct{})
	task := func(context.Context) { <-release; done.Add(1) }
	for range maxRunning + maxWaiting {
		require.NoError(t, q.Add(t.Context(), task))
	}
	assert.ErrorIs(t, q.Add(t.Context(), task), ErrFull)
	close(release)
	q.Drain(t.Context())
	assert.EqualValues(t, maxRunning+maxWaiting, done.Load())
	assert.ErrorIs(t, q.Add(t.Context(), task), ErrClosed)
}

func TestATaskKnowsItsOwnQueueOnly(t *testing.T) {
	var q, other Queue
	var got []bool
	require.NoError(t, q.Add(t.Context(), func(ctx context.Context) {
		helper := make(chan bool)
		go func() {
			helper <- q.Inside()
			defer Join(ctx)()
			helper <- q.Inside()
		}()
		got = []bool{q.Owns(ctx), other.Owns(ctx), q.Inside(), other.Inside(), <-helper, <-helper}
	}))
	assert.False(t, q.Inside())
	q.Drain(t.Context())
	assert.Equal(t, []bool{true, false, true, false, false, true}, got)
}
