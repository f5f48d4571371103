package rawjson_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/rawjson"
)

func TestRewriteKeepsEveryOtherByte(t *testing.T) {
	edit := func(leaf rawjson.Leaf) string {
		switch {
		case strings.HasPrefix(leaf.Text, "old"):
			return `n"`
		case leaf.Text == "7":
			return "0"
		}
		return leaf.Text
	}
	for raw, want := range map[string]string{
		`"old"`: `"n\""`,
		`{ "b" : [7, "7", 1.0e2, null], "\u0061": "\u006fld" }`: `{ "b" : [0, "0", 1.0e2, null], "\u0061": "n\"" }`,
		`{"old1":1,"old2":2,"N\"":3}`:                           `{"n\" (2)":1,"n\" (3)":2,"N\"":3}`,
		`[{"old":1},{"old":2}]`:                                 `[{"n\"":1},{"n\"":2}]`,
	} {
		got, err := rawjson.Rewrite(raw, nil, edit)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestRewriteTellsWhereALeafIs(t *testing.T) {
	var values []rawjson.Leaf
	_, err := rawjson.Rewrite(`{"m":[{"a":1},"x"],"b":"y"}`,
		func(key string) bool { return key == "m" },
		func(leaf rawjson.Leaf) string {
			if !leaf.IsKey {
				values = append(values, leaf)
			}
			return leaf.Text
		})
	require.NoError(t, err)
	assert.Equal(t, []rawjson.Leaf{
		{Text: "1", IsNumber: true, Under: "a", Marker: "m", Object: 6, List: -1},
		{Text: "x", Under: "m", Marker: "m", List: 5, Index: 1},
		{Text: "y", Under: "b", List: -1},
	}, values)
}

func TestRewriteRefusesMalformedTokens(t *testing.T) {
	for _, raw := range []string{`{"a":oops}`, `"\x"`, `["open`, `]`, "\x00"} {
		_, err := rawjson.Rewrite(raw, nil, func(leaf rawjson.Leaf) string { return leaf.Text })
		assert.Error(t, err, raw)
	}
}
