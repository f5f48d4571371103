//go:build unix

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func init() {
	children["cannot write"] = func(args []string) (err error) {
		switch {
		case args[1] == "file too large":
			err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 16, Max: 16})
		case os.Getuid() == 0: // whom no mode stops
			err = syscall.Setuid(65534)
		}
		if err != nil {
			return err
		}
		r, err := hooks.Open(args[0], hooks.WithBuiltins(hooks.RecordConfig{ID: hooks.BuiltinAudit}))
		if err != nil {
			return err
		}
		_, err = r.Register(hooks.Hook{Name: "new", Kind: hooks.KindStop})
		fmt.Println("register:", err)
		fmt.Println("disable:", r.SetEnabled("user:gate", false))
		_, _, blocked := hooks.BeforeTool(context.Background(), r, hooks.ToolCall{Name: "t"})
		bound := r.Bind("user:gate", hookstest.Pass().Run)
		_, _, passed := hooks.BeforeTool(context.Background(), r, hooks.ToolCall{Name: "t"})
		out, audited := r.Dispatch(context.Background(), &hooks.Context{Kind: hooks.KindPostRun})
		fmt.Println("state:", len(r.List(hooks.KindStop)), errors.Is(blocked, hooks.ErrBlocked), out.Results[0].Status, len(r.Runs(hooks.RunFilter{HookID: "user:gate"})))
		fmt.Println("close:", r.Close())
		return errors.Join(bound, passed, audited)
	}
}

func TestWhenNothingCanBeWrittenDispatchGoesOn(t *testing.T) {
	t.Parallel()
	for cause, mode := range map[string]os.FileMode{"permission denied": 0o555, "file too large": 0o755} {
		t.Run(cause, func(t *testing.T) {
			// Another user must be able to reach the directory, which rules out t.TempDir.
			dir, err := os.MkdirTemp("/tmp", "hooks-unwritable-")
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, errors.Join(os.Chmod(dir, 0o700), os.RemoveAll(dir))) })
			path := filepath.Join(dir, "hooks.json")
			testreg.WriteFile(t, path, testreg.GatedFile, 0o600)
			require.NoError(t, errors.Join(os.Chmod(path, 0o644), os.Chmod(dir, mode)))

			out, err := childCommand(t, "cannot write", path, cause).Output()
			require.NoError(t, err, "%s", out)
			assert.Regexp(t, "register: cannot save .*hooks.json: .*"+cause, string(out))
			assert.Regexp(t, "disable: cannot save .*hooks.json: .*"+cause, string(out))
			assert.Contains(t, string(out), "state: 0 true error 2\n")
			assert.Regexp(t, "close: cannot save the run log: .*"+cause, string(out))
			assert.Equal(t, testreg.GatedFile, testreg.ReadFile(t, path))
			litter, _ := filepath.Glob(filepath.Join(dir, ".*.tmp"))
			assert.Empty(t, litter)
		})
	}
}

func TestASaveKeepsTheModeAndTheLink(t *testing.T) {
	t.Parallel()
	target, link := filepath.Join(t.TempDir(), "real.json"), filepath.Join(t.TempDir(), "hooks.json")
	require.NoError(t, os.Symlink(target, link))
	r, err := hooks.Open(link)
	require.NoError(t, err)
	defer r.Close()
	for i, want := range []os.FileMode{0o600, 0o664} {
		require.NoError(t, r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: hooks.BuiltinAudit, Order: new(i)}))
		info, err := os.Lstat(target)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode())
		require.NoError(t, os.Chmod(target, 0o664))
	}
	_, err = os.Readlink(link)
	assert.NoError(t, err)
}

func TestNoDescriptorOutlivesClose(t *testing.T) {
	descriptors := func() int {
		r := hookstest.NewRegistry(t, hooks.WithBuiltins(), hooks.WithAutoReload(time.Millisecond))
		hookstest.Register(t, r, hooks.Hook{}, hookstest.Pass())
		for _, kind := range hooks.Kinds() {
			_, err := r.Dispatch(t.Context(), testreg.Event(kind))
			require.NoError(t, err)
		}
		require.NoError(t, r.Close())
		dir, err := os.Open("/dev/fd")
		require.NoError(t, err)
		defer dir.Close()
		names, err := dir.Readdirnames(0)
		require.NoError(t, err)
		return len(names)
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide a leak
	first := descriptors()                           // the runtime opens some of its own, once
	assert.LessOrEqual(t, descriptors(), first)
}
