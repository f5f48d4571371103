package shell

import (
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Follower knows programs, where this package knows the shell. A [Listing]
// tells it what a script does, in order. Paths are as [Listing.Locate] gives
// them. A command is told once for each value that its variables may have.
type Follower interface {
	// Run is told of each command, and returns what that runs in its turn.
	Run(*Step) Launch
	// Print returns what a command would print.
	Print(*Step) Stream
	// Open is told of a file that the statement source redirects.
	Open(path string, how Access, source string)
	// Reveal is told that the last command prints a variable of the environment,
	// and not into a file.
	Reveal(name string)
	// Set is told of an assignment, and returns whether programs run the value.
	Set(name, value, source string) (runs bool)
	// Execute is told that the last command runs a file, or with no path, code
	// that is only known at run time.
	Execute(path string)
}

// An Access is what a redirection does to a file.
type Access uint8

// The kinds of access.
const (
	Reads Access = iota
	Writes
	Empties // writes nothing in place of what was there
)

// A Step is a command of a followed script. It is valid while the [Follower]
// is being called.
type Step struct {
	Command
	Dir   string
	Into  int  // the listed command in whose words its output is substituted, or -1
	Wraps bool // it is a shell, or a wrapper whose command is followed too

	listing *Listing
	input   func() Stream
}

// Input returns what the command would read from standard input.
func (s *Step) Input() Stream { return s.input() }

// Written returns what the script has redirected to the file at path so far.
func (s *Step) Written(path string) (text string, ok bool) { return s.listing.read(path) }

// A Launch is what a command runs in its turn.
type Launch struct {
	Commands [][]string // started with no shell
	Scripts  []string   // given to a shell
	Dir      string     // where they start, if elsewhere
	Hidden   bool       // their standard input is not the command's own
}

// Locate returns the path that word names from dir, with forward slashes. It
// is absolute, or starts with a hole. It is not cleaned, since link/.. is not
// the directory that holds the link.
func (l *Listing) Locate(dir, word string) string {
	word = filepath.ToSlash(word)
	switch first, _, _ := strings.Cut(word, "/"); {
	case first == "~":
		return l.extend(l.home(), word[1:])
	case first == "~+":
		return l.extend(dir, word[2:])
	case first == "~root":
		return "/root" + word[len(first):]
	case strings.HasPrefix(first, "~") && isName(first[1:]):
		return "/home/" + word[1:]
	case first == "~-":
		return holeOne + word[2:]
	case strings.IndexAny(word, "/"+Variables) == 0 || filepath.IsAbs(word):
		return word
	}
	return l.extend(strings.TrimSuffix(dir, "/"), "/"+word)
}

// extend returns start and more as one text. A short script can have a long
// start copied any number of times, so each copy counts as work.
func (l *Listing) extend(start, more string) string {
	if !l.spend(len(start)/copyDiscount, scope{}) {
		return holeOne + more
	}
	return start + more
}

func (l *Listing) home() string {
	if l.Home == "" {
		return holeOne
	}
	return l.Home
}

// Clean is [path.Clean] for what [Listing.Locate] returns: no .. takes away
// the hole that a path starts with.
func Clean(located string) string {
	first, rest, _ := strings.Cut(located, "/")
	if Known(first) {
		return path.Clean(located)
	}
	return first + strings.TrimSuffix(path.Clean("/"+rest), "/")
}

// follow notes what node does to the state of the shell.
func (l *Listing) follow(node syntax.Node, text string, s scope) {
	switch n := node.(type) {
	case *syntax.File:
		l.state.scripts = append(l.state.scripts, text)
	case *syntax.Assign:
		// A call's own assignments were bound before it was followed.
		if call, ok := l.stack[len(l.stack)-2].node.(*syntax.CallExpr); !ok || len(call.Args) == 0 {
			l.each(func() { l.followAssign(n, source(text, n), s) })
		}
	case *syntax.WordIter:
		if !n.InPos.IsValid() {
			l.assign(n.Name.Value, holeOne)
		}
		l.each(func() { l.assign(n.Name.Value, l.expanded(l.expand, nil, s, n.Items...)...) })
	case *syntax.Stmt:
		if l.multiplies(n) {
			l.doubt("it starts processes without end")
		}
	}
}

func (l *Listing) followAssign(a *syntax.Assign, source string, s scope) {
	switch {
	case a.Name == nil || a.Naked:
	case a.Array != nil:
		if a.Append {
			l.assign(a.Name.Value, l.values(a.Name.Value)...)
		}
		for _, element := range a.Array.Elems {
			if element.Value != nil {
				l.assign(a.Name.Value, l.expanded(l.expand, nil, s, element.Value)...)
			}
		}
		l.state.markArray(a.Name.Value)
	case a.Index != nil:
		l.assign(a.Name.Value, holeOne)
	case a.Append:
		l.set(a.Name.Value, l.extend(l.choose(a.Name.Value), expander(l.expand).value(a.Value)), source, s)
	default:
		l.set(a.Name.Value, expander(l.expand).value(a.Value), source, s)
	}
}

func (l *Listing) set(name, value, source string, s scope) {
	if l.Follower.Set(name, value, source) && Known(value) {
		l.isolated(func() { l.script(value, scope{level: s.level + 1, role: Inner}) })
	}
	if name == "IFS" && value != "" {
		l.unsure("it changes how the shell splits words")
	}
	l.assign(name, value)
}

// multiplies reports whether stmt, the top frame, forks in a function that it
// calls itself, or in a loop that never ends.
func (l *Listing) multiplies(stmt *syntax.Stmt) bool {
	f := l.top()
	if f.repeats == 0 || f.shell < f.repeats {
		return false
	}
	switch outer := l.stack[f.repeats].node.(type) {
	case *syntax.FuncDecl:
		_, substituted := l.stack[f.shell].node.(*syntax.CmdSubst)
		return !substituted && outer.Name != nil && firstWord(stmt) == outer.Name.Value
	case *syntax.WhileClause:
		return stmt.Background && len(outer.Cond) == 1 && among(Program(firstWord(outer.Cond[0])), "true : false")
	}
	return false
}

func firstWord(stmt *syntax.Stmt) string {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

// followCall lists call, whose words follow those of prefix.
func (l *Listing) followCall(call *syntax.CallExpr, prefix []string, source string, s scope) {
	l.each(func() {
		argv := l.expanded(l.expand, slices.Clip(prefix), s, call.Args...)
		if len(call.Assigns) == 0 || len(argv) > 0 && among(argv[0], "cd pushd popd read") {
			l.command(argv, source, s)
			l.reveal(call, argv)
			return
		}
		l.isolated(func() {
			for _, a := range call.Assigns {
				l.followAssign(a, source, s)
			}
			l.commitNow()
			l.command(argv, source, s)
		})
	})
}

// reveal tells the follower of the variables that call prints as they are.
func (l *Listing) reveal(call *syntax.CallExpr, argv []string) {
	if len(argv) == 0 || !among(argv[0], "echo printf") || l.top().outputs != nil {
		return
	}
	for _, word := range call.Args {
		syntax.Walk(word, func(node syntax.Node) bool {
			p, ok := node.(*syntax.ParamExp)
			if ok && p.Param != nil && !p.Length && p.Slice == nil && l.state.vars[p.Param.Value] == nil &&
				(p.Exp == nil || p.Exp.Op != syntax.AlternateUnset && p.Exp.Op != syntax.AlternateUnsetOrNull) {
				l.Follower.Reveal(p.Param.Value)
			}
			_, quotes := node.(*syntax.DblQuoted)
			return quotes || node == syntax.Node(word)
		})
	}
}

// followCommand tells the follower of c, and lists what c runs in its turn.
func (l *Listing) followCommand(c Command, inner scope) {
	argv, program := c.Words, Program(c.Words[0])
	step := &Step{Command: c, Dir: l.choose(workDir), Into: l.top().into - 1, listing: l, input: func() Stream {
		return l.stdin(inner)
	}}
	_, wraps := wrapperOf(program)
	step.Wraps = wraps || isShell(program) || among(program, "source . trap alias parallel")

	var items []string
	switch program {
	case "xargs", "gxargs", "parallel":
		items = step.Input().lines()
	case "find", "gfind":
		items = l.Follower.Print(step).lines()
	}
	run, more := launchOf(argv, items), l.Follower.Run(step)
	switch {
	case !namesProgram(program):
		l.doubt(unknownProgram)
		l.Follower.Execute("")
	case run.renames:
		l.doubt(unknownLaunch)
	case run.unsure || !Known(argv[0]):
		l.unsure(unknownLaunch)
	}
	l.builtin(program, step)

	if strings.Contains(argv[0], "/") && run.file == "" {
		l.isolated(func() {
			l.prepare(launch{params: argv}, step, inner)
			l.runFile(l.Locate(step.Dir, argv[0]), true, inner)
		})
	}
	if among(program, "eval source . command builtin time") {
		l.start(run, step, inner)
	} else if step.Wraps || run.commands != nil || run.scripts != nil {
		l.isolated(func() {
			l.prepare(run, step, inner)
			l.start(run, step, inner)
		})
	}
	if more.Commands != nil || more.Scripts != nil {
		run = launch{commands: more.Commands, scripts: more.Scripts, dir: more.Dir}
		l.isolated(func() {
			l.top().hidden = more.Hidden
			l.prepare(run, step, inner)
			l.start(run, step, inner)
		})
	}
}

// prepare gives a new process its directory, parameters and variables.
func (l *Listing) prepare(run launch, step *Step, s scope) {
	l.assign(workDir, Clean(l.Locate(step.Dir, run.dir)))
	for i, param := range run.params[:min(10, len(run.params))] {
		l.assign(strconv.Itoa(i), param)
	}
	if len(run.params) > 1 {
		l.assign("@", run.params[1:]...)
	}
	if w, _ := wrapperOf(Program(step.Words[0])); w.assigns && len(run.commands) == 1 {
		for _, word := range step.Words[:len(step.Words)-len(run.commands[0])] {
			if name, value, ok := strings.Cut(word, "="); ok && isName(name) {
				l.set(name, value, step.Source, s)
			}
		}
	}
	l.commitNow()
}

func (l *Listing) start(run launch, step *Step, s scope) {
	for _, script := range run.scripts {
		l.script(script, s)
	}
	for _, command := range run.commands {
		l.command(command, "", s)
	}
	if run.file != "" {
		l.runFile(l.Locate(step.Dir, run.file), false, s)
	}
	if !run.stdin {
		return
	}
	switch in := step.Input(); {
	case in.Inherited:
		l.unsure(unknownScript)
	case in.File != "":
		l.runFile(in.File, false, s)
	default:
		l.script(in.Text, s)
	}
}

// runFile follows a file that is given to a shell, or started as a program.
func (l *Listing) runFile(path string, program bool, s scope) {
	l.Follower.Execute(path)
	text, written := l.read(path)
	first, _, _ := strings.Cut(text, "\n")
	switch {
	case written && (!program || !strings.HasPrefix(first, "#!") || strings.Contains(first, "sh")):
		l.script(text, s)
	case strings.HasPrefix(path, "/dev/") && path != "/dev/null" || strings.HasPrefix(path, "/proc/") && isStream(path):
		l.unknownCode()
		l.Follower.Execute("")
	}
}

// builtin notes what the shell's own commands do to its state.
func (l *Listing) builtin(program string, step *Step) {
	switch program {
	case "cd", "pushd":
		to := "~"
		if _, rest, _ := (wrapper{}).cut(step.Words[1:]); len(rest) > 0 {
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
		l.assign(pushedDir, holeOne)
	case "read":
		_, names, _ := wrapper{short: "d:i:N:n:p:t:u:"}.cut(step.Words[1:])
		lines := step.Input().lines()
		if len(names) != 1 || lines == nil {
			lines = []string{holeOne}
		}
		for _, name := range names {
			l.assign(name, lines...)
		}
	case "unset", "mapfile", "readarray", "getopts", "printf":
		if takesNames(step.Words) {
			for _, word := range step.Words[1:] {
				l.assign(strings.TrimPrefix(word, "-v"), holeOne)
			}
		}
	case "set", "shift":
		for _, name := range "123456789@" {
			if l.state.vars[string(name)] != nil && (program == "shift" || slices.Contains(step.Words, "--")) {
				l.assign(string(name), holeOne)
			}
		}
	}
}

func (l *Listing) changeDir(from, to string) {
	if !l.spend(len(to)/copyDiscount, scope{}) { // that of cd - or popd is not in the script
		to = holeOne
	}
	delete(l.state.vars, "PWD")
	l.assign("OLDPWD", from)
	l.assign(workDir, Clean(l.Locate(from, to)))
}
