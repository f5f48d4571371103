package batch_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/state/batch"
)

// A rig doubles numbers, in runs that each last until the test ends them.
type rig struct {
	group batch.Group[int, int]
	runs  [][]int
	end   chan error
}

type outcome struct {
	result int
	err    error
}

func (r *rig) double(ctx context.Context, jobs []int) (results []int, err error) {
	r.runs = append(r.runs, jobs)
	select {
	case err = <-r.end:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if errors.Is(err, errPanic) {
		panic(err)
	}
	for _, job := range jobs {
		results = append(results, 2*job)
	}
	return results, err
}

var errPanic = errors.New("oops")

func (r *rig) start(ctx context.Context, key string, job int) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		result, err := r.group.Do(ctx, key, job, r.double)
		done <- outcome{result, err}
	}()
	synctest.Wait()
	return done
}

func (r *rig) endRun(err error) {
	r.end <- err
	synctest.Wait()
}

func TestJobsThatWaitShareTheNextRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig{end: make(chan error)}
		first, second, third := r.start(t.Context(), "a", 1), r.start(t.Context(), "a", 2), r.start(t.Context(), "a", 3)
		r.endRun(assert.AnError)
		r.endRun(nil)
		assert.Equal(t, [][]int{{1}, {2, 3}}, r.runs)
		assert.Equal(t, []outcome{{err: assert.AnError}, {result: 4}, {result: 6}}, []outcome{<-first, <-second, <-third})
	})
}

func TestKeysDoNotWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig{end: make(chan error)}
		r.start(t.Context(), "a", 1)
		r.start(t.Context(), "b", 2)
		assert.Equal(t, [][]int{{1}, {2}}, r.runs)
	})
}

func TestGivingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig{end: make(chan error)}
		early, leaveEarly := context.WithCancel(t.Context())
		late, leaveLate := context.WithCancel(t.Context())
		r.start(t.Context(), "a", 1)
		beforeItsRun, duringItsRun, patient := r.start(early, "a", 2), r.start(late, "a", 3), r.start(t.Context(), "a", 4)
		leaveEarly()
		r.endRun(nil)
		leaveLate()
		assert.ErrorIs(t, (<-beforeItsRun).err, context.Canceled)
		assert.ErrorIs(t, (<-duringItsRun).err, context.Canceled)

		// The bubble would not end if this run outlasted its only caller.
		r.start(t.Context(), "a", 5)
		r.endRun(nil)
		assert.Equal(t, outcome{result: 8}, <-patient)
		assert.Equal(t, [][]int{{1}, {3, 4}, {5}}, r.runs, "no job is done twice")
	})
}

func TestAPanicFailsOnlyItsRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig{end: make(chan error)}
		r.start(t.Context(), "a", 1)
		failed := r.start(t.Context(), "a", 2)
		r.endRun(nil)
		next := r.start(t.Context(), "a", 3)
		r.endRun(errPanic)
		r.endRun(nil)
		assert.ErrorContains(t, (<-failed).err, "oops")
		assert.Equal(t, outcome{result: 6}, <-next)
	})
}
