package rule

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/patch"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/shell"
)

// A Call is a tool call as rules see it.
type Call struct {
	Tool    string
	Aliases []string // other names of the tool, folded
	Args    string   // JSON that passed rawjson.Check
	Dir     string   // the absolute folder that the call runs in

	// The keys that hold commands, besides command and cmd, and those that
	// hold paths, besides file_path and path. All are read in any case.
	CommandKeys, PathKeys []string
}

// Each path costs system calls, so there is a limit to how many are read.
const (
	maxPaths   = 1000
	maxPathLen = 4096
)

// arguments holds the commands and paths of a call, as they are written.
type arguments struct {
	shell      shell.Listing
	hasCommand bool
	paths      []string
	doubt      string // why they may not be all
}

func (c Call) arguments() *arguments {
	a := &arguments{}
	isPatch := c.isPatch()
	for key, raw := range rawjson.Members(c.Args) {
		isCommand := isKey(key, c.CommandKeys, "command", "cmd")
		switch {
		case raw == "null":
		case isPatch && (isCommand || isKey(key, nil, "input", "patch")):
			for _, text := range a.strings(raw) {
				a.addPatch(text)
			}
		case isCommand:
			a.addCommand(raw, c.Args)
		case isKey(key, c.PathKeys, "file_path", "path"):
			a.paths = append(a.paths, a.strings(raw)...)
		}
	}
	if text, ok := rawjson.String(strings.TrimSpace(c.Args)); ok && isPatch {
		a.addPatch(text)
	}
	if len(a.paths) > maxPaths {
		a.paths, a.doubt = a.paths[:maxPaths], "it names too many paths"
	}
	if a.doubt == "" {
		a.doubt = a.shell.Doubt
	}
	return a
}

func (c Call) isPatch() bool {
	return strings.EqualFold(c.Tool, "apply_patch") || slices.Contains(c.Aliases, "apply_patch")
}

// dir returns the call's folder, clean and absolute.
func (c Call) dir() string {
	if dir, err := filepath.Abs(c.Dir); err == nil {
		return dir
	}
	return c.Dir
}

func isKey(key string, declared []string, usual ...string) bool {
	same := func(name string) bool { return strings.EqualFold(key, name) }
	return slices.ContainsFunc(usual, same) || slices.ContainsFunc(declared, same)
}

// strings decodes a string or a list of strings.
func (a *arguments) strings(raw string) []string {
	const notText = "a command or path in it is neither a string nor a list of strings"
	if s, ok := rawjson.String(raw); ok {
		return []string{s}
	}
	if raw[0] != '[' {
		a.doubt = notText
	}
	var list []string
	for element := range rawjson.Elements(raw) {
		if element[0] != '"' {
			a.doubt = notText
		}
		list = append(list, rawjson.Text(element))
	}
	return list
}

// addCommand reads a script or a list. Tools differ in what they make of a
// list, so every likely reading is added.
func (a *arguments) addCommand(raw, args string) {
	a.hasCommand = true
	if script, ok := rawjson.String(raw); ok {
		a.shell.AddScript(script)
		a.addContinued(script, args)
		return
	}
	words := a.strings(raw)
	if len(words) == 0 {
		return
	}
	a.shell.AddWords(words)
	a.addContinued(shell.Join(words), args)
	if strings.ContainsAny(words[0], " \t\n;&|$`") {
		for _, script := range words {
			a.shell.AddScript(script)
		}
	} else if slices.ContainsFunc(words, isOperator) {
		a.shell.AddScript(strings.Join(words, " "))
	}
}

// addContinued adds script with the arguments that the call gives apart from
// it, as a list of words or as more shell text.
func (a *arguments) addContinued(script, args string) {
	for key, raw := range rawjson.Members(args) {
		if !shell.IsArgumentsKey(key) {
			continue
		}
		more, _ := rawjson.String(raw)
		if raw[0] == '[' {
			more = shell.Join(a.strings(raw))
		}
		if more != "" {
			a.shell.AddScript(script + " " + more)
		}
	}
}

// addPatch adds the files that a patch adds, changes, moves or deletes.
func (a *arguments) addPatch(text string) {
	for _, file := range patch.Parse(text) {
		a.paths = append(a.paths, file.Path)
	}
}

// A subject is a call made ready for any number of rules.
type subject struct {
	*arguments
	commands []command
	paths    []target
}

func read(c Call) *subject {
	s := &subject{arguments: c.arguments()}
	s.commands = make([]command, len(s.shell.Commands))
	for i, cmd := range s.shell.Commands {
		s.commands[i] = newCommand(cmd)
	}
	if len(s.arguments.paths) > 0 {
		s.addTargets(c.dir())
	}
	return s
}

// empty reports whether a pattern has nothing to be tried on.
func (s *subject) empty() bool { return !s.hasCommand && len(s.paths) == 0 }
