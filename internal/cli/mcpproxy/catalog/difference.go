package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// difference returns, on one line, all in which a tool is not as it was pinned.
func (c *Catalog) difference(change *change) string {
	parts := appendDifferences(nil, nil, string(change.from.Definition), c.masked(change.to))
	return Reveal(cmp.Or(strings.Join(parts, "; "), "it lies in a secret, which is masked"))
}

// appendDifferences adds those between two JSON values at a path, either of which may be absent.
func appendDifferences(parts, path []string, was, now string) []string {
	const maxDepth = 16
	place := strings.Join(path, ".")
	switch {
	case was == "":
		return append(parts, place+" is new: "+compact(now))
	case now == "":
		return append(parts, place+" is gone, and was "+compact(was))
	case rawjson.Equal(was, now):
		return parts
	case !rawjson.IsObject(was) || !rawjson.IsObject(now) || len(path) == maxDepth:
		return append(parts, place+" "+contrast(compact(was), compact(now)))
	}
	before, after := maps.Collect(rawjson.Members(was)), maps.Collect(rawjson.Members(now))
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		parts = appendDifferences(parts, append(slices.Clip(path), label(key)), before[key], after[key])
	}
	return parts
}

// label quotes a key that could pass for a part of the report.
func label(key string) string {
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`.;:"`, r) }) {
		return rawjson.Quote(key)
	}
	return key
}

func compact(raw string) string { return string(rawjson.AppendCompact(nil, raw)) }

// contrast returns two texts, less most of what they have in common at their ends.
func contrast(was, now string) string {
	const context = 60
	a, b := []rune(was), []rune(now)
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	head, tail = max(0, head-context), max(0, tail-context)
	middle := func(text []rune) string {
		return strings.Repeat("…", min(head, 1)) + string(text[head:len(text)-tail]) + strings.Repeat("…", min(tail, 1))
	}
	return "was " + middle(a) + ", and is now " + middle(b)
}
