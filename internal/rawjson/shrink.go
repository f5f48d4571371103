package rawjson

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/text"
)

// Shrink returns the compact JSON value raw in at most size bytes, and still
// in its shape. Long strings are cut first, and no more than it takes, so that a list
// keeps its items for as long as it can. Then lists and objects lose their middle.
func Shrink(raw string, size int) string {
	if len(raw) <= size {
		return raw
	}
	const allItems, fewestChars = 1 << 20, 64
	raw = shrink(raw, max(size, fewestChars), allItems, 0) // quicker to try again and again
	short := shrink(raw, fewestChars, allItems, 0)
	if len(short) <= size {
		// Bisect, until the strings keep all but a hundredth of what would fit.
		for fits, tooMany := fewestChars, size; tooMany-fits > 1+fits/100; {
			chars := (fits + tooMany) / 2
			if longer := shrink(raw, chars, allItems, 0); len(longer) <= size {
				short, fits = longer, chars
			} else {
				tooMany = chars
			}
		}
		return short
	}
	for _, limit := range []struct{ chars, items int }{{64, 1024}, {64, 256}, {64, 64}, {32, 16}, {32, 4}, {16, 0}} {
		if short = shrink(raw, limit.chars, limit.items, 0); len(short) <= size {
			break
		}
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
