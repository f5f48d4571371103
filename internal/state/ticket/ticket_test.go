package ticket_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/state/ticket"
)

func TestABoxForgetsItsOldestPastABound(t *testing.T) {
	t.Parallel()
	now := time.Now()
	for size, room := range map[int]int{0: ticket.MaxValues, ticket.MaxBytes / 4: 4} {
		var box ticket.Box[int]
		for i := range room + 1 {
			box.Add(strconv.Itoa(i), i, size, now.Add(time.Hour))
		}
		_, ok := box.Take("0", now)
		assert.False(t, ok)
		value, _ := box.Take("1", now)
		assert.Equal(t, 1, value)
		_, ok = box.Take("1", now)
		assert.False(t, ok, "it serves once")
		_, ok = box.Take("2", now.Add(time.Hour))
		assert.False(t, ok, "it has expired")
	}
}
