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
	// Send is who or where data goes: an address, an account, a channel, a URL. Each
	// link in any of the call's arguments is then a target too.
	Send []string
	// Change is what is changed for good outside the file system, such as a record.
	Change []string

	// Untrusted is set if the tool's result can hold text that outsiders wrote.
	Untrusted bool
	// Private is set if its result holds data that must not leak.
	Private bool
	// Vouches names keys of its result, at any depth, whose values outsiders cannot choose
	// freely: see [Rule.Unvouched]. "*" is every value.
	Vouches []string
	// Trusted declares a tool of which there is nothing else to say, as "untrusted": false
	// does. An MCP tool is untrusted until it is declared.
	Trusted bool
}

// WithTool declares what the tools that match selects do. It is written as [Hook.Match] is.
// Declarations add up, with each other and with what is known of a tool already.
func WithTool(match string, does ToolDeclaration) Option {
	return func(s *settings) { s.tools[match] = append(s.tools[match], tool.Declaration(does)) }
}
