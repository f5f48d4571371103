package otelhooks

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestCallsThatNeverEndAreForgotten(t *testing.T) {
	t.Parallel()
	var r running
	const calls = 5*maxRunning + 1
	for i := range uint64(calls) {
		r.begin(callKey{args: i}, time.Unix(int64(i), 0))
	}
	assert.LessOrEqual(t, len(r.newer)+len(r.older), 2*maxRunning)

	began, ok := r.end(callKey{args: calls - maxRunning})
	assert.True(t, ok)
	assert.Equal(t, time.Unix(calls-maxRunning, 0), began)
	_, ok = r.end(callKey{args: calls - maxRunning})
	assert.False(t, ok)
}
