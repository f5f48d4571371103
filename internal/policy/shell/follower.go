package shell

import (
	"cmp"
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
	Programs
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
	// Load returns the text of a script on disk that the last command runs.
	Load(path string) (text string, ok bool)
	// Interpret reads a script in a language other than bash.
	Interpret(g *Guest, text string)
}

// An Access is what a redirection does to a file.
type Access uint8

// The kinds of access.
const (
	Reads Access = iota
	Writes
	Replaces // writes something in place of what was there
	Empties  // writes nothing in place of what was there
)

// A Step is a command of a followed script. It is valid while the [Follower]
// is being called.
type Step struct {
	Command
	Dir   string
	Into  int      // the listed command in whose words its output is substituted, or -1
	Files []string // where its Outputs are

	index   int // in [Listing.Commands]
	listing *Listing
	input   func() Stream
}

// Input returns what the command would read from standard input.
func (s *Step) Input() Stream { return s.input() }

// Written returns what the script has redirected to the file at path so far.
func (s *Step) Written(path string) (text string, ok bool) { return s.listing.read(path) }

// Replaced is [Step.Written] for a file that keeps nothing of what it holds now.
func (s *Step) Replaced(path string) (text string, ok bool) {
	if s.listing.state.appended[Clean(path)] {
		return "", false
	}
	return s.Written(path)
}

// Variable returns the value that the script has given a variable, if it has given any.
func (s *Step) Variable(name string) (value string, ok bool) {
	values := s.listing.values(name)
	if len(values) > 1 {
		return Unknown, true
	}
	return values[0], values[0] != Unknown
}

// Locate returns the path that word names from dir, with forward slashes. It
// is absolute, or starts with a wildcard. It is not cleaned, since link/.. is not
// the directory that holds the link.
func (l *Listing) Locate(dir, word string) string {
	if l.language != Bash || isWindowsPath(dir, word) {
		if word = windowsWord(dir, word); OnDrive(word) {
			return word
		}
	}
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
		return Unknown + word[2:]
	case strings.IndexAny(word, "/"+Variables) == 0 || filepath.IsAbs(word):
		return word
	}
	return l.extend(strings.TrimSuffix(dir, "/"), "/"+word)
}

// extend returns start and more as one text. A short script can have a long
// start copied any number of times, so each copy counts as work.
func (l *Listing) extend(start, more string) string {
	if !l.spend(len(start)/copyDiscount, scope{}) {
		return Unknown + more
	}
	return start + more
}

func (l *Listing) home() string {
	if l.Home == "" {
		return Unknown
	}
	return l.Home
}

// Clean is [path.Clean] for what [Listing.Locate] returns: no .. takes away
// the wildcard or the drive that a path starts with.
func Clean(located string) string {
	first, rest, _ := strings.Cut(located, "/")
	if Known(first) && !IsDrive(first) {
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
		l.each(func() { l.assign(n.Name.Value, l.items(n, s)...) })
	case *syntax.Stmt:
		if l.multiplies(n) {
			l.doubt("it starts processes without end")
		}
	}
}

// items returns the words that a for loop goes through.
func (l *Listing) items(iter *syntax.WordIter, s scope) []string {
	switch {
	case iter.InPos.IsValid():
		return l.expanded(l.expand, nil, s, iter.Items...)
	case l.place != nil:
		return l.arguments()
	}
	return []string{Unknown}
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
		l.assign(a.Name.Value, Unknown)
	case a.Append:
		l.set(a.Name.Value, l.extend(l.choose(a.Name.Value), expander(l.expand).value(a.Value)), source, s)
	default:
		l.set(a.Name.Value, expander(l.expand).value(a.Value), source, s)
	}
}

