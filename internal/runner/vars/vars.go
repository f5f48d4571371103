// Package vars fills in the {name} placeholders of a hook.
package vars

import (
	"maps"
	"path/filepath"
	"sync"

	"github.com/hooks/hooks/internal/policy/shell"
)

// Values maps the names of placeholders to what they stand for.
type Values map[string]string

// Of returns the values for an event with these variables, whose agent works in
// the absolute directory dir.
func Of(variables map[string]string, dir string) Values {
	values := Values{}
	maps.Copy(values, variables)
	// A relative one would be read from the hook's directory, not the agent's.
	if !filepath.IsAbs(values["workspace"]) {
		values["workspace"] = values.Workspace(dir)
	}
	return values
}

// Workspace returns the absolute directory that {workspace} stands for.
func (v Values) Workspace(dir string) string { return Resolve(dir, v["workspace"]) }

// Resolve returns path as seen from the absolute directory dir.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// An Expander serves one hook, and warns once of each name that an event lacks.
// It is safe for concurrent use.
type Expander struct {
	HookID string
	Warn   func(message string, err error)

	warned sync.Map
}

// Expand returns s with its placeholders filled in. Unknown ones stay as typed.
func (x *Expander) Expand(s string, values Values) string {
	s, unknown := shell.Expand(s, values)
	x.Unknown(unknown)
	return s
}

// Unknown reports names that had no value.
func (x *Expander) Unknown(names []string) {
	for _, name := range names {
		if _, again := x.warned.LoadOrStore(name, true); !again {
			x.Warn("the hook "+x.HookID+" has {"+name+"}, which is no variable of the event and stays as typed", nil)
		}
	}
}
