package dialect

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hooks/hooks/internal/text"
)

// A Family is a job that every agent has a tool for, under its own name.
type Family string

// The families.
const (
	Shell Family = "shell"
	Read  Family = "read"
	Write Family = "write"
	Edit  Family = "edit"
	Patch Family = applyPatch // writes and edits, given as one text
)

const applyPatch = "apply_patch"

var usualNames = map[Family][]string{
	Shell: {
		"shell", "bash", "run_shell_command", "exec_command", "shell_command", "run_command",
		"execute_command", "run_terminal_cmd", "local_shell",
	},
	Read:  {"read", "read_file", "read_file_gemini", "view_file"},
	Write: {"write", "write_file", "write_file_gemini", "write_to_file", "create_file"},
	Edit:  {"edit", "edit_file", "replace", "str_replace"},
	Patch: {applyPatch},
}

// subagentNames are the present and the former name of one tool.
var subagentNames = []string{"agent", "task"}

// FamilyOf returns the family that a tool of this name usually belongs to, or "".
func FamilyOf(name string) Family {
	name = text.Fold(name)
	for family, names := range usualNames {
		if slices.Contains(names, name) {
			return family
		}
	}
	return ""
}

// usualKeys maps the folded keys that tools of a family use to those that
// hooks expect.
func usualKeys(f Family) map[string]string {
	switch f {
	case Shell:
		return map[string]string{"command": "command", "cmd": "command"}
	case Patch:
		return map[string]string{"command": "command", "input": "command", "patch": "command"}
	}
	return map[string]string{
		"file_path": "file_path", "path": "file_path", "filepath": "file_path",
		"filename": "file_path", "absolute_path": "file_path", "target_file": "file_path",
		"content": "content", "contents": "content", "file_text": "content",
		"old_string": "old_string", "old_str": "old_string", "old_text": "old_string", "oldstring": "old_string",
		"new_string": "new_string", "new_str": "new_string", "new_text": "new_string", "newstring": "new_string",
	}
}

// An Alias declares that a host's tool does the job of a known one.
type Alias struct {
	Like string            `json:"like"`
	Keys map[string]string `json:"keys,omitempty"` // the tool's own key → the usual key
}

// A Tool is what is known about a tool's name. The zero value is a tool that
// belongs to no family.
type Tool struct {
	Family  Family
	Aliases []string // folded; a pattern that names one of them covers the tool

	// CommandKeys and PathKeys hold a shell command or a file's path.
	CommandKeys, PathKeys []string

	keys map[string]string
}

// Tools maps folded names to tools.
type Tools map[string]Tool

// NewTools returns the usual names together with a host's own.
func NewTools(aliases map[string]Alias) (Tools, error) {
	tools := Tools{}
	for family, names := range usualNames {
		tool := Tool{Family: family, Aliases: names}.with(usualKeys(family))
		if family == Patch {
			tool.Aliases = slices.Concat(names, usualNames[Write], usualNames[Edit])
		}
		for _, name := range names {
			tools[name] = tool
		}
	}
	usual := maps.Clone(tools)
	for _, name := range subagentNames {
		tools[name] = Tool{Aliases: subagentNames}
	}
	for name, alias := range aliases {
		tool, ok := usual[text.Fold(alias.Like)]
		if !ok {
			return nil, fmt.Errorf(`the alias %q: "like" is %q, but must be shell, read, write, edit or apply_patch`,
				name, alias.Like)
		}
		keys := maps.Clone(tool.keys)
		for own, key := range alias.Keys {
			if keys[text.Fold(own)], ok = tool.keys[text.Fold(key)]; !ok {
				return nil, fmt.Errorf("the alias %q: %s has no key %q; it has %v",
					name, alias.Like, key, slices.Compact(slices.Sorted(maps.Values(tool.keys))))
			}
		}
		tools[text.Fold(name)] = tool.with(keys)
	}
	return tools, nil
}

func (t Tool) with(keys map[string]string) Tool {
	t.keys = keys
	t.CommandKeys = nil
	t.PathKeys = nil
	for own, key := range keys {
		switch key {
		case "command":
			t.CommandKeys = append(t.CommandKeys, own)
		case "file_path":
			t.PathKeys = append(t.PathKeys, own)
		}
	}
	return t
}

// Lookup returns what is known about a name, in any case.
func (t Tools) Lookup(name string) Tool {
	var buf [128]byte
	return t[string(text.AppendFold(buf[:0], name))]
}

// Covered returns the folded names of the tools that a pattern covers if it
// names the folded name whole.
func (t Tools) Covered(name string) []string {
	names := []string{name}
	if _, known := t[name]; known {
		for other, tool := range t {
			if other != name && slices.Contains(tool.Aliases, name) {
				names = append(names, other)
			}
		}
	}
	return names
}
