package safefile_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/state/safefile"
)

func TestCreateAndRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	_, err := safefile.Read(path, 4)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	require.NoError(t, safefile.Create(path, []byte("four")))
	assert.ErrorIs(t, safefile.Create(path, nil), fs.ErrExist)

	data, err := safefile.Read(path, 4)
	require.NoError(t, err)
	assert.Equal(t, "four", string(data))
	_, err = safefile.Read(path, 3)
	assert.ErrorContains(t, err, "larger")
	_, err = safefile.Read(filepath.Dir(path), 4)
	assert.ErrorContains(t, err, "not a regular file")
}

func TestAFailedWriteLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, safefile.Write(filepath.Join(dir, "directory", "file"), nil))
	require.Error(t, safefile.Write(filepath.Join(dir, "directory"), []byte("x")))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

func TestLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	unlock, err := safefile.Lock(t.Context(), path, time.Minute)
	require.NoError(t, err)
	require.NoError(t, safefile.Write(path, nil))
	_, err = safefile.Lock(t.Context(), path, time.Millisecond)
	assert.ErrorContains(t, err, "another process")

	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			unlock, err := safefile.Lock(t.Context(), path, time.Minute)
			if assert.NoError(t, err) {
				defer unlock()
				data, _ := safefile.Read(path, 8)
				assert.NoError(t, safefile.WriteLazy(path, append(data, 'x')))
			}
		})
	}
	unlock()
	wg.Wait()
	data, err := safefile.Read(path, 8)
	require.NoError(t, err)
	assert.Equal(t, bytes.Repeat([]byte("x"), 8), data)
}

func TestTheFilesOfKilledWritersAreRemoved(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{".a.1.tmp", ".a.2.tmp", ".a.b.3.tmp", ".b.4.tmp"} {
		require.NoError(t, os.WriteFile(at(name), nil, 0o600))
	}
	require.NoError(t, os.Chtimes(at(".a.1.tmp"), time.Time{}, time.Now().Add(-2*time.Hour)))
	require.NoError(t, safefile.Write(at("a"), nil))
	assert.NoFileExists(t, at(".a.1.tmp"))
	assert.FileExists(t, at(".a.2.tmp"), "with no lock, its writer may be alive")

	unlock, err := safefile.Lock(t.Context(), at("a"), time.Second)
	require.NoError(t, err)
	defer unlock()
	left, err := filepath.Glob(at("*.tmp"))
	require.NoError(t, err)
	assert.Equal(t, []string{at(".a.b.3.tmp"), at(".b.4.tmp")}, left)
}

func TestWriteWaitsForAReader(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, safefile.Write(path, []byte("old")))
	reader, err := os.Open(path)
	require.NoError(t, err)
	defer reader.Close()
	time.AfterFunc(50*time.Millisecond, func() { _ = reader.Close() })
	require.NoError(t, safefile.Write(path, []byte("new")))
	data, err := safefile.Read(path, 10)
	require.NoError(t, err)
	assert.Equal(t, "new", string(data))
}
