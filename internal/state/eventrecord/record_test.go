package eventrecord_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/state/eventrecord"
)

func TestPolicies(t *testing.T) {
	type line struct {
		Key string `json:"key"`
		N   int
	}
	for policy, tc := range map[eventrecord.Policy]struct {
		limits, wrong eventrecord.Limits
		want          []line
	}{
		eventrecord.Rotate: {eventrecord.Limits{RotateBytes: 20}, eventrecord.Limits{Keep: 1}, []line{{"c", 2}, {"c", 3}}},
		eventrecord.Newest: {eventrecord.Limits{Keep: 3}, eventrecord.Limits{RotateBytes: 1}, []line{{"b", 1}, {"c", 2}, {"c", 3}}},
		eventrecord.Latest: {eventrecord.Limits{Keep: 2}, eventrecord.Limits{MaxBytes: -1}, []line{{"b", 1}, {"c", 3}}},
	} {
		for _, dir := range []string{"", t.TempDir()} {
			f := eventrecord.NewFile(dir, "records.jsonl", policy)
			require.NoError(t, f.Check(tc.limits))
			require.Error(t, f.Check(tc.wrong))
			for n, key := range []string{"a", "b", "c", "c"} {
				require.NoError(t, eventrecord.Add(t.Context(), f, line{key, n}, tc.limits))
			}
			got, err := eventrecord.Read[line](f)
			require.NoError(t, err)
			assert.Equal(t, tc.want, got)
		}
	}
}
