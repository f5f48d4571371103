package hooks_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/testenv"
)

func need(t testing.TB, programs ...string) {
	t.Helper()
	testenv.Need(t, programs...)
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func writeFile(t testing.TB, path, content string, mode os.FileMode) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), mode))
}

// openIn writes a hooks.json in dir and opens it for the length of the test.
func openIn(t testing.TB, dir, content string, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	path := filepath.Join(dir, "hooks.json")
	writeFile(t, path, content, 0o600)
	r, err := hooks.Open(path, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r
}
