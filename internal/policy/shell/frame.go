package shell

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// A frame is a node that the walk is inside of, with what the node inherits
// from those above it. The stack of frames runs through scripts in scripts.
type frame struct {
	node syntax.Node // nil for a process that a command starts
	id   int

	start   int          // how many commands were listed before it
	chain   int          // the depth of the outermost && of which this is the left side, or 0
	hidden  bool         // nothing is known of its standard input
	input   *Stream      // its standard input, where another shell says what that is
	assigns []assignment // take effect when the frame ends

	// These are for files on disk.
	holds    outcome  // of its condition
	subjects []string // of a case statement: the values that no branch has taken yet
	locals   []string // of a function: the variables that end with it

	inherited
}

// inherited is what a frame takes over from the one above it.
type inherited struct {
	fed      Span
	outputs  []string // as written
	diverted bool     // as in a [Command]
	files    []string // where the outputs are, less devices
	into     int      // one more than the index of the command in whose words it is substituted, or 0

	// These are depths in the stack.
	shell   int // the process: what is assigned in it ends with it
	region  int // what is assigned here is certain until this frame ends
	repeats int // the innermost loop or function, or 0

	function  int // in a file: the innermost function that was called, or 0
	undecided int // in a file: the innermost frame that may or may not run, or 0
}

// A mark names a frame, also once it has ended.
type mark struct{ depth, id int }

func (l *Listing) mark(depth int) mark { return mark{depth, l.stack[depth].id} }

func (l *Listing) inside(m mark) bool { return m.depth < len(l.stack) && l.stack[m.depth].id == m.id }

func (l *Listing) depth() int { return len(l.stack) }

func (l *Listing) top() *frame { return &l.stack[len(l.stack)-1] }

// A stack is larger than all else that a usual command needs, so it is reused.
var stacks = sync.Pool{New: func() any { return new([16]frame) }}

// usualCommands is room for the commands of most calls.
const usualCommands = 4

// outermost calls do in the process that a call starts.
func (l *Listing) outermost(do func()) {
	l.Commands = slices.Grow(l.Commands, usualCommands)
	l.Written = slices.Grow(l.Written, usualCommands)
	frames := stacks.Get().(*[16]frame)
	l.stack = frames[:1]
	l.isolated(do)
	l.stack = nil
	clear(frames[:])
	stacks.Put(frames)
}

// leave ends the frames at depth and below.
func (l *Listing) leave(depth int) {
	for len(l.stack) > depth {
		l.commit(l.top().assigns)
		l.stack = l.stack[:len(l.stack)-1]
	}
}

// isolated calls do in a frame that stands for a new process.
func (l *Listing) isolated(do func()) {
	depth := l.depth()
	l.enter(nil, depth)
	do()
	l.leave(depth)
}

// enter makes node the frame at depth.
func (l *Listing) enter(node syntax.Node, depth int) {
	l.leave(depth)
	l.frames++
	l.stack = append(l.stack, frame{node: node, id: l.frames, start: len(l.Commands)})
	up, f := &l.stack[depth-1], &l.stack[depth]
	f.inherited = up.inherited
	if b, ok := up.node.(*syntax.BinaryCmd); ok {
		f.side(b, up, depth, len(l.Commands))
	}
	switch n := node.(type) {
	case nil, *syntax.Subshell:
		f.shell, f.region = depth, depth
	case *syntax.CmdSubst, *syntax.ProcSubst:
		f.shell = depth
		f.region = depth
		f.outputs, f.files = nil, nil
		f.diverted = false
		f.into = 0
		// Between a call and this lie a word and perhaps quotes.
		for _, call := range l.stack[max(depth-3, 0):depth] {
			if _, ok := call.node.(*syntax.CallExpr); ok && call.start < len(l.Commands) {
				f.into = call.start + 1
			}
		}
		// Those of an export have an assignment above them.
		for _, call := range l.stack[max(depth-4, 0):depth] {
			d, ok := call.node.(*syntax.DeclClause)
			if ok && d.Variant.Value == "export" && call.start < len(l.Commands) {
				f.into = call.start + 1
			}
		}
	case *syntax.Stmt:
		if n.Background {
			f.shell, f.region = depth, depth
		}
	case *syntax.BinaryCmd:
		f.chain = cmp.Or(up.chain, depth)
	case *syntax.IfClause:
		if _, isElse := up.node.(*syntax.IfClause); isElse {
			up.id = -up.id // what the branch before assigned is not certain here
		}
		f.region = depth
	case *syntax.CaseItem:
		f.region = depth
	case *syntax.WhileClause, *syntax.ForClause, *syntax.FuncDecl:
		f.region, f.repeats = depth, depth
	}
}

// side fills in the frame of one side of b, whose frame is up.
func (f *frame) side(b *syntax.BinaryCmd, up *frame, depth, listed int) {
	right := f.node == syntax.Node(b.Y)
	switch {
	case isPipe(b) && right:
		if f.fed.To == 0 {
			f.fed.From = up.start
		}
		f.shell = depth
		f.region = depth
		f.fed.To = listed
	case isPipe(b):
		f.shell = depth
		f.region = depth
		f.outputs, f.files = nil, nil
		f.diverted = false
	case b.Op == syntax.AndStmt && right:
		f.region = up.chain
	case b.Op == syntax.AndStmt:
		f.chain = up.chain
	case right:
		f.region = depth
	}
}

func isPipe(b *syntax.BinaryCmd) bool { return b.Op == syntax.Pipe || b.Op == syntax.PipeAll }

// isOutput reports whether r may open a file for writing.
func isOutput(r *syntax.Redirect) bool {
	return !isHere(r) && r.Op != syntax.RdrIn && r.Op != syntax.DplIn
}

// mayOpenFile reports whether r is more than a here-document or a 2>&1.
func mayOpenFile(r *syntax.Redirect) bool { return !isHere(r) && !isDescriptor(r, r.Word.Lit()) }

// noteOutputs finds the files to which the commands of stmt write.
func (l *Listing) noteOutputs(stmt *syntax.Stmt, text string, s scope) {
	if !slices.ContainsFunc(stmt.Redirs, mayOpenFile) {
		return
	}
	if files := l.followRedirects(stmt, source(text, stmt), s); files != nil {
		l.top().files = files
	}
	var outputs []string
	for _, r := range stmt.Redirs {
		if !isOutput(r) {
			continue
		}
		targets := l.targets(asWritten, r, s)
		outputs = append(outputs, targets...)
		if (r.N == nil || r.N.Value == "1") && len(targets) > 0 {
			l.top().diverted = !strings.HasPrefix(targets[0], "/dev/std")
		}
	}
	if outputs != nil {
		l.top().outputs = outputs
	}
}

// targets returns the files that r opens.
func (l *Listing) targets(x expander, r *syntax.Redirect, s scope) []string {
	return slices.DeleteFunc(l.expanded(x, nil, s, r.Word), func(target string) bool { return isDescriptor(r, target) })
}
