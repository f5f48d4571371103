package stops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/loop/stops"
)

func TestHold(t *testing.T) {
	var c stops.Counter
	a, b := stops.Key{Session: "a"}, stops.Key{Session: "b"}
	for range stops.Limit {
		require.True(t, c.Hold(a, true))
	}
	assert.True(t, c.Held(a))
	assert.False(t, c.Held(b))
	assert.False(t, c.Hold(a, true), "the limit is reached")
	assert.True(t, c.Hold(a, true), "and a new row begins")
	assert.False(t, c.Hold(a, false))
	assert.False(t, c.Held(a))
}
