// Package where works out conditions in the language of github.com/expr-lang/expr.
//
// That module parses a condition, checks its types and supplies most of its
// functions. Its virtual machine is not used, since it cannot be stopped, and it
// goes on with a guess: a missing key is nil to it, "250" is simply not 250, and
// integers wrap. A model writes the arguments, so each would be a way around a
// rule. Here each is an error, and so is too much work.
package where

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/parser"
)

// An Expression is a condition that has been checked. It is safe for concurrent use.
type Expression struct {
	root     ast.Node
	names    reflect.Type
	patterns map[string]*pattern // the regular expressions that are written out in it
}

// An Env holds the values of the names that an [Expression] uses.
type Env interface {
	// Value returns a string, or what [Decode] does. The keys of the object
	// named "args" are found in any case.
	Value(name string) any
}

// Parse checks a condition. The fields of the struct names declare what it can
// use, each under its "expr" tag.
func Parse(text string, names any) (*Expression, error) { return parse(text, names, reflect.Bool) }

// ParseNumber is like [Parse], for an expression whose value is a number.
func ParseNumber(text string, names any) (*Expression, error) {
	return parse(text, names, reflect.Float64)
}

func parse(text string, names any, result reflect.Kind) (*Expression, error) {
	config := conf.CreateNew()
	config.WithEnv(names)
	config.Expect = result
	config.ExpectAny = true
	tree, err := parser.ParseWithConfig(text, config)
	if err != nil {
		return nil, firstLine(err)
	}
	s := survey{patterns: map[string]*pattern{}}
	ast.Walk(&tree.Node, &s)
	if s.err != nil {
		return nil, s.err
	}
	if _, err := checker.Check(tree, config); err != nil {
		return nil, firstLine(err)
	}
	return &Expression{tree.Node, reflect.TypeOf(names), s.patterns}, nil
}

func firstLine(err error) error {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return errors.New(line)
}

// maxNodes bounds a tree as it is walked. The parser's own limit counts the
// middle of a < b < c once, and a walk visits it twice.
const maxNodes = 100_000

// A survey compiles the patterns of a tree, and measures it.
type survey struct {
	patterns map[string]*pattern
	nodes    int
	err      error
}

// Visit implements [ast.Visitor].
func (s *survey) Visit(node *ast.Node) {
	s.nodes++
	if s.nodes > maxNodes {
		s.err = errors.New("the condition is too large")
	}
	if s.err != nil {
		*node = &ast.NilNode{} // a walk cannot be ended, but it can be left nothing to visit
		return
	}
	if n, ok := (*node).(*ast.BinaryNode); ok && n.Operator == "matches" {
		if text, ok := n.Right.(*ast.StringNode); ok && s.patterns[text.Value] == nil {
			s.patterns[text.Value], s.err = compilePattern(text.Value)
		}
	}
}

// Holds reports whether the expression is true. With an error, it is undecidable.
// The context may be nil.
func (x *Expression) Holds(ctx context.Context, env Env) (bool, error) {
	value, err := x.value(ctx, env)
	holds, ok := value.(bool)
	if err == nil && !ok {
		err = errors.New("it is neither true nor false")
	}
	return holds, err
}

// Number is like [Expression.Holds], for an expression from [ParseNumber]. The number is finite.
func (x *Expression) Number(ctx context.Context, env Env) (float64, error) {
	value, err := x.value(ctx, env)
	if err != nil {
		return 0, err
	}
	if typeName(value) != typeName(0) {
		return 0, needed("a number", value).error
	}
	if number := asFloat(value); math.Abs(number) < exactBelow {
		return number, nil
	}
	return 0, errTooLarge.error
}

// Members returns the keys by which the expression goes into a name, as it does into
// user with user.role. It reports whether that is the only use of the name.
func (x *Expression) Members(name string) (keys []string, only bool) {
	uses := 0
	isName := func(node ast.Node) bool {
		identifier, ok := node.(*ast.IdentifierNode)
		return ok && identifier.Value == name
	}
	ast.Find(x.root, func(node ast.Node) bool {
		if isName(node) {
			uses++
		}
		if member, ok := node.(*ast.MemberNode); ok && isName(member.Node) {
			if key, ok := member.Property.(*ast.StringNode); ok {
				keys = append(keys, key.Value)
			}
		}
		return false
	})
	return keys, uses == len(keys)
}

func (x *Expression) value(ctx context.Context, env Env) (value any, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case undecidable:
			err = cause.error
		default:
			err = fmt.Errorf("it cannot be worked out: %v", cause)
		}
	}()
	e := evaluation{Expression: x, env: env, meter: meter{ctx: ctx}}
	return e.eval(x.root), nil
}

// undecidable is the panic that ends an evaluation, from however deep in a
// tree or a sort. It never leaves [Expression.Holds].
type undecidable struct{ error }

func because(format string, args ...any) undecidable { return undecidable{fmt.Errorf(format, args...)} }
