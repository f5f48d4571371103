//go:build soak && unix

package soak

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// These failures hold for the whole process, and would break the files that "go
// test" has it write. So the test starts itself again, with a pipe for its output.
func TestDiskFailures(t *testing.T) {
	if os.Getenv(roleVariable) != "disk" {
		self, err := os.Executable()
		require.NoError(t, err)
		cmd := exec.CommandContext(t.Context(), self, "-test.v", "-test.run", "^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), roleVariable+"=disk")
		out, err := cmd.CombinedOutput()
		t.Logf("%s", out)
		require.NoError(t, err)
		require.Contains(t, string(out), "--- PASS: "+t.Name()+"/")
		return
	}
	for want, inject := range map[syscall.Errno]func(t *testing.T, dir string) (undo func()){
		syscall.EACCES: func(t *testing.T, dir string) func() {
			require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))
			require.NoError(t, os.Chmod(dir, 0o555))
			user := os.Geteuid()
			if user == 0 { // to whom no directory is read-only
				require.NoError(t, syscall.Seteuid(65534))
			}
			return func() {
				require.NoError(t, syscall.Seteuid(user))
				require.NoError(t, os.Chmod(dir, 0o755))
			}
		},
		syscall.EFBIG: func(t *testing.T, _ string) func() {
			var old syscall.Rlimit
			require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
			require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 10, Max: old.Max}))
			return func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }
		},
	} {
		t.Run(want.Error(), func(t *testing.T) {
			const file = `{"version":1,"custom":[{"name":"gate","kind":"pre_tool","match":"deploy","type":"runner"}]}`
			path := filepath.Join(t.TempDir(), "hooks.json")
			require.NoError(t, os.WriteFile(path, []byte(file), 0o644))
			r, err := hooks.Open(path)
			require.NoError(t, err)
			defer r.Close()
			require.NoError(t, r.Bind("user:gate", hookstest.Deny("not today").Run))

			undo := inject(t, filepath.Dir(path))
			_, registerErr := r.Register(hooks.Hook{Name: "new", Kind: hooks.KindPreTool})
			errs := []error{registerErr, r.SetEnabled("user:gate", false), r.Remove("user:gate")}
			deploy, list := hookstest.Call(t, r, "deploy", `{}`), hookstest.Call(t, r, "list", `{}`)
			undo()

			t.Log(registerErr)
			for _, err := range errs {
				assert.ErrorIs(t, err, want)
				assert.ErrorContains(t, err, "hooks.json")
			}
			deploy.WantBlocked("not today")
			list.WantRan(`{}`)
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, file, string(data))
			assert.NoError(t, r.Remove("user:gate"), "changes work again once the disk does")
		})
	}
}
