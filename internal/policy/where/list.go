package where

import (
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// A loop is a call of a built-in that applies a predicate to a list.
type loop struct {
	list      []any
	predicate ast.Node // if nil, each element stands for itself
}

func (e *evaluation) loop(n *ast.BuiltinNode) loop {
	l := loop{list: as[[]any](e.eval(n.Arguments[0]))}
	if len(n.Arguments) > 1 {
		l.predicate = n.Arguments[1]
	}
	return l
}

// apply returns what the predicate makes of element i.
func (e *evaluation) apply(l loop, i int, acc any) any {
	if l.predicate == nil {
		e.spend(step)
		return l.list[i]
	}
	outer := e.turn
	e.turn = turn{element: l.list[i], index: i, acc: acc}
	result := e.eval(l.predicate)
	e.turn = outer
	return result
}

func (e *evaluation) passes(l loop, i int) bool { return as[bool](e.apply(l, i, nil)) }

// firstIndex returns the first element for which the predicate gives want, or -1.
func (e *evaluation) firstIndex(l loop, want bool) int {
	for i := range l.list {
		if e.passes(l, i) == want {
			return i
		}
	}
	return -1
}

func (e *evaluation) lastIndex(l loop) int {
	for i := range slices.Backward(l.list) {
		if e.passes(l, i) {
			return i
		}
	}
	return -1
}

// locate works out find, findIndex, findLast and findLastIndex.
func (e *evaluation) locate(name string, l loop) any {
	var i int
	if name == "find" || name == "findIndex" {
		i = e.firstIndex(l, true)
	} else {
		i = e.lastIndex(l)
	}
	switch {
	case i < 0:
		return absent{}
	case name == "find" || name == "findLast":
		return l.list[i]
	}
	return i
}

func (e *evaluation) count(l loop) (n int) {
	for i := range l.list {
		if e.passes(l, i) {
			n++
		}
	}
	return n
}

func (e *evaluation) filter(l loop) []any {
	kept := []any{}
	for i, element := range l.list {
		if e.passes(l, i) {
			e.spend(newValue)
			kept = append(kept, element)
		}
	}
	return kept
}

func (e *evaluation) mapped(l loop) []any {
	e.spendEach(len(l.list), newValue)
	results := make([]any, len(l.list))
	for i := range l.list {
		results[i] = e.apply(l, i, nil)
	}
	return results
}

func (e *evaluation) sum(l loop) any {
	var total any = 0
	for i := range l.list {
		total = arithmetic("+", total, e.apply(l, i, nil))
	}
	return total
}

func (e *evaluation) reduce(l loop, initial []any) any {
	var acc any
	start := 0
	switch {
	case len(initial) > 0:
		acc = initial[0]
	case len(l.list) > 0:
		acc, start = l.list[0], 1
	default:
		panic(because("reduce has an empty list, and no value to start with"))
	}
	for i := start; i < len(l.list); i++ {
		acc = e.apply(l, i, acc)
	}
	return acc
}

func (e *evaluation) groupBy(l loop) map[string]any {
	groups := map[string]any{}
	for i, by := range e.mapped(l) {
		e.spend(2 * newValue)
		name := e.newKey(by)
		group, _ := groups[name].([]any)
		groups[name] = append(group, l.list[i])
	}
	return groups
}

// sorted takes "asc" or "desc" as its option.
func (e *evaluation) sorted(l loop, options []any) []any {
	direction := 1
	if len(options) > 0 {
		switch asText(options[0]) {
		case "asc":
		case "desc":
			direction = -1
		default:
			panic(because("the order of a sort must be asc or desc"))
		}
	}
	type item struct {
		by    any
		index int
	}
	items := make([]item, len(l.list))
	result := e.mapped(l)
	for i, by := range result {
		items[i] = item{by, i}
	}
	slices.SortFunc(items, func(a, b item) int {
		e.spend(step)
		if order := e.order(a.by, b.by); order != 0 {
			return direction * order
		}
		return a.index - b.index
	})
	for i, it := range items {
		result[i] = l.list[it.index]
	}
	return result
}

func (e *evaluation) uniq(list []any) []any {
	kept := []any{}
	seen := map[any]bool{}
	for _, element := range list {
		e.spend(2 * newValue)
		id, simple := identity(element)
		if simple && typeName(element) == typeName(list[0]) {
			e.weigh(id, 0)
			if !seen[id] {
				kept = append(kept, element)
			}
			seen[id] = true
		} else if !e.inList(element, kept) {
			kept = append(kept, element)
		}
	}
	return kept
}

// identity returns what equal strings, or equal numbers, have in common.
func identity(v any) (id any, ok bool) {
	switch v := v.(type) {
	case string, int:
		return v, true
	case key:
		return string(v), true
	case float64:
		if v == math.Trunc(v) {
			return truncate(v), true
		}
		return v, true
	}
	return nil, false
}

// sortedKeys keeps a verdict from depending on the order in which Go walks a map.
func (e *evaluation) sortedKeys(object map[string]any) []string {
	rounds := bits.Len(uint(len(object)))
	for name := range object {
		e.spend(newValue + rounds*(step+len(name)))
	}
	return slices.Sorted(maps.Keys(object))
}

// entries works out keys, values and toPairs.
func (e *evaluation) entries(function string, object map[string]any) []any {
	list := make([]any, len(object))
	for i, name := range e.sortedKeys(object) {
		switch function {
		case "keys":
			list[i] = key(name)
		case "values":
			list[i] = object[name]
		default:
			list[i] = []any{key(name), object[name]}
		}
	}
	return list
}

func (e *evaluation) fromPairs(pairs []any) map[string]any {
	e.spendEach(len(pairs), 2*newValue)
	object := make(map[string]any, len(pairs))
	for _, element := range pairs {
		pair := as[[]any](element)
		if len(pair) != 2 {
			panic(because("a pair must have two elements"))
		}
		object[e.newKey(pair[0])] = pair[1]
	}
	return object
}
