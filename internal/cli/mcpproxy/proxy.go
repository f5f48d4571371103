// Package mcpproxy stands between an MCP client that speaks over stdio and a server,
// which is a program or a remote one. It takes every tools/call through the hooks.
//
// It knows JSON-RPC's envelope, tool calls, their results and cancellation.
// Every other message is relayed byte for byte unless it holds a secret, so it
// needs no SDK and is tied to no version of the protocol.
package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy/catalog"
	"github.com/hooks/hooks/internal/cli/mcpproxy/remote"
	"github.com/hooks/hooks/internal/runner/proc"
)

// Config describes a proxy. It needs Server or Remote, and every other field but Catalog.
type Config struct {
	Registry *hooks.Registry
	Source   string      // of every call
	Scope    hooks.Scope // of every call; the server runs in its Dir, which is absolute
	ID       string      // with which the id of each call starts; no other proxy has it
	Server   []string    // the program and its arguments
	Remote   *remote.Endpoint

	// Catalog is shown the server's tools. Without one, no tool is pinned or known to be destructive.
	Catalog *catalog.Catalog

	Stdin  io.Reader // from the client
	Stdout io.Writer // to the client
	Stderr io.Writer // for the server's own

	// Warn is told of each message that is refused. It must be safe for
	// concurrent use.
	Warn func(error)

	// Grace is how long each step of the shutdown may take.
	Grace time.Duration
}

// maxJudged is how many calls may be in their hooks at once. The others wait,
// so that a burst does not start so many processes that all time out.
const maxJudged = 64

var (
	errClientLeft = errors.New("the client has left")
	errServerLeft = errors.New("the server has left")
)

// A proxy has one goroutine that reads each side, and one for each request
// whose answer it must see.
type proxy struct {
	Config
	client, server *peer
	waiting        requests
	tasks          tasks
	roots          roots
	crew           crew
	addSpreader    sync.Once
	spreads        atomic.Bool
	lister         lister

	life     context.Context // of the hooks
	serving  context.Context // ends once the server can give no more answers
	calls    atomic.Int64    // so far
	turns    chan struct{}   // holds a token for each call that is in its hooks
	judging  sync.WaitGroup  // the calls that are neither blocked nor sent yet
	handlers sync.WaitGroup  // the goroutines of requests
}

// Run starts the server and serves the client, until that closes its end or ctx
// ends. Then it ends the server and returns nil. If the server ends first, the
// requests that wait for it get an error, which Run returns too.
//
// A read of Stdin cannot be interrupted, so one may outlast Run. What it brings
// reaches no server.
func Run(ctx context.Context, config Config) error {
	server, err := config.startServer()
	if err != nil {
		return fmt.Errorf("starting the MCP server: %w", err)
	}
	session, end := context.WithCancelCause(ctx)
	defer end(nil)
	serving, stopServing := context.WithCancelCause(context.Background())
	p := &proxy{
		Config: config, life: ctx, serving: serving, turns: make(chan struct{}, maxJudged),
		client: &peer{w: config.Stdout, gone: func() { end(errClientLeft) }},
		server: &peer{w: server.Stdin(), gone: func() { end(errServerLeft) }},
		crew:   crew{next: make(chan func())},
		lister: lister{turn: make(chan struct{}, 1)},
	}
	if p.Catalog != nil {
		p.Catalog.MaskAlso(p.masker())
	}

	judged, drained := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(judged)
		readLines(config.Stdin, p.fromClient)
		p.client.gone()
		p.judging.Wait()
	}()
	go func() {
		defer close(drained)
		readLines(server.Stdout(), p.fromServer)
		p.server.gone()
	}()

	select {
	case <-session.Done():
	case <-server.Exited():
		p.server.gone()
	}
	if errors.Is(context.Cause(session), errClientLeft) {
		p.await(judged) // what the client sent last must still reach the server
	}
	ended := fmt.Errorf("the MCP server %s has ended (%s)", p.Source, server.Stop(p.Grace))
	p.await(drained)
	server.Close()
	<-drained

	stopServing(ended)
	for _, id := range p.waiting.close(ended) {
		p.client.send(errorResponse(id, codeInternal, ended))
	}
	p.handlers.Wait()
	if errors.Is(context.Cause(session), errServerLeft) {
		return ended
	}
	return nil
}

// An upstream is the server. Its methods are those of a [proc.Server].
type upstream interface {
	Stdin() io.Writer
	Stdout() io.Reader
	Exited() <-chan struct{}
	Stop(grace time.Duration) string
	Close()
}

func (c Config) startServer() (upstream, error) {
	if c.Remote != nil {
		return c.Remote.Connect(c.Warn), nil
	}
	return proc.StartServer(proc.Spec{
		Argv: c.Server, Dir: c.Scope.Dir, Inherit: func(string) bool { return true }, DiesWithHost: true,
	}, c.Stderr)
}

func (p *proxy) await(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(p.Grace):
	}
}

// A peer is the writing half of one side. It is safe for concurrent use.
type peer struct {
	mu   sync.Mutex
	w    io.Writer
	gone func() // called when a write fails
}

func (to *peer) send(line string) { to.sendWhile(context.Background(), line) }

// sendWhile sends a line unless ctx has ended, and reports whether it did. So
// a line that is sent after ctx has ended cannot overtake this one.
func (to *peer) sendWhile(ctx context.Context, line string) bool {
	if !strings.HasSuffix(line, "\n") {
		line += "\n"
	}
	to.mu.Lock()
	defer to.mu.Unlock()
	if ctx.Err() != nil {
		return false
	}
	if _, err := io.WriteString(to.w, line); err != nil {
		to.gone()
	}
	return true
}
