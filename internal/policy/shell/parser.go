package shell

import (
	"cmp"
	"errors"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// A stack overflow cannot be recovered from, and both the parser and its
// walker recurse as deep as the text tells them to.
const (
	maxText   = 1 << 20 // bytes in one script
	maxFrames = 2000    // calls on the stack while parsing
	maxDepth  = 10000   // nodes above a node; a && b && c nests to the left
)

var (
	errTooLong = errors.New("it is too long")
	errTooDeep = errors.New("it nests too deep")
)

// A parser is several times the size of a usual command's tree.
var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// parse reads text as bash does.
func parse(text string) (file *syntax.File, err error) {
	if len(text) > maxText {
		return nil, errTooLong
	}
	defer func() {
		if recover() != nil {
			file, err = nil, errors.New("the parser failed on it")
		}
	}()
	suspect := strings.Contains(text, "#") && strings.Contains(text, "\\\n")
	parser := parsers.Get().(*syntax.Parser)
	syntax.KeepComments(suspect)(parser)
	file, err = parser.Parse(&shallowReader{rest: text}, "")
	if err != nil {
		return nil, err // its parser stopped halfway, and is not used again
	}
	parsers.Put(parser)
	if suspect {
		err = checkComments(file)
	}
	return file, err
}

// Parses reports whether text is a bash script.
func Parses(text string) bool {
	_, err := parse(text)
	return err == nil
}

// checkComments fails if a comment ends in a backslash. The parser then joins
// the next line to the command before, where a shell starts a new command.
func checkComments(file *syntax.File) (err error) {
	tooDeep := walk(file, func(node syntax.Node, _ trail) {
		var comments []syntax.Comment
		switch n := node.(type) {
		case *syntax.Comment:
			comments = append(comments, *n)
		case *syntax.Stmt: // the walk visits only one of those that follow it
			comments = n.Comments
		}
		for _, c := range comments {
			if strings.HasSuffix(c.Text, "\n") || strings.HasSuffix(c.Text, `\`) {
				err = errors.New("a comment ends in a backslash")
			}
		}
	})
	return cmp.Or(tooDeep, err)
}

// A shallowReader fails once it is called from too deep a stack. The parser
// has no limit of its own, but it comes back for more text every kilobyte.
type shallowReader struct {
	rest string
	read int
}

func (r *shallowReader) Read(p []byte) (int, error) {
	var pc [1]uintptr
	if r.read >= 512 && runtime.Callers(maxFrames, pc[:]) > 0 {
		return 0, errTooDeep
	}
	n, err := strings.NewReader(r.rest).Read(p)
	r.rest, r.read = r.rest[n:], r.read+n
	return n, err
}

// A trail holds the nodes above a node, outermost first.
type trail []syntax.Node

// up returns the node n levels up, or nil.
func (t trail) up(n int) syntax.Node {
	if n > len(t) {
		return nil
	}
	return t[len(t)-n]
}

// walk visits root and the nodes below it, parents first.
func walk(root syntax.Node, visit func(node syntax.Node, above trail)) error {
	return descend(root, func(node syntax.Node, above trail) bool {
		visit(node, above)
		return true
	})
}

// descend is like walk, and passes over what lies below a node for which visit returns false.
func descend(root syntax.Node, visit func(node syntax.Node, above trail) bool) (err error) {
	above := make(trail, 0, 16)
	syntax.Walk(root, func(node syntax.Node) bool {
		switch {
		case node == nil:
			above = above[:len(above)-1]
		case len(above) == maxDepth:
			err = errTooDeep
			return false
		case !visit(node, above):
			return false
		default:
			above = append(above, node)
		}
		return true
	})
	return err
}

// hasControl reports whether text holds a byte that this package uses as a
// marker, or a carriage return, which the parser takes for a blank and a
// shell for part of a word.
func hasControl(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r <= lastMarker || r == '\r' })
}
