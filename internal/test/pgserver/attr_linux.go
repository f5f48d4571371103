package pgserver

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// serverAttr has the server end with the test binary, even if that panics. Under
// root, which PostgreSQL refuses, it gives the server and its directory to nobody.
func serverAttr(t testing.TB, dir string) *syscall.SysProcAttr {
	t.Helper()
	attr := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		const nobody = 65534
		require.NoError(t, os.Chown(dir, nobody, nobody))
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attr
}
