package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxLevels = 16          // wrappers and scripts inside one another
	maxWork   = 4 * maxText // bytes parsed and listed, over all levels

	// copyDiscount is how many bytes can be copied or scanned for the work of parsing one.
	copyDiscount = 4
	// scriptCost is how many bytes can be parsed for the work of starting a script.
	scriptCost = 256
)

// A Command is a simple command. Its words may have [Wildcards].
type Command struct {
	Words  []string // never empty
	Source string   // as typed, if it was
	Inner  bool     // an earlier command runs it: the rm of sudo rm
	Place  *Place   // nil unless it stands in a file on disk

	Language Language // of the shell that runs it

	Fed     Span     // those of [Listing.Commands] whose output is piped to it
	Outputs []string // the files to which its output is redirected, as written
	// Diverted is set if one of those takes its standard output, and not only its errors.
	Diverted bool
}

// A Span is a range of a listing's commands. To is not part of it.
type Span struct{ From, To int }

// A Listing holds what scripts would run, as far as their text tells. Each
// script is parsed and walked once. The size of a listing is bounded whatever
// is added.
type Listing struct {
	// Follower must be set before anything is added.
	Follower Follower
	// Dir is where a script starts, and Home is what ~ means in it.
	Dir, Home string

	// Commands holds every command that is found, with the values that the
	// script gives its variables.
	Commands []Command
	// Written holds the commands that the text spells out, behind wrappers too,
	// with a wildcard for each expansion. It is what a person would approve.
	Written []Command
	// Data holds the words that are no command's arguments: the targets of
	// redirections, here-documents, assigned values and the items of loops.
	Data []string
	// Doubt says why Commands may not be all. It is empty if they are.
	Doubt string
	// Unsure is a lesser doubt: that a value could be read as code, where
	// nothing suggests that it is meant to be.
	Unsure string
	// Unclear says why the text does not show all that runs. That is so with any
	// Doubt, and also where a program is found only by way of a variable or a pipe.
	Unclear string
	// Effects is set if the text of Written defines a variable or function that
	// can change what a command does, and Redirects if it writes a file.
	Effects, Redirects bool
	// Foreign is set if PowerShell or cmd runs any of it.
	Foreign bool

	stack     []frame
	frames    int // how many there have been
	state     state
	work      int
	fileWork  int      // the same for files on disk, while none is being read
	place     *Place   // see [Listing.Place]
	launched  []string // the parameters of the process that was last prepared
	ended     mark     // a frame whose rest does not run
	language  Language // of the script that is being read
	absent    []string // see [Guest.Absent]
	readsCode bool     // some shell runs text that is not known
	dormant   bool     // some quoted text looks like a[$(command)]
	evaluates bool     // some text is read as a number or as a variable's name
}

// A scope is where in the nesting of commands something is found.
type scope struct {
	level    int
	depth    int    // of the stack, where the script starts
	inner    bool   // a command runs it
	indirect bool   // it is no part of [Listing.Written]
	start    *Place // of the script, if its lines are those of a file

	language Language // of the script
	file     string   // that holds it, if it is not bash
}

// below returns the scope of what a command in s runs.
func (s scope) below() scope { return scope{level: s.level + 1, inner: true, indirect: s.indirect} }

// indirectly returns s for what is found by following the script.
func (s scope) indirectly() scope {
	s.indirect = true
	return s
}

// AddScript lists the commands of a bash script.
func (l *Listing) AddScript(text string) {
	if hasControl(text) {
		l.doubt("it holds a control character")
	}
	l.outermost(func() { l.script(text, scope{}) })
}

// AddWords lists a command that is started with no shell.
func (l *Listing) AddWords(argv []string) {
	if slices.ContainsFunc(argv, hasControl) {
		l.doubt("it holds a control character")
	}
	l.outermost(func() {
		if l.spellsScript(argv) {
			l.Follower.Run(l.list(argv, "", scope{}))
			l.script(argv[2], scope{})
			return
		}
		l.simple(argv, "", scope{})
	})
}

