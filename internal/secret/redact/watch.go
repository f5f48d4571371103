package redact

import "context"

// A Watch ends long work soon after its context has ended. A nil Watch never does.
// It is not safe for concurrent use.
type Watch struct {
	ctx    context.Context
	unseen int // bytes read since the last look at ctx
	err    error
}

// NewWatch returns a Watch on ctx.
func NewWatch(ctx context.Context) *Watch { return &Watch{ctx: ctx} }

// Stop counts n more bytes as read, and reports whether the work is to stop. Work
// on a small input is never stopped.
func (w *Watch) Stop(n int) bool {
	const stride = 64 << 10
	if w == nil {
		return false
	}
	if w.unseen += n; w.unseen >= stride && w.err == nil {
		w.unseen, w.err = 0, context.Cause(w.ctx)
	}
	return w.err != nil
}

// Err returns why the work was stopped, or nil. Whatever stopped work has returned
// may still hold secrets, and must be dropped.
func (w *Watch) Err() error {
	if w == nil {
		return nil
	}
	return w.err
}

// Under returns a Redactor like r for one goroutine, which stops when w says so.
func (r *Redactor) Under(w *Watch) *Redactor {
	derived := r.clone()
	derived.watch = w
	return derived
}

// Watch returns what [Redactor.Under] was given, or nil.
func (r *Redactor) Watch() *Watch {
	if r == nil {
		return nil
	}
	return r.watch
}
