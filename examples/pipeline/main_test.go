package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
)

func TestPipeline(t *testing.T) {
	testenv.Need(t, "go")
	tmp := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "go", "run", ".")
	cmd.Env = append(os.Environ(), "TMPDIR="+tmp)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))

	assert.Regexp(t, `^job fetch
  record: ok: done so far: fetch
  after fetch: ok: job 1 of .*build.job
job build
  record: ok: done so far: fetch build
  after build: ok: job 2 of .*publish.job
job publish
  record: ok: done so far: fetch build publish
  notify: ok: detached as process \d+, whose log says: publish ended with status ok
(job again
  repeat: ok: .*
){3}job again
  repeat: skipped: the chain \w+ has reached its limit of 3 .*
$`, string(out))
	left, err := os.ReadDir(tmp)
	require.NoError(t, err)
	assert.Empty(t, left)
}
