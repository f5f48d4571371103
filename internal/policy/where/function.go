package where

import (
	"math"
	"reflect"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
)

// builtin works out a call of one of expr's functions.
func (e *evaluation) builtin(n *ast.BuiltinNode) any {
	switch n.Name {
	case "all":
		return e.firstIndex(e.loop(n), false) < 0
	case "any":
		return e.firstIndex(e.loop(n), true) >= 0
	case "none":
		return e.firstIndex(e.loop(n), true) < 0
	case "one":
		return e.count(e.loop(n)) == 1
	case "count":
		return e.count(e.loop(n))
	case "find", "findIndex", "findLast", "findLastIndex":
		return e.locate(n.Name, e.loop(n))
	case "filter":
		return e.filter(e.loop(n))
	case "map":
		return e.mapped(e.loop(n))
	case "sum":
		return e.sum(e.loop(n))
	case "groupBy":
		return e.groupBy(e.loop(n))
	case "reduce":
		return e.reduce(e.loop(n), e.evalAll(n.Arguments[2:]))
	case "sortBy":
		return e.sorted(e.loop(n), e.evalAll(n.Arguments[2:]))
	}
	return e.function(n.Name, e.evalAll(n.Arguments))
}

// function works out those in which expr would guess, and leaves the others to it.
func (e *evaluation) function(name string, args []any) any {
	switch name {
	case "get":
		return e.get(args[0], args[1])
	case "first":
		return e.get(args[0], 0)
	case "last":
		return e.get(args[0], -1)
	case "keys", "values", "toPairs":
		return e.entries(name, as[map[string]any](args[0]))
	case "fromPairs":
		return e.fromPairs(as[[]any](args[0]))
	case "sort":
		return e.sorted(loop{list: as[[]any](args[0])}, args[1:])
	case "uniq":
		return e.uniq(as[[]any](args[0]))
	case "hasPrefix":
		return e.search("startsWith", args[0], args[1])
	case "hasSuffix":
		return e.search("endsWith", args[0], args[1])
	case "fromJSON":
		e.spendEach(len(asText(args[0])), step)
		v, err := Decode(asText(args[0]))
		if err != nil {
			panic(because("fromJSON is given text that is not JSON"))
		}
		return v
	case "int":
		if f, ok := args[0].(float64); ok {
			return truncate(f)
		}
	case "abs":
		if args[0] == math.MinInt {
			panic(errTooLarge)
		}
	case "bitshl":
		if n, by := asInt(args[0]), asInt(args[1]); by >= 0 && n<<by>>by != n {
			panic(errTooLarge)
		}
	}
	e.spendAhead(name, args)
	return e.adopt(callExpr(name, args))
}

// spendAhead pays for one of expr's functions before it runs, as it cannot be interrupted.
func (e *evaluation) spendAhead(name string, args []any) {
	switch name {
	case "len", "type":
		if typeName(args[0]) != typeName("") {
			return
		}
	case "split", "splitAfter":
		e.spendEach(strings.Count(asText(args[0]), asText(args[1])), newValue)
	case "trim":
		if len(args) > 1 {
			e.spendEach(len(asText(args[0])), len(asText(args[1]))/step)
		}
	case "date", "timezone":
		e.spend(256 * step) // it tries several layouts, or reads a file
	}
	e.weigh(args, 0)
}

// callExpr leaves out what expr says of a failure: that repeats the arguments, which may be secret.
func callExpr(name string, args []any) (result any) {
	var err error
	defer func() {
		if recover() != nil || err != nil {
			panic(because("%s cannot work with what it is given", name))
		}
	}()
	for i, arg := range args {
		args[i] = plain(arg, name == "join")
	}
	switch f := builtin.Builtins[builtin.Index[name]]; {
	case f.Fast != nil:
		result = f.Fast(args[0])
	case f.Safe != nil:
		result, _, err = f.Safe(conf.DefaultMemoryBudget, args...)
	default:
		result, err = f.Func(args...)
	}
	return result
}

// plain returns v in the types that expr knows, and if deep is set, its elements too.
func plain(v any, deep bool) any {
	switch v := v.(type) {
	case absent:
		return nil
	case key:
		return string(v)
	case []any:
		if deep {
			list := make([]any, len(v))
			for i, element := range v {
				list[i] = plain(element, false)
			}
			return list
		}
	}
	return v
}

// adopt returns the result of a Go function as a value.
func (e *evaluation) adopt(result any) any {
	switch v := result.(type) {
	case string:
		e.spend(len(v))
	case float64:
		return finite(v)
	case int64:
		if int64(int(v)) != v {
			return float64(v)
		}
		return int(v)
	case []string:
		list := make([]any, len(v))
		for i, s := range v {
			list[i] = s
		}
		return list
	case map[any]any:
		object := make(map[string]any, len(v))
		for name, value := range v {
			object[e.newKey(name)] = value
		}
		return object
	}
	return result
}

// method works out a call such as now().Hour(). Only the types of package time have any.
func (e *evaluation) method(n *ast.CallNode) any {
	callee, ok := n.Callee.(*ast.MemberNode)
	if !ok {
		panic(because("%s is no function", n.Callee))
	}
	receiver := e.eval(callee.Node)
	if callee.Optional && isNil(receiver) {
		return absent{}
	}
	if isNil(receiver) {
		panic(needed("a time", receiver))
	}
	method := reflect.ValueOf(receiver).MethodByName(asText(e.eval(callee.Property)))
	if !method.IsValid() || method.Type().NumIn() != len(n.Arguments) || method.Type().NumOut() == 0 {
		panic(because("%s is no function", n.Callee))
	}
	args := e.evalAll(n.Arguments)
	e.spend(16 * step)
	e.weigh(args, 0)
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		in[i] = reflect.ValueOf(plain(arg, false))
		if want := method.Type().In(i); in[i].CanInt() && reflect.Zero(want).CanInt() {
			in[i] = in[i].Convert(want)
		}
	}
	return e.adopt(method.Call(in)[0].Interface())
}
