package linefile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/state/linefile"
)

func inBoth(t *testing.T, test func(*testing.T, *linefile.File)) {
	t.Run("memory", func(t *testing.T) { test(t, &linefile.File{}) })
	t.Run("file", func(t *testing.T) { test(t, &linefile.File{Path: filepath.Join(t.TempDir(), "new", "journal")}) })
}

func lines(t *testing.T, j *linefile.File) []string {
	t.Helper()
	all, err := j.Lines()
	require.NoError(t, err)
	return all
}

func TestAppendKeepsOneOlderGeneration(t *testing.T) {
	inBoth(t, func(t *testing.T, j *linefile.File) {
		assert.Empty(t, lines(t, j))
		for _, step := range [][2]string{{"a", "a"}, {"b", "a b"}, {"c", "a b c"}, {"d", "a b c d"}, {"e", "c d e"}, {"too-long", "e too-long"}} {
			require.NoError(t, j.Append(t.Context(), step[0], 4))
			assert.Equal(t, strings.Fields(step[1]), lines(t, j))
		}
	})
}

func TestPutReplacesAndKeepsTheNewest(t *testing.T) {
	inBoth(t, func(t *testing.T, j *linefile.File) {
		for _, step := range [][2]string{{"a1", "a1"}, {"b1", "a1 b1"}, {"a2", "b1 a2"}, {"c1", "a2 c1"}} {
			require.NoError(t, j.Put(t.Context(), step[0], 2, func(old string) bool { return old[0] == step[0][0] }))
			assert.Equal(t, strings.Fields(step[1]), lines(t, j))
		}
	})
}

func TestATornLineDoesNotSpoilTheNext(t *testing.T) {
	j := &linefile.File{Path: filepath.Join(t.TempDir(), "journal")}
	require.NoError(t, os.WriteFile(j.Path, []byte("whole\r\nto"), 0o600))
	require.NoError(t, j.Append(t.Context(), "next", 100))
	assert.Equal(t, []string{"whole", "to", "next"}, lines(t, j))
}

func TestJournalsThatShareAFileLoseNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	var wg sync.WaitGroup
	for w := range 4 {
		wg.Go(func() {
			j := &linefile.File{Path: path}
			for i := range 10 {
				assert.NoError(t, j.Append(t.Context(), fmt.Sprint("append", w, i), 1<<20))
				assert.NoError(t, j.Put(t.Context(), fmt.Sprint("put", w, i), 100, func(string) bool { return false }))
			}
		})
	}
	wg.Wait()
	assert.Len(t, lines(t, &linefile.File{Path: path}), 80)
}

func TestAFolderInItsPlaceIsAnError(t *testing.T) {
	j := &linefile.File{Path: t.TempDir()}
	assert.Error(t, j.Append(t.Context(), "x", 1))
	assert.Error(t, j.Put(t.Context(), "x", 1, func(string) bool { return false }))
	_, err := j.Lines()
	assert.Error(t, err)
}
