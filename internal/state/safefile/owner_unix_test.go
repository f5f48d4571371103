//go:build unix

package safefile_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/state/safefile"
)

func TestAWriteKeepsTheOwner(t *testing.T) {
	dir, owner := t.TempDir(), os.Geteuid()
	path := filepath.Join(dir, "f")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	if owner == 0 {
		owner = 4242
		require.NoError(t, os.Chown(path, owner, owner))
	}
	unlock, err := safefile.Lock(t.Context(), path, time.Second)
	require.NoError(t, err)
	defer unlock()
	require.NoError(t, safefile.Write(path, []byte("new")))
	for _, name := range []string{"f", ".f.lock"} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid, name)
	}
}
