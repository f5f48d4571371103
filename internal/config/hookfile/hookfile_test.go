package hookfile_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/kind"
)

func parse(t *testing.T, content string) *hookfile.File {
	t.Helper()
	f, err := hookfile.Parse([]byte(content), hookfile.Declared{Builtins: []string{"builtin:a"}})
	require.NoError(t, err)
	return f
}

func TestAProblemStaysWithItsHook(t *testing.T) {
	f := parse(t, `{"custom": [{"name": "A b", "kind": "Pipeline", "enabled": "no"}, {"name": "a-b", "kind": "stop", "order": 1e1}],
		"overrides": {"Builtin:A": {"config": {}}, "host:b": {"config": {}}}}`)
	bad, good := f.Hook("user:a-b"), f.Hook("user:a-b-2")
	assert.ErrorContains(t, bad.Problem, "true or false")
	assert.Equal(t, "post_index", bad.Kind)
	_, enabled := bad.Place()
	assert.True(t, enabled, "what cannot be read switches nothing off")
	order, _ := good.Place()
	assert.Equal(t, 10, order)
	assert.NoError(t, errors.Join(good.Problem, good.Validate(&kind.All[15]), f.Overrides["builtin:a"].Problem))
	assert.ErrorContains(t, f.Overrides["host:b"].Problem, "only a built-in")
}

func TestEditKeepsTheRestOfTheFile(t *testing.T) {
	f := parse(t, `{"custom": [{"name": "a", "kind": "stop"}, /* kept */ {"name": "a", "kind": "stop"}]}`)
	data, err := f.Edit(func() error {
		f.Remove("user:a")
		f.SetOrder("user:a-2", 5)
		f.SetEnabled("host:b", false)
		return f.Put(hookfile.Entry{ID: "user:c", Kind: "stop", Timeout: hookfile.Timeout(time.Second)})
	})
	require.NoError(t, err)
	assert.Contains(t, string(data), "/* kept */")
	f = parse(t, string(data))
	assert.Nil(t, f.Hook("user:a"))
	assert.Equal(t, 5, *f.Hook("user:a-2").Order)
	assert.EqualValues(t, time.Second, f.Hook("user:c").Timeout)
	assert.False(t, *f.Overrides["host:b"].Enabled)
}
