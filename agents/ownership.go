package agents

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/respondline"
	"github.com/hooks/hooks/internal/shell"
)

// A responder is a handler's command, if that runs respond.
type responder struct {
	variables string // as typed before the program, such as "HOOKS_RECORD=dir "
	binary    string
	respondline.Line
}

func (cmd responder) String() string {
	return cmd.variables + shell.Join(append([]string{cmd.binary}, cmd.Words()...))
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
	command, _ := h.Get("command").Text()
	variables := assignments(command)
	words, err := shell.Split(command[len(variables):])
	if args := h.Get("args"); args.IsArray() {
		variables, err = "", args.Decode(&words)
		words = slices.Insert(words, 0, command)
	}
	if kind, _ := h.Get("type").Text(); kind != "command" || err != nil || len(words) == 0 {
		return responder{}, false
	}
	line, ok, err := respondline.Parse(words[1:])
	isProgram := shell.Program(words[0]) == "hooks" || filepath.IsAbs(words[0]) && !shell.IsBuiltin(shell.Program(words[0]))
	return responder{variables, words[0], line}, ok && err == nil && isProgram && line.Agent != ""
}

// loops reports whether the handler only runs respond, for whichever
// hooks.json, even one whose path the shell has yet to expand.
func (h handler) loops() bool {
	if _, ok := h.respondLine(); ok {
		return true
	}
	command, _ := h.Get("command").Text()
	if !strings.Contains(command, "respond") {
		return false
	}
	var script shell.Listing
	if script.AddScript(command); len(script.Commands) != 1 {
		return false
	}
	words := script.Commands[0].Words
	_, ok, _ := respondline.Parse(words[1:])
	return ok && shell.Program(words[0]) == "hooks"
}

// own returns the handlers of l that answer from this hooks.json.
func (in *installation) own(l *layer) []handler {
	return slices.DeleteFunc(slices.Clone(l.handlers), func(h handler) bool {
		cmd, ok := h.respondLine()
		return !ok || cmd.Agent != string(in.p.agent) || !filepath.IsAbs(cmd.File) || !sameFile(cmd.File, in.policy)
	})
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return filepath.Clean(a) == filepath.Clean(b) || errA == nil && errB == nil && os.SameFile(infoA, infoB)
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
