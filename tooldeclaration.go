package hooks

import "github.com/hooks/hooks/internal/tool"

// A ToolDeclaration says what a tool does with its arguments, as an entry of "tools" in
// hooks.json does. Rules about effects, and the packs, then hold for the tool.
//
// Each field names arguments, in any case. A dot goes into an object, as in "job.script".
// Each element of a list is a target, and an argument that is absent or null has no effect.
type ToolDeclaration struct {
	Command []string // shell text, or the words of a command
	Read    []string // a path
	Write   []string // a path
	Delete  []string // a path
	Fetch   []string // a URL
	Query   []string // statements for a database
}

// WithTool declares what the tools that match selects do. It is written as [Hook.Match] is.
// Declarations add up, with each other and with what is known of a tool already.
func WithTool(match string, does ToolDeclaration) Option {
	return func(s *settings) { s.tools[match] = append(s.tools[match], tool.Declaration(does)) }
}
