package linefile_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/state/linefile"
	"github.com/hooks/hooks/internal/state/safefile"
)

func TestAStuckLockIsGivenUpOn(t *testing.T) {
	j := linefile.File{Path: filepath.Join(t.TempDir(), "log"), Patience: 10 * time.Millisecond}
	unlock, err := safefile.Lock(t.Context(), j.Path, time.Second)
	require.NoError(t, err)
	defer unlock()
	require.ErrorContains(t, j.Append(t.Context(), "line", 100), "for 10ms")
}
