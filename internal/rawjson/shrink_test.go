package rawjson_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/rawjson"
)

func TestShrinkFitsAnySizeAndStaysJSON(t *testing.T) {
	for _, raw := range []string{
		`{"text":"` + strings.Repeat(`검\n`, 5000) + `"}`,
		`{"list":[` + strings.Repeat(`{"n":1},`, 5000) + `null]}`,
		`{"` + strings.Repeat("k", 5000) + `":1}`,
		`{"n":` + strings.Repeat("9", 5000) + `}`,
		strings.Repeat(`{"a":`, 900) + "1" + strings.Repeat("}", 900),
	} {
		assert.Equal(t, raw, rawjson.Shrink(raw, len(raw)))
		for _, size := range []int{2, 30, 500, len(raw) - 1} {
			short := rawjson.Shrink(raw, size)
			assert.LessOrEqual(t, len(short), size)
			assert.True(t, json.Valid([]byte(short)) && short[0] == '{', short)
		}
	}
}

func TestShrinkCutsTextsBeforeItDropsItems(t *testing.T) {
	raw := `["first",` + strings.Repeat(`"`+strings.Repeat("x", 1000)+`",`, 98) + `"last"]`
	for size, items := range map[int]int{10_000: 100, 1_000: 16} {
		var list []string
		require.NoError(t, json.Unmarshal([]byte(rawjson.Shrink(raw, size)), &list))
		require.Len(t, list, items)
		assert.Equal(t, []string{"first", "last"}, []string{list[0], list[items-1]})
	}
}
