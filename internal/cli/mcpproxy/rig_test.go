package mcpproxy_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "puppet" {
		puppet(os.Args[2], os.Args[3] == "stubborn")
	}
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop")) // fuzzing starts it
}

// puppet is a server that the test plays, over a connection. It exits when
// either ends, but a stubborn one only reports that it was asked to.
func puppet(addr string, stubborn bool) {
	test, err := net.Dial("tcp", addr)
	if err != nil {
		os.Exit(1)
	}
	fmt.Fprintln(os.Stderr, "the server's log")
	terminated := make(chan os.Signal, 1)
	if stubborn {
		signal.Notify(terminated, syscall.SIGTERM)
	}
	go func() {
		_, _ = io.Copy(test, os.Stdin)
		if !stubborn {
			_ = test.(*net.TCPConn).CloseWrite()
		}
		<-terminated
		fmt.Fprintln(test, "terminated")
	}()
	_, _ = io.Copy(os.Stdout, test)
	os.Exit(3)
}

// A side is the client or the server, as the test plays it.
type side struct {
	t     *testing.T
	lines *bufio.Reader
	io.WriteCloser
}

func (s side) say(line string) {
	s.t.Helper()
	_, err := io.WriteString(s, line+"\n")
	require.NoError(s.t, err)
}

func (s side) hear() string {
	s.t.Helper()
	line, err := s.lines.ReadString('\n')
	require.NoError(s.t, err)
	return strings.TrimSuffix(line, "\n")
}

// rest returns all that s hears, up to the end.
func (s side) rest() string {
	s.t.Helper()
	rest, err := io.ReadAll(s.lines)
	require.NoError(s.t, err)
	return string(rest)
}

// relays checks that a line arrives as it is, and so that nothing came before it.
func (s side) relays(line string, to side) {
	s.t.Helper()
	s.say(line)
	require.Equal(s.t, line, to.hear())
}

// A rig is a running proxy with a real server process.
type rig struct {
	client, server side
	reg            *hooks.Registry
	dir            string
	warnings       chan error
	stderr         strings.Builder // may be read after wait
	interrupt      context.CancelFunc
	wait           func() error
}

const (
	denyWrites = `{"overrides":{"builtin:tool-permission-gate":{"config":{"deny":["write_file"]}}}}`
	masks      = `{"overrides":{"builtin:redact-secrets":{"config":{}}}}`
	marker     = `{"jsonrpc":"2.0","method":"notifications/marker"}`
)

func start(t *testing.T, file string, edits ...func(*mcpproxy.Config)) *rig {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	stdin, toProxy := io.Pipe()
	fromProxy, stdout, err := os.Pipe()
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)

	r := &rig{dir: t.TempDir(), warnings: make(chan error, 100)}
	r.reg = testreg.OpenIn(t, r.dir, file)
	config := mcpproxy.Config{
		Registry: r.reg, Source: "files", ID: "s", Scope: hooks.Scope{SessionID: "s", Dir: r.dir},
		Server: []string{self, "puppet", listener.Addr().String(), "meek"},
		Stdin:  stdin, Stdout: stdout, Stderr: &r.stderr, Warn: func(err error) { r.warnings <- err }, Grace: time.Minute,
	}
	for _, edit := range edits {
		edit(&config)
	}
	r.reg = config.Registry
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	var ended error
	go func() {
		defer close(done)
		defer stdout.Close()
		ended = mcpproxy.Run(ctx, config)
	}()
	r.interrupt, r.wait = cancel, func() error { <-done; return ended }

	require.NoError(t, listener.SetDeadline(deadline))
	conn, err := listener.Accept()
	require.NoError(t, err)
	_, _ = conn.SetDeadline(deadline), fromProxy.SetDeadline(deadline)
	r.client, r.server = side{t, bufio.NewReader(fromProxy), toProxy}, side{t, bufio.NewReader(conn), conn}
	t.Cleanup(func() {
		cancel()
		_, _, _ = toProxy.Close(), conn.Close(), fromProxy.Close()
		<-done
	})
	return r
}

func (r *rig) handle(kind hooks.Kind, say func(*hooks.Context)) {
	testreg.AddRunner(r.client.t, r.reg, hooks.Hook{Kind: kind}, testreg.Saying(say))
}

// roundTrip makes a call that the server answers with result, and returns the
// client's response.
func (r *rig) roundTrip(result string) string {
	r.client.t.Helper()
	r.client.relays(call(1, "read", `{}`), r.server)
	r.server.say(answer(1, result))
	return r.client.hear()
}

func call(id any, tool, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, args)
}

func answer(id any, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"result":%s}`, id, result)
}

func cancellation(id any) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%v}}`, id)
}

func textResult(text string) string {
	return fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, text)
}
