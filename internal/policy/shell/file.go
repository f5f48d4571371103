package shell

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file follows the scripts on disk that a call runs. Nobody typed them for this
// call, so they are read by other rules than its own text:
//
//   - What is certain is listed, and nothing in them puts the call in doubt.
//   - Only what would run is listed: see branch.go and function.go.
//   - They have a budget of their own, and leave the state of the call's shell alone.

// A Place is a line of a file on disk.
type Place struct {
	File string // clean, and from the call's directory if it lies below that
	Line int    // from 1
	By   int    // which of [Listing.Commands] runs the file
}

// String returns the place as a compiler would name it.
func (p *Place) String() string { return p.File + ":" + strconv.Itoa(p.Line) }

// An Excerpt is shell text in a file of another kind, as a recipe is in a Makefile.
// It runs in a shell of its own.
type Excerpt struct {
	Path string
	Line int // on which Text starts
	Text string

	Dir    string   // these are as in a [Launch]
	Env    []string // NAME=value
	Params []string
}

// A trap is a script that runs when its shell ends.
type trap struct {
	text  string
	place Place
}

// Place returns the line that is being read, or nil in the call's own text.
func (l *Listing) Place() *Place { return l.place }

// At returns a line of the file at path, which the command of s runs.
func (s *Step) At(path string, line int) Place {
	name := strings.TrimPrefix(Clean(path), strings.TrimSuffix(s.listing.Dir, "/")+"/")
	return Place{File: name, Line: line, By: s.index}
}

// Within calls read, and takes all that it finds to stand at a place.
func (l *Listing) Within(at Place, read func()) {
	outer := l.place
	l.place = &at
	defer func() { l.place = outer }()
	if outer != nil {
		read()
		return
	}
	typed := *l
	l.work = l.fileWork
	l.state.files, l.state.arrays = maps.Clone(l.state.files), maps.Clone(l.state.arrays)
	l.state.appended = maps.Clone(l.state.appended)
	read()
	l.work, l.fileWork = typed.work, l.work
	l.state.files, l.state.arrays = typed.state.files, typed.state.arrays
	l.state.appended, l.state.scripts = typed.state.appended, typed.state.scripts
	l.Data = typed.Data
	l.Doubt, l.Unsure = typed.Doubt, typed.Unsure
	l.Unclear = typed.Unclear
	l.Effects, l.Redirects = typed.Effects, typed.Redirects
	l.dormant, l.evaluates = typed.dormant, typed.evaluates
	l.readsCode = typed.readsCode
}

// MoveTo goes on to another line of the file that is being read.
func (l *Listing) MoveTo(line int) { l.place = &Place{l.place.File, line, l.place.By} }

// moveToStatement notes the line of a statement, if its script starts at a known place.
func (l *Listing) moveToStatement(stmt *syntax.Stmt, s scope) {
	if s.start == nil {
		return
	}
	at := *s.start
	at.Line += int(stmt.Pos().Line()) - 1
	if at != *l.place {
		l.place = &at
	}
}

// inFile returns the scope of the statements in a file that starts at a place.
func (s scope) inFile(start Place) scope {
	return scope{level: s.level, indirect: true, start: &start}
}

// like returns s for the language and the file of other.
func (s scope) like(other scope) scope {
	s.language, s.file = other.language, other.file
	return s
}

// A use is the way in which a command runs a file.
type use uint8

const (
	started use = iota // as a program
	given              // by a new shell
	sourced            // by the shell itself
	checked            // not at all, as by sh -n
)

// runFile follows a file that step runs.
func (l *Listing) runFile(path string, how use, step *Step, s scope) {
	l.Follower.Execute(path)
	if how == started {
		s.language = languageOf(path, Bash)
	}
	s.file = Clean(path)
	text, written := l.read(path)
	if !written || l.state.appended[Clean(path)] {
		l.runFromDisk(path, how, step, s)
	}
	first, _, _ := strings.Cut(text, "\n")
	isForeign := s.language == Bash && strings.HasPrefix(first, "#!") && !strings.Contains(first, "sh")
	switch {
	case written && (how != started || !isForeign):
		l.script(text, s.indirectly())
	case strings.HasPrefix(path, "/dev/") && path != "/dev/null" || strings.HasPrefix(path, "/proc/") && isStream(path):
		l.unknownCode()
		l.Follower.Execute("")
	}
}

