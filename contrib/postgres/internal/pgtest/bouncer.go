package pgtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/pgserver"
	"github.com/hooks/hooks/internal/test/testenv"
)

// BouncerConnections is how many connections to the server the clients of a [Bouncer] share.
const BouncerConnections = 2

// Bouncer starts PgBouncer in transaction mode before a database, and returns the URL that leads through it.
func Bouncer(t testing.TB, url string) string {
	t.Helper()
	program := "/usr/sbin/pgbouncer" // Debian keeps it off a user's PATH
	if _, err := os.Stat(program); err != nil {
		program = "pgbouncer"
		testenv.Need(t, program)
	}
	server, err := pgx.ParseConfig(url)
	require.NoError(t, err)
	dir := pgserver.SocketDir(t)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	settings := fmt.Sprintf(`[databases]
%s = host=%s user=%s
[pgbouncer]
unix_socket_dir = %s
listen_port = 5432
auth_type = any
pool_mode = transaction
default_pool_size = %d
server_round_robin = 1
`, server.Database, server.Host, server.User, dir, BouncerConnections)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(settings), 0o644))

	cmd := exec.Command(program, "pgbouncer.ini")
	cmd.Dir = dir
	url = pgserver.SocketURL(dir, server.Database)
	exited := pgserver.Serve(t, cmd, url)
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it fails only if the process has ended
		<-exited
	})
	return url
}
