package tool

import "slices"

// A Family is a job that agents have tools for, each under names of its own.
type Family string

// The families.
const (
	Shell    Family = "shell"
	Read     Family = "read"
	Write    Family = "write"
	Edit     Family = "edit"
	Patch    Family = "apply_patch" // writes and edits, given as one text
	Fetch    Family = "webfetch"
	Subagent Family = "agent"
)

// The names that stand for a whole family in a match or a rule.
var (
	shellNames = []string{
		"shell", "bash", "run_shell_command", "exec_command", "shell_command", "run_command",
		"execute_command", "run_terminal_cmd", "local_shell",
	}
	readNames     = []string{"read", "read_file", "read_file_gemini", "view_file"}
	writeNames    = []string{"write", "write_file", "write_file_gemini", "write_to_file", "create_file"}
	editNames     = []string{"edit", "edit_file", "replace", "str_replace"}
	patchNames    = slices.Concat([]string{"apply_patch"}, writeNames, editNames)
	fetchNames    = []string{"webfetch", "web_fetch"}
	subagentNames = []string{"agent", "task"}
)

// Names returns the folded names that stand for f in a match or a rule.
func (f Family) Names() []string {
	switch f {
	case Shell:
		return shellNames
	case Read:
		return readNames
	case Write:
		return writeNames
	case Edit:
		return editNames
	case Patch:
		return patchNames
	case Fetch:
		return fetchNames
	case Subagent:
		return subagentNames
	}
	return nil
}

// FamilyNamed returns the family of tools for commands or files that a name stands
// for, in any case, or "".
func FamilyNamed(name string) Family {
	t := Builtin(name)
	if t.Fit != Same || t.Family.keys() == nil {
		return ""
	}
	return t.Family
}

// The spellings of one argument. The first is the usual one, which hooks expect.
var (
	commandKeys = []string{"command", "cmd"}
	patchKeys   = []string{"command", "input", "patch", "patchtext"}
	pathKeys    = []string{"file_path", "path", "filepath", "filename", "absolute_path", "target_file"}
	contentKeys = []string{"content", "contents", "file_text"}
	oldKeys     = []string{"old_string", "old_str", "old_text", "oldstring"}
	newKeys     = []string{"new_string", "new_str", "new_text", "newstring"}
)

// keys returns the arguments of the family's usual tool, its command or path first.
func (f Family) keys() [][]string {
	switch f {
	case Shell:
		return [][]string{commandKeys}
	case Patch:
		return [][]string{patchKeys}
	case Read, Write, Edit:
		return [][]string{pathKeys, contentKeys, oldKeys, newKeys}
	default:
		return nil
	}
}

// usualKey returns the usual spelling of a folded key, or "".
func (f Family) usualKey(key string) string {
	for _, spellings := range f.keys() {
		if slices.Contains(spellings, key) {
			return spellings[0]
		}
	}
	return ""
}

// usualKeys lists the usual spelling of each argument.
func (f Family) usualKeys() (usual []string) {
	for _, spellings := range f.keys() {
		usual = append(usual, spellings[0])
	}
	return usual
}
