//go:build unix

package safefile_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/hooks/hooks/internal/state/safefile"
)

func TestWriteAndLockFollowLinks(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	require.NoError(t, os.MkdirAll(at("real/deep"), 0o700))
	require.NoError(t, os.Symlink("real/deep", at("alias")))
	require.NoError(t, os.Symlink("../target", at("real/deep/second")))
	require.NoError(t, os.Symlink("alias/second", at("first")))

	for _, mode := range []os.FileMode{0o600, 0o644} {
		require.NoError(t, safefile.Write(at("first"), []byte("x")))
		info, err := os.Lstat(at("real/target"))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode())
		require.NoError(t, os.Chmod(at("real/target"), 0o644))
	}
	unlock, err := safefile.Lock(t.Context(), at("first"), time.Minute)
	require.NoError(t, err)
	defer unlock()
	_, err = safefile.Lock(t.Context(), at("real/target"), time.Millisecond)
	assert.Error(t, err)

	require.NoError(t, os.Symlink("loop", at("loop")))
	assert.Error(t, safefile.Write(at("loop"), nil))
}

func TestReadDoesNotWaitOnAPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, unix.Mkfifo(path, 0o600))
	_, err := safefile.Read(path, 1)
	assert.ErrorContains(t, err, "not a regular file")
}
