package where

import (
	"cmp"
	"reflect"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
)

var errKeyCase = because("a key is there in another case")

func unlike(a, b any) undecidable { return because("%s is compared with %s", typeName(a), typeName(b)) }

func (e *evaluation) equal(a, b any) bool {
	same, doubt := e.same(a, b, 0)
	if doubt != nil {
		panic(undecidable{doubt})
	}
	return same
}

// same returns its doubt, since a list that surely holds a value may hold others that are in doubt.
func (e *evaluation) same(a, b any, depth int) (same bool, doubt error) {
	e.spend(step + depth)
	if isAbsent(a) || isAbsent(b) {
		return isNil(a) && isNil(b), nil
	}
	if typeName(a) != typeName(b) {
		e.spend(4 * newValue)
		return false, unlike(a, b)
	}
	switch x := a.(type) {
	case int, float64, time.Time:
		return e.order(a, b) == 0, nil
	case string, key:
		s, t := asText(a), asText(b)
		e.spend(min(len(s), len(t)))
		if s != t && (isKey(a) || isKey(b)) && strings.EqualFold(s, t) {
			return false, errKeyCase
		}
		return s == t, nil
	case []any:
		return e.sameLists(x, as[[]any](b), depth+1)
	case map[string]any:
		return e.sameObjects(x, as[map[string]any](b), depth+1)
	}
	e.weigh(a, 0)
	return reflect.DeepEqual(a, b), nil
}

func (e *evaluation) sameLists(a, b []any, depth int) (same bool, doubt error) {
	if len(a) != len(b) {
		return false, nil
	}
	for i := range a {
		if same, doubt := e.same(a[i], b[i], depth); !same {
			return false, doubt
		}
	}
	return true, nil
}

func (e *evaluation) sameObjects(a, b map[string]any, depth int) (same bool, doubt error) {
	if len(a) != len(b) {
		return false, nil
	}
	for _, name := range e.sortedKeys(a) {
		other, found := b[name]
		if !found {
			other, found = e.lookUpKey(b, name)
		}
		if !found {
			return false, nil
		}
		if same, doubt := e.same(a[name], other, depth); !same {
			return false, doubt
		}
	}
	return true, nil
}

// order is as [cmp.Compare].
func (e *evaluation) order(a, b any) int {
	if typeName(a) != typeName(b) {
		panic(unlike(a, b))
	}
	switch x := a.(type) {
	case int, float64:
		return compareNumbers(a, b)
	case string, key:
		s, t := asText(a), asText(b)
		e.spend(min(len(s), len(t)))
		return strings.Compare(s, t)
	case time.Time:
		return x.Compare(b.(time.Time))
	case time.Duration:
		return cmp.Compare(x, b.(time.Duration))
	}
	panic(needed("a number, a string or a time", a))
}

func (e *evaluation) in(v any, container ast.Node) bool {
	if span, ok := container.(*ast.BinaryNode); ok && span.Operator == ".." {
		from, to := asInt(e.eval(span.Left)), asInt(e.eval(span.Right))
		if isAbsent(v) || e.order(v, from) < 0 || e.order(v, to) > 0 {
			return false
		}
		return e.equal(v, asInt(v))
	}
	switch c := e.eval(container).(type) {
	case absent:
		return false
	case []any:
		return e.inList(v, c)
	case map[string]any:
		if isAbsent(v) {
			return false
		}
		_, found := e.lookUpKey(c, asText(v))
		return found
	default:
		panic(needed("a list or an object", c))
	}
}

func (e *evaluation) inList(v any, list []any) bool {
	var first error
	for _, element := range list {
		same, doubt := e.same(v, element, 0)
		if same {
			return true
		}
		first = cmp.Or(first, doubt)
	}
	if first != nil {
		panic(undecidable{first})
	}
	return false
}
