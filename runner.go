package hooks

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/hooks/hooks/internal/background"
)

// A Runner is a hook written in Go. It returns nil when it has said what it
// has to say through c; saying nothing is no objection. An error or a panic
// is no verdict, unless it had already blocked. Its rewrite or its result is
// then dropped, but its edits of the payload have been made.
//
// It runs on the caller's goroutine, so it must be safe for concurrent use,
// and it may call any method of the registry. Given a [Hook.Timeout], it runs
// on a private copy of c instead, and is abandoned at the deadline.
type Runner func(ctx context.Context, c *Context) error

// An executor is one way of running a hook. All of them answer as a Runner
// does, so the loop cannot tell them apart.
type executor interface {
	execute(ctx context.Context, c *Context) error
}

func (run Runner) execute(ctx context.Context, c *Context) error { return run(ctx, c) }

// invoke runs x and turns its panic into an error.
func invoke(ctx context.Context, x executor, c *Context) (err error) {
	defer contain(&err)
	return x.execute(ctx, c)
}

// contain, when deferred, turns a panic into an error.
func contain(err *error) {
	if p := recover(); p != nil {
		*err = &panicError{fmt.Sprint(p), string(debug.Stack())}
	}
}

// A panicError keeps its stack out of its text, which may reach the model.
type panicError struct{ value, stack string }

func (e *panicError) Error() string { return "it panicked: " + e.value }

// broken is the executor of a hook that cannot run.
type broken struct{ problem error }

func (b broken) execute(context.Context, *Context) error { return b.problem }

// timed runs a runner that has a deadline.
type timed struct {
	run Runner
	deadline
}

func (t timed) execute(ctx context.Context, c *Context) error {
	f, err := c.fork()
	if err != nil {
		return err
	}
	ctx, cancel := t.start(ctx)
	defer cancel()
	finished, err := abandonable(ctx, func() error { return t.run(ctx, f) })
	if finished {
		c.join(c, f)
	}
	return err
}

// A deadline is a hook's timeout with the error that reports it.
type deadline struct {
	limit   time.Duration
	expired error
}

func newDeadline(limit time.Duration) deadline { return deadline{limit, timeoutError(limit)} }

func (d deadline) start(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, d.limit, d.expired)
}

type timeoutError time.Duration

func (e timeoutError) Error() string { return "it timed out after " + time.Duration(e).String() }
func (timeoutError) Unwrap() error   { return context.DeadlineExceeded }

var errGoexit = errors.New("it ended its goroutine")

// abandonable runs the host's code on a goroutine of its own, and waits for
// it only while ctx lasts. What f has written may be read only if it finished.
func abandonable(ctx context.Context, f func() error) (finished bool, err error) {
	done := make(chan error, 1)
	go func() {
		err := errGoexit
		defer func() { done <- err }()
		defer contain(&err)
		defer background.Join(ctx)()
		err = f()
	}()
	select {
	case err := <-done:
		// A runner that gives up at the deadline has not judged anything.
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return true, err
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}
