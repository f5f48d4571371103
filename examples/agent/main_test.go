package main_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
)

func TestAgent(t *testing.T) {
	testenv.Need(t, "go")
	tmp := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "go", "run", ".")
	cmd.Env = append(os.Environ(), "TMPDIR="+tmp)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, want := range []string{
		`ran +read \{"path":"todo.txt"\}\n +to model water the plants`,
		`\{"path":".env"\}\n +to model blocked by user:protect-env: .env holds secrets`,
		`ran +write .*"drafts/plan.md".*\n +to model wrote 19 bytes to drafts/plan.md`,
		`Approved.\n +ran +shell .*\n +to model \w+\n`,
		`lib.txt"\}\n +to model blocked by user:licence-check: the hook gave no verdict.*cannot open licences.db`,
		`tool.write +user:protect-env +ok +pass +\(recheck\)`,
	} {
		assert.Regexp(t, want, string(out))
	}
	left, err := os.ReadDir(tmp)
	require.NoError(t, err)
	assert.Empty(t, left)
}
