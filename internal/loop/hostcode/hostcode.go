// Package hostcode calls functions of the host program so that they can neither
// crash nor hang their caller.
package hostcode

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/hooks/hooks/internal/loop/background"
)

// A Panic is a recovered panic. Its stack is no part of its text, which may
// reach a model.
type Panic struct{ Value, Stack string }

func (p *Panic) Error() string { return "it panicked: " + p.Value }

// ErrGoexit stands for a function that called [runtime.Goexit].
var ErrGoexit = errors.New("it ended its goroutine")

// Contain turns a panic into a [*Panic] in *err. It must be deferred.
func Contain(err *error) {
	if p := recover(); p != nil {
		*err = &Panic{fmt.Sprint(p), string(debug.Stack())}
	}
}

// Call runs f on the caller's goroutine.
func Call(f func() error) (err error) {
	defer Contain(&err)
	return f()
}

// Go runs f on a goroutine of its own. The channel delivers its error.
func Go(ctx context.Context, f func() error) <-chan error {
	done := make(chan error, 1)
	go func() {
		err := ErrGoexit
		defer func() { done <- err }()
		defer background.Join(ctx)()
		err = Call(f)
	}()
	return done
}

// Wait runs f on a goroutine of its own, and waits for it only while ctx lasts.
// What f has written may be read only if it finished.
func Wait(ctx context.Context, f func() error) (finished bool, err error) {
	select {
	case err := <-Go(ctx, f):
		// A function that gives up at the deadline has not done its work.
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return true, err
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

// A Timeout is how long a hook may take. It is also the error that reports that
// it took longer, and matches [context.DeadlineExceeded].
type Timeout time.Duration

// Start returns a context that ends with t as its cause.
func (t Timeout) Start(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, time.Duration(t), t)
}

func (t Timeout) Error() string { return "it timed out after " + time.Duration(t).String() }
func (Timeout) Unwrap() error   { return context.DeadlineExceeded }

// Until returns a context that ends with ctx or with life, and has the cause of
// whichever did.
func Until(ctx, life context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(life, func() { cancel(context.Cause(life)) })
	return ctx, func() {
		detach()
		cancel(nil)
	}
}
