// Package tool holds the one table of tools: their names, the job that each does,
// and what it does with each argument. Matches, rules and imported hooks all read it.
//
// To add a tool, add its name or a row to builtin.go.
package tool

import (
	"slices"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// A Tool is a row of the table. One that a [Table] returns must not be changed.
type Tool struct {
	// Names are in lower case, with underscores between words. Each is also known
	// without them, so web_fetch is WebFetch too.
	Names []string
	// Family is the job that it does, if any. A name of that family stops it.
	Family Family
	// Fit says whether such a name also approves it.
	Fit Fit

	// These name the arguments, in any case, by what the tool does with them. A dot
	// goes into an object, and each element of a list counts.
	Command     []string // shell text, or the words of a command
	Code        []string // the text of a program
	Dir         []string // the directory that it runs in
	Read        []string
	Search      []string // a path that is read with all below it
	Glob        []string // globs of the files that are read, below that path
	Write       []string
	WriteOrFind []string // a path that is written or, if it names no file, searched for
	Move        []string // a path that is moved away
	Delete      []string
	Patch       []string // the text of a patch
	Fetch       []string // a URL
	FetchLinks  []string // prose, in which each URL is fetched
	Resource    []string // the URI of an MCP resource, which counts if it is a file or a web page

	// Description names the arguments that only tell a person what a command is for.
	Description []string
	// Views is set if the tool only reads its paths in a call whose "command" is "view".
	Views bool
	// PowerShell is set if its commands are in that language on every system.
	PowerShell bool
	// CorrectsPaths is set if the agent may change a path after a hook has judged it.
	CorrectsPaths bool
	// Untrusted is set if its result can hold text that outsiders wrote.
	Untrusted bool

	// Declared is what a host and its layers add to the row, or nil.
	Declared *Declaration

	coveredBy []string          // see [Tool.CoveredBy]
	ownKeys   map[string]string // of an alias: its folded key → the usual key
	guessed   bool              // what is guessed of an unknown tool holds for it too
}

// A Fit says how close a tool is to the usual tool of its family.
type Fit uint8

const (
	// Related is for a tool that does more, less or takes other arguments, as delete_file
	// beside write. The family's names stop it and never approve it. An imported hook
	// knows it only by its own name.
	Related Fit = iota
	// Variant is for a tool that is the [Same] in a call that has the usual command
	// or path, and [Related] in any other.
	Variant
	// Same is for the usual tool under another name. The family's names approve it,
	// and an imported hook is shown it as its own agent's tool.
	Same
)

// UsesSystemShell reports whether the tool of that name runs PowerShell on Windows and
// bash elsewhere, unless the argument "shell" names another.
func UsesSystemShell(name string) bool {
	switch name {
	case "run_shell_command", "shell_command", "ShellCommand", "exec_command", "local_shell", "write_stdin",
		"run_terminal_cmd", "run_in_terminal", "send_to_terminal":
		return true
	}
	return false
}

// Known reports whether the tool is in the table, or has an alias. A declaration
// does not make it known, so what is guessed of it still stops a call.
func (t *Tool) Known() bool { return t.Names != nil }

// CoveredBy returns the folded names by which a match or a rule stops the tool,
// besides its own.
func (t *Tool) CoveredBy() []string { return t.coveredBy }

// Canonical returns the usual name for the job that a tool of this name does on commands,
// files or the web, or else the name itself.
func (t *Tool) Canonical(name string) string {
	if t.Family == "" || t.Family == Subagent {
		return name
	}
	return string(t.Family)
}

// ActsAs returns the family whose usual tool would do just what a call with these
// arguments does, or "". Only the names of that family approve the call.
func (t *Tool) ActsAs(args string) Family {
	if t.Fit == Same || t.Fit == Variant && t.hasTarget(args) {
		return t.Family
	}
	return ""
}

// hasTarget reports whether args hold the command or path, as the family's usual tool takes it.
func (t *Tool) hasTarget(args string) bool {
	keys := t.Family.keys()
	if keys == nil {
		return false
	}
	return slices.ContainsFunc(keys[0], func(key string) bool {
		value := rawjson.Field(args, key)
		return value != "" && (value[0] == '"' || value[0] == '[' && t.Family == Shell)
	})
}

// UsualKey returns the name that hooks expect for an argument: "command",
// "file_path", "content", "old_string" or "new_string". For any other it is "".
func (t *Tool) UsualKey(key string) string {
	key = text.Fold(key)
	if usual, ok := t.ownKeys[key]; ok {
		return usual
	}
	return t.Family.usualKey(key)
}

// WithoutDescription returns args less the text that only describes its command.
// If there is none, it returns args as they are.
func (t *Tool) WithoutDescription(args string) string {
	if t.Description == nil || !t.hasTarget(args) {
		return args
	}
	var rest rawjson.Object
	described := false
	for key, value := range rawjson.Members(args) {
		if value[0] == '"' && slices.Contains(t.Description, key) {
			described = true
			continue
		}
		rest.Raw(key, value)
	}
	if !described {
		return args
	}
	return string(rest.Bytes())
}
