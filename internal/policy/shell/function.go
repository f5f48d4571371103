package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A function is one that a file has defined. Its body is followed where it is called.
type function struct {
	body    *syntax.Stmt
	text    string // of the script that it is in
	start   Place  // of that script
	running bool
}

func (l *Listing) define(decl *syntax.FuncDecl, text string, s scope) {
	if decl.Name == nil {
		return
	}
	if l.state.functions == nil {
		l.state.functions = map[string]*function{}
	}
	start := l.place
	if s.start != nil {
		start = s.start
	}
	l.state.functions[decl.Name.Value] = &function{body: decl.Body, text: text, start: *start}
}

// withoutFunctions calls do as a new process, which neither gets nor leaves functions.
func (l *Listing) withoutFunctions(do func()) {
	outer := l.state.functions
	l.state.functions = nil
	do()
	l.state.functions = outer
}

// invoke lists a command that a script names. That may be a function of a file.
func (l *Listing) invoke(argv []string, source string, s scope) {
	var f *function
	if len(argv) > 0 {
		f = l.state.functions[argv[0]]
	}
	if f == nil || l.place == nil {
		l.command(argv, source, s)
	}
	if f == nil || f.running {
		return
	}
	f.running = true
	defer func() { f.running = false }()

	s = s.below().inFile(f.start)
	read := func() {
		if l.spend(int(f.body.End().Offset()-f.body.Pos().Offset())+scriptCost, s) {
			l.walk(f.body, f.text, s)
		}
	}
	if l.place == nil {
		l.process(f.start, argv, s, read)
		return
	}
	l.Within(f.start, func() { l.called(argv[1:], started, read) })
}

// parameters are the variables that hold the arguments of a script or a function.
var parameters = strings.Fields("1 2 3 4 5 6 7 8 9 @ #")

// called calls read in the frame of a function, or of a file that is sourced.
func (l *Listing) called(args []string, how use, read func()) {
	depth := l.depth()
	l.enter(nil, depth)
	up, f := &l.stack[depth-1], l.top()
	f.shell, f.region = up.shell, up.region
	f.function = depth
	f.repeats = 0
	if len(l.state.choices) > 0 { // it is called with one of several values
		f.undecided, f.region = depth, depth
	}
	if how == sourced {
		f.locals = []string{"BASH_SOURCE"}
	}
	if how != sourced || len(args) > 0 {
		f.locals = append(f.locals, parameters...)
		l.setArguments(args)
		l.commitNow()
	}
	read()
	l.leave(depth)
}

// declareLocal makes the variables of a declaration end with the function that it is in.
func (l *Listing) declareLocal(decl *syntax.DeclClause) {
	depth := l.top().function
	if depth == 0 || !among(decl.Variant.Value, "local declare typeset") {
		return
	}
	for _, a := range decl.Args {
		if f := &l.stack[depth]; a.Name != nil && len(f.locals) < maxValues {
			f.locals = appendNew(f.locals, a.Name.Value)
		}
	}
}

// setArguments assigns $1, $2 and so on, $@ and $#.
func (l *Listing) setArguments(args []string) {
	certain := slices.IndexFunc(args, Splits) // from there on, places are not known
	for i, name := range parameters[:9] {
		switch {
		case certain >= 0 && i > certain:
			l.assign(name, Unknown)
		case i < len(args):
			l.assign(name, args[i])
		default:
			l.assign(name, "")
		}
	}
	// A break at each end keeps an empty list from being one empty word.
	l.assign("@", fieldBreak+strings.Join(args, fieldBreak)+fieldBreak)
	if certain >= 0 {
		l.assign("#", Unknown)
	} else {
		l.assign("#", strconv.Itoa(len(args)))
	}
}

// arguments returns the words of "$@".
func (l *Listing) arguments() []string {
	all := strings.Join(l.values("@"), fieldBreak)
	if !l.spend(len(all)/copyDiscount, scope{}) {
		return []string{UnknownWords}
	}
	return strings.FieldsFunc(strings.ReplaceAll(all, Unknown, UnknownWords), func(r rune) bool {
		return string(r) == fieldBreak
	})
}

// fileBuiltin notes what a built-in does in a file, and reports whether that is all.
func (l *Listing) fileBuiltin(program string, args []string) bool {
	switch program {
	case "shift":
		l.shift(args)
	case "set":
		if i := slices.Index(args, "--"); i >= 0 {
			l.setArguments(args[i+1:])
		}
	case "getopts":
		if len(args) > 1 {
			l.assign(args[1], l.optionLetters()...)
			l.assign("OPTARG", Unknown)
		}
	case "exit":
		l.end(l.top().shell)
	case "return":
		l.end(max(l.top().shell, l.top().function))
	case "break", "continue":
		l.mayEnd(max(l.top().shell, l.top().repeats))
	default:
		return false
	}
	return true
}

func (l *Listing) shift(words []string) {
	if l.top().repeats > 0 {
		return // see [Listing.rotateArguments]
	}
	n, err := 1, error(nil)
	if len(words) > 0 {
		n, err = strconv.Atoi(words[0])
	}
	args := l.arguments()
	if n = min(max(n, 0), len(args)); err != nil || slices.ContainsFunc(args[:n], Splits) {
		l.setArguments([]string{UnknownWords})
		return
	}
	l.setArguments(args[n:])
}

// rotateArguments prepares for a loop that shifts: each parameter may be any argument.
func (l *Listing) rotateArguments() {
	args := l.arguments()
	if len(args) == 0 {
		return
	}
	for _, name := range parameters[:9] {
		l.assign(name, args...)
	}
	l.assign("#", Unknown)
	l.commitNow()
}

// optionLetters returns what getopts may find in the arguments.
func (l *Listing) optionLetters() (letters []string) {
	for _, arg := range l.arguments() {
		if !Known(arg) {
			return []string{Unknown}
		}
		if rest, ok := strings.CutPrefix(arg, "-"); ok {
			letters = union(letters, strings.Split(rest, ""))
		}
	}
	if letters == nil {
		return []string{""}
	}
	return letters
}
