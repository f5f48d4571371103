package hooks

import (
	"context"
	"slices"

	"github.com/hooks/hooks/internal/policy/effect"
)

type rootsKey struct{}

// ContextWithRoots returns a context for the calls of a tool that may resolve a relative
// path from other directories than the scope's Dir, as an MCP server does from those that
// it serves. Rules then try such a path from each: one place is enough to stop the call,
// and it takes all to approve it. As in the project, files there are copied before they
// are lost, and the secrets in their .env files are masked. The directories are absolute.
func ContextWithRoots(parent context.Context, dirs ...string) context.Context {
	return context.WithValue(parent, rootsKey{}, slices.Clone(dirs))
}

func rootsOf(ctx context.Context) []string {
	dirs, _ := ctx.Value(rootsKey{}).([]string)
	return dirs
}

// pathsDiffer reports whether a call names other files with one set of roots than with the other.
func (s *snapshot) pathsDiffer(call *ToolCall, roots, others []string) bool {
	if slices.Equal(roots, others) {
		return false
	}
	if checkArgs(call.argsText()) != nil {
		return true
	}
	paths := func(roots []string) []effect.Path {
		return effect.Call{
			Tool: call.Name, Source: call.Source, Known: s.ownView().tools.Lookup(call.Source, call.Name),
			Args: call.argsText(), Dir: call.workDir(), Roots: roots,
		}.Input().Paths
	}
	return !slices.Equal(paths(roots), paths(others))
}
