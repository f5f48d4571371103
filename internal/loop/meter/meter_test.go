package meter_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/loop/meter"
)

func TestClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var clock meter.Clock
		clock.Start()
		time.Sleep(3 * time.Millisecond)
		clock.Skip()
		began := time.Now()
		time.Sleep(5 * time.Millisecond)
		clock.Start()
		start, took := clock.Lap()
		assert.True(t, began.Equal(start))
		assert.Equal(t, 5*time.Millisecond, took)
	})
}

func TestSum(t *testing.T) {
	tallies := make([]meter.Tally, 2)
	for i := range tallies {
		tallies[i].Runs.Add(4)
		tallies[i].Blocks.Add(3)
		tallies[i].Failures.Add(2)
		tallies[i].Time.Add(1)
	}
	runs, blocks, failures, took := meter.Sum(tallies)
	assert.Equal(t, []int64{8, 6, 4, 2}, []int64{runs, blocks, failures, int64(took)})
}