// spellsScript reports whether argv is bash -c and a script. That is how some
// runtimes spell a script, and no choice of the model's.
func (l *Listing) spellsScript(argv []string) bool {
	return len(argv) == 3 && (argv[1] == "-c" || argv[1] == "-lc") &&
		l.Follower.IsShell(strings.TrimPrefix(strings.TrimPrefix(argv[0], "/usr/bin/"), "/bin/"))
}

func (l *Listing) doubt(why string) {
	l.Doubt = cmp.Or(l.Doubt, why)
	l.unclear(why)
}

func (l *Listing) unsure(why string) {
	l.Unsure = cmp.Or(l.Unsure, why)
	l.unclear(why)
}

func (l *Listing) unclear(why string) { l.Unclear = cmp.Or(l.Unclear, why) }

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
	if !l.spend(len(text)+scriptCost, s) {
		return
	}
	if text == Unknown {
		l.unknownCode()
	} else if !Known(text) {
		l.readsCode = true
		l.unsure(unknownScript)
	}
	if s.language != Bash {
		l.host(text, s)
		return
	}
	if strings.Contains(text, "\r") {
		l.doubt("it holds a control character")
	}
	text = strings.ReplaceAll(text, Unknown, UnknownWords) // the parser drops a NUL
	if s.indirect {
		effects, redirects := l.Effects, l.Redirects
		defer func() { l.Effects, l.Redirects = effects, redirects }()
	}
	if file, err := parse(text); err != nil {
		l.doubt(unparsed + err.Error())
	} else {
		l.walk(file, text, s)
	}
	if l.dormant && l.evaluates {
		l.unsure("the shell may evaluate a quoted command in it")
	}
}

// walk lists what root, a part of the script text, contributes.
func (l *Listing) walk(root syntax.Node, text string, s scope) {
	s.depth = l.depth()
	defer l.leave(s.depth)
	defer l.speak(l.speak(Bash))
	err := descend(root, func(node syntax.Node, above trail) bool { return l.visit(node, above, text, s) })
	if err != nil {
		l.doubt(unparsed + err.Error())
	}
}

const (
	unparsed       = "it does not parse: "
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
	if len(argv) == 0 || !l.spend(Size(argv), s) {
		return
	}
	l.evaluates = l.evaluates || takesNames(argv)
	for _, word := range argv {
		l.noteDormant(word)
	}
	l.followCommand(l.list(argv, source, s), s.below())
}

// list adds argv to the commands, and returns it as the follower sees it.
func (l *Listing) list(argv []string, source string, s scope) *Step {
	f := l.top()
	c := Command{Words: argv, Source: source, Inner: s.inner, Fed: f.fed, Outputs: f.outputs, Diverted: f.diverted}
	c.Place, c.Language = l.place, l.language
	l.Commands = append(l.Commands, c)
	return &Step{
		Command: c,
		Dir:     l.choose(workDir),
		Into:    f.into - 1,
		Files:   f.files,
		index:   len(l.Commands) - 1,
		listing: l,
		input:   func() Stream { return l.stdin(s.below()) },
	}
}

// namesProgram reports whether word says which program runs. A lone ~ is a
// variable, and an option in a program's place belongs to a keyword before it.
func namesProgram(word string) bool {
	return Known(word) && !strings.HasPrefix(word, "-") &&
		(!strings.HasPrefix(word, "~") || strings.Contains(word, "/"))
}

// noteDormant looks for text that bash runs if it ever reads it as a number
// or as a name.
func (l *Listing) noteDormant(word string) {
	if _, subscript, ok := strings.Cut(word, "["); ok && hasSubstitution(subscript) {
		l.dormant = true
	}
}

func hasSubstitution(s string) bool { return strings.Contains(s, "$(") || strings.Contains(s, "`") }

// Size returns the bytes in words, with one more for the gap after each.
func Size(words []string) int {
	n := len(words)
	for _, word := range words {
		n += len(word)
	}
	return n
}
