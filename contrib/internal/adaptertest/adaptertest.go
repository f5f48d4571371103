// Package adaptertest holds what the tests of the adapters share.
package adaptertest

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// Secret is shaped like a token, so that [hooks.RedactResults] masks it.
var Secret = "ghp_" + strings.Repeat("aB3dE6", 6)

// Schema is that of the tool of a [hookstest.Probe].
const Schema = `{"type":"object","properties":{"command":{"type":"string"}}}`

// On returns a registry with one hook, "host:test", whose deny blocks.
func On(t *testing.T, kind hooks.Kind, run func(*hooks.Context)) *hooks.Registry {
	t.Helper()
	reg := hookstest.NewRegistry(t)
	_, err := reg.Handle(hooks.Hook{Name: "test", Kind: kind, OnFailure: hooks.FailureBlock},
		func(_ context.Context, c *hooks.Context) error {
			run(c)
			return nil
		})
	require.NoError(t, err)
	return reg
}

// Replacing returns a registry that replaces every result with v.
func Replacing(t *testing.T, v any) *hooks.Registry {
	t.Helper()
	return On(t, hooks.KindPostTool, func(c *hooks.Context) { _ = c.SetResult(v) }) // an error withholds the result
}

// Redacting returns a registry with [hooks.RedactResults].
func Redacting(t *testing.T) *hooks.Registry {
	t.Helper()
	reg := hookstest.NewRegistry(t)
	_, err := reg.Handle(hooks.RedactResults())
	require.NoError(t, err)
	return reg
}
