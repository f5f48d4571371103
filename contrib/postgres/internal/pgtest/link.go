package pgtest

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// A Link is the network between a pool and its server, with faults that a test
// switches on. Its Dial goes in the pool's DialFunc. The zero value has no fault.
type Link struct {
	Delay time.Duration // each way

	cut     atomic.Pointer[cut]
	silence atomic.Pointer[context.Context] // ends when the link is restored
}

// Silence drops all that clients send, so that they wait for answers in vain.
// Restore ends that, and closes the connections that lost something.
func (l *Link) Silence() (restore func()) {
	ctx, cancel := context.WithCancel(context.Background())
	l.silence.Store(&ctx)
	return func() {
		l.silence.Store(nil)
		cancel()
	}
}

type cut struct {
	marker []byte
	then   func()
}

// marks reports whether a request holds the marker, as it is or in the text of a bytea.
func (c *cut) marks(request []byte) bool {
	return bytes.Contains(request, c.marker) || bytes.Contains(request, hex.AppendEncode(nil, c.marker))
}

// LoseAnswer lets the next request that holds marker through. Once the server has
// answered, it calls then, and breaks that connection with the answer unread.
func (l *Link) LoseAnswer(marker string, then func()) { l.cut.Store(&cut{[]byte(marker), then}) }

// Dial connects through the link.
func (l *Link) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	c, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return &linkConn{Conn: c, link: l}, nil
}

type linkConn struct {
	net.Conn
	link *Link
	cut  atomic.Pointer[cut]
}

func (c *linkConn) Write(p []byte) (int, error) {
	if silence := c.link.silence.Load(); silence != nil {
		context.AfterFunc(*silence, func() { _ = c.Close() })
		return len(p), nil
	}
	if cut := c.link.cut.Load(); cut != nil && cut.marks(p) && c.link.cut.CompareAndSwap(cut, nil) {
		c.cut.Store(cut)
	}
	time.Sleep(2 * c.link.Delay) // for the request, and for its answer
	return c.Conn.Write(p)
}

// readyForQuery is the message that ends an answer, after the commit.
var readyForQuery = []byte("Z\x00\x00\x00\x05I")

func (c *linkConn) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		cut := c.cut.Load()
		if cut == nil || err != nil {
			return n, err
		}
		if bytes.HasSuffix(p[:n], readyForQuery) {
			cut.then()
			_ = c.Close()
			return 0, io.ErrUnexpectedEOF
		}
	}
}
