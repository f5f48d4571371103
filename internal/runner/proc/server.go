package proc

import (
	"io"
	"time"
)

// A Server is a long-lived process that its caller talks to over stdin and
// stdout. Its descendants end when it does.
type Server struct{ p *process }

// StartServer starts a process whose stderr is copied to stderr. The caller
// must call [Server.Stop], and then [Server.Close].
func StartServer(spec Spec, stderr io.Writer) (*Server, error) {
	p := &process{spec: spec, exited: make(chan struct{}), drained: make(chan struct{})}
	child, err := p.spawn()
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(p.drained)
		if _, err := io.Copy(stderr, p.stderr); err != nil {
			_, _ = io.Copy(io.Discard, p.stderr) // or the process would block on its log
		}
	}()
	go func() {
		defer close(p.exited)
		p.state, p.waitErr = child.Wait()
		p.group.kill() // now, while the id cannot be anyone else's
		p.lifeline.cut(p.group)
		p.group.release()
	}()
	return &Server{p}, nil
}

// Stdin returns the input of the process.
func (s *Server) Stdin() io.Writer { return s.p.stdin }

// Stdout returns the output of the process. It can be read until [Server.Close].
func (s *Server) Stdout() io.Reader { return s.p.stdout }

// Exited is closed once the process has exited.
func (s *Server) Exited() <-chan struct{} { return s.p.exited }

// Stop closes the stdin of the process, then asks it to end, then kills it,
// with grace between the steps. It returns how the process ended.
func (s *Server) Stop(grace time.Duration) string {
	closeAll(s.p.stdin)
	for _, step := range []func(){s.p.group.terminate, s.p.group.kill} {
		await(s.p.exited, grace)
		if !isClosed(s.p.exited) {
			step()
		}
	}
	<-s.p.exited
	if s.p.waitErr != nil {
		return s.p.waitErr.Error()
	}
	return s.p.state.String()
}

// Close releases the pipes, which a descendant that left the group may still hold.
func (s *Server) Close() {
	await(s.p.drained, linger)
	closeAll(s.p.stdout, s.p.stderr)
	<-s.p.drained
}
