package external

import (
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"

	"github.com/hooks/hooks/internal/runner/web"
)

// A webClient holds the host's connections, from first use to Close.
type webClient struct {
	mu     sync.Mutex
	client *http.Client
	own    *http.Transport // nil if the host gave a client
	closed bool
}

// get returns nil once w is closed.
func (w *webClient) get(host *http.Client) *http.Client {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	if w.client == nil {
		if host == nil {
			w.own = web.NewTransport()
			host = &http.Client{Transport: w.own}
		}
		w.client = web.WithoutRedirects(host)
	}
	return w.client
}

func (w *webClient) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	if w.own != nil {
		w.own.CloseIdleConnections()
	}
}

// deliver sends req, and sends it again if the kept connection that it went out
// on turns out to be stale. Each such failure uses up a connection, and the
// failure of a new one is final.
//
// An Idempotency-Key would have net/http do the same, but not for HTTP/2, nor
// for a write that fails part-way.
func deliver(client *http.Client, req *http.Request) (*http.Response, error) {
	for tries := 0; ; tries++ {
		var kept, answered atomic.Bool
		attempt := req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
			GetConn:              func(string) { kept.Store(false) },
			GotConn:              func(conn httptrace.GotConnInfo) { kept.Store(conn.Reused) },
			GotFirstResponseByte: func() { answered.Store(true) },
		}))
		attempt.Body, _ = req.GetBody() // of bytes in memory
		resp, err := client.Do(attempt)

		if !kept.Load() || tries == web.MaxIdle || req.Context().Err() != nil {
			return resp, err
		}
		switch _, reset := errors.AsType[streamError](err); {
		case err != nil && !answered.Load() && !reset:
		case err == nil && resp.StatusCode == http.StatusRequestTimeout && resp.Close:
			_ = resp.Body.Close() // some servers say this as they close an idle connection
		default:
			return resp, err
		}
	}
}

// A streamError says that an HTTP/2 server took a request and gave up on it.
// The error of net/http converts itself to any struct with these fields.
type streamError struct {
	StreamID, Code uint32
	Cause          error
}

func (streamError) Error() string { return "the server reset the stream" }
