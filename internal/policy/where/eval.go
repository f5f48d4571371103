package where

import (
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
)

// An evaluation is one run of an [Expression].
type evaluation struct {
	*Expression
	meter
	env       Env
	variables []variable
	turn      turn
	compiled  map[string]*pattern // the regular expressions that were only known at run time
}

// A variable is a name that let has declared.
type variable struct {
	name  string
	value any
}

// A turn holds #, #index and #acc of the innermost predicate.
type turn struct {
	element, acc any
	index        int
}

func (e *evaluation) eval(node ast.Node) any {
	e.spend(step)
	switch n := node.(type) {
	case *ast.NilNode:
		return absent{}
	case *ast.BoolNode:
		return n.Value
	case *ast.IntegerNode:
		return n.Value
	case *ast.FloatNode:
		return n.Value
	case *ast.StringNode:
		return n.Value
	case *ast.BytesNode:
		return n.Value
	case *ast.ArrayNode:
		return e.evalAll(n.Nodes)
	case *ast.MapNode:
		return e.object(n)
	case *ast.IdentifierNode:
		return e.named(n.Value)
	case *ast.PointerNode:
		return e.turn.named(n.Name)
	case *ast.ChainNode:
		return e.eval(n.Node)
	case *ast.PredicateNode:
		return e.eval(n.Node)
	case *ast.MemberNode:
		return e.member(n, false)
	case *ast.SliceNode:
		return e.slice(n)
	case *ast.UnaryNode:
		return unary(n.Operator, e.eval(n.Node))
	case *ast.BinaryNode:
		return e.binary(n)
	case *ast.BuiltinNode:
		return e.builtin(n)
	case *ast.CallNode:
		return e.method(n)
	case *ast.ConditionalNode:
		if e.test(n.Cond) {
			return e.eval(n.Exp1)
		}
		return e.eval(n.Exp2)
	case *ast.SequenceNode:
		return e.evalAll(n.Nodes)[len(n.Nodes)-1]
	case *ast.VariableDeclaratorNode:
		value := e.eval(n.Value)
		e.variables = append(e.variables, variable{n.Name, value})
		result := e.eval(n.Expr)
		e.variables = e.variables[:len(e.variables)-1]
		return result
	}
	panic(because("%s is not supported", node))
}

func (e *evaluation) test(node ast.Node) bool { return as[bool](e.eval(node)) }

func (e *evaluation) evalAll(nodes []ast.Node) []any {
	e.spendEach(len(nodes), newValue)
	values := make([]any, len(nodes))
	for i, node := range nodes {
		values[i] = e.eval(node)
	}
	return values
}

func (e *evaluation) object(n *ast.MapNode) map[string]any {
	e.spendEach(len(n.Pairs)+4, newValue)
	object := make(map[string]any, len(n.Pairs))
	for _, node := range n.Pairs {
		pair := node.(*ast.PairNode)
		object[e.newKey(e.eval(pair.Key))] = e.eval(pair.Value)
	}
	return object
}

func (e *evaluation) named(name string) any {
	e.spend(len(e.variables))
	for _, v := range slices.Backward(e.variables) {
		if v.name == name {
			return v.value
		}
	}
	if name != "$env" {
		return e.env.Value(name)
	}
	all := map[string]any{}
	for field := range e.names.Fields() {
		e.spend(4 * newValue)
		all[field.Tag.Get("expr")] = e.env.Value(field.Tag.Get("expr"))
	}
	return all
}

func (t turn) named(name string) any {
	switch name {
	case "index":
		return t.index
	case "acc":
		return t.acc
	}
	return t.element
}

func (e *evaluation) slice(n *ast.SliceNode) any {
	whole := e.eval(n.Node)
	if n.Optional && isNil(whole) {
		return absent{}
	}
	if _, isList := whole.([]any); !isList {
		whole = asText(whole)
		e.weigh(whole, 0)
	}
	from, to := 0, runtime.Len(whole)
	if n.From != nil {
		from = asInt(e.eval(n.From))
	}
	if n.To != nil {
		to = asInt(e.eval(n.To))
	}
	return runtime.Slice(whole, from, to)
}

func unary(operator string, v any) any {
	switch operator {
	case "-":
		return arithmetic("*", v, -1)
	case "+":
		return arithmetic("*", v, 1)
	}
	return !as[bool](v)
}

func (e *evaluation) binary(n *ast.BinaryNode) any {
	switch n.Operator {
	case "&&", "and":
		return e.test(n.Left) && e.test(n.Right)
	case "||", "or":
		return e.test(n.Left) || e.test(n.Right)
	case "??":
		if v := e.optional(n.Left); !isNil(v) {
			return v
		}
		return e.eval(n.Right)
	case "in":
		return e.in(e.eval(n.Left), n.Right)
	}
	a, b := e.eval(n.Left), e.eval(n.Right)
	switch n.Operator {
	case "==":
		return e.equal(a, b)
	case "!=":
		return !e.equal(a, b)
	case "<":
		return e.order(a, b) < 0
	case "<=":
		return e.order(a, b) <= 0
	case ">":
		return e.order(a, b) > 0
	case ">=":
		return e.order(a, b) >= 0
	case "contains", "startsWith", "endsWith", "matches":
		return e.search(n.Operator, a, b)
	case "..":
		return e.span(asInt(a), asInt(b))
	}
	if n.Operator == "+" && typeName(a) == typeName("") {
		e.spend(len(asText(a)) + len(asText(b)))
		return asText(a) + asText(b)
	}
	return arithmetic(n.Operator, a, b)
}

// span returns the list from..to.
func (e *evaluation) span(from, to int) []any {
	if to < from {
		return []any{}
	}
	n := int(min(uint(to-from), maxWork)) + 1
	e.spendEach(n, newValue)
	list := make([]any, n)
	for i := range list {
		list[i] = from + i
	}
	return list
}
