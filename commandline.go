package hooks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/proc"
	"github.com/hooks/hooks/internal/shell"
)

// maxDepth is how deep hooks may start hosts that run hooks.
const maxDepth = 8

// A commandLine turns a hook's entry into the process to start for an event.
type commandLine struct {
	r *Registry
	e *entry

	argv    []string
	script  *shell.Script // the last of argv, if it has placeholders
	env     []string      // the entry's own, as NAME=value
	vars    *variables    // nil if nothing is to be filled in
	secrets secrets       // of argv as it stands
}

func (r *Registry) newCommandLine(e *entry) (*commandLine, error) {
	l := &commandLine{r: r, e: e}
	var err error
	switch {
	case strings.TrimSpace(e.Command) == "":
		err = errors.New("it is blank: write one, or leave it out")
	case e.Shell:
		l.argv = proc.Shell(e.Command)
	case e.Args != nil:
		l.argv = append([]string{e.Command}, e.Args...)
	case e.Dialect == "lattice":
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

	if e.Dialect != "" || !slices.ContainsFunc(slices.Concat(l.argv, l.env, []string{e.Dir}), shell.HasPlaceholder) {
		return l, nil
	}
	l.vars = &variables{r: r, hookID: e.ID}
	if e.Shell {
		l.script, err = shell.ParseScript(e.Command)
	} else {
		err = shell.CheckWords(l.argv)
	}
	return l, err
}

// secretsOf returns what must not be echoed of the command as spec has it.
func (l *commandLine) secretsOf(spec proc.Spec) secrets {
	if l.vars == nil {
		return l.secrets
	}
	return commandSecrets(l.e.Command, spec.Argv)
}

// commandSecrets lists the ways in which a program may echo its command line.
// Interpreters quote the code that they were given in their errors. A single
// line of it may also be the very message that it prints, as in a
// here-document, so a deny loses only the lines that a shell has quoted.
func commandSecrets(command string, argv []string) (s secrets) {
	telling := func(text string) bool { return len(text) >= 12 && strings.ContainsAny(text, " (=") }
	texts := []string{command, strings.Join(argv, " ")}
	for i, word := range argv[1:] {
		if slices.Contains([]string{"-c", "-lc", "-ec", "-e", "-p", "--eval"}, argv[i]) {
			texts = append(texts, word)
		}
	}
	for _, text := range texts {
		if text = strings.TrimSpace(text); telling(text) {
			s.always = append(s.always, text)
		}
		for line := range strings.SplitSeq(text, "\n") {
			if bare := strings.TrimSpace(line); telling(bare) && bare != text {
				s.always = append(s.always, "`"+line+"'", "+ "+bare)
				s.inFailure = append(s.inFailure, bare)
			}
		}
	}
	return s
}

// base returns the process as far as the entry alone describes it.
func (l *commandLine) base() proc.Spec {
	spec := proc.Spec{Argv: l.argv, Dir: resolve(l.r.dir, l.e.Dir), Env: slices.Clone(l.env), Inherit: l.inherits}
	if l.e.Dialect == "lattice" && l.e.Dir == "" {
		spec.Dir = Scope{}.workDir()
	}
	if l.e.dialect.ExpandsEnv {
		for i, pair := range spec.Env {
			spec.Env[i] = expandEnv(pair, os.LookupEnv)
		}
	}
	return spec
}

func (l *commandLine) inherits(name string) bool {
	d := l.e.dialect
	return proc.Basic(name) || proc.Listed(l.e.PassEnv, name) || d.Inherits && name != "PWD" && !proc.Listed(d.Withheld, name)
}

func (l *commandLine) spec(ctx context.Context, req *request) (proc.Spec, error) {
	depth, chain := l.r.inherited.forCommand(ctx)
	if depth >= maxDepth {
		return proc.Spec{}, fmt.Errorf("hooks have started each other %d levels deep: see that this one does not run itself", depth)
	}
	spec := l.base()
	if l.vars != nil {
		if err := l.fill(&spec, l.vars.of(req.c)); err != nil {
			return spec, err
		}
	}
	spec.Env = slices.Concat(l.e.dialect.Env(&req.call, req.event), spec.Env,
		[]string{"HOOK_KIND=" + req.call.Kind, "HOOK_ID=" + l.e.ID, "HOOK_DEPTH=" + strconv.Itoa(depth+1)})
	// A worker serves many events, and reads each from its line.
	if l.e.Mode != ModeWorker {
		spec.Env = append(spec.Env, "HOOK_EVENT="+req.call.Event)
		if chain != "" {
			spec.Env = append(spec.Env, chainVariable+"="+chain)
		}
	}
	spec.Scripts = func() []string { return l.scripts(spec) }
	return spec, nil
}

// fill replaces the placeholders in spec.
func (l *commandLine) fill(spec *proc.Spec, values map[string]string) error {
	spec.Dir, spec.Argv = resolve(l.r.dir, l.vars.expand(l.e.Dir, values)), slices.Clone(spec.Argv)
	for i, pair := range spec.Env {
		name, value, _ := strings.Cut(pair, "=")
		spec.Env[i] = name + "=" + l.vars.expand(value, values)
	}
	if l.script == nil {
		for i, word := range spec.Argv {
			spec.Argv[i] = l.vars.expand(word, values)
		}
		return nil
	}
	script, env, unknown, err := l.script.Render(values)
	l.vars.warnOnce(unknown)
	spec.Argv[len(spec.Argv)-1], spec.Env = script, append(spec.Env, env...)
	return err
}

// commands returns the words of each command that spec would run, as far as
// they can be told.
func (l *commandLine) commands(spec proc.Spec) [][]string {
	if !l.e.Shell {
		return [][]string{spec.Argv}
	}
	var listing shell.Listing
	listing.AddScript(expandEnv(spec.Argv[len(spec.Argv)-1], spec.Getenv))
	var all [][]string
	for _, cmd := range listing.Commands {
		words := cmd.Words
		if i := slices.IndexFunc(words, func(word string) bool { return !shell.Known(word) }); i >= 0 {
			words = words[:i]
		}
		if len(words) > 0 && cmd.Role != shell.Implied {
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

// diagnose returns why spec could not run, if that can be told without running it.
func (l *commandLine) diagnose(spec proc.Spec) error {
	if err := spec.Diagnose(); err != nil || !l.e.Shell {
		return err
	}
	// Later commands of a script may be meant to be optional.
	commands := l.commands(spec)
	if len(commands) == 0 || shell.IsBuiltin(commands[0][0]) || strings.Contains(l.e.Command, "()") || strings.HasPrefix(commands[0][0], "~") {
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
