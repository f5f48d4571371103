package rawjson

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/text"
)

// Shrink returns the compact JSON value raw in at most size bytes, and still
// in its shape. Long strings are cut first, so that a list keeps its items for
// as long as it can. Then lists and objects lose their middle.
func Shrink(raw string, size int) string {
	short := raw
	for _, limit := range []struct{ chars, items int }{
		{4096, 1 << 20}, {1024, 1 << 20}, {256, 1 << 20}, {64, 1 << 20},
		{64, 1024}, {64, 256}, {64, 64}, {32, 16}, {32, 4}, {16, 0},
	} {
		if len(short) <= size {
			break
		}
		short = shrink(raw, limit.chars, limit.items, 0)
	}
	return short
}

func shrink(raw string, chars, items, depth int) string {
	var parts []string
	switch {
	case raw[0] == '"':
		return Quote(text.Ends(unquote(raw), chars))
	case raw[0] != '{' && raw[0] != '[':
		return raw
	case depth == 32: // each level reads its text again
	case raw[0] == '[':
		for value := range Elements(raw) {
			parts = append(parts, shrink(value, chars, items, depth+1))
		}
	default:
		for key, value := range Members(raw) {
			parts = append(parts, Quote(key)+":"+shrink(value, chars, items, depth+1))
		}
	}
	if len(parts) > items {
		parts = slices.Delete(parts, items/2, len(parts)-items/2)
	}
	return raw[:1] + strings.Join(parts, ",") + raw[len(raw)-1:]
}
