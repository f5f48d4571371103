package audittrail

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
)

// These tests are of a trail that has written a few lines, and so may have kept its files open.

func verifiedLines(t *testing.T, tr *Trail) int {
	t.Helper()
	report, err := tr.Verify()
	require.NoError(t, err)
	return report.Lines
}

func TestALineGoesToTheFileThatHasTheNameNow(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		meddle func(*Trail) error
		want   int
	}{
		"removed":           {func(tr *Trail) error { return os.Remove(tr.path(0)) }, 1},
		"emptied":           {func(tr *Trail) error { return os.Truncate(tr.path(0), 0) }, 1},
		"directory removed": {func(tr *Trail) error { return os.RemoveAll(tr.Dir) }, 1},
		"directory moved":   {func(tr *Trail) error { return os.Rename(tr.Dir, tr.Dir+".old") }, 1},
		"rotated by another": {func(tr *Trail) error {
			return (&Trail{Dir: tr.Dir}).Append(context.Background(), `{"n":0}`, Limits{RotateBytes: 1})
		}, 6},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := filled(t, 4, Limits{})
			require.NoError(t, tt.meddle(tr))

			require.NoError(t, tr.Append(t.Context(), `{"last":true}`, Limits{}))
			assert.Contains(t, content(t, tr.path(0)), `{"last":true,`)
			assert.Equal(t, tt.want, verifiedLines(t, tr))
		})
	}
}

func TestALineWaitsForTheLockFileThatHasTheNameNow(t *testing.T) {
	t.Parallel()
	for _, replaced := range []bool{false, true} {
		tr := filled(t, 4, Limits{})
		other := flock.New(filepath.Join(tr.Dir, "."+Name+".lock"))
		if replaced {
			require.NoError(t, os.Remove(other.Path()))
		}
		require.NoError(t, other.Lock())

		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		require.ErrorIs(t, tr.Append(ctx, `{"n":4}`, Limits{}), context.DeadlineExceeded)
		cancel()
		require.NoError(t, other.Unlock())
		assert.Equal(t, 4, verifiedLines(t, tr))
	}
}

func TestATrailThatIsMovedBehindALinkHasOneLock(t *testing.T) {
	t.Parallel()
	tr := filled(t, 4, Limits{})
	moved := filepath.Join(t.TempDir(), Name)
	require.NoError(t, os.Rename(tr.path(0), moved))
	testenv.Symlink(t, moved, tr.path(0))
	other := flock.New(filepath.Join(filepath.Dir(moved), "."+Name+".lock"))

	for written := 4; written < 7; written++ {
		require.NoError(t, other.Lock())
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		require.ErrorIs(t, tr.Append(ctx, `{"n":0}`, Limits{}), context.DeadlineExceeded)
		cancel()
		require.NoError(t, other.Unlock())

		require.NoError(t, tr.Append(t.Context(), `{"n":0}`, Limits{}))
		assert.Equal(t, written+1, verifiedLines(t, tr))
	}
}

func TestWritersOfSeveralTrailsShareOneChain(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	trails := []*Trail{{Dir: dir}, {Dir: dir}}
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			for range 100 {
				assert.NoError(t, trails[i%2].Append(t.Context(), `{"n":0}`, Limits{RotateBytes: 4096, Keep: 100}))
			}
		})
	}
	writers.Wait()
	assert.Equal(t, 800, verifiedLines(t, trails[0]))
}

func TestAClosedTrailKeepsNoFileOpen(t *testing.T) {
	t.Parallel()
	tr := filled(t, 4, Limits{})
	open := func() (n int) {
		descriptors, _ := filepath.Glob("/proc/self/fd/*")
		for _, descriptor := range descriptors {
			if file, _ := os.Readlink(descriptor); filepath.Dir(file) == tr.Dir {
				n++
			}
		}
		return n
	}
	if open() == 0 {
		t.Skip("files are kept open only under Linux, on a local disk")
	}

	tr.Close()
	require.NoError(t, tr.Append(t.Context(), `{"n":4}`, Limits{}))
	assert.Zero(t, open())
	assert.Equal(t, 5, verifiedLines(t, tr))
}
