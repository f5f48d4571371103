// Package proc runs child processes so that none can hang, flood or outlive
// its owner.
package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// Limits on what is kept of a process's output.
const (
	MaxStdout = 16 << 20
	MaxStderr = 64 << 10
)

const (
	// linger is how long output may keep coming after a process has exited,
	// as it does through "exec > >(tee log)", unless [Spec.Pending] wants more.
	linger = 150 * time.Millisecond

	// reapWait is how long a killed process gets to be gone.
	reapWait = 200 * time.Millisecond

	// atomicWrite is how much an empty pipe takes without blocking.
	atomicWrite = 4096
)

// ErrStopped reports that the [Supervisor] is closed.
var ErrStopped = errors.New("the registry was closed")

// ErrFlood reports output past [MaxStdout].
var ErrFlood = errors.New("it printed more than 16 MiB")

// A Result is how a process ended.
type Result struct {
	Stdout, Stderr string
	PID            int
	Exit           int   // -1 if it did not exit by itself
	Err            error // it did not start, was killed or printed too much

	// HeldBy names the children that kept its output open until the context
	// ended, if it had exited by then and [Spec.Pending] wanted more.
	HeldBy string
}

// A Supervisor owns processes, their pipes and their goroutines. The zero
// value is ready, and it is safe for concurrent use.
type Supervisor struct {
	mu     sync.Mutex
	live   map[*process]struct{}
	closed bool
	busy   sync.WaitGroup
}

// Run starts a process, gives it input and waits for it. When ctx ends, so
// does the process with all its descendants.
func (s *Supervisor) Run(ctx context.Context, spec Spec, input []byte) Result {
	p, err := s.start(spec, false)
	if err != nil {
		return Result{Exit: -1, Err: err}
	}
	return p.finish(ctx, input)
}

// Close kills what is still running and waits until all is released. A child
// that a finished process left behind lives on, but loses its pipes.
func (s *Supervisor) Close() {
	s.mu.Lock()
	s.closed = true
	live := s.live
	s.live = nil
	s.mu.Unlock()
	for p := range live {
		p.stopped.Store(true)
		p.kill()
	}
	s.busy.Wait()
}

// enter counts one more thing that Close must wait for, unless it is too late.
func (s *Supervisor) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.busy.Add(1)
	}
	return !s.closed
}

type process struct {
	owner                 *Supervisor
	pid                   int
	spec                  Spec
	group                 group
	lifeline              lifeline
	stdin, stdout, stderr *os.File
	out, errs             capture
	stopped               atomic.Bool // by Close, which may have cut its output short

	exited  chan struct{} // closed once state and waitErr are set
	state   *os.ProcessState
	waitErr error
	printed chan struct{} // closed once its stdout has ended
	drained chan struct{} // closed once it has exited and all its output has ended
}

// start leaves a worker's stdout for the caller to read.
func (s *Supervisor) start(spec Spec, worker bool) (*process, error) {
	if !s.enter() {
		return nil, ErrStopped
	}
	p := &process{
		owner: s, spec: spec, exited: make(chan struct{}), printed: make(chan struct{}), drained: make(chan struct{}),
		out: capture{head: MaxStdout}, errs: capture{head: MaxStderr - tailSize},
	}
	child, err := p.spawn()
	if err != nil {
		s.busy.Done()
		return nil, err
	}

	s.mu.Lock()
	closed := s.closed
	if !closed {
		if s.live == nil {
			s.live = map[*process]struct{}{}
		}
		s.live[p] = struct{}{}
	}
	s.mu.Unlock()

	go p.tend(child, worker)
	if closed {
		p.kill()
		return nil, ErrStopped
	}
	return p, nil
}

func (p *process) spawn() (*os.Process, error) {
	var theirs [3]*os.File
	var errs [3]error
	theirs[0], p.stdin, errs[0] = os.Pipe()
	p.stdout, theirs[1], errs[1] = os.Pipe()
	p.stderr, theirs[2], errs[2] = os.Pipe()
	defer closeAll(theirs[:]...)

	var child *os.Process
	err := errors.Join(errs[:]...)
	if err == nil {
		files := theirs[:]
		if p.spec.DiesWithHost {
			p.lifeline, files = newLifeline(files)
		}
		child, err = p.spec.start(files, groupAttr())
	}
	if err == nil {
		p.pid = child.Pid
		p.group, err = newGroup(child)
	}
	if err != nil {
		closeAll(p.stdin, p.stdout, p.stderr)
		p.lifeline.cut(p.group)
		return nil, err
	}
	p.lifeline.tie(p.group)
	return child, nil
}

