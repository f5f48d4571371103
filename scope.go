package hooks

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/text"
)

// A Scope says on whose behalf, and where, something happens. Every field is
// optional, and is passed on to hooks as it is.
type Scope struct {
	SessionID, AgentID, UserEmail, WorkspaceID string

	// Dir is the agent's working directory, where the relative paths of a call
	// start; that of the process if empty.
	Dir string
	// Project is the directory where the relative paths of rules start, wherever
	// the agent has gone since. If empty, it is the nearest directory at or above
	// Dir that holds .git, or else Dir.
	Project string

	// Attributes are for conditions and Go hooks.
	Attributes Attributes
}

type scopeKey struct{}

// Context returns a context that carries the scope, so that one guarded tool
// can serve many conversations. A call or an event gets from it each field that
// its own scope leaves empty.
func (s Scope) Context(parent context.Context) context.Context {
	return context.WithValue(parent, scopeKey{}, s)
}

// ScopeFromContext returns the scope that ctx carries, or the zero value.
func ScopeFromContext(ctx context.Context) Scope {
	s, _ := ctx.Value(scopeKey{}).(Scope)
	return s
}

// inherit fills in the fields that are empty from the scope that ctx carries.
func (s *Scope) inherit(ctx context.Context) {
	carried, ok := ctx.Value(scopeKey{}).(Scope)
	if !ok {
		return
	}
	s.SessionID = cmp.Or(s.SessionID, carried.SessionID)
	s.AgentID = cmp.Or(s.AgentID, carried.AgentID)
	s.UserEmail = cmp.Or(s.UserEmail, carried.UserEmail)
	s.WorkspaceID = cmp.Or(s.WorkspaceID, carried.WorkspaceID)
	s.Dir = cmp.Or(s.Dir, carried.Dir)
	s.Project = cmp.Or(s.Project, carried.Project)
	s.Attributes = cmp.Or(s.Attributes, carried.Attributes)
}

// workDir returns Dir as an absolute path.
func (s Scope) workDir() string {
	if filepath.IsAbs(s.Dir) {
		return s.Dir
	}
	dir, err := filepath.Abs(s.Dir)
	if err != nil { // the process's own is gone, so no relative path leads anywhere
		return filepath.Clean(s.Dir)
	}
	return dir
}

// A Caller is a [Scope] as it is stored.
type Caller struct {
	SessionID   string `json:"session_id,omitempty"`
	AgentID     string `json:"agent_id,omitempty"`
	UserEmail   string `json:"user_email,omitempty"`
	WorkspaceID string `json:"workspace_id,omitempty"`
	Dir         string `json:"dir,omitempty"`
	Project     string `json:"project,omitempty"`

	Attributes Attributes `json:"attributes,omitzero"`
}

func (s Scope) stored(redactor *redact.Redactor) Caller {
	label := func(s string) string { return text.Ends(redactor.String(s), maxOutput) }
	return Caller{
		label(s.SessionID), label(s.AgentID), label(s.UserEmail), label(s.WorkspaceID),
		label(s.workDir()), label(s.Project), s.Attributes.masked(redactor.JSON),
	}
}
