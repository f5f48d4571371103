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
	"reflect"
	"strings"

	"github.com/expr-lang/expr"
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
func Parse(text string, names any) (*Expression, error) {
	config := conf.CreateNew()
	expr.Env(names)(config)
	expr.AsBool()(config)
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
func (x *Expression) Holds(ctx context.Context, env Env) (holds bool, err error) {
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
	holds, ok := e.eval(x.root).(bool)
	if !ok {
		return false, errors.New("it is neither true nor false")
	}
	return holds, nil
}

// undecidable is the panic that ends an evaluation, from however deep in a
// tree or a sort. It never leaves [Expression.Holds].
type undecidable struct{ error }

func because(format string, args ...any) undecidable { return undecidable{fmt.Errorf(format, args...)} }
