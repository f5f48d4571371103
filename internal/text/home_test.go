package text

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExpandHome(t *testing.T) {
	t.Setenv("HOME", "/h")
	t.Setenv("USERPROFILE", "/h")
	for path, want := range map[string]string{"~": "/h", "~/a/../b": "/h/a/../b", "~kim/a": "~kim/a", "a/~": "a/~"} {
		got, err := ExpandHome(path)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}

	t.Setenv("HOME", "")
	t.Setenv("USERPROFILE", "")
	got, err := ExpandHome("~/a")
	require.Error(t, err)
	assert.Equal(t, "~/a", got)
}
