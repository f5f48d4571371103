package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// FromConda returns the path of a program: the one on PATH, or else that of a package of
// conda-forge, which it fetches into the user's cache directory.
func FromConda(t testing.TB, program, pkg string) string {
	t.Helper()
	if path, err := exec.LookPath(program); err == nil {
		return path
	}
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(cache, 0o755))
	prefix := filepath.Join(cache, "hooks-"+program)
	lock := flock.New(prefix + ".lock")
	require.NoError(t, lock.Lock())
	defer lock.Close()

	cached := filepath.Join(prefix, "bin", program)
	if _, err := os.Stat(cached); err == nil {
		return cached
	}
	Need(t, "micromamba")
	create := exec.Command("micromamba", "create", "--yes", "--prefix", prefix, "--channel", "conda-forge", pkg)
	out, err := create.CombinedOutput()
	require.NoError(t, err, "fetching %s: %s", pkg, out)
	return cached
}
