package bench

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

// BenchmarkCopies judges and commits calls in a repository of 50,000 files, with copies
// on and off. No tool runs.
func BenchmarkCopies(b *testing.B) {
	dir := b.TempDir()
	for i := range 50_000 {
		testreg.WriteFile(b, filepath.Join(dir, fmt.Sprintf("pkg%d/file%d.go", i/100, i)), fmt.Sprint("package p", i%100), 0o644)
	}
	testenv.Git(b, dir, "init", "--quiet")
	testenv.Git(b, dir, "add", ".")
	testenv.Git(b, dir, "commit", "--quiet", "--message", "Start")
	require.Empty(b, testenv.Git(b, dir, "status", "--short"))
	b.Run("gitStatus", func(b *testing.B) {
		for b.Loop() {
			testenv.Git(b, dir, "status", "--short")
		}
	})

	judge := func(b *testing.B, on bool, tool, args string, wantCopy bool) {
		config := hooks.PermissionConfig{Packs: []string{"default"}, Undo: hooks.UndoConfig{Enabled: &on}}
		r := testreg.InMemory(b, hooks.WithBuiltins(config), hooks.WithCopyDir(b.TempDir()))
		call := hooks.ToolCall{Name: tool, Args: []byte(args), Scope: hooks.Scope{Dir: dir}}
		for b.Loop() {
			if _, out, err := hooks.BeforeTool(b.Context(), r, call); err != nil || (out.Copy != nil) != wantCopy {
				b.Fatal(out, err)
			}
		}
	}
	b.Run("resetHard", func(b *testing.B) { judge(b, true, "Bash", `{"command":"git reset --hard"}`, false) })

	testreg.WriteFile(b, filepath.Join(dir, "pkg7/file700.go"), "package changed", 0o644)
	for state, on := range map[string]bool{"on": true, "off": false} {
		b.Run("harmless/"+state, func(b *testing.B) { judge(b, on, "Bash", `{"command":"git diff | head -n 20"}`, false) })
		b.Run("edit/"+state, func(b *testing.B) {
			judge(b, on, "Edit", `{"file_path":"pkg7/file700.go","old_string":"changed","new_string":"p"}`, on)
		})
	}
}
