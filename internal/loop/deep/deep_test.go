package deep_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/loop/deep"
)

func TestCopySharesNoMapOrSlice(t *testing.T) {
	var cp deep.Copier
	original := map[string]any{"list": []any{map[string]int{"n": 1}}, "bytes": []byte("a"), "nil": []int(nil)}
	copied := deep.Copy(&cp, original)
	require.NoError(t, cp.Err())
	assert.Equal(t, original, copied)
	copied["list"].([]any)[0].(map[string]int)["n"], copied["bytes"].([]byte)[0] = 2, 'b'
	assert.Equal(t, map[string]any{"list": []any{map[string]int{"n": 1}}, "bytes": []byte("a"), "nil": []int(nil)}, original)

	original["self"] = original
	deep.Copy(&cp, original)
	assert.ErrorContains(t, cp.Err(), "cycle")
}

func TestReplayMakesOnlyTheEdits(t *testing.T) {
	type m = map[string]int
	assert.Equal(t, m{"theirs": 9, "changed": 2, "added": 3},
		deep.Replay(m{"theirs": 9, "changed": 1, "gone": 1}, m{"theirs": 1, "changed": 1, "gone": 1}, m{"theirs": 1, "changed": 2, "added": 3}))
	assert.Equal(t, m{"added": 1}, deep.Replay(nil, nil, m{"added": 1}))
}
