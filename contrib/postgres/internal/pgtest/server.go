// Package pgtest runs PostgreSQL for tests, on a unix socket in a temporary
// directory, and breaks connections to it.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
)

// Patience bounds every wait for something that must happen. Only a failing test
// reaches it.
const Patience = 2 * time.Minute

// A Server is a PostgreSQL cluster that listens on no TCP port.
type Server struct {
	bin, dir  string
	attr      *syscall.SysProcAttr
	databases atomic.Int32

	cmd    *exec.Cmd // nil while it is stopped
	exited <-chan struct{}
}

// New starts a server that is the test's own to stop and start.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{bin: findBin(t)}
	t.Cleanup(s.remove)
	s.create(t)
	return s
}

var shared struct {
	sync.Mutex
	*Server
}

// Database returns the URL of a new database on a server that all tests share.
// TestMain must call [Cleanup].
func Database(t testing.TB) string {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.Server == nil {
		shared.Server = &Server{bin: findBin(t)}
		shared.create(t)
	}
	name := fmt.Sprint("test", shared.databases.Add(1))
	Exec(t, shared.URL(), "CREATE DATABASE "+name)
	return socketURL(shared.dir, name)
}

// Cleanup removes the shared server, if there is one.
func Cleanup() {
	if shared.Server != nil {
		shared.remove()
	}
}

// Exec runs SQL on a connection of its own.
func Exec(t testing.TB, url, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), sql)
	require.NoError(t, err)
}

// findBin returns the directory of the server's programs, which Debian keeps off PATH.
func findBin(t testing.TB) string {
	t.Helper()
	if runtime.GOOS == "windows" || runtime.GOOS != "linux" && os.Geteuid() == 0 {
		t.Skip("the test server needs unix signals and, except on Linux, a user other than root")
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); found != nil {
		return filepath.Dir(found[len(found)-1])
	}
	testenv.Need(t, "initdb")
	initdb, err := exec.LookPath("initdb")
	require.NoError(t, err)
	return filepath.Dir(initdb)
}

func (s *Server) create(t testing.TB) {
	t.Helper()
	dir := socketDir(t)
	s.dir, s.attr = dir, serverAttr(t, dir)
	out, err := s.command("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale",
		"--no-sync").CombinedOutput()
	require.NoError(t, err, "%s", out)
	s.Start(t)
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), append(args, "-D", "data")...)
	cmd.Dir, cmd.SysProcAttr = s.dir, s.attr
	return cmd
}

// socketDir is not t.TempDir: a socket's path has about 100 bytes, and another user may need to reach it.
func socketDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "pgtest")
	require.NoError(t, err)
	return dir
}

// URL leads to the server's first database.
func (s *Server) URL() string { return socketURL(s.dir, "postgres") }

func socketURL(dir, database string) string {
	return "postgres:///" + database + "?user=test&port=5432&host=" + dir
}

// Start starts the server, and waits until it accepts connections.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	// Without fsync a commit still outlasts the server, though not the machine.
	cmd := s.command("postgres", "-h", "", "-k", s.dir, "-p", "5432", "-c", "fsync=off", "-c", "shared_buffers=32MB",
		"-c", "max_connections=200")
	s.exited = serve(t, cmd, s.URL())
	s.cmd = cmd
}

// serve starts a program, and waits until it accepts connections at url. The channel is closed when it ends.
func serve(t testing.TB, cmd *exec.Cmd, url string) <-chan struct{} {
	t.Helper()
	log, err := os.Create(filepath.Join(cmd.Dir, "log"))
	require.NoError(t, err)
	defer log.Close()
	cmd.Stderr = log
	require.NoError(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the log says more
		close(exited)
	}()

	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	for {
		conn, err := pgx.Connect(ctx, url)
		if err == nil {
			require.NoError(t, conn.Close(ctx))
			return exited
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
			_ = cmd.Process.Kill()
		}
		said, _ := os.ReadFile(log.Name())
		t.Fatalf("%s did not start: %v\n%s", cmd.Path, err, said)
	}
}

// Crash ends the server with no checkpoint, as pg_ctl's immediate mode does. The
// next Start recovers from the write-ahead log.
func (s *Server) Crash() {
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(syscall.SIGQUIT) // it fails only if the server has ended
		<-s.exited
		s.cmd = nil
	}
}

func (s *Server) remove() {
	s.Crash()
	_ = os.RemoveAll(s.dir)
}
