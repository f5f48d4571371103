package external

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/runner/proc"
	"github.com/hooks/hooks/internal/runner/vars"
)

// The variables by which a host that a hook or a job has started knows where it stands.
const (
	DepthVariable = "HOOK_DEPTH"
	ChainVariable = "HOOK_CHAIN"
)

// maxDepth is how deep hooks may start hosts that run hooks.
const maxDepth = 8

// A commandLine turns a hook's entry into the process to start for an event.
type commandLine struct {
	*Hook

	argv     []string
	script   *shell.Script  // the last of argv, if it has placeholders
	env      []string       // the entry's own, as NAME=value
	expander *vars.Expander // nil if nothing is to be filled in
	secrets  secrets        // of argv as it stands
}

func newCommandLine(h *Hook) (*commandLine, error) {
	l, e := &commandLine{Hook: h}, &h.Entry
	var err error
	switch {
	case strings.TrimSpace(e.Command) == "":
		err = errors.New("it is blank: write one, or leave it out")
	case e.Shell:
		l.argv = proc.Shell(e.Command)
	case e.Args != nil:
		l.argv = append([]string{e.Command}, e.Args...)
	case h.Protocol.SplitsLoosely:
		l.argv, err = shell.SplitLenient(e.Command)
	default:
		l.argv, err = shell.Split(e.Command)
	}
	if err == nil && (len(l.argv) == 0 || l.argv[0] == "") {
		err = errors.New("it names no program")
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		l.env = append(l.env, name+"="+e.Env[name])
	}
	l.secrets = commandSecrets(e.Command, l.argv)

	if !h.Protocol.Placeholders ||
		!slices.ContainsFunc(slices.Concat(l.argv, l.env, []string{e.Dir}), shell.HasPlaceholder) {
		return l, nil
	}
	l.expander = &vars.Expander{HookID: e.ID, Warn: h.host.Warn}
	if e.Shell {
		l.script, err = shell.ParseScript(e.Command, effect.Programs{})
	} else {
		err = shell.CheckWords(l.argv, effect.Programs{})
	}
	return l, err
}

// secretsOf returns what must not be echoed of the command as spec has it.
func (l *commandLine) secretsOf(spec proc.Spec) secrets {
	if l.expander == nil {
		return l.secrets
	}
	return commandSecrets(l.Command, spec.Argv)
}

// base returns the process as far as the entry alone describes it.
func (l *commandLine) base() proc.Spec {
	spec := proc.Spec{Argv: l.argv, Dir: l.dir, Env: slices.Clone(l.env), Inherit: l.inherits}
	if l.Protocol.RunsInHostDir && l.Dir == "" {
		spec.Dir, _ = os.Getwd() // if it is gone, the start says so
	}
	if l.Protocol.ExpandsEnv {
		for i, pair := range spec.Env {
			spec.Env[i] = expandEnv(pair, os.LookupEnv)
		}
	}
	return spec
}

func (l *commandLine) inherits(name string) bool {
	d := l.Protocol
	return proc.Basic(name) || proc.Listed(l.PassEnv, name) ||
		d.Inherits && name != "PWD" && !proc.Listed(d.Withheld, name)
}

// spec returns the process for a request.
func (l *commandLine) spec(req *request) (proc.Spec, error) {
	depth, chain := req.Depth, req.Chain
	if depth >= maxDepth {
		return proc.Spec{}, fmt.Errorf("hooks have started each other %d levels deep: "+
			"see that this one does not run itself", depth)
	}
	spec := l.base()
	if l.expander != nil {
		if err := l.fill(&spec, vars.Of(req.Variables, req.WorkDir)); err != nil {
			return spec, err
		}
	}
	spec.Env = slices.Concat(l.Protocol.Environ(&req.Call), spec.Env,
		[]string{"HOOK_KIND=" + req.Kind, "HOOK_ID=" + l.ID, DepthVariable + "=" + strconv.Itoa(depth+1)})
	// A worker serves many events, and reads each from its line.
	if l.Mode != hookfile.Worker {
		spec.Env = append(spec.Env, "HOOK_EVENT="+req.Event)
		if chain != "" {
			spec.Env = append(spec.Env, ChainVariable+"="+chain)
		}
	}
	spec.Scripts = func() []string { return l.scripts(spec) }
	return spec, nil
}

// fill replaces the placeholders in spec.
func (l *commandLine) fill(spec *proc.Spec, values vars.Values) error {
	spec.Dir, spec.Argv = vars.Resolve(l.Base, l.expander.Expand(l.Dir, values)), slices.Clone(spec.Argv)
	for i, pair := range spec.Env {
		name, value, _ := strings.Cut(pair, "=")
		spec.Env[i] = name + "=" + l.expander.Expand(value, values)
	}
	if l.script == nil {
		for i, word := range spec.Argv {
			spec.Argv[i] = l.expander.Expand(word, values)
		}
		return nil
	}
	script, env, unknown, err := l.script.Render(values)
	l.expander.Unknown(unknown)
	spec.Argv[len(spec.Argv)-1], spec.Env = script, append(spec.Env, env...)
	return err
}

// commands returns the words of each command that spec would run, as far as
// they are known.
func (l *commandLine) commands(spec proc.Spec) [][]string {
	if !l.Shell {
		return [][]string{spec.Argv}
	}
	script := expandEnv(spec.Argv[len(spec.Argv)-1], spec.Getenv)
	var all [][]string
	for _, cmd := range shell.Written(script, effect.Programs{}) {
		words := cmd.Words
		if i := slices.IndexFunc(words, func(word string) bool { return !shell.Known(word) }); i >= 0 {
			words = words[:i]
		}
		if len(words) > 0 {
			all = append(all, words)
		}
	}
	return all
}

// scripts returns the paths that may hold the code of spec: its programs, and
// the arguments that name a script rather than a file of data.
func (l *commandLine) scripts(spec proc.Spec) []string {
	var paths []string
	for _, words := range l.commands(spec) {
		spec.Argv = words
		paths = append(paths, spec.Code()...)
	}
	return paths
}

// diagnose returns why spec could not run, if that shows without running it.
func (l *commandLine) diagnose(spec proc.Spec) error {
	if err := spec.Diagnose(); err != nil || !l.Shell {
		return err
	}
	// Later commands of a script may be meant to be optional.
	commands := l.commands(spec)
	if len(commands) == 0 || shell.IsBuiltin(commands[0][0]) || strings.Contains(l.Command, "()") ||
		strings.HasPrefix(commands[0][0], "~") {
		return nil
	}
	spec.Argv = commands[0]
	return spec.Diagnose()
}

// expandEnv replaces $NAME, ${NAME} and ${NAME:-default}. An unset name with
// no default stays.
func expandEnv(s string, lookup func(name string) (string, bool)) string {
	return os.Expand(s, func(ref string) string {
		name, fallback, hasFallback := strings.Cut(ref, ":-")
		if value, ok := lookup(name); ok && (value != "" || !hasFallback) {
			return value
		} else if hasFallback {
			return fallback
		}
		return "${" + ref + "}"
	})
}
