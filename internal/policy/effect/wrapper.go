package effect

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/batch"
	"github.com/hooks/hooks/internal/policy/powershell"
	"github.com/hooks/hooks/internal/policy/shell"
)

// Programs is the table of programs, as the shell's reader needs it.
type Programs struct{}

// Unwrap implements [shell.Programs].
func (Programs) Unwrap(argv []string) shell.Launch {
	if p := lookup(shell.Program(argv[0])); p == nil || !p.wraps {
		return shell.Launch{}
	}
	return parseCommand(argv).unwrap(nil)
}

// IsShell implements [shell.Programs].
func (Programs) IsShell(name string) bool {
	p := lookup(name)
	return p != nil && p.has("shell") && name == baseName(name)
}

// WithoutGlobalOptions returns git push for git -C dir push, or nil if argv is
// no such command.
func WithoutGlobalOptions(argv []string) []string {
	if len(argv) < 3 || !strings.HasPrefix(argv[1], "-") {
		return nil
	}
	p := lookup(shell.Program(argv[0]))
	if p == nil || !p.has("globals") {
		return nil
	}
	options, rest := p.syntax.Cut(argv[1:])
	if slices.ContainsFunc(argv[:len(argv)-len(rest)], shell.Splits) ||
		slices.ContainsFunc(options, func(o shell.Option) bool { return !shell.Known(o.Name) }) {
		return slices.Concat(argv[:1], []string{shell.UnknownWords}, rest)
	}
	return slices.Concat(argv[:1], rest)
}

func (c *Command) isWrapper() bool { return c.root != nil && c.root.wraps }

// unwrap returns what a wrapper runs. The items are what xargs would read or
// find would find, and nil if that is not known.
func (c *Command) unwrap(items []string) shell.Launch {
	switch p := c.root; {
	case p.has("shell"):
		return shell.Invocation(c.Line[1:])
	case p.has("powershell"):
		return powershell.Invocation(c.Line[1:])
	case p.has("cmd"):
		return batch.Invocation(c.Line[1:])
	case p.has("find"):
		return findLaunch(c.Line[1:], items)
	case p.has("parallel"):
		return c.parallelLaunch(items)
	case p.has("source"):
		return c.sourceLaunch()
	}
	run := shell.Launch{Unsure: c.mayShift(), Inline: c.root.has("inline"), Env: c.assignments}
	if c.hasTrait("dry") || c.asksForHelp() {
		return run
	}
	if c.root.has("home") {
		run.Dir = "~"
	}
	for _, o := range c.Options {
		switch o.role() {
		case roleShell:
			run.Scripts = append(run.Scripts, o.Value)
		case roleDir:
			run.Dir = o.Value
		case roleSplit: // it has quoting and variables of its own, close to a shell's
			script := c.Program + " " + o.Value + " " + shell.Join(slices.Concat(c.assignments, c.inner))
			return shell.Launch{Scripts: []string{script}, Unsure: true}
		}
	}
	switch {
	case c.inner == nil:
		run.Stdin = run.Scripts == nil && (c.root.has("login") || c.hasTrait("login"))
	case c.root.has("xargs"):
		run.Commands = c.xargsCommands(items)
	default:
		c.addInner(&run)
	}
	return run
}

// addInner adds the command in c's last words to run.
func (c *Command) addInner(run *shell.Launch) {
	switch c.innerRole {
	case roleCommand:
		command := c.inner
		if len(command) > 0 && c.program.has("packages") {
			command = slices.Concat([]string{packageProgram(command[0])}, command[1:])
		}
		run.Commands = append(run.Commands, command)
	case roleJoined:
		run.Scripts = append(run.Scripts, c.joined())
	case roleShellArguments:
		run.Commands = append(run.Commands, slices.Concat([]string{"sh"}, c.inner))
	}
}

// joined returns the script that c makes of the words of its command. A program of Windows
// passes on its command line, in which a word with a blank has double quotes around it.
func (c *Command) joined() string {
	if !c.IsWindows() || len(c.inner) == 1 {
		return strings.Join(c.inner, " ")
	}
	words := slices.Clone(c.inner)
	for i, word := range words {
		if strings.ContainsAny(word, " \t\n") {
			words[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`
		}
	}
	return strings.Join(words, " ")
}

// mayShift reports whether a wildcard in a wrapper's own words might move the start
// of its command.
func (c *Command) mayShift() bool {
	return c.ambiguous || len(c.Options) > maxOptions ||
		slices.ContainsFunc(c.Line[1:len(c.Line)-len(c.inner)], shell.Splits) ||
		slices.ContainsFunc(c.Options, func(o Option) bool { return !shell.Known(o.Names) })
}

func (c *Command) asksForHelp() bool {
	return slices.ContainsFunc(c.Options, func(o Option) bool { return o.Names == "help" || o.Names == "version" })
}

func (c *Command) sourceLaunch() (run shell.Launch) {
	if len(c.operands) > 0 {
		run = shell.FileLaunch(c.operands[0])
	}
	run.Inline = true
	return run
}

// items returns what a wrapper fills into its command, or nil if that is not known.
func (r *reader) items(c *Command) []string {
	switch {
	case c.root.has("find"):
		return r.Print(r.step).Lines()
	case c.root.has("xargs") || c.root.has("parallel"):
		return r.step.Input().Lines()
	}
	return nil
}
