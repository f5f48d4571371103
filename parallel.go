package hooks

import (
	"cmp"
	"context"
	"time"

	"github.com/hooks/hooks/internal/background"
)

// together runs the parallel hooks at the head of hooks, each on a copy of the
// event, applies their answers in order, and returns how far it got.
func (d *dispatch) together(hooks []*entry) (n int) {
	type run struct {
		*entry
		c    *Context
		err  error
		took time.Duration
		done chan struct{}
	}
	base, forkErr := d.c.fork()
	var runs []*run
	for ; n < len(hooks) && (hooks[n].parallel || !d.snap.selects(hooks[n], d.c)); n++ {
		e := hooks[n]
		if !d.due(e) {
			continue
		}
		if e.async && !d.single {
			d.enqueue(e)
			continue
		}
		r := &run{entry: e, err: cmp.Or(forkErr, errGoexit), done: make(chan struct{})}
		runs = append(runs, r)
		if forkErr != nil {
			close(r.done)
			continue
		}
		r.c, _ = base.fork()
		go func(ctx context.Context, start time.Time) {
			defer close(r.done)
			defer background.Join(ctx)()
			r.err = invoke(ctx, r.exec, r.c)
			r.took = time.Since(start)
		}(d.contextFor(e), time.Now())
	}

	for _, r := range runs {
		<-r.done
	}
	seen, replacements := d.args, d.replacements
	start, _ := d.clock.lap()
	for _, r := range runs {
		if r.c != nil && r.c.answer != nil && r.c.answer.newResult && d.replacements > replacements {
			// Its result would bring back what an earlier hook has just masked.
			d.c.recheck = true
			d.runOne(r.entry)
			d.c.recheck = false
			continue
		}
		if r.c != nil {
			d.c.join(base, r.c)
		}
		d.apply(r.entry, seen, r.err, start, r.took)
	}
	return n
}
