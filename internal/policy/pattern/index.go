package pattern

import (
	"slices"

	"github.com/hooks/hooks/internal/text"
)

// An Index finds the items that may be for a name with one look into a map,
// however many there are. Items keep the order in which they were added. The
// zero value is empty.
type Index[T comparable] struct {
	Named  map[string][]T // for a folded name that some item names whole
	Others []T            // for every other name
}

// Add adds an item that is for these folded names alone or, given none, may be
// for any.
func (x *Index[T]) Add(item T, names ...string) {
	if len(names) == 0 {
		x.Others = append(x.Others, item)
		for name, list := range x.Named {
			x.Named[name] = append(list, item)
		}
		return
	}
	if x.Named == nil {
		x.Named = map[string][]T{}
	}
	for _, name := range names {
		list, ok := x.Named[name]
		if !ok {
			list = slices.Clone(x.Others)
		}
		if len(list) == 0 || list[len(list)-1] != item {
			x.Named[name] = append(list, item)
		}
	}
}

// Candidates returns the items that may be for a name, in any case.
func (x *Index[T]) Candidates(name string) []T {
	if list, ok := Lookup(x.Named, name); ok {
		return list
	}
	return x.Others
}

// Lookup finds a name, in any case, in a map with folded keys. It does not allocate.
func Lookup[V any](m map[string]V, name string) (v V, ok bool) {
	if v, ok = m[name]; ok || len(m) == 0 {
		return v, ok
	}
	var buf [128]byte
	v, ok = m[string(text.AppendFold(buf[:0], name))]
	return v, ok
}
