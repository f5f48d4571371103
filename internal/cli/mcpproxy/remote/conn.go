// Package remote makes an MCP server that speaks Streamable HTTP look like a process
// that speaks over stdio. It has both the sessionless protocol of 2026-07-28 and the
// earlier one with sessions, and follows the client's choice, message by message.
//
// Messages pass as text. Each request is posted at most once, and gets exactly one
// answer unless it is cancelled: the server's, or an error that says what went wrong.
package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

var (
	errStopped   = errors.New("the proxy has stopped")
	errCancelled = errors.New("the client cancelled the request")
)

// A Conn is the connection to one server. It has a goroutine for each message under way.
type Conn struct {
	*Endpoint
	client  *http.Client
	warn    func(error)
	mirrors mirrors

	life    context.Context
	end     context.CancelCauseFunc
	senders sync.WaitGroup // of the messages that a shutdown waits for
	streams sync.WaitGroup // of those that have no end
	output  *io.PipeReader
	lines   *io.PipeWriter

	mu      sync.Mutex
	stopped bool
	open    map[string]*exchange // the client's requests, by [keyOf]
	asked   map[string]bool      // the server's requests that the client has yet to answer
	ready   <-chan struct{}      // closed once the handshake so far has been delivered
	session session
}

// Connect returns a connection that has sent nothing yet. The caller must call
// [Conn.Stop], and then [Conn.Close]. Warn must be safe for concurrent use.
func (e *Endpoint) Connect(warn func(error)) *Conn {
	ready := make(chan struct{})
	close(ready)
	c := &Conn{
		Endpoint: e, client: newClient(), warn: warn, ready: ready,
		open: map[string]*exchange{}, asked: map[string]bool{},
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	c.output, c.lines = io.Pipe()
	return c
}

// Stdin takes one whole line of valid JSON with each write, and does not wait for the server.
func (c *Conn) Stdin() io.Writer { return c }

// Stdout has the server's messages, one on each line.
func (c *Conn) Stdout() io.Reader { return c.output }

// Exited is never closed: a server that has failed may be back for the next request.
func (*Conn) Exited() <-chan struct{} { return nil }

// Write implements [Conn.Stdin].
func (c *Conn) Write(line []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return 0, errStopped
	}
	if text := strings.TrimSpace(string(line)); text != "" {
		for _, m := range split(text) {
			c.route(m)
		}
	}
	return len(line), nil
}

// route is called with c.mu held.
func (c *Conn) route(m message) {
	switch {
	case m.method == methodCancelled:
		if x := c.open[keyOf(member(m.params, "requestId"))]; x != nil {
			c.abandon(x, m)
		}
		return
	case m.method == "":
		delete(c.asked, keyOf(m.id))
		for _, x := range c.open {
			x.touch() // the server's time starts now
		}
	case m.method == methodInitialize:
		c.session.greeting, c.session.expired = m, false
	case c.session.expired && m.isRequest():
		c.renewSession()
	}
	c.send(m)
}

// send posts a message, after the handshake that came before it. It is called with c.mu held.
func (c *Conn) send(m message) {
	x := c.newExchange(m)
	if m.isRequest() {
		c.open[keyOf(m.id)] = x
	}
	ready, done := c.ready, make(chan struct{})
	if m.method == methodInitialize || m.method == methodInitialized {
		c.ready = done
	}
	group := &c.senders
	if m.method == methodListen {
		group = &c.streams
	}
	group.Go(func() {
		defer close(done)
		<-ready
		x.run()
	})
}

// abandon closes the stream of a request, which cancels it in the sessionless protocol. In
// the other it takes the notice, which must not overtake the request. It is called with c.mu held.
func (c *Conn) abandon(x *exchange, notice message) {
	delete(c.open, keyOf(x.id))
	if x.version != "" {
		x.cancel(errCancelled)
		return
	}
	c.senders.Go(func() {
		defer x.cancel(errCancelled)
		<-x.written.Done()
		select {
		case <-x.accepted.Done():
		case <-time.After(headStart):
		}
		c.newExchange(notice).run()
	})
}

// headStart is what a request gets over its cancellation, if the server does not say that it has it.
const headStart = 100 * time.Millisecond

// receive passes a message of the server's on.
func (c *Conn) receive(m message) {
	var x *exchange
	c.mu.Lock()
	switch {
	case m.isRequest() && len(c.asked) < maxAsked:
		c.asked[keyOf(m.id)] = true
	case m.method == methodCancelled:
		delete(c.asked, keyOf(member(m.params, "requestId")))
	case m.method == "":
		x = c.open[keyOf(m.id)]
		delete(c.open, keyOf(m.id))
	}
	c.mu.Unlock()

	switch {
	case x == nil && m.method == "" && m.id != "":
		return // its request was cancelled, or has had its answer
	case x == nil:
	case x.method == methodInitialize:
		c.openSession(x, m)
	case x.method == methodList && x.version != "":
		m.text = c.mirrors.learn(m, c.warn)
	}
	if x == nil || x.id != renewalID {
		_, _ = io.WriteString(c.lines, c.withoutCredentials(m.text)+"\n") // it fails once nobody listens
	}
	if x != nil {
		x.finish()
	}
}

// maxAsked bounds what is remembered of the server's requests.
const maxAsked = 1000

// awaitsClient reports whether the server has reason to be silent.
func (c *Conn) awaitsClient() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.asked) > 0
}

// Stop lets the requests under way finish, and ends the session, with grace for each of the two.
func (c *Conn) Stop(grace time.Duration) string {
	c.mu.Lock()
	c.stopped = true
	c.mu.Unlock()
	impatience := time.AfterFunc(grace, func() { c.end(errStopped) })
	c.senders.Wait()
	impatience.Stop()
	c.end(errStopped)
	c.streams.Wait()
	c.deleteSession(grace)
	c.client.CloseIdleConnections()
	_ = c.lines.Close() // it cannot fail
	return "the connection is closed"
}

// Close ends [Conn.Stdout].
func (c *Conn) Close() { _ = c.output.Close() }
