// Package runtimetest holds the checks that every adapter must pass.
package runtimetest

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// Secret is shaped like a token, so that [hooks.RedactResults] masks it.
var Secret = "ghp_" + strings.Repeat("aB3dE6", 6)

// On adds a hook to r that cannot fail.
func On(t *testing.T, r *hooks.Registry, h hooks.Hook, run func(*hooks.Context)) {
	t.Helper()
	h.Name = "test"
	_, err := r.Handle(h, func(_ context.Context, c *hooks.Context) error {
		run(c)
		return nil
	})
	require.NoError(t, err)
}

// Check is [hookstest.CheckRuntime], and then checks what else the model must
// and must not be shown.
func Check(t *testing.T, run hookstest.Runtime) {
	t.Run("conformance", func(t *testing.T) { hookstest.CheckRuntime(t, run) })

	show := func(t *testing.T, r *hooks.Registry, output string, toolErr error) string {
		t.Helper()
		shown, err := run(t.Context(), r, hookstest.Probe{
			Name: "probe", Args: json.RawMessage(`{"command":"ls"}`),
			Run: func(context.Context, json.RawMessage) (string, error) { return output, toolErr },
		})
		require.NoError(t, err)
		return shown
	}

	pre, post := hooks.Hook{Kind: hooks.KindPreTool}, hooks.Hook{Kind: hooks.KindPostTool, OnFailure: hooks.FailureBlock}
	tell := func(c *hooks.Context) { c.Tell("a hint") }
	block := func(c *hooks.Context) { c.Tell("a hint"); c.Block("a reason") }
	for _, tt := range []struct {
		name    string
		hook    hooks.Hook
		run     func(*hooks.Context)
		toolErr error
		output  bool // the model sees what the tool said
		want    []string
	}{
		{"feedback before the tool", pre, tell, nil, true, []string{"a hint"}},
		{"feedback after the tool", post, tell, nil, true, []string{"a hint"}},
		{"feedback with a block", pre, block, nil, false, []string{"a reason", "a hint"}},
		{"a withheld result", post, block, nil, false, []string{"withheld", "a reason", "a hint"}},
		{"a withheld error", post, block, errors.New("the output"), false, []string{"withheld", "a reason"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := hookstest.NewRegistry(t)
			On(t, r, tt.hook, tt.run)
			shown := show(t, r, "the output", tt.toolErr)
			assert.Equal(t, tt.output, strings.Contains(shown, "the output"), shown)
			for _, want := range tt.want {
				assert.Contains(t, shown, want)
			}
		})
	}

	t.Run("a redacted result", func(t *testing.T) {
		r := hookstest.NewRegistry(t)
		_, err := r.Handle(hooks.RedactResults())
		require.NoError(t, err)
		shown := show(t, r, "found "+Secret, nil)
		assert.Contains(t, shown, "found")
		assert.NotContains(t, shown, Secret)
	})

	t.Run("a closed registry", func(t *testing.T) {
		r := hookstest.NewRegistry(t)
		require.NoError(t, r.Close())
		assert.Contains(t, show(t, r, "the output", nil), hooks.ErrClosed.Error())
	})
}
