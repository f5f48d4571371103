package proc

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A Prestarter runs one command like [Supervisor.Run], but starts the process
// for the next call ahead of time. It is safe for concurrent use.
type Prestarter struct {
	Owner *Supervisor
	Idle  time.Duration // how long a spare waits for a call
	Unfit func()        // called once, if the command acts before it has input

	mu    sync.Mutex
	spare *spare
	cold  bool // start no more spares
}

// A spare is a process that waits for its input.
type spare struct {
	*process
	environ []string
	stamp   stamp
	expiry  *time.Timer
}

// Run gives input to the spare if it is what spec would start now, and else
// to a new process.
func (p *Prestarter) Run(ctx context.Context, spec Spec, input []byte) Result {
	defer p.prepare(spec)
	if s := p.take(nil); s != nil {
		if s.spec.equal(spec) && slices.Equal(s.environ, spec.Environ()) && !s.stamp.changed() {
			return s.finish(ctx, input)
		}
		s.kill()
	}
	return p.Owner.Run(ctx, spec, input)
}

// Retire ends the spare. Later calls still work, and start none.
func (p *Prestarter) Retire() {
	p.mu.Lock()
	s := p.spare
	p.spare, p.cold = nil, true
	p.mu.Unlock()
	if s != nil {
		s.expiry.Stop()
		s.kill()
	}
}

// take removes and returns the spare, provided that it is still waiting and,
// if only is set, is that one.
func (p *Prestarter) take(only *spare) *spare {
	p.mu.Lock()
	s := p.spare
	if s == nil || only != nil && s != only {
		p.mu.Unlock()
		return nil
	}
	s.expiry.Stop()
	unfit := isClosed(s.exited) || !s.out.empty() || !s.errs.empty()
	p.spare, p.cold = nil, unfit
	p.mu.Unlock()
	if unfit {
		s.kill()
		p.Unfit()
		return nil
	}
	return s
}

// prepare starts the next spare, off the caller's path.
func (p *Prestarter) prepare(spec Spec) {
	if !p.Owner.enter() {
		return
	}
	go func() {
		defer p.Owner.busy.Done()
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.cold || p.spare != nil {
			return
		}
		// Stamped first: a change during the start must count as one.
		s := &spare{environ: spec.Environ(), stamp: spec.stamp()}
		var err error
		if s.process, err = p.Owner.start(spec, false); err != nil {
			return // the next call will say why
		}
		s.expiry = time.AfterFunc(p.Idle, func() {
			if p.take(s) != nil {
				s.kill()
			}
		})
		p.spare = s
	}()
}
