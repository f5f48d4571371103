package safefile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/state/safefile"
)

func TestARereaderSeesEachChange(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "state")
	var r safefile.Rereader
	read := func() string {
		t.Helper()
		data, err := r.Read(path, 100)
		require.NoError(t, err)
		defer clear(data) // which is the caller's to change
		return string(data)
	}
	longAgo := time.Now().Add(-time.Hour)
	age := func() { require.NoError(t, os.Chtimes(path, longAgo, longAgo)) }

	require.NoError(t, safefile.Write(path, []byte("one")))
	age()
	for range 3 {
		assert.Equal(t, "one", read())
	}

	require.NoError(t, safefile.Write(path, []byte("two")))
	age()
	assert.Equal(t, "two", read(), "another file, of the same size and time")

	for _, text := range []string{"six", "ten", "six"} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		assert.Equal(t, text, read(), "the same file, within one tick of its clock")
	}

	require.NoError(t, os.Remove(path))
	_, err := r.Read(path, 100)
	require.ErrorIs(t, err, fs.ErrNotExist)
}
