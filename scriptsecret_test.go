package hooks_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
)

func TestASecretInAScriptsVariableIsNotRepeated(t *testing.T) {
	t.Parallel()
	const secret = "qq81hunter2Xyzzy"
	for name, tt := range map[string]struct{ file, text, command string }{
		"shell":   {"x.sh", "API_TOKEN=" + secret + "\nkubectl delete ns a --as $API_TOKEN\n", "sh x.sh"},
		"default": {"x.sh", "kubectl delete ns a --as \"${API_TOKEN:-" + secret + "}\"\n", "sh x.sh"},
		"make":    {"Makefile", "DB_PASSWORD ?= " + secret + "\na:\n\tkubectl delete ns a --as $(DB_PASSWORD)\n", "make"},
		"just":    {"justfile", "api_key := '" + secret + "'\na:\n  kubectl delete ns a --as {{api_key}}\n", "just"},
		"python":  {"x.py", "password = \"" + secret + "\"\nos.system('kubectl delete ns a --as ' + password)\n", "python x.py"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project, state := t.TempDir(), t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(project, tt.file), []byte(tt.text), 0o600))
			reg, err := hooks.Open(filepath.Join(state, "hooks.json"), hooks.WithBuiltins())
			require.NoError(t, err)
			args, err := json.Marshal(map[string]string{"command": tt.command})
			require.NoError(t, err)
			call := hooks.ToolCall{Name: "shell", Args: args, Scope: hooks.Scope{Dir: project}}

			explained, err := reg.ExplainCall(call)
			require.NoError(t, err)
			assert.Contains(t, explained.Reason, "--as [REDACTED]")
			whole, err := json.Marshal(explained)
			require.NoError(t, err)
			assert.NotContains(t, string(whole), secret)

			_, err = hooks.DispatchTool(t.Context(), reg, call, func(context.Context, hooks.ToolCall) (string, error) {
				return "ran", nil
			})
			require.ErrorContains(t, err, "--as [REDACTED]")
			require.NoError(t, reg.Close())
			require.NoError(t, filepath.WalkDir(state, func(path string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				kept, err := os.ReadFile(path)
				assert.NotContains(t, string(kept), secret, path)
				return err
			}))
		})
	}
}

func TestAScriptThatOnlyALowerLayerKnowsOf(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"user.json":  `{"overrides": {"builtin:tool-permission-gate": {"config": {"packs": ["default"]}}}}`,
		"hooks.json": `{"extends": ["user.json"], "tools": {"job": {"command": "spec.run"}}}`,
		"Makefile":   "API_TOKEN = qq81hunter2Xyzzy\na:\n\tkubectl delete ns a --as $(API_TOKEN)\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	reg, err := hooks.Open(filepath.Join(dir, "hooks.json"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, reg.Close()) })

	args := json.RawMessage(`{"spec": {"run": "make"}}`)
	explained, err := reg.ExplainCall(hooks.ToolCall{Name: "job", Args: args, Scope: hooks.Scope{Dir: dir}})
	require.NoError(t, err)
	assert.Contains(t, explained.Reason, "(`kubectl delete ns a --as [REDACTED]` at Makefile:3)")
}

func TestAKeptAskHoldsNoDataOfAFileOfStatements(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "seed.txt"), []byte("SET stripe xyzzy1234\nFLUSHALL\n"), 0o600))
	reg, err := hooks.Open(filepath.Join(dir, "hooks.json"), hooks.WithBuiltins())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, reg.Close()) })

	args := json.RawMessage(`{"command": "redis-cli < seed.txt"}`)
	call := hooks.ToolCall{Name: "shell", Args: args, Scope: hooks.Scope{Dir: dir}}
	_, err = hooks.DispatchTool(t.Context(), reg, call, func(context.Context, hooks.ToolCall) (string, error) {
		return "ran", nil
	})
	require.Error(t, err)
	asks, err := filepath.Glob(filepath.Join(dir, ".hooks_state", "asks", "[^.]*"))
	require.NoError(t, err)
	require.Len(t, asks, 1)
	kept, err := os.ReadFile(asks[0])
	require.NoError(t, err)
	assert.Contains(t, string(kept), "`flushall` at seed.txt:2")
	assert.NotContains(t, string(kept), "xyzzy")
}
