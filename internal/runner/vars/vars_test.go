package vars_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/runner/vars"
)

func TestExpand(t *testing.T) {
	dir := t.TempDir()
	var warnings []string
	x := vars.Expander{HookID: "h", Warn: func(message string, _ error) { warnings = append(warnings, message) }}
	for _, tc := range []struct{ workspace, want string }{{"", dir}, {"sub", filepath.Join(dir, "sub")}, {os.TempDir(), os.TempDir()}} {
		values := vars.Of(map[string]string{"workspace": tc.workspace, "a": "{b}"}, dir)
		assert.Equal(t, tc.want+" {b} {c}", x.Expand("{workspace} {a} {c}", values))
	}
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "{c}")
}
