package policy

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/policy/where"
	"github.com/hooks/hooks/internal/state/limit"
)

// A Condition is an expression about a call, such as args.amount > 100. It is
// safe for concurrent use.
type Condition struct {
	expression func() *where.Expression
	marks      []string // that it names
}

// conditionNames declares the names that a condition can use, with their types.
type conditionNames struct {
	Args        any    `expr:"args"`
	Tool        string `expr:"tool"`
	Source      string `expr:"source"`
	SessionID   string `expr:"session_id"`
	AgentID     string `expr:"agent_id"`
	UserEmail   string `expr:"user_email"`
	WorkspaceID string `expr:"workspace_id"`
	Dir         string `expr:"dir"`
	Project     string `expr:"project"`

	Attributes map[string]string `expr:"attributes"`
	Session    map[string]bool   `expr:"session"`
}

// ParseCondition compiles an expression of github.com/expr-lang/expr.
func ParseCondition(text string) (*Condition, error) {
	expression, err := where.Parse(text, conditionNames{})
	if err != nil {
		return nil, fmt.Errorf("%w: write a test of args, tool, source, session_id, agent_id, user_email, "+
			"workspace_id, dir or project, as in args.amount > 100, or of attributes or session", err)
	}
	return newCondition(expression)
}

// parseSum compiles the value that a limit adds up.
func parseSum(text string) (*Condition, error) {
	expression, err := where.ParseNumber(text, conditionNames{})
	if err != nil {
		return nil, fmt.Errorf("%w: write a number of the call, such as args.amount", err)
	}
	return newCondition(expression)
}

func newCondition(expression *where.Expression) (*Condition, error) {
	marks, only := expression.Members("session")
	if !only {
		return nil, errors.New("session must be followed by the name of a mark, as in session.untrusted")
	}
	slices.Sort(marks)
	return &Condition{func() *where.Expression { return expression }, slices.Compact(marks)}, nil
}

// packCondition returns a condition that is compiled when it is first needed.
func packCondition(text string) *Condition {
	c := &Condition{expression: sync.OnceValue(func() *where.Expression {
		expression, err := where.Parse(text, conditionNames{})
		if err != nil {
			panic(fmt.Sprintf("the built-in condition %s: %v", text, err))
		}
		return expression
	})}
	for word := range strings.FieldsSeq(text) {
		if name, ok := strings.CutPrefix(strings.Trim(word, "!()"), "session."); ok {
			c.marks = append(c.marks, name)
		}
	}
	return c
}

// Marks returns the marks that the condition names. A nil one names none.
func (c *Condition) Marks() []string {
	if c == nil {
		return nil
	}
	return c.marks
}

// Holds reports whether the condition is true of the call. With an error, it
// is undecidable.
func (c *Condition) Holds(call Call) (bool, error) {
	s, done := call.subject()
	defer done()
	return c.holds(s)
}

func (c *Condition) holds(s *subject) (bool, error) {
	e := c.envOf(s)
	holds, err := c.expression().Holds(s.Context, e)
	return holds && e.err == nil, cmp.Or(e.err, err)
}

// amount returns what the call adds to a sum.
func (c *Condition) amount(s *subject) (*big.Rat, error) {
	e := c.envOf(s)
	number, err := c.expression().Number(s.Context, e)
	if err == nil && number < 0 {
		err = errors.New("it is negative")
	}
	return limit.Decimal(number), cmp.Or(e.err, err)
}

func (c *Condition) envOf(s *subject) *env {
	if s.env == nil {
		s.env = &env{subject: s}
	}
	s.env.marks, s.env.err = c.marks, nil
	return s.env
}

// An env gives a call's values to its conditions.
type env struct {
	*subject
	args any // decoded when a condition first needs them

	// These are about the condition that is being worked out.
	marks []string
	err   error // why they cannot be read
}

// Value implements [where.Env].
func (e *env) Value(name string) any {
	switch name {
	case "args":
		return e.decodedArgs()
	case "tool":
		return e.Tool
	case "source":
		return e.Source
	case "session_id":
		return e.Scope.SessionID
	case "agent_id":
		return e.Scope.AgentID
	case "user_email":
		return e.Scope.UserEmail
	case "workspace_id":
		return e.Scope.WorkspaceID
	case "dir":
		return e.Dir
	case "project":
		return e.projectDir()
	case "attributes":
		attributes, _ := where.Decode(cmp.Or(e.Scope.Attributes, "{}"))
		return attributes
	case "session":
		return e.markValues()
	}
	return nil
}

func (e *env) markValues() map[string]any {
	values := map[string]any{}
	for _, name := range e.marks {
		mark, err := e.mark(name)
		values[name] = mark != nil
		e.err = cmp.Or(e.err, err)
	}
	return values
}

// decodedArgs returns no keys for arguments that are null, or are not JSON.
func (e *env) decodedArgs() any {
	if e.args == nil {
		e.args, _ = where.Decode(e.Args)
	}
	if e.args == nil {
		e.args = map[string]any{}
	}
	return e.args
}
