package hostcode_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/loop/hostcode"
)

func TestWait(t *testing.T) {
	errOwn := errors.New("its own")
	for want, f := range map[string]func() error{
		"its own":                func() error { return errOwn },
		"it panicked: boom":      func() error { panic("boom") },
		"it ended its goroutine": func() error { runtime.Goexit(); return nil },
	} {
		finished, err := hostcode.Wait(t.Context(), f)
		assert.True(t, finished)
		assert.EqualError(t, err, want)
	}

	ctx, cancel := hostcode.Timeout(time.Millisecond).Start(t.Context())
	defer cancel()
	finished, err := hostcode.Wait(ctx, func() error { <-t.Context().Done(); return nil })
	assert.False(t, finished)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.EqualError(t, err, "it timed out after 1ms")
}

func TestUntilHasTheCauseOfLife(t *testing.T) {
	life, end := context.WithCancelCause(t.Context())
	ctx, stop := hostcode.Until(t.Context(), life)
	defer stop()
	end(io.EOF)
	<-ctx.Done()
	assert.Equal(t, io.EOF, context.Cause(ctx))
}
