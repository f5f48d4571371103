package rule

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"
)

// A Condition is an expression about a call, such as args.amount > 100. It is
// safe for concurrent use.
type Condition struct {
	text    string
	program *vm.Program
}

// env holds the names that a condition can use.
type env struct {
	Args        any    `expr:"args"`
	Tool        string `expr:"tool"`
	Source      string `expr:"source"`
	SessionID   string `expr:"session_id"`
	AgentID     string `expr:"agent_id"`
	UserEmail   string `expr:"user_email"`
	WorkspaceID string `expr:"workspace_id"`
	Dir         string `expr:"dir"`
	Project     string `expr:"project"`
}

// ParseCondition compiles an expression of github.com/expr-lang/expr.
func ParseCondition(text string) (*Condition, error) {
	program, err := expr.Compile(text, expr.Env(env{}), expr.AsBool(), expr.Patch(strict{}),
		expr.Function(memberFunc, member), expr.Function(hasFunc, has), expr.Function(likeFunc, like))
	if err != nil {
		return nil, fmt.Errorf("%s: write a test of args, tool, source, session_id, agent_id, user_email, workspace_id, dir or project, as in args.amount > 100", firstLine(err))
	}
	return &Condition{text, program}, nil
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// Holds reports whether the condition is true of the call. With an error, it
// is undecidable.
func (c *Condition) Holds(call Call) (bool, error) {
	s, done := call.subject()
	defer done()
	return c.holds(s)
}

func (c *Condition) holds(s *subject) (bool, error) {
	if s.env == nil {
		s.env = &env{decodeArgs(s.Args), s.Tool, s.Source, s.Scope.SessionID, s.Scope.AgentID, s.Scope.UserEmail, s.Scope.WorkspaceID, s.Dir, ""}
	}
	if strings.Contains(c.text, "project") { // to find it takes system calls
		s.env.Project = s.projectDir()
	}
	result, err := expr.Run(c.program, *s.env)
	if err != nil {
		return false, errors.New(firstLine(err))
	}
	holds, ok := result.(bool)
	if !ok {
		return false, errors.New("it is neither true nor false")
	}
	return holds, nil
}

// decodeArgs keeps whole numbers whole, so that large ids compare exactly.
// Arguments that are not JSON have no keys.
func decodeArgs(raw string) any {
	var args any
	decoder := json.NewDecoder(strings.NewReader(raw))
	if decoder.UseNumber(); decoder.Decode(&args) != nil {
		return map[string]any{}
	}
	return withNumbers(args)
}

func withNumbers(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, value := range v {
			v[key] = withNumbers(value)
		}
	case []any:
		for i, value := range v {
			v[i] = withNumbers(value)
		}
	case json.Number:
		if n, err := v.Int64(); err == nil && int64(int(n)) == n {
			return int(n)
		}
		f, _ := v.Float64() // out of range, it is infinite
		return f
	}
	return v
}

// The functions that strict puts in, under names that no expression can spell.
const (
	memberFunc = "args."
	hasFunc    = "in args"
	likeFunc   = "=="
)

// strict rewrites an expression so that it fails where expr would go on with a
// guess: a missing key is nil to it, and "250" is simply not 250. The model
// writes the arguments, so either would be a way around a rule.
type strict struct{}

// Visit implements [ast.Visitor]. A node's children are visited before it.
func (strict) Visit(node *ast.Node) {
	call := func(name string, args ...ast.Node) ast.Node {
		return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: args}
	}
	switch n := (*node).(type) {
	case *ast.MemberNode:
		if _, isElement := n.Node.(*ast.PointerNode); isElement || isArgs(n.Node) || asMember(n.Node) != nil {
			ast.Patch(node, call(memberFunc, n.Node, n.Property, &ast.BoolNode{Value: isArgs(n.Node)}, &ast.BoolNode{Value: n.Optional}))
		}
	case *ast.BinaryNode:
		switch {
		case n.Operator == "??":
			for m := asMember(n.Left); m != nil; m = asMember(m.Arguments[0]) {
				m.Arguments[3] = &ast.BoolNode{Value: true}
			}
		case n.Operator == "in" && isArgs(n.Right):
			ast.Patch(node, call(hasFunc, n.Right, n.Left))
		case n.Operator != "==" && n.Operator != "!=" && n.Operator != "in":
		case asMember(n.Left) != nil:
			n.Left = call(likeFunc, n.Left, n.Right)
		case asMember(n.Right) != nil && n.Operator != "in":
			n.Right = call(likeFunc, n.Right, n.Left)
		}
	}
}

func isArgs(node ast.Node) bool {
	name, ok := node.(*ast.IdentifierNode)
	return ok && name.Value == "args"
}

func asMember(node ast.Node) *ast.CallNode {
	if chain, ok := node.(*ast.ChainNode); ok {
		node = chain.Node
	}
	if call, ok := node.(*ast.CallNode); ok {
		if name, ok := call.Callee.(*ast.IdentifierNode); ok && name.Value == memberFunc {
			return call
		}
	}
	return nil
}

// member takes a container, a key, whether case is ignored, and whether the
// key may be missing.
func member(params ...any) (any, error) {
	var found []any
	switch container := params[0].(type) {
	case map[string]any:
		key, _ := params[1].(string)
		for name, value := range container {
			if name == key || params[2] == true && strings.EqualFold(name, key) {
				found = append(found, value)
			}
		}
	case []any:
		if i, ok := params[1].(int); ok && -len(container) <= i && i < len(container) {
			return container[(i+len(container))%len(container)], nil
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("the arguments have %v twice", params[1])
	case params[3] == true:
		return nil, nil
	}
	return nil, fmt.Errorf("the arguments have no %v", params[1])
}

func has(params ...any) (any, error) {
	object, _ := params[0].(map[string]any)
	for name := range object {
		if key, _ := params[1].(string); strings.EqualFold(name, key) {
			return true, nil
		}
	}
	return false, nil
}

// like returns its first parameter, if it is of a type to be compared with the
// second or with one of its elements.
func like(params ...any) (any, error) {
	mine := typeName(params[0])
	others, isList := params[1].([]any)
	if !isList || mine == "a list" {
		others = params[1:]
	}
	for _, other := range others {
		if theirs := typeName(other); mine == theirs || mine == "" || theirs == "" {
			return params[0], nil
		}
	}
	if _, isObject := params[1].(map[string]any); isObject || len(others) == 0 {
		return params[0], nil
	}
	return nil, fmt.Errorf("%s is compared with %s", mine, typeName(others[0]))
}

func typeName(v any) string {
	switch v.(type) {
	case string:
		return "a string"
	case int, float64:
		return "a number"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	}
	return ""
}
