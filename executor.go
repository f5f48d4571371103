package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hooks/hooks/internal/loop/background"
	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/runner/external"
	"github.com/hooks/hooks/internal/runner/vars"
)

// An executor is one way of running a hook. All of them answer as a [Runner]
// does, so the loop cannot tell them apart.
type executor interface {
	execute(ctx context.Context, c *Context) error
}

// executorFor returns nil for a hook that has nothing to run.
func (r *Registry) executorFor(e *entry) (_ executor, err error) {
	var run Runner
	switch {
	case e.version.runner != nil:
		run = *e.version.runner
		if e.Required {
			run = asRequired(run)
		}
	case e.builtin != "":
		if run, err = r.builtinRunner(e); run == nil {
			e.dormant = err == nil
			return nil, err
		}
	case e.Type == TypeRunner:
		return nil, unmet("no runner is bound to it: the host must call Bind")
	case e.Job != nil:
		return &jobHook{r: r, e: e, vars: vars.Expander{HookID: e.ID, Warn: r.warn}}, nil
	case e.Command != "" || e.URL != "" || e.Prompt != "":
		return r.newExternalHook(e)
	default:
		return nil, nil
	}
	if e.Timeout > 0 || e.Async {
		return timed{run, hostcode.Timeout(cmp.Or(e.Timeout, r.timeout, external.DefaultTimeout))}, nil
	}
	return run, nil
}

// direct returns the executor that does the hook's work, on the caller's goroutine.
func (e *entry) direct() executor {
	if q, ok := e.exec.(*queued); ok {
		return q.exec
	}
	return e.exec
}

// bare returns the executor without what only changes how it is run.
func (e *entry) bare() executor {
	if s, ok := e.direct().(shadow); ok {
		return s.exec
	}
	return e.direct()
}

// retire ends the processes that the hook keeps between calls.
func (e *entry) retire() {
	if x, ok := e.bare().(*externalHook); ok {
		x.Retire()
	}
}

func (run Runner) execute(ctx context.Context, c *Context) error { return run(ctx, c) }

// invoke runs x and turns its panic into an error.
func invoke(ctx context.Context, x executor, c *Context) (err error) {
	defer hostcode.Contain(&err)
	return x.execute(ctx, c)
}

// broken is the executor of a hook that cannot run.
type broken struct{ problem error }

func (b broken) execute(context.Context, *Context) error { return b.problem }

// skip is the executor of a hook that is passed over, for the reason given.
type skip string

func (why skip) execute(_ context.Context, c *Context) error {
	c.say().skipped = string(why)
	return nil
}

// timed is the executor of a runner that has a deadline. It runs on a copy of
// the event, so that it can be abandoned.
type timed struct {
	run     Runner
	timeout hostcode.Timeout
}

func (t timed) execute(ctx context.Context, c *Context) error {
	f, err := c.fork()
	if err != nil {
		return err
	}
	ctx, cancel := t.timeout.Start(ctx)
	defer cancel()
	finished, err := hostcode.Wait(ctx, func() error { return t.run(ctx, f) })
	if finished {
		c.join(c, f)
	}
	return err
}

// shadow is the executor of a hook that must change nothing. It runs on a copy of
// the event, of which only the answer is kept, for the record.
type shadow struct{ exec executor }

func (s shadow) execute(ctx context.Context, c *Context) error {
	f, err := c.fork()
	if err != nil {
		return err
	}
	args := f.tool.args
	err = invoke(ctx, s.exec, f)
	if f.tool.args != args {
		f.Note("it would have rewritten the arguments")
	}
	c.answer = f.answer
	return err
}

// queued is the executor of an async hook. It hands a copy of the event to the
// background, where the hook runs in a dispatch of its own.
type queued struct {
	r    *Registry
	e    *entry
	exec executor
}

type asyncResultsKey struct{}

// withAsyncResults returns a context under which each async hook calls tell once it has run.
func withAsyncResults(parent context.Context, tell func(context.Context, []Result)) context.Context {
	return context.WithValue(parent, asyncResultsKey{}, tell)
}

func (q *queued) execute(ctx context.Context, c *Context) error {
	if q.e.Job != nil && ctx.Err() != nil {
		return fmt.Errorf("the job was not started: %w", context.Cause(ctx))
	}
	f, err := c.fork()
	if err != nil {
		return err
	}
	err = q.r.background.Add(ctx, func(ctx context.Context) {
		ctx, stop := hostcode.Until(ctx, q.r.life)
		defer stop()
		e := *q.e
		e.exec = q.exec
		if q.r.life.Err() != nil {
			e.exec = broken{ErrClosed} // what still waits at a shutdown never starts
		}
		d := dispatch{ctx: ctx, r: q.r, snap: f.snap, kind: e.kind, c: f, stripe: q.r.log.Stripe()}
		d.event = f.Event
		d.scope = f.Scope
		d.args = f.tool.args
		e.outlives = false
		d.clock.Start()
		d.runHook(&e)
		d.report()
		if tell, ok := ctx.Value(asyncResultsKey{}).(func(context.Context, []Result)); ok {
			tell(ctx, d.out.Results)
		}
	})
	if errors.Is(err, background.ErrClosed) {
		return ErrClosed
	}
	c.say().later = err == nil
	return err
}
