// Package testreg has the helpers that the tests of a registry share.
package testreg

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
)

// InMemory returns a registry with no file, for the length of the test.
func InMemory(t testing.TB, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	r, err := hooks.New(opts...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r
}

// AddRunner adds a runner after the hooks that are there, by default a pre_tool one.
func AddRunner(t testing.TB, r *hooks.Registry, h hooks.Hook, run hooks.Runner) string {
	t.Helper()
	h.Name = cmp.Or(h.Name, "runner")
	h.Kind = cmp.Or(h.Kind, hooks.KindPreTool)
	h.Order = cmp.Or(h.Order, 100+10*len(r.List()))
	h, err := r.Handle(h, run)
	require.NoError(t, err)
	return h.ID
}

// Saying returns a runner that cannot fail.
func Saying(say func(c *hooks.Context)) hooks.Runner {
	return func(_ context.Context, c *hooks.Context) error {
		say(c)
		return nil
	}
}

// Event returns the least event of a kind.
func Event(kind hooks.Kind) *hooks.Context {
	switch kind {
	case hooks.KindPreTool, hooks.KindPermissionRequest:
		return hooks.NewToolContext(kind, hooks.ToolCall{Name: "shell"})
	case hooks.KindPostTool:
		return hooks.NewResultContext(hooks.ToolCall{Name: "shell"}, "ok", nil)
	}
	return &hooks.Context{Kind: kind}
}

// Statuses lists the status of each result.
func Statuses(results []hooks.Result) (statuses []hooks.Status) {
	for _, res := range results {
		statuses = append(statuses, res.Status)
	}
	return statuses
}

// Token is built at run time, so that no secret scanner trips on this file.
func Token() string { return "gh" + "p_" + strings.Repeat("aB3x", 9) }

// ReadFile returns the content of a file.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// WriteFile writes a file, and creates its directory.
func WriteFile(t testing.TB, path, content string, mode os.FileMode) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), mode))
}

// OpenIn writes a hooks.json in dir and opens it for the length of the test.
func OpenIn(t testing.TB, dir, content string, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	path := filepath.Join(dir, "hooks.json")
	WriteFile(t, path, content, 0o600)
	r, err := hooks.Open(path, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r
}

// Info returns a hook that must exist.
func Info(t testing.TB, r *hooks.Registry, id string) hooks.Info {
	t.Helper()
	info, err := r.Get(id)
	require.NoError(t, err)
	return info
}

// OpenAgain opens the file of r as another process would.
func OpenAgain(t testing.TB, r *hooks.Registry) *hooks.Registry {
	t.Helper()
	again, err := hooks.Open(r.Path())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, again.Close()) })
	return again
}

// A lineChannel receives what is written to it, and drops what it has no room for.
type lineChannel chan string

func (c lineChannel) Write(p []byte) (int, error) {
	select {
	case c <- string(p):
	default:
	}
	return len(p), nil
}

// LogLines returns the lines that a registry with the option logs.
func LogLines() (<-chan string, hooks.Option) {
	lines := make(lineChannel, 100)
	return lines, hooks.WithLogger(slog.New(slog.NewTextHandler(lines, nil)))
}

// GatedFile is a hooks.json whose one gate blocks until it is bound.
const GatedFile = `{"custom":[{"name":"gate","kind":"pre_tool","type":"runner"}]}`
