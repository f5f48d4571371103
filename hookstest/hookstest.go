// Package hookstest helps to test hooks, and runtimes that embed them. It
// drives the real thing: real registries, real dispatches, real subprocesses.
//
//	func TestGuard(t *testing.T) {
//		reg := hookstest.CopyRegistry(t, "hooks.json")
//		hookstest.Call(t, reg, "shell", `{"command":"sudo ls"}`).WantBlocked("no sudo")
//		hookstest.Call(t, reg, "shell", `{"command":"ls"}`).WantRan(`{"command":"ls"}`)
//	}
package hookstest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hooks/hooks"
)

// NewRegistry returns an empty registry in a temporary directory. Its copies of
// files go to one too. It is closed when the test ends.
func NewRegistry(t testing.TB, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	return open(t, filepath.Join(t.TempDir(), "hooks.json"), opts)
}

// CopyRegistry is like [NewRegistry], but starts from a copy of the hooks.json
// at path. Its scripts are still found, and nothing is saved beside it.
func CopyRegistry(t testing.TB, path string, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	copied := filepath.Join(t.TempDir(), filepath.Base(path))
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(copied, data, 0o600)
	}
	if err != nil {
		t.Fatalf("hookstest: %v", err)
	}
	return open(t, copied, append([]hooks.Option{hooks.WithDir(filepath.Dir(path)), hooks.WithRequiredFile()}, opts...))
}

func open(t testing.TB, path string, opts []hooks.Option) *hooks.Registry {
	t.Helper()
	copies := hooks.WithCopyDir(filepath.Join(t.TempDir(), "copies"))
	r, err := hooks.Open(path, append([]hooks.Option{copies}, opts...)...)
	if err != nil {
		t.Fatalf("hookstest: %v", err)
	}
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Errorf("hookstest: %v", err)
		}
	})
	return r
}
