package hooks_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testenv/testsh"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(testenv.OwnState(testsh.Wrap(m))) }

// oneHook returns a registry with h, by default a gate for tools.
func oneHook(t *testing.T, h hooks.Hook, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	r := hookstest.NewRegistry(t, opts...)
	h.Name = "policy"
	if h.Kind == "" {
		h.Kind = hooks.KindPreTool
	}
	_, err := r.Register(h)
	require.NoError(t, err)
	return r
}

// listedIDs returns the ids of the hooks of a kind, in run order.
func listedIDs(r *hooks.Registry, kind hooks.Kind) (ids []string) {
	for _, h := range r.List(kind) {
		ids = append(ids, h.ID)
	}
	return ids
}

func returning[T any](t testing.TB, r *hooks.Registry, value T, toolErr error) (hooks.ToolResult[T], error) {
	return hooks.DispatchTool(t.Context(), r, hooks.ToolCall{Name: "tool"}, func(context.Context, hooks.ToolCall) (T, error) { return value, toolErr })
}
