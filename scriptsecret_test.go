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
