package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// The pause before a worker is started doubles between these bounds, from
// the second failure in a row.
const (
	minBackoff = 25 * time.Millisecond
	maxBackoff = 2 * time.Second
)

// A Pool keeps processes alive that answer a line with a line. It is safe for
// concurrent use.
type Pool struct {
	owner *Supervisor
	slots chan struct{} // one token for each call being served

	mu       sync.Mutex
	idle     []*worker
	failures int // in a row
	failedAt time.Time
	retired  bool
}

type worker struct {
	*process
	lines *bufio.Reader
	stamp stamp
}

// NewPool returns a pool of at most size workers, which start on first use.
func NewPool(owner *Supervisor, size int) *Pool {
	return &Pool{owner: owner, slots: make(chan struct{}, size)}
}

// Call sends one line to a worker and returns its answer as Stdout, if verify
// accepts it. After any failure the worker is killed, so that nothing it still
// has to say can be taken for the answer to another call.
func (p *Pool) Call(ctx context.Context, spec Spec, line []byte, verify func(answer string) error) Result {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return Result{Exit: -1, Err: fmt.Errorf("no worker was free: %w", context.Cause(ctx))}
	}
	w, err := p.acquire(ctx, spec)
	if err != nil {
		return Result{Exit: -1, Err: err}
	}

	answer, err := w.exchange(ctx, line)
	if err == nil {
		err = verify(answer)
	}
	if err != nil {
		w.kill()
		// The caller's change of mind says nothing about the worker.
		if !errors.Is(err, context.Canceled) {
			p.fail()
		}
		return w.result(err)
	}
	stderr, _ := w.errs.take()
	p.release(w)
	return Result{Stdout: answer, Stderr: stderr, PID: w.pid}
}

// Retire ends the idle workers, and the others as they finish. Later calls
// still work, each with a worker of its own.
func (p *Pool) Retire() {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.retired = nil, true
	p.mu.Unlock()
	for _, w := range idle {
		w.kill()
	}
}

func (p *Pool) acquire(ctx context.Context, spec Spec) (*worker, error) {
	for w := p.pop(); w != nil; w = p.pop() {
		if !isClosed(w.exited) && w.spec.equal(spec) && !w.stamp.changed() {
			return w, nil
		}
		w.kill()
	}
	if pause := p.backoff(); pause > 0 {
		await(ctx.Done(), pause)
		if ctx.Err() != nil {
			return nil, fmt.Errorf("the worker keeps dying and waits to be restarted: %w", context.Cause(ctx))
		}
	}
	w := &worker{stamp: spec.stamp()}
	var err error
	if w.process, err = p.owner.start(spec, true); err != nil {
		return nil, err
	}
	w.lines = bufio.NewReader(w.stdout)
	return w, nil
}

func (p *Pool) pop() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	w := p.idle[last]
	p.idle = p.idle[:last]
	return w
}

func (p *Pool) release(w *worker) {
	p.mu.Lock()
	p.failures = 0
	retired := p.retired
	if !retired {
		p.idle = append(p.idle, w)
	}
	p.mu.Unlock()
	if retired {
		w.kill()
	}
}

func (p *Pool) fail() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failures++
	p.failedAt = time.Now()
}

func (p *Pool) backoff() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failures < 2 {
		return 0
	}
	return min(minBackoff<<min(p.failures-2, 16), maxBackoff) - time.Since(p.failedAt)
}

// exchange works on the caller's goroutine, which saves two wake-ups a call.
// Killing the worker is what interrupts it.
func (w *worker) exchange(ctx context.Context, line []byte) (string, error) {
	stop := context.AfterFunc(ctx, w.kill)
	answer, err := w.roundTrip(line)
	if !stop() {
		return "", context.Cause(ctx)
	}
	return answer, err
}

func (w *worker) roundTrip(line []byte) (string, error) {
	if _, err := w.stdin.Write(line); err != nil {
		return "", w.died()
	}
	var answer []byte
	for {
		part, err := w.lines.ReadSlice('\n')
		answer = append(answer, part...)
		switch {
		case len(answer) > MaxStdout:
			return "", ErrFlood
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil:
			return "", w.died()
		case w.lines.Buffered() > 0:
			return "", errors.New("the worker printed more than one line: print other text to stderr")
		default:
			return string(answer), nil
		}
	}
}

func (w *worker) died() error {
	await(w.drained, linger)
	if isClosed(w.exited) {
		return fmt.Errorf("the worker ended without an answer (%v)", w.state)
	}
	return errors.New("the worker closed its stdin or stdout without an answer")
}
