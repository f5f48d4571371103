// Package pgserver runs PostgreSQL for tests, on a unix socket in a temporary
// directory. It needs no driver, so the tests of any module can use it.
package pgserver

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
)

// Patience bounds every wait for something that must happen. Only a failing test
// reaches it.
const Patience = 2 * time.Minute

// A Server is a PostgreSQL cluster that listens on no TCP port.
type Server struct {
	bin, dir string
	attr     *syscall.SysProcAttr

	cmd    *exec.Cmd // nil while it is stopped
	exited <-chan struct{}
}

// New starts a server that is the test's own to stop and start.
func New(t testing.TB) *Server {
	t.Helper()
	s := Create(t)
	t.Cleanup(s.Remove)
	return s
}

// Create starts a server that outlasts the test. The caller removes it.
func Create(t testing.TB) *Server {
	t.Helper()
	s := &Server{bin: findBin(t)}
	defer func() {
		if s.cmd == nil { // the test has failed
			s.Remove()
		}
	}()
	s.dir = SocketDir(t)
	s.attr = serverAttr(t, s.dir)
	out, err := s.command("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale",
		"--no-sync").CombinedOutput()
	require.NoError(t, err, "%s", out)
	s.Start(t)
	return s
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

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), append(args, "-D", "data")...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = s.attr
	return cmd
}

// SocketDir is not t.TempDir: a socket's path has about 100 bytes, and another user may need to reach it.
func SocketDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "pgtest")
	require.NoError(t, err)
	return dir
}

// URL leads to the server's first database.
func (s *Server) URL() string { return s.URLOf("postgres") }

// URLOf leads to one of the server's databases.
func (s *Server) URLOf(database string) string { return SocketURL(s.dir, database) }

// SocketURL leads to a database behind the socket in dir.
func SocketURL(dir, database string) string {
	return "postgres:///" + database + "?user=test&port=5432&host=" + dir
}

// Start starts the server, and waits until it accepts connections.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	// Without fsync a commit still outlasts the server, though not the machine.
	cmd := s.command("postgres", "-h", "", "-k", s.dir, "-p", "5432", "-c", "fsync=off", "-c", "shared_buffers=32MB",
		"-c", "max_connections=200")
	s.exited = Serve(t, cmd, s.URL())
	s.cmd = cmd
}

// Serve starts a program in its directory, as the user that a server runs as, and waits until it
// accepts connections at url. The channel is closed when it ends.
func Serve(t testing.TB, cmd *exec.Cmd, url string) <-chan struct{} {
	t.Helper()
	log, err := os.Create(filepath.Join(cmd.Dir, "log"))
	require.NoError(t, err)
	defer log.Close()
	cmd.Stderr = log
	cmd.SysProcAttr = serverAttr(t, cmd.Dir)
	probe := filepath.Join(findBin(t), "pg_isready")
	require.NoError(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the log says more
		close(exited)
	}()

	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	for {
		err := exec.CommandContext(ctx, probe, "--dbname", url).Run()
		if err == nil {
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

// Remove ends the server, and deletes its data.
func (s *Server) Remove() {
	s.Crash()
	_ = os.RemoveAll(s.dir)
}
