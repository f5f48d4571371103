package record_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/record"
)

func TestPolicies(t *testing.T) {
	type line struct {
		Key string `json:"key"`
		N   int
	}
	for policy, tc := range map[record.Policy]struct {
		limits, wrong record.Limits
		want          []line
	}{
		record.Rotate: {record.Limits{RotateBytes: 20}, record.Limits{Keep: 1}, []line{{"c", 2}, {"c", 3}}},
		record.Newest: {record.Limits{Keep: 3}, record.Limits{RotateBytes: 1}, []line{{"b", 1}, {"c", 2}, {"c", 3}}},
		record.Latest: {record.Limits{Keep: 2}, record.Limits{MaxBytes: -1}, []line{{"b", 1}, {"c", 3}}},
	} {
		for _, dir := range []string{"", t.TempDir()} {
			f := record.NewFile(dir, "records.jsonl", policy)
			require.NoError(t, f.Check(tc.limits))
			require.Error(t, f.Check(tc.wrong))
			for n, key := range []string{"a", "b", "c", "c"} {
				require.NoError(t, record.Add(t.Context(), f, line{key, n}, tc.limits))
			}
			got, err := record.Read[line](f)
			require.NoError(t, err)
			assert.Equal(t, tc.want, got)
		}
	}
}
