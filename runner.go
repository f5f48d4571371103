package hooks

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/loop/meter"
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

// Handle declares a hook in code, as a program does at each start. Nothing is
// saved, but hooks.json may disable or move it unless it is Required. The
// runner may be nil for a hook that has something else to run. The id is
// "host:" and the name in lower case, with -2 for a second of that name.
func (r *Registry) Handle(h Hook, run Runner) (Hook, error) {
	if stored := h.stored(); !stored.HasAction() {
		if run == nil && h.Type != TypeRunner {
			return Hook{}, fmt.Errorf("hook %q: the runner is nil", h.Name)
		}
		h.Type = TypeRunner
	}
	e, err := r.declare(&h, run)
	if err != nil {
		return Hook{}, err
	}
	r.warnAbout(e)
	return h, nil
}

// declare completes and adds a hook of the host's. It leaves the new snapshot to
// whoever needs it first, so that many hooks in a row cost one.
func (r *Registry) declare(h *Hook, run Runner) (_ *entry, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := addition{base: r.snap.Load()}
	if next.base == nil || next.base.closed != nil {
		return nil, r.load().closed
	} else if earlier := next.base.pending; earlier != nil {
		next.base, next.entries = earlier.base, earlier.entries
	}
	if *h, err = r.admit(*h, &r.hostIDs); err != nil {
		return nil, err
	}
	decl := declaration{Hook: h.clone(), version: version{text: rand.Text()}}
	r.hosted[h.ID] = new(decl)
	if run != nil {
		r.bound[h.ID], decl.version.runner = binding{&run, decl.stored()}, &run
	}
	decl.placeIn(r.stack.Own(), next.base.ownRank())
	e := r.compile(decl)
	e.tallies, next.entries = make([]meter.Tally, r.log.Stripes()), append(next.entries, e)
	r.snap.Store(&snapshot{pending: &next})
	return e, nil
}

// Bind gives any listed hook a runner, which wins over whatever else it has
// to run. The binding lasts for this process, and is for the hook as it is now:
// it does not hold while hooks.json gives the hook another kind or something
// else to run, and it ends when the hook is removed. In a higher layer only a hook
// of [TypeRunner] can be bound.
func (r *Registry) Bind(id string, run Runner) error {
	return r.locked(func() error {
		e, err := r.load().find(id)
		if err != nil {
			return err
		}
		if run == nil {
			return fmt.Errorf("hook %s: the runner is nil", id)
		}
		if e.layer != "" && e.Type != TypeRunner {
			return errLocked(e)
		}
		r.bound[id] = binding{&run, e.stored()}
		r.rebuild()
		return nil
	})
}

// A binding is a runner with the hook that it was given to.
type binding struct {
	run  *Runner
	hook hookfile.Entry
}

// runnerFor returns the runner, unless h has become another hook under its id.
func (b binding) runnerFor(h *Hook) *Runner {
	if b.run == nil {
		return nil
	}
	if now := h.stored(); now.Kind != b.hook.Kind || now.HasAction() && !now.SameAction(&b.hook) {
		return nil
	}
	return b.run
}