func (l *Listing) runFromDisk(path string, how use, step *Step, s scope) {
	if how == checked || how == started && isSystemProgram(path) {
		return
	}
	text, ok := l.Follower.Load(path)
	if !ok {
		return
	}
	start := step.At(path, 1)
	if s.language != Bash {
		l.Within(start, func() { l.script(text, s.inFile(start).like(s)) })
		return
	}
	s = s.inFile(start)
	read := func() {
		l.bind("BASH_SOURCE", Clean(path))
		l.fileScript(text, s)
	}
	interpreter := InterpreterOf(text)
	if interpreter == nil && strings.HasSuffix(path, ".py") { // as uv run and its kin start one
		interpreter = []string{"python"}
	}
	switch {
	case how == started && interpreter != nil && !l.Follower.IsShell(Program(interpreter[0])):
		l.Within(start, func() { l.command(slices.Concat(interpreter, step.Words), "", s.below()) })
	case how == sourced && l.place != nil:
		l.Within(start, func() { l.called(step.Words[min(2, len(step.Words)):], sourced, read) })
	case how == sourced:
		l.process(start, step.Words[min(1, len(step.Words)):], s, read)
	default:
		l.withoutFunctions(func() { l.process(start, l.launched, s, read) })
	}
}

// isSystemProgram reports whether path is one of the system's own, which the table of
// programs speaks for.
func isSystemProgram(path string) bool {
	dir, _ := strings.CutPrefix(path[:strings.LastIndexByte(path, '/')+1], "/usr")
	return dir == "/bin/" || dir == "/sbin/"
}

// InterpreterOf returns the command in the #! line of a script, less any env before it.
func InterpreterOf(text string) []string {
	first, _, _ := strings.Cut(text, "\n")
	line, ok := strings.CutPrefix(first, "#!")
	if !ok {
		return nil
	}
	words := strings.Fields(line)
	if len(words) > 0 && Program(words[0]) == "env" {
		words = words[1:]
	}
	for len(words) > 0 && (words[0][0] == '-' || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	if len(words) == 0 {
		return nil
	}
	return words
}

// process calls read as a new shell would run a file, with $0, $1 and so on in params.
func (l *Listing) process(start Place, params []string, s scope, read func()) {
	l.Within(start, func() {
		l.isolated(func() {
			outer := l.state.traps
			l.state.traps = nil
			if len(params) > 0 {
				l.bind("0", params[0])
				params = params[1:]
			}
			l.setArguments(params)
			l.commitNow()
			read()
			// A trap sees the values that its variables have at the end.
			l.ended = mark{}
			for _, t := range l.state.traps {
				l.Within(t.place, func() { l.script(t.text, s.below()) })
			}
			l.state.traps = outer
		})
	})
}

// runExcerpt follows shell text that step finds in a file.
func (l *Listing) runExcerpt(x Excerpt, step *Step, s scope) {
	start := step.At(x.Path, x.Line)
	s = s.inFile(start)
	l.withoutFunctions(func() {
		l.process(start, x.Params, s, func() {
			if x.Dir != "" {
				l.assign(workDir, x.Dir)
			}
			for _, pair := range x.Env {
				if name, value, _ := strings.Cut(pair, "="); l.spend(len(pair), s) && isName(name) {
					l.bind(name, value)
				}
			}
			l.commitNow()
			l.fileScript(x.Text, s)
		})
	})
}

// bind gives a variable a value at once.
func (l *Listing) bind(name, value string) {
	l.assign(name, value)
	l.commitNow()
}

// maxRetries bounds how often a script is cut short at an error and parsed again.
const maxRetries = 8

// fileScript follows a script as a shell runs it: up to the first command that does not parse.
func (l *Listing) fileScript(text string, s scope) {
	text = strings.ReplaceAll(text, Unknown, UnknownWords) // the parser drops a NUL
	for range maxRetries {
		if !l.spend(len(text)+scriptCost, s) {
			return
		}
		file, err := parse(text)
		if file != nil {
			l.walk(file, text, s)
			return
		}
		text = text[:strings.LastIndexByte(text[:min(offsetOf(err), len(text))], '\n')+1]
	}
}

// offsetOf returns where the parser failed, or 0.
func offsetOf(err error) int {
	if e, ok := errors.AsType[syntax.ParseError](err); ok {
		return int(e.Pos.Offset())
	}
	if e, ok := errors.AsType[syntax.LangError](err); ok {
		return int(e.Pos.Offset())
	}
	return 0
}