func (l *Listing) set(name, value, source string, s scope) {
	if l.Follower.Set(name, value, source) && Known(value) {
		l.isolated(func() { l.script(value, s.below().indirectly()) })
	}
	if name == "IFS" && value != "" {
		// The text stays clear, as only the values of variables are split.
		l.Unsure = cmp.Or(l.Unsure, "it changes how the shell splits words")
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
func (l *Listing) followCall(call *syntax.CallExpr, prefix []string, written Command, s scope) {
	argv, source := written.Words, written.Source
	expands := slices.ContainsFunc(argv, func(word string) bool { return !Known(word) })
	l.each(func() {
		if expands {
			argv = l.expanded(l.expand, slices.Clip(prefix), s, call.Args...)
		}
		if len(call.Assigns) == 0 || len(argv) > 0 && among(argv[0], "cd pushd popd read") {
			l.invoke(argv, source, s)
			l.reveal(call, argv)
			return
		}
		l.isolated(func() {
			for _, a := range call.Assigns {
				l.followAssign(a, source, s)
			}
			l.commitNow()
			l.invoke(argv, source, s)
		})
	})
}

// reveal tells the follower of the variables that call prints as they are.
func (l *Listing) reveal(call *syntax.CallExpr, argv []string) {
	if len(argv) == 0 || !among(argv[0], "echo printf") || l.top().files != nil {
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

// followCommand tells the follower of step, and lists what that runs in its turn.
func (l *Listing) followCommand(step *Step, inner scope) {
	argv, program := step.Words, Program(step.Words[0])
	run := l.Follower.Run(step)
	if own, ok := builtinLaunch(program, argv[1:]); ok {
		run = own
	}
	if program == "alias" && l.place != nil {
		return // a shell that is not interactive expands none
	}
	if program == "trap" && l.place != nil && run.Scripts != nil {
		l.state.traps = append(l.state.traps, trap{run.Scripts[0], *l.place})
		return
	}
	switch {
	case !namesProgram(program):
		l.doubt(unknownProgram)
		l.Follower.Execute("")
	case run.renames:
		l.doubt(unknownLaunch)
	case run.Unsure || !Known(argv[0]):
		l.unsure(unknownLaunch)
	}
	l.builtin(program, step)

	if strings.Contains(argv[0], "/") && run.File == "" {
		l.isolated(func() {
			l.prepare(&Launch{Params: argv}, step, inner)
			l.runFile(l.Locate(step.Dir, argv[0]), started, step, inner)
		})
	}
	if run.Indirect {
		inner = inner.indirectly()
	}
	switch {
	case run.empty():
	case run.Inline:
		l.start(&run, step, inner)
	default:
		l.isolated(func() {
			l.top().hidden = run.Hidden
			if run.Dir != "" && run.Dir != step.Dir { // its input was opened before it left
				input := step.Input()
				l.top().input = &input
			}
			l.prepare(&run, step, inner)
			l.start(&run, step, inner)
		})
	}
}

// prepare gives a new process its directory, parameters and variables.
func (l *Listing) prepare(run *Launch, step *Step, s scope) {
	l.assign(workDir, Clean(l.Locate(step.Dir, run.Dir)))
	l.launched = run.Params
	for i, param := range run.Params[:min(10, len(run.Params))] {
		l.assign(strconv.Itoa(i), param)
	}
	if len(run.Params) > 1 {
		l.assign("@", run.Params[1:]...)
	}
	for _, word := range run.Env {
		if name, value, _ := strings.Cut(word, "="); isName(name) {
			l.set(name, value, step.Source, s)
		}
	}
	l.commitNow()
}

func (l *Listing) start(run *Launch, step *Step, s scope) {
	s.language = run.Language
	for _, script := range run.Scripts {
		l.script(script, s)
	}
	for _, command := range run.Commands {
		l.command(command, "", s)
	}
	for _, x := range run.Excerpts {
		l.runExcerpt(x, step, s)
	}
	if run.File != "" {
		l.runFile(l.Locate(step.Dir, run.File), run.use(), step, s)
	}
	if !run.Stdin {
		return
	}
	switch in := step.Input(); {
	case in.Inherited:
		l.unsure(unknownScript)
	case in.File != "":
		l.runFile(in.File, run.use(), step, s)
	default:
		l.script(in.Text, s)
	}
}
