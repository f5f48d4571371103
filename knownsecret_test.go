package hooks_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestAResultIsMaskedForTheCheckoutThatItsToolHasMade(t *testing.T) {
	t.Parallel()
	const secret = "k3Jx9Qw2LmZp"
	for name, gitFiles := range map[string]map[string]string{
		"a repository above": {".git/HEAD": "ref: refs/heads/main\n"},
		"a worktree": {
			"work/deep/.git":                     "gitdir: ../../main/.git/worktrees/deep\n",
			"main/.git/worktrees/deep/commondir": "../..\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			dir := filepath.Join(root, "work", "deep")
			testreg.WriteFile(t, filepath.Join(root, "main", ".env"), "DB_PASSWORD="+secret+"\n", 0o600)
			testreg.WriteFile(t, filepath.Join(dir, "setup.sh"), "", 0o600)
			r := testreg.OpenIn(t, t.TempDir(), `{"audit": {}, "overrides": {"builtin:redact-secrets": {"config": {}}}}`)
			call := hooks.ToolCall{Name: "set_up", Args: []byte(`{}`), Scope: hooks.Scope{Dir: dir}}

			result, err := hooks.DispatchTool(t.Context(), r, call, func(context.Context, hooks.ToolCall) (string, error) {
				for file, content := range gitFiles {
					testreg.WriteFile(t, filepath.Join(root, file), content, 0o600)
				}
				return "connected with " + secret, nil
			})
			require.NoError(t, err)
			assert.Equal(t, "connected with [REDACTED]", result.Value)
		})
	}
}
