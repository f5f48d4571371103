package where

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// optional is eval for the left of ??, where any key of a path may be missing.
func (e *evaluation) optional(node ast.Node) any {
	switch n := node.(type) {
	case *ast.ChainNode:
		return e.optional(n.Node)
	case *ast.MemberNode:
		e.spend(step)
		return e.member(n, true)
	case *ast.BinaryNode:
		if n.Operator == "??" {
			if v := e.optional(n.Left); !isNil(v) {
				return v
			}
			return e.optional(n.Right)
		}
	}
	return e.eval(node)
}

func (e *evaluation) member(n *ast.MemberNode, optional bool) any {
	if optional {
		return e.get(e.optional(n.Node), e.eval(n.Property))
	}
	container, name := e.eval(n.Node), e.eval(n.Property)
	_, inChain := n.Node.(*ast.MemberNode)
	if n.Optional || inChain && isAbsent(container) {
		return e.get(container, name)
	}
	value, found := e.lookUp(container, name)
	if root, ok := n.Node.(*ast.IdentifierNode); ok && !found && root.Value == "attributes" {
		panic(because("the scope has no attribute %v", name))
	}
	if !found {
		panic(because("the arguments have no %v", name))
	}
	return value
}

// get returns a member that may be missing or null.
func (e *evaluation) get(container, name any) any {
	if value, _ := e.lookUp(container, name); value != nil {
		return value
	}
	return absent{}
}

func (e *evaluation) lookUp(container, name any) (value any, found bool) {
	switch {
	case isNil(container):
		return nil, false
	case typeName(name) == typeName(""):
		return e.lookUpKey(as[map[string]any](container), asText(name))
	}
	list, i := as[[]any](container), asInt(name)
	if i < 0 {
		i += len(list)
	}
	if i < 0 || i >= len(list) {
		return nil, false
	}
	return list[i], true
}

// lookUpKey finds the keys of args in any case. Elsewhere it is not known
// whether the tool takes another case for the same key.
func (e *evaluation) lookUpKey(object map[string]any, name string) (value any, found bool) {
	e.spendEach(len(object), step+len(name))
	for spelled, v := range object {
		if !strings.EqualFold(spelled, name) {
			continue
		}
		if found || spelled != name && !e.isArgs(object) {
			panic(because("the key %s is there in another case", name))
		}
		value, found = v, true
	}
	return value, found
}

func (e *evaluation) isArgs(object map[string]any) bool {
	args, _ := e.env.Value("args").(map[string]any)
	return reflect.ValueOf(object).Pointer() == reflect.ValueOf(args).Pointer()
}

// newKey returns v as the key of an object. As in {1: "a"}, a number becomes text.
func (e *evaluation) newKey(v any) string {
	switch v.(type) {
	case []any, map[string]any:
		panic(needed("a string", v))
	}
	e.weigh(v, 0)
	return fmt.Sprint(v)
}
