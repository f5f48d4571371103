package policy

import (
	"fmt"

	"github.com/hooks/hooks/internal/policy/where"
)

// A Condition is an expression about a call, such as args.amount > 100. It is
// safe for concurrent use.
type Condition struct{ expression *where.Expression }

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
}

// ParseCondition compiles an expression of github.com/expr-lang/expr.
func ParseCondition(text string) (*Condition, error) {
	expression, err := where.Parse(text, conditionNames{})
	if err != nil {
		return nil, fmt.Errorf("%w: write a test of args, tool, source, session_id, agent_id, user_email, "+
			"workspace_id, dir or project, as in args.amount > 100", err)
	}
	return &Condition{expression}, nil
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
		s.env = &env{subject: s}
	}
	return c.expression.Holds(s.Context, s.env)
}

// An env gives a call's values to its conditions.
type env struct {
	*subject
	args any // decoded when a condition first needs them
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
	}
	return nil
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
