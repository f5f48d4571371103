package effect

import (
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// anyProgram names the row that says what a word is likely to mean to a program
// that the table lacks.
const anyProgram = "*"

const (
	maxSought = 32 // arguments of a program that may start a command
	maxFound  = 3  // readings of them as one
)

// seek adds the command that the arguments of a program seem to hold, as in
// with-secrets --stage prod terraform destroy.
func (r *reader) seek(args []string) {
	before := ""
	for i, word := range args[:min(len(args), maxSought)] {
		mayBeValue := isOption(before) && before != "--" && !strings.Contains(before, "=")
		if strings.Contains(word, "@") && announces(before) {
			word = path.Base(packageProgram(word))
		}
		switch p := namedProgram(word); {
		case strings.Contains(word, " "):
			r.seekInText(before, word)
		case isOption(word):
		case !mayBeValue && i+1 < len(args) && takesNames(word):
			return
		case p != nil:
			argv := slices.Concat([]string{word}, args[i+1:])
			if !startsCommand(p, before, argv, mayBeValue) {
				break
			}
			r.launch.Commands = append(r.launch.Commands, argv)
			if !mayBeValue || len(r.launch.Commands) == maxFound {
				return
			}
		}
		before = word
	}
}

// namedProgram returns the row of a word that is written as a program would be, or nil.
func namedProgram(word string) *program {
	dir, name := path.Split(word)
	if dir != "" && dir != "./" && !strings.HasSuffix(dir, "bin/") || name == anyProgram {
		return nil
	}
	return lookup(name)
}

// takesNames reports whether word is a subcommand such as install or explain, which runs nothing that it names.
func takesNames(word string) bool { return lookup(anyProgram).subcommand(word) != nil }

// announces reports whether a command is what usually follows word.
func announces(word string) bool { return listed(word, "-- run exec") }

// startsCommand reports whether argv, whose program is p, is likely to be a command
// and not a list of names.
func startsCommand(p *program, before string, argv []string, mayBeValue bool) bool {
	switch {
	case before == "--":
	case !p.has("sought"):
		return false
	case announces(before):
	case len(argv) == 1, p.has("verb") && !slices.ContainsFunc(argv, isOption):
		return false
	}
	c := parseCommand(argv)
	if !p.has("shell") && !c.TakesCode() {
		return true
	}
	// As in --shell bash, the name of a language is often just that.
	if c.hasTrait("first") || c.inner != nil {
		return true
	}
	return !mayBeValue && len(c.operands) > 0 && shell.Known(c.operands[0]) && path.Ext(c.operands[0]) != ""
}

// seekInText adds the script in a word with spaces, as in retry --command "git push -f".
func (r *reader) seekInText(before, text string) {
	if option, value, ok := strings.Cut(text, "="); ok && isOption(option) {
		before, text = option, value
	}
	o := lookup(anyProgram).option(strings.TrimLeft(before, "-"))
	if !announces(before) && (!isOption(before) || o == nil || o.value.role != roleShell) {
		return
	}
	first, _, _ := strings.Cut(text, " ")
	if namedProgram(first) != nil && shell.Parses(text) {
		r.launch.Scripts = append(r.launch.Scripts, text)
	}
}

// guessOutputs adds the files that c names after an option such as --output, if its row lacks that.
func (r *reader) guessOutputs(c *Command) {
	args := c.Line[1 : len(c.Line)-min(len(c.inner), len(c.Line)-1)]
	for i, word := range args {
		if !strings.HasPrefix(word, "--out") && !strings.HasPrefix(word, "--log") {
			continue
		}
		name, file, attached := strings.Cut(word[2:], "=")
		if !attached && i+1 < len(args) {
			file = args[i+1]
		}
		inRow := c.program != nil && c.program.option(name) != nil
		// With neither a dot nor a slash it is more likely a format.
		if !inRow && lookup(anyProgram).option(name) != nil && !isOption(file) && strings.ContainsAny(file, "./") {
			r.file(file, Effect{Kind: Write, Guessed: true})
		}
	}
}

// packageProgram returns the program that a package is run as: prisma for
// prisma@latest, alembic for alembic==1.13, and railway for @railway/cli.
func packageProgram(spec string) string {
	name := strings.TrimPrefix(strings.TrimPrefix(spec, "npm:"), "nixpkgs#")
	if name == "" || strings.ContainsAny(name[:1], "./~"+shell.Wildcards) {
		return spec
	}
	if end := strings.IndexAny(name[1:], "@=<>~["+shell.GlobOne); end >= 0 {
		name = name[:1+end]
	}
	if scope, ok := strings.CutSuffix(name, "/cli"); ok {
		name = strings.TrimPrefix(scope, "@")
	}
	for _, suffix := range []string{"-cli", "-tools"} {
		if short, ok := strings.CutSuffix(name, suffix); ok && lookup(name) == nil && lookup(short) != nil {
			return short
		}
	}
	return name
}
