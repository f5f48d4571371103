package shell

import (
	"slices"
	"strings"
)

// Programs knows which programs are wrappers: those whose job is to run the
// command or the script in their arguments.
type Programs interface {
	// Unwrap returns what argv runs, one level down, if its program is a wrapper.
	Unwrap(argv []string) Launch
	// IsShell reports whether a shell has exactly this name.
	IsShell(name string) bool
}

// A Launch is what a command runs in its turn.
type Launch struct {
	Commands [][]string // started with no shell
	Scripts  []string   // given to a shell as text
	Excerpts []Excerpt  // found in files on disk
	File     string     // given to a shell by name
	Stdin    bool       // a shell reads its script from standard input
	Unsure   bool       // the above may not be all

	Language Language // of the scripts, the file or the input

	Params []string // $0, $1 and so on of the scripts or the file
	Env    []string // NAME=value
	Dir    string   // where they start, if elsewhere
	Inline bool     // they run in the shell itself, and can change its state
	Hidden bool     // their standard input is not the command's own

	// Indirect is set if the program is no wrapper, so that what it runs is no
	// part of [Listing.Written].
	Indirect bool

	renames bool // a program's name may come to mean another
	checks  bool // the shell only parses its script
}

func (l *Launch) empty() bool {
	return len(l.Commands)+len(l.Scripts)+len(l.Excerpts) == 0 && l.File == "" && !l.Stdin
}

func (l *Launch) use() use {
	switch {
	case l.checks:
		return checked
	case l.Inline:
		return sourced
	}
	return given
}

// unwrap is [Programs.Unwrap] with the shell's own commands added.
func unwrap(argv []string, programs Programs) Launch {
	if run, ok := builtinLaunch(Program(argv[0]), argv[1:]); ok {
		return run
	}
	return programs.Unwrap(argv)
}

// Invocation reads the arguments of a shell. Its script is the first operand,
// wherever among the options -c stands.
func Invocation(args []string) Launch {
	var inline, stdin, checks bool
	i := 0
	for ; i < len(args); i++ {
		arg := args[i]
		if arg == "-" || arg == "--" {
			i++
			break
		}
		if arg == "" || arg[0] != '-' && arg[0] != '+' {
			break
		}
		if script, ok := strings.CutPrefix(arg, "--command="); ok {
			return Launch{Scripts: []string{script}}
		}
		switch {
		case arg == "--version" || arg == "--help":
			return Launch{}
		case arg == "--rcfile" || arg == "--init-file":
			i++
		case arg == "--command":
			inline = true
		case !strings.HasPrefix(arg, "--"):
			inline = inline || strings.Contains(arg, "c")
			stdin = stdin || strings.Contains(arg, "s")
			if strings.Contains(arg, "n") {
				checks = arg[0] == '-'
			}
			i += strings.Count(arg, "o") + strings.Count(arg, "O")
		}
	}
	i = min(i, len(args))
	var l Launch
	switch {
	case inline:
		l.Scripts, l.Params = args[i:min(i+1, len(args))], args[min(i+1, len(args)):]
	case stdin || i == len(args):
		l.Stdin = true
		l.Params = slices.Concat([]string{"sh"}, args[i:])
	default:
		l = FileLaunch(args[i])
		l.Params = args[i:]
	}
	l.checks = checks
	l.Unsure = l.Unsure || slices.ContainsFunc(args[:i], func(arg string) bool { return !Known(arg) })
	return l
}

// FileLaunch describes a shell that is given the file name.
func FileLaunch(name string) Launch {
	if name == "/dev/stdin" || name == "/dev/fd/0" {
		return Launch{Stdin: true}
	}
	return Launch{File: name, Unsure: isStream(name)}
}

// isStream reports whether the file name may be a pipe that the script fills.
func isStream(name string) bool {
	return !Known(name) || strings.Contains(name, "/fd/") || strings.HasSuffix(name, "stdin") ||
		strings.Contains(name, "/dev/tcp/")
}