// tend reaps the process, and drains its output for as long as anyone writes
// it, so that a child left behind is not hit by a broken pipe.
func (p *process) tend(child *os.Process, worker bool) {
	var readers sync.WaitGroup
	drain := func(c *capture, f *os.File) {
		c.readFrom(f)
		closeAll(f)
	}
	readers.Go(func() { drain(&p.errs, p.stderr) })
	if !worker {
		readers.Go(func() {
			drain(&p.out, p.stdout)
			close(p.printed)
		})
	}
	p.state, p.waitErr = child.Wait()
	if worker {
		p.group.kill() // now, while the id cannot be anyone else's
	}
	p.lifeline.cut(p.group)
	close(p.exited)
	readers.Wait()
	close(p.drained)

	p.group.release()
	p.owner.mu.Lock()
	delete(p.owner.live, p)
	p.owner.mu.Unlock()
	p.owner.busy.Done()
}

func (p *process) finish(ctx context.Context, input []byte) Result {
	// A process need not read its input, so errors in writing it mean nothing.
	feed := func() {
		_, _ = p.stdin.Write(input)
		closeAll(p.stdin)
	}
	var feeding sync.WaitGroup
	if len(input) <= atomicWrite {
		feed()
	} else {
		feeding.Go(feed)
	}

	var cause error
	select {
	case <-p.exited:
		cause = p.settle(ctx)
	case <-ctx.Done():
		cause = context.Cause(ctx)
		p.kill()
	}
	closeAll(p.stdin)
	feeding.Wait()
	if cause == nil && !isClosed(p.drained) && p.spec.Pending != nil {
		return p.awaitAnswer(ctx)
	}
	return p.result(cause)
}

// awaitAnswer goes on reading what the children of an exited process print, if
// the caller still lacks an answer.
func (p *process) awaitAnswer(ctx context.Context) Result {
	ended := p.printed
	if p.spec.AnswersOnStderr {
		ended = p.drained
	}
	if isClosed(ended) || !p.spec.Pending(p.state.ExitCode(), p.out.peek(), p.errs.peek()) {
		return p.result(nil)
	}
	select {
	case <-ended:
		return p.result(nil)
	case <-ctx.Done():
	}
	heldBy := p.holders()
	p.out.catchUp(p.stdout)
	p.errs.catchUp(p.stderr)
	res := p.result(nil)
	res.HeldBy = heldBy
	return res
}

// awaited returns the pipes on which an answer may come.
func (p *process) awaited() []*os.File {
	if p.spec.AnswersOnStderr {
		return []*os.File{p.stdout, p.stderr}
	}
	return []*os.File{p.stdout}
}

// settle collects the output of a process that has exited. That the readers
// are not done in time may mean that a child holds the pipes, but also that
// the host is too busy to run them, and a deny left in the pipe would then
// read as silence.
func (p *process) settle(ctx context.Context) error {
	await(p.drained, linger)
	if isClosed(p.drained) {
		return nil
	}
	if p.group.deserted() {
		select {
		case <-p.drained:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	p.out.catchUp(p.stdout)
	p.errs.catchUp(p.stderr)
	return nil
}

// kill ends the process with its descendants, and only then its pipes: a
// process that saw end of file first might act on it.
func (p *process) kill() {
	if !isClosed(p.exited) {
		p.group.kill()
		await(p.drained, reapWait)
	}
	closeAll(p.stdin, p.stdout, p.stderr)
}

func (p *process) result(cause error) Result {
	res := Result{PID: p.pid, Exit: -1, Err: cause}
	var flooded bool
	res.Stdout, flooded = p.out.take()
	res.Stderr, _ = p.errs.take()
	if p.stopped.Load() {
		res.Err = ErrStopped
		return res
	}
	if cause != nil || !isClosed(p.exited) {
		return res
	}
	if res.Err = p.waitErr; res.Err != nil {
		return res
	}
	if res.Exit = p.state.ExitCode(); res.Exit < 0 {
		res.Err = fmt.Errorf("it was ended by %v", p.state)
	} else if flooded {
		res.Err = ErrFlood
	}
	return res
}

func await(done <-chan struct{}, limit time.Duration) {
	if isClosed(done) {
		return
	}
	t := time.NewTimer(limit)
	defer t.Stop()
	select {
	case <-done:
	case <-t.C:
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// closeAll closes files that may be nil or closed already.
func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
