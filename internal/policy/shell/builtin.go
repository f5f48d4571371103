package shell

import (
	"slices"
	"strings"
)

// IsBuiltin reports whether bash runs name itself, with no program on PATH.
func IsBuiltin(name string) bool {
	return among(name, ". : [ [[ alias break builtin cd command continue declare echo eval exec exit export "+
		"false getopts hash kill let local mapfile popd printf pushd pwd read readarray readonly return set "+
		"shift shopt source test time trap true type typeset ulimit umask unset wait")
}

// builtinLaunch describes the built-ins that keep code for later, or change
// what a name means.
func builtinLaunch(program string, args []string) (run Launch, ok bool) {
	switch program {
	case "trap":
		opts, rest := Syntax{}.Cut(args)
		if len(rest) > 0 && len(opts) == 0 && args[0] != "-" && (len(rest) > 1 || Splits(rest[0])) {
			run.Scripts = rest[:1]
		}
	case "alias":
		for _, arg := range args {
			if _, script, defines := strings.Cut(arg, "="); defines || !Known(arg) {
				run.Scripts = append(run.Scripts, script)
				run.Unsure = true // the words that follow it where it is used are not seen here
			}
		}
	case "mapfile", "readarray", "compgen":
		opts, _ := Syntax{Short: "A:C:c:d:F:G:n:O:o:P:S:s:u:W:X:"}.Cut(args)
		if callback, found := options(opts).find("C"); found {
			run.Scripts = []string{callback.Value + ` "$@"`}
		} else {
			run.Unsure = options(opts).has("W")
		}
	case "hash", "enable":
		opts, _ := Syntax{}.Cut(args)
		run.renames = options(opts).has("p f")
	default:
		return run, false
	}
	return run, true
}

// builtin notes what the shell's own commands do to its state.
func (l *Listing) builtin(program string, step *Step) {
	if l.place != nil && l.fileBuiltin(program, step.Words[1:]) {
		return
	}
	switch program {
	case "cd", "pushd":
		to := "~"
		if _, rest := (Syntax{}).Cut(step.Words[1:]); len(rest) > 0 {
			to = rest[0]
		} else if step.Words[len(step.Words)-1] == "-" {
			to = l.choose("OLDPWD")
		}
		if program == "pushd" {
			l.assign(pushedDir, step.Dir)
		}
		l.changeDir(step.Dir, to)
	case "popd":
		l.changeDir(step.Dir, l.choose(pushedDir))
		l.assign(pushedDir, Unknown)
	case "read":
		_, names := Syntax{Short: "d:i:N:n:p:t:u:"}.Cut(step.Words[1:])
		lines := step.Input().Lines()
		if len(names) != 1 || lines == nil {
			lines = []string{Unknown}
		}
		for _, name := range names {
			l.assign(name, lines...)
		}
	case "unset", "mapfile", "readarray", "getopts", "printf":
		if takesNames(step.Words) {
			for _, word := range step.Words[1:] {
				l.assign(strings.TrimPrefix(word, "-v"), Unknown)
			}
		}
	case "set", "shift":
		for _, name := range "123456789@" {
			if l.state.vars[string(name)] != nil && (program == "shift" || slices.Contains(step.Words, "--")) {
				l.assign(string(name), Unknown)
			}
		}
	}
}

func (l *Listing) changeDir(from, to string) {
	if !l.spend(len(to)/copyDiscount, scope{}) { // that of cd - or popd is not in the script
		to = Unknown
	}
	delete(l.state.vars, "PWD")
	l.assign("OLDPWD", from)
	l.assign(workDir, Clean(l.Locate(from, to)))
}

// takesNames reports whether argv is a built-in that reads its arguments as
// names of variables, whose subscripts bash evaluates.
func takesNames(argv []string) bool {
	switch argv[0] {
	case "let", "read", "unset", "getopts", "mapfile", "readarray", "compgen":
		return true
	case "printf", "test", "[":
		return slices.ContainsFunc(argv, func(arg string) bool { return strings.HasPrefix(arg, "-v") })
	case "wait":
		return len(argv) > 1 && strings.HasPrefix(argv[1], "-")
	}
	return declares(argv[0])
}

func declares(program string) bool {
	return among(program, "declare typeset local export readonly nameref")
}
