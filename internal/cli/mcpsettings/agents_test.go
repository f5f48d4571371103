package mcpsettings_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/cli/mcpsettings"
)

func TestQwensRemoteServersAreLeftToItsHooks(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".qwen", "settings.json")
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(`{"mcpServers": {
		"local": {"command": "node", "cwd": "tools"},
		"sse": {"url": "https://a.test/events", "headers": {"Authorization": "Bearer $TOKEN"}},
		"http": {"httpUrl": "https://a.test/mcp"}}}`), 0o600))
	edit, err := mcpsettings.Install(t.Context(), path, proxy)
	require.NoError(t, err)
	require.Len(t, edit.Servers, 3)
	assert.True(t, edit.Servers[0].Guarded)
	for _, remote := range edit.Servers[1:] {
		assert.Contains(t, remote.Why, "--agent qwen")
	}
}

func TestOpenCodesServersAreRefusedWithAdvice(t *testing.T) {
	path := save(t, []byte(`{"mcp": {"a": {"type": "local", "command": ["node"]}}}`))
	_, err := mcpsettings.Install(t.Context(), path, proxy)
	assert.ErrorContains(t, err, "install --agent")
}
