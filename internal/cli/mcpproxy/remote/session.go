package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
)

// This file has what only the protocol with sessions needs.

// A session is what the handshake has settled.
type session struct {
	greeting    message // the client's initialize
	id, version string
	expired     bool
	hangUp      context.CancelCauseFunc // ends its stream; nil if it has none
}

// renewalID is the id of an initialize that the client has not sent.
const renewalID = `"hooks-renewal"`

// Pauses before a stream is opened again.
const (
	firstPause   = time.Second
	longestPause = time.Minute
)

// sessionHeader returns the headers of a message within the session.
func (c *Conn) sessionHeader() http.Header {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := http.Header{}
	if c.session.id != "" {
		h.Set(headerSession, c.session.id)
	}
	if c.session.version != "" {
		h.Set(headerVersion, c.session.version)
	}
	return h
}

// noteOffer notes the session id that came with a response. The answer itself may come on any stream.
func (c *Conn) noteOffer(x *exchange, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	x.offered = id
}

// openSession takes the answer to initialize.
func (c *Conn) openSession(x *exchange, answer message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answer.result != "" {
		c.session.id = x.offered
		c.session.version = rawjson.Text(member(answer.result, "protocolVersion"))
		c.session.expired = false
		clear(c.asked)
	}
}

// expireSession notes that the server has forgotten a session, unless a new one is open by now.
func (c *Conn) expireSession(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if id == c.session.id {
		c.session.expired = true
	}
}

// renewSession repeats the handshake, which a client over stdio does not know to do. It is
// called with c.mu held.
func (c *Conn) renewSession() {
	c.session.expired = false
	if c.open[renewalID] != nil {
		return
	}
	c.send(parse(`{"jsonrpc":"2.0","id":` + renewalID + `,"method":"` + methodInitialize + `","params":` +
		c.session.greeting.params + "}"))
	c.send(parse(`{"jsonrpc":"2.0","method":"` + methodInitialized + `"}`))
}

// listen opens the stream on which the server says what belongs to no request. It waits a
// little for that, since a server drops what it has to say until then.
func (c *Conn) listen() {
	x := c.newExchange(message{})
	c.mu.Lock()
	if c.session.hangUp != nil {
		c.session.hangUp(errCancelled)
	}
	c.session.hangUp = x.cancel
	c.mu.Unlock()

	c.streams.Go(func() {
		defer x.cancel(nil)
		x.header = c.sessionHeader()
		x.keepListening()
	})
	select {
	case <-x.accepted.Done():
	case <-time.After(headStart):
	}
}

// keepListening opens the stream again whenever it ends, until the server refuses it.
func (x *exchange) keepListening() {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		heard := x.heard
		err := x.get()
		refusal, isRefusal := errors.AsType[*statusError](err)
		switch {
		case !isRefusal || refusal.status/100 == 5 || refusal.status == http.StatusConflict:
		case refusal.status == http.StatusMethodNotAllowed || refusal.status == http.StatusNotFound:
			return // it has no such stream, or the next request will find that the session is over
		default:
			x.conn.warn(fmt.Errorf("the server's notifications cannot be heard: %w", err))
			return
		}
		if x.heard > heard {
			pause = firstPause
		}
		if !sleep(x.ctx, max(pause, x.retry)) {
			return
		}
	}
}

// deleteSession tells the server that the session is over. It need not agree.
func (c *Conn) deleteSession(patience time.Duration) {
	header := c.sessionHeader()
	if header.Get(headerSession) == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	req, err := c.request(ctx, http.MethodDelete, header, "")
	if err != nil {
		return
	}
	if resp, err := c.client.Do(req); err == nil {
		_ = resp.Body.Close()
	}
}

// sleep reports whether ctx has outlasted the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
