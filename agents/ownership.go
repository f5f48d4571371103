package agents

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/cli/respondline"
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/powershell"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/state/safefile"
)

// A responder is a handler's command, if that runs respond.
type responder struct {
	variables string // as typed before the program, such as "HOOKS_RECORD=dir "
	binary    string
	respondline.Line
	fallback fallback
	shell    Shell
}

func (cmd responder) String() string {
	words := append([]string{cmd.binary}, cmd.Words()...)
	if cmd.shell == PowerShell {
		return powershell.Join(words) + cmp.Or(cmd.fallback.after, powerShellExit)
	}
	return cmd.variables + cmd.fallback.before + shell.Join(words) + cmd.fallback.after
}

// assignments returns the NAME=value words with which a shell command starts.
func assignments(command string) string {
	if first, _, _ := strings.Cut(command, " "); !strings.Contains(first, "=") {
		return ""
	}
	// Compiled here, so that respond does not pay for it at each start.
	return regexp.MustCompile(`^(?:[A-Za-z_]\w*=(?:[^\s'"\\;&|<>()]|'[^']*'|"[^"\\]*")* +)*`).FindString(command)
}

func (h handler) respondLine() (responder, bool) {
	command, _ := h.Get(h.commandKey()).Text()
	args := h.Get("args")
	if !strings.Contains(command, "respond") && !args.IsArray() || h.typ() != "command" {
		return responder{}, false
	}
	cmd := responder{variables: assignments(command), shell: Sh}
	var words []string
	var err error
	switch {
	case args.IsArray():
		cmd.variables, err = "", args.Decode(&words)
		words = slices.Insert(words, 0, command)
	case strings.HasPrefix(command, powerShellStart):
		cmd.shell = PowerShell
		words, cmd.fallback = splitPowerShell(command)
	default:
		command, cmd.fallback = cutFallback(command[len(cmd.variables):])
		words, err = shell.Split(command)
	}
	if err != nil || len(words) == 0 {
		return responder{}, false
	}
	line, ok, err := respondline.Parse(words[1:])
	cmd.binary, cmd.Line = words[0], line
	program := shell.Program(cmd.binary)
	isProgram := program == "hooks" || (filepath.IsAbs(cmd.binary) || line.Portable) && !shell.IsBuiltin(program)
	return cmd, ok && err == nil && isProgram && line.Agent != ""
}

// loops reports whether the handler only runs respond, for whichever
// hooks.json, even one whose path the shell has yet to expand.
func (h handler) loops() bool {
	if _, ok := h.respondLine(); ok {
		return true
	}
	command, _ := h.Get(h.commandKey()).Text()
	command, _ = cutFallback(command[len(assignments(command)):])
	if !strings.Contains(command, "respond") {
		return false
	}
	commands := shell.Written(command, effect.Programs{})
	if len(commands) != 1 {
		return false
	}
	words := commands[0].Words
	_, ok, _ := respondline.Parse(words[1:])
	return ok && shell.Program(words[0]) == "hooks"
}

// policy returns the absolute path of the hooks.json from which the handler answers
// its agent, or "" if it is not ours.
func (h handler) policy() string {
	cmd, ok := h.respondLine()
	project := h.in.p.projectOf(h.in.path)
	switch {
	case !ok || cmd.Agent != string(h.in.p.agent):
		return ""
	case cmd.Portable && project != "":
		return resolve(project, cmd.File)
	case !filepath.IsAbs(cmd.File):
		return ""
	case project != "" && !cmd.Shared:
		return cmp.Or(counterpart(cmd.File, project), cmd.File)
	}
	return cmd.File
}

// answers reports whether the handler answers from the hooks.json at the absolute path policy.
func (h handler) answers(policy string) bool {
	file := h.policy()
	return file != "" && safefile.Same(file, policy)
}

// answering returns the handlers of l that answer from policy.
func (l *layer) answering(policy string) []handler {
	return slices.DeleteFunc(slices.Clone(l.handlers), func(h handler) bool { return !h.answers(policy) })
}

// findProject returns the nearest directory at or above dir whose settings have
// a handler with that word, or "". A hooks.json on the way up counts for nothing.
func (p *profile) findProject(dir, word string) string {
	for up := range upFrom(dir) {
		for _, name := range slices.Compact([]string{p.file, cmp.Or(p.local, p.file)}) {
			file := filepath.Join(up, p.dir, name)
			data, _ := safefile.Read(file, safefile.MaxSize)
			if bytes.Contains(data, []byte(word)) && p.projectOf(file) != "" {
				return up
			}
		}
	}
	return ""
}

// covers reports whether a handler of ours answers each call of the event, in
// any case in which the agent reads its name.
func (h handler) covers(e *dialect.Event) bool {
	return strings.EqualFold(h.event.Name, e.Name) && h.hearsAll()
}

// hearsAll reports whether the agent waits for the answer of a handler of ours
// on every call.
func (h handler) hearsAll() bool {
	cmd, _ := h.respondLine()
	matcher := rawjson.Text(h.group.Get("matcher").JSON())
	switch {
	case h.groups.Path() != "hooks."+h.event.Name: // the agents mind case
	case cmd.Help || cmd.Event != "" && !strings.EqualFold(cmd.Event, h.event.Name):
	case h.Get("async").JSON() == "true" || h.Get("asyncRewake").JSON() == "true":
	case !h.Get("if").IsNull():
	default:
		return matcher == "" || matcher == "*" || matcher == ".*" && h.event.Subject == dialect.ToolName
	}
	return false
}
