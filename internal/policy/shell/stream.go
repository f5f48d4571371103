package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxNesting bounds the pipes and substitutions that text is followed through.
const maxNesting = 32

// A Stream is what a command reads or prints: text, which may have wildcards, or a
// file, or the input of the script itself.
type Stream struct {
	Text      string
	File      string
	Inherited bool
}

func inheritedInput() Stream { return Stream{Inherited: true} }

func (s Stream) text() string {
	if s.File != "" || s.Inherited {
		return Unknown
	}
	return s.Text
}

// Lines returns the lines that are not empty, or nil if they are not known.
func (s Stream) Lines() []string {
	text := s.text()
	if text == Unknown || strings.Count(text, "\n") > maxValues {
		return nil
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// stdin returns what the command in the top frame would read.
func (l *Listing) stdin(s scope) Stream { return l.inputAt(len(l.stack)-1, s) }

func (l *Listing) inputAt(depth int, s scope) Stream {
	for ; depth > 0 && l.spend(1, s); depth-- {
		if l.stack[depth].hidden {
			return Stream{Text: Unknown}
		}
		if in := l.stack[depth].input; in != nil && !in.Inherited {
			return *in
		}
		switch n := l.stack[depth].node.(type) {
		case *syntax.Stmt:
			if in, ok := l.redirectedInput(n); ok {
				return in
			}
			if b, ok := l.stack[depth-1].node.(*syntax.BinaryCmd); ok && isPipe(b) && b.Y == n {
				return l.output([]*syntax.Stmt{b.X}, func() Stream { return l.inputAt(depth-1, s) })
			}
		case *syntax.ProcSubst:
			if n.Op == syntax.CmdOut {
				return Stream{Text: Unknown}
			}
		case *syntax.CoprocClause:
			return Stream{Text: Unknown}
		}
	}
	return inheritedInput()
}

func (l *Listing) redirectedInput(stmt *syntax.Stmt) (in Stream, ok bool) {
	for _, r := range slices.Backward(stmt.Redirs) {
		switch {
		case !isInput(r):
		case isHere(r):
			return Stream{Text: expander(l.expand).hereText(r)}, true
		case duplicates(r):
			return Stream{Text: Unknown}, true
		default:
			return l.contents(l.Locate(l.choose(workDir), expander(l.expand).value(r.Word))), true
		}
	}
	return Stream{}, false
}

func (l *Listing) contents(path string) Stream {
	if text, ok := l.read(path); ok {
		return Stream{Text: text}
	}
	return Stream{File: path}
}

// output returns what stmts would print, given their input.
func (l *Listing) output(stmts []*syntax.Stmt, input func() Stream) Stream {
	if l.state.nesting == maxNesting || !l.spend(64*len(stmts), scope{}) {
		return Stream{Text: Unknown}
	}
	l.state.nesting++
	defer func() { l.state.nesting-- }()
	if len(stmts) == 1 {
		return l.printed(stmts[0], input)
	}
	if len(stmts) == 2 && firstWord(stmts[0]) == "cd" && firstWord(stmts[1]) == "pwd" {
		return l.directoryAfter(stmts[0])
	}
	var b strings.Builder
	for _, stmt := range stmts {
		b.WriteString(l.printed(stmt, input).text())
	}
	return Stream{Text: b.String()}
}

func (l *Listing) printed(stmt *syntax.Stmt, outer func() Stream) Stream {
	input := func() Stream {
		if in, ok := l.redirectedInput(stmt); ok {
			return in
		}
		return outer()
	}
	switch c := stmt.Cmd.(type) {
	case nil: // $(<file)
		return input()
	case *syntax.CallExpr:
		if argv := l.expanded(l.expand, nil, scope{}, c.Args...); len(argv) > 0 && l.spend(Size(argv), scope{}) {
			out := l.Follower.Print(&Step{
				Command: Command{Words: argv},
				Dir:     l.choose(workDir),
				listing: l,
				input:   input,
			})
			if l.spend(len(out.Text), scope{}) {
				return out
			}
		}
	case *syntax.BinaryCmd:
		if isPipe(c) {
			return l.output([]*syntax.Stmt{c.Y}, func() Stream { return l.output([]*syntax.Stmt{c.X}, input) })
		}
		if c.Op == syntax.AndStmt && firstWord(c.X) == "cd" && firstWord(c.Y) == "pwd" {
			return l.directoryAfter(c.X)
		}
	case *syntax.Subshell:
		return l.output(c.Stmts, input)
	case *syntax.Block:
		return l.output(c.Stmts, input)
	}
	return Stream{Text: Unknown}
}

// directoryAfter returns what pwd prints after a cd, which is how a script finds itself.
func (l *Listing) directoryAfter(cd *syntax.Stmt) Stream {
	_, operands := Syntax{}.Cut(l.expanded(l.expand, nil, scope{}, cd.Cmd.(*syntax.CallExpr).Args[1:]...))
	if len(operands) != 1 || operands[0] == "-" {
		return Stream{Text: Unknown}
	}
	return Stream{Text: Clean(l.Locate(l.choose(workDir), operands[0]))}
}

// substituteFile returns the name under /dev/fd of a process substitution.
func (l *Listing) substituteFile(p *syntax.ProcSubst) string {
	name := strconv.Itoa(1000 + len(l.state.files))
	l.write("/dev/fd/"+name, l.output(p.Stmts, inheritedInput).text())
	return name
}

func (l *Listing) write(path, text string) {
	if l.state.files == nil {
		l.state.files = map[string]string{}
	}
	l.state.files[Clean(path)] = text
}

func (l *Listing) written(path string) (text string, ok bool) {
	if l.state.files == nil {
		return "", false
	}
	text, ok = l.state.files[Clean(path)]
	return text, ok
}

// read is [Listing.written] for a caller that goes through the text.
func (l *Listing) read(path string) (text string, ok bool) {
	text, ok = l.written(path)
	if ok && !l.spend(len(text)/copyDiscount, scope{}) {
		return Unknown, true
	}
	return text, ok
}

// followRedirects tells the follower of the files that stmt opens, and returns
// those that it writes.
func (l *Listing) followRedirects(stmt *syntax.Stmt, source string, s scope) (outputs []string) {
	for _, r := range stmt.Redirs {
		if isHere(r) {
			continue
		}
		l.each(func() {
			for _, target := range l.targets(l.expand, r, s) {
				path := l.Locate(l.choose(workDir), target)
				if !isOutput(r) || r.Op == syntax.RdrInOut {
					l.Follower.Open(path, Reads, source)
				}
				switch {
				case !isOutput(r):
				case strings.HasPrefix(path, "/dev/"):
					l.Follower.Open(path, Writes, source)
				default:
					outputs = append(outputs, path)
					l.Follower.Open(path, l.redirectTo(path, r, stmt, s), source)
				}
			}
		})
	}
	return outputs
}

// redirectTo remembers what stmt writes through r, in case the file is run.
func (l *Listing) redirectTo(path string, r *syntax.Redirect, stmt *syntax.Stmt, s scope) Access {
	appends := r.Op == syntax.AppOut || r.Op == syntax.AppAll || r.Op == syntax.RdrInOut
	access := Replaces
	if appends || l.ifAbsent(l.choose(workDir), path) {
		access = Writes
	}
	if r.N != nil && r.N.Value != "1" {
		l.write(path, Unknown)
		return access
	}
	var before string
	if appends {
		var written bool
		if before, written = l.written(path); !written {
			l.state.markAppended(Clean(path))
		}
	} else {
		delete(l.state.appended, Clean(path))
	}
	out := l.output([]*syntax.Stmt{stmt}, func() Stream { return l.stdin(s) })
	if out.File != "" || out.Inherited {
		delete(l.state.files, Clean(path)) // as unknown as any file on disk
	} else if l.spend(len(before)/64, s) {
		l.write(path, before+out.Text)
	}
	blank := among(firstWord(stmt), ": true echo printf") && strings.TrimSpace(out.Text) == ""
	if !appends && (blank || stmt.Cmd == nil || out.File == "/dev/null") {
		return Empties
	}
	return access
}
