package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxLevels = 16          // wrappers and scripts inside one another
	maxWork   = 4 * maxText // bytes parsed and listed, over all levels

	// copyDiscount is how many bytes can be copied or scanned for the work of parsing one.
	copyDiscount = 4
)

// A Role says how a command came to be listed.
type Role uint8

const (
	// Written is a simple command of the script itself.
	Written Role = iota
	// Inner is run by the last Written command before it: the rm of sudo rm.
	Inner
	// Implied needs no approval of its own: it is another spelling of a command
	// that is listed anyway, or only spells a word.
	Implied
)

// A Command is a simple command. Its words may have [Holes].
type Command struct {
	Words  []string // never empty
	Source string   // as typed, if it was
	Role   Role

	Fed     Span     // the commands whose output is piped to it
	Outputs []string // the files to which its output is redirected
}

// A Span is a range of a listing's commands. To is not part of it.
type Span struct{ From, To int }

// A Listing holds what scripts would run, as far as their text tells. The
// zero value is empty, and its size is bounded whatever is added.
type Listing struct {
	// Follower, if set before anything is added, makes the listing follow
	// variables, cd and pipes, where it would else take each word as written.
	Follower Follower
	// Dir is where a followed script starts, and Home is what ~ means in it.
	Dir, Home string

	Commands []Command
	// Data holds the words that are no command's arguments: the targets of
	// redirections, here-documents, assigned values and the items of loops.
	Data []string
	// Doubt says why Commands may not be all. It is empty if they are.
	Doubt string
	// Unsure is a lesser doubt about a followed script: that a value in it
	// could be read as code, where nothing suggests that it is meant to be.
	Unsure string
	// Effects is set if the shell would define a variable or function that can
	// change what a command does, and Redirects if it would write a file.
	Effects, Redirects bool

	stack     []frame
	frames    int // how many there have been
	state     state
	work      int
	readsCode bool // some shell runs text that is not known
	dormant   bool // some quoted text looks like a[$(command)]
	evaluates bool // some text is read as a number or as a variable's name
}

// A scope is where in the nesting of commands something is found.
type scope struct {
	level int
	depth int // of the stack, where the script starts
	role  Role
	stdin *syntax.Redirect // nil if it is a pipe or inherited
}

// AddScript lists the commands of a bash script.
func (l *Listing) AddScript(text string) {
	if hasControl(text) {
		l.doubt("it holds a control character")
	}
	l.isolated(func() { l.script(text, scope{}) })
}

// AddWords lists a command that is started with no shell.
func (l *Listing) AddWords(argv []string) {
	if slices.ContainsFunc(argv, hasControl) {
		l.doubt("it holds a control character")
	}
	// This is how some runtimes spell a script, not a choice of the model's.
	if l.Follower == nil && len(argv) == 3 && (argv[1] == "-c" || argv[1] == "-lc") &&
		isShell(strings.TrimPrefix(strings.TrimPrefix(argv[0], "/usr/bin/"), "/bin/")) {
		l.Commands = append(l.Commands, Command{Words: argv, Role: Implied})
		l.script(argv[2], scope{})
		return
	}
	l.isolated(func() { l.command(argv, "", scope{}) })
}

func (l *Listing) doubt(why string) {
	if l.Doubt == "" {
		l.Doubt = why
	}
}

func (l *Listing) unsure(why string) {
	if l.Follower == nil {
		l.doubt(why)
	} else if l.Unsure == "" {
		l.Unsure = why
	}
}

// spend reports whether n more bytes may be read in s.
func (l *Listing) spend(n int, s scope) bool {
	switch l.work += n; {
	case l.work > maxWork:
		l.doubt(errTooLong.Error())
	case s.level > maxLevels:
		l.doubt(errTooDeep.Error())
	default:
		return true
	}
	return false
}

func (l *Listing) script(text string, s scope) {
	// A parser costs as much to set up as a few hundred bytes do to parse.
	if !l.spend(len(text)+256, s) {
		return
	}
	if text == holeOne {
		l.unknownCode()
	} else if !Known(text) {
		l.readsCode = true
		l.unsure(unknownScript)
	}
	if strings.Contains(text, "\r") {
		l.doubt("it holds a control character")
	}
	if l.Follower != nil {
		text = strings.ReplaceAll(text, holeOne, holeMany) // the parser drops a NUL
	}
	s.depth = l.depth()
	defer l.leave(s.depth)
	file, err := parse(text)
	if err == nil {
		err = walk(file, func(node syntax.Node, above trail) { l.visit(node, above, text, s) })
	}
	if err != nil {
		l.doubt("it does not parse: " + err.Error())
	}
	if l.dormant && l.evaluates {
		l.unsure("the shell may evaluate a quoted command in it")
	}
}

const (
	unknownScript  = "it gives a shell a script that is only known at run time"
	unknownProgram = "its program is only known at run time"
	unknownLaunch  = "what it runs is only known at run time"
)

func (l *Listing) unknownCode() {
	l.readsCode = true
	l.doubt(unknownScript)
}

// command lists argv and what it runs in its turn.
func (l *Listing) command(argv []string, source string, s scope) {
	if len(argv) == 0 || !l.spend(size(argv), s) {
		return
	}
	c := Command{Words: argv, Source: source, Role: s.role, Fed: l.top().fed, Outputs: l.top().outputs}
	l.Commands = append(l.Commands, c)
	l.evaluates = l.evaluates || takesNames(argv)
	for _, word := range argv {
		l.noteDormant(word)
	}
	inner := scope{level: s.level + 1, role: Inner}
	if l.Follower != nil {
		l.followCommand(c, inner)
		return
	}

	if c.Words = withoutGitOptions(argv); c.Words != nil {
		c.Source, c.Role = "", Implied
		l.Commands = append(l.Commands, c)
	}
	if !namesProgram(argv[0]) {
		l.doubt(unknownProgram)
	}
	run := launchOf(argv, nil)
	if run.unsure || run.renames {
		l.doubt(unknownLaunch)
	}
	if run.file != "" && isStream(run.file) {
		l.unknownCode()
	}
	for _, script := range run.scripts {
		l.script(script, inner)
	}
	if run.stdin {
		l.input(s.stdin, inner)
	}
	inner.stdin = s.stdin
	for _, command := range run.commands {
		l.command(command, "", inner)
	}
}

// namesProgram reports whether word says which program runs. A lone ~ is a
// variable, and an option in a program's place belongs to a keyword before it.
func namesProgram(word string) bool {
	return Known(word) && !strings.HasPrefix(word, "-") &&
		(!strings.HasPrefix(word, "~") || strings.Contains(word, "/"))
}

// input lists the script that a shell reads through the redirection r.
func (l *Listing) input(r *syntax.Redirect, s scope) {
	switch {
	case r != nil && isHere(r):
		l.script(asWritten.hereText(r), s)
	case r == nil || r.Op != syntax.RdrIn || isStream(asWritten.unquote(r.Word, true)):
		l.unknownCode()
	}
}

// noteDormant looks for text that bash runs if it ever reads it as a number
// or as a name.
func (l *Listing) noteDormant(word string) {
	_, subscript, _ := strings.Cut(word, "[")
	l.dormant = l.dormant || hasSubstitution(subscript)
}

func hasSubstitution(s string) bool { return strings.Contains(s, "$(") || strings.Contains(s, "`") }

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

func size(words []string) int {
	n := len(words)
	for _, word := range words {
		n += len(word)
	}
	return n
}
