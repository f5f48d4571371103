package external

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/runner/web"
)

// TestMain names a proxy that refuses everything, before net/http reads the
// environment, which it does once.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer proxy.Close()
	_ = os.Setenv("HTTP_PROXY", proxy.URL)
	_ = os.Unsetenv("NO_PROXY")
	_ = os.Unsetenv("no_proxy")
	m.Run()
}

func pass(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	_, _ = io.WriteString(w, `{"decision":"pass"}`)
}

// gateAt returns a function that asks a gate, and says why it gave no verdict.
func gateAt(t *testing.T, url string, client *http.Client) func() error {
	t.Helper()
	host := &Host{Life: t.Context(), Client: client, Redact: strings.Clone, Timeout: time.Minute}
	t.Cleanup(host.Close)
	protocol, _, err := dialect.NewProtocol("", kind.PreTool, "", "")
	require.NoError(t, err)
	h, err := host.New(Config{Entry: hookfile.Entry{URL: url, AllowHTTP: true}, Base: t.TempDir(), Event: kind.PreTool, Protocol: protocol})
	require.NoError(t, err)
	return func() error { return h.Call(t.Context(), &Request{Call: dialect.Call{Kind: "pre_tool"}}).Err }
}

func newServer(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server
}

// startHTTP2 returns the registry's own transport, made to trust the server.
func startHTTP2(server *httptest.Server) *http.Transport {
	server.EnableHTTP2 = true
	server.StartTLS()
	transport := web.NewTransport()
	transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	return transport
}

func TestClosingIdleConnectionsBlocksNoCall(t *testing.T) {
	t.Parallel()
	var closed, failed atomic.Int64
	server := newServer(t, pass)
	var answers atomic.Int64
	server.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateIdle && answers.Add(1)%4 == 0 {
			closed.Add(1)
			_ = conn.Close()
		}
	}
	server.Start()

	ask := gateAt(t, server.URL, nil)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 2_500 {
				if err := ask(); err != nil && failed.Add(1) == 1 {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	assert.Zero(t, failed.Load(), "false blocks in 10,000 calls")
	assert.Greater(t, closed.Load(), int64(2_000))
}

func TestWhatIsSentAgain(t *testing.T) {
	t.Parallel()
	hangUp := func(last string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, last)
				_ = conn.Close()
			}
		}
	}
	for name, tt := range map[string]struct {
		fail  http.HandlerFunc
		http2 bool
		sent  int64
	}{
		"silence, until a new connection": {fail: hangUp(""), sent: 2},
		"408, until a new connection":     {fail: hangUp("HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n\r\n"), sent: 2},
		"not half an answer":              {fail: hangUp("HTTP/1.1 2"), sent: 1},
		"not a 503":                       {fail: hangUp("HTTP/1.1 503 Busy\r\nConnection: close\r\n\r\n"), sent: 1},
		"not a stream that was reset":     {fail: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, http2: true, sent: 1},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			server := newServer(t, func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) == 1 {
					pass(w, r)
				} else {
					tt.fail(w, r)
				}
			})
			var client *http.Client
			if tt.http2 {
				client = &http.Client{Transport: startHTTP2(server)}
			} else {
				server.Start()
			}
			ask := gateAt(t, server.URL, client)
			require.NoError(t, ask())
			require.Error(t, ask())
			assert.Equal(t, tt.sent, requests.Load()-1)
		})
	}
}

// A cutConn loses what is written to it, once it is cut.
type cutConn struct {
	net.Conn
	cut *atomic.Bool
}

func (c cutConn) Write(b []byte) (int, error) {
	if c.cut.Load() {
		return len(b), nil
	}
	return c.Conn.Write(b)
}

func TestADeadHTTP2ConnectionIsReplacedWithinTheCall(t *testing.T) {
	t.Parallel()
	server := newServer(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, 2, r.ProtoMajor)
		pass(w, r)
	})
	transport := startHTTP2(server)
	defer transport.CloseIdleConnections()

	// Only the connection that is to be cut has its pings hurried.
	var cut atomic.Bool
	pings, dial := *transport.HTTP2, transport.DialContext
	transport.HTTP2.SendPingTimeout, transport.HTTP2.PingTimeout = pings.SendPingTimeout/10, pings.PingTimeout/10
	transport.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		if err != nil || cut.Load() {
			*transport.HTTP2 = pings
			return conn, err
		}
		return cutConn{conn, &cut}, nil
	}
	ask := gateAt(t, server.URL, &http.Client{Transport: transport})
	require.Eventually(t, func() bool { return ask() == nil }, time.Minute, time.Millisecond)

	cut.Store(true)
	assert.NoError(t, ask())
}

func TestLoopbackGoesThroughNoProxy(t *testing.T) {
	t.Parallel()
	server := newServer(t, pass)
	server.Start()
	for _, client := range []*http.Client{nil, http.DefaultClient} {
		at := func(host string) error { return gateAt(t, strings.Replace(server.URL, "127.0.0.1", host, 1), client)() }
		for _, host := range []string{"localhost", "Localhost", "LOCALHOST", "127.0.0.1"} {
			assert.NoError(t, at(host), host)
		}
		assert.ErrorContains(t, at("policy.test"), "502", "any other name does go through it")
	}
}
