//go:build integration && linux

package releasetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

const checkout = "../../.."

// run runs a program in dir, and returns what it has printed. With no env it has the test's own.
func run(t *testing.T, dir string, env []string, stdin string, argv ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s: %s", argv, out)
	return string(out)
}

// release makes the release for this machine's system alone, and returns its directory.
func release(t *testing.T) string {
	t.Helper()
	work := t.TempDir()
	dist, config := filepath.Join(work, "dist"), filepath.Join(work, "config.yaml")
	text := testreg.ReadFile(t, filepath.Join(checkout, ".goreleaser.yaml"))
	text = regexp.MustCompile(`goos: \[.*\]`).ReplaceAllString(text, "goos: [linux]")
	text = regexp.MustCompile(`goarch: \[.*\]`).ReplaceAllString(text, "goarch: ["+runtime.GOARCH+"]")
	testreg.WriteFile(t, config, fmt.Sprintf("%sdist: %q\n", text, dist), 0o600)
	run(t, checkout, nil, "", testenv.FromConda(t, "goreleaser", "goreleaser"), "release", "--snapshot", "--config", config)
	return dist
}

func TestTheArchiveWorksWithoutGo(t *testing.T) {
	testenv.Need(t, "git", "tar", "sha256sum")
	dist, bin, project := release(t), t.TempDir(), t.TempDir()
	assert.Contains(t, run(t, dist, nil, "", "sha256sum", "--check", "checksums.txt"), ".tar.gz: OK")
	archives, err := filepath.Glob(filepath.Join(dist, "*.tar.gz"))
	require.NoError(t, err)
	require.Len(t, archives, 1)
	run(t, bin, nil, "", "tar", "-xf", archives[0])
	assert.FileExists(t, filepath.Join(bin, "docs", "rules.md"))

	require.NoError(t, os.Symlink("/bin/sh", filepath.Join(bin, "sh")))
	env := []string{"PATH=" + bin, "HOME=" + t.TempDir()}
	hooks := func(stdin string, args ...string) string {
		t.Helper()
		return run(t, project, env, stdin, append([]string{filepath.Join(bin, "hooks")}, args...)...)
	}
	commit := run(t, checkout, nil, "", "git", "rev-parse", "HEAD")
	assert.Contains(t, hooks("", "version"), commit[:12])
	hooks("", "init")
	hooks("", "install", "--agent", "claude")
	assert.Contains(t, hooks("", "doctor"), "would run")

	notes := filepath.Join(project, "notes.txt")
	testreg.WriteFile(t, notes, "a day's work", 0o600)
	hooks(fmt.Sprintf(`{"cwd":%q,"tool_name":"Write","tool_input":{"file_path":%q,"content":""}}`, project, notes),
		"respond", "--agent", "claude", "PreToolUse")
	testreg.WriteFile(t, notes, "", 0o600)
	hooks("", "undo")
	assert.Equal(t, "a day's work", testreg.ReadFile(t, notes))
}
