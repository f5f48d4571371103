// Package jsonfile reads JSON as people type it, and edits it so that every
// byte outside the edit stays: comments, key order, indentation, line ends
// and encoding.
package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// A Doc is one file, whose value is an object.
type Doc struct {
	// Root is nil if the file holds only white space and comments.
	Root *Node

	encoding    text.Encoding
	lead, trail string // the text around Root
	newline     string
}

// A Node is a value in a [Doc]. Its reading methods take a nil Node for an
// absent value.
type Node struct {
	Key   string  // its name, in an object
	Line  int     // where it stood when the file was read
	Items []*Node // its members or elements

	doc    *Doc
	parent *Node
	byKey  map[string][]*Node // the members of a large object, by their folded names

	// A node is written as before, head, its value, after and its comma.
	// The value is literal, or Items and tail between brackets.
	before, head, literal, tail, after string
	kind                               hujson.Kind
	comma                              bool
}

// Parse reads JSON with comments, trailing commas and any byte-order mark.
// It refuses a repeated key. An error names the line.
func Parse(data []byte) (*Doc, error) {
	if text.HasNUL(data) {
		return nil, text.ErrNUL
	}
	src, encoding := text.Decode(data)
	d := &Doc{encoding: encoding, newline: "\n"}
	if bytes.Contains(src, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	blank, err := survey(src)
	if err != nil {
		return nil, err
	}
	if blank {
		d.lead = string(src)
		return d, nil
	}
	// The parser wants even a last comment to end in a newline.
	src = append(src[:len(src):len(src)], '\n')
	v, err := hujson.Parse(src)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	b := builder{doc: d, src: string(src), line: 1}
	d.Root = b.node(&v, nil)
	d.lead, d.trail = b.src[:v.StartOffset], b.src[v.EndOffset:len(src)-1]
	if b.err == nil && !d.Root.IsObject() {
		b.err = fmt.Errorf("line %d: the file must hold one object, in braces", d.Root.Line)
	}
	if b.err != nil {
		return nil, b.err
	}
	return d, nil
}

// HasTrailingComma reports whether a list or an object ends in a comma, in text that [Parse] has taken.
func HasTrailingComma(src []byte) bool {
	root, err := hujson.Parse(append(src[:len(src):len(src)], '\n'))
	if err != nil {
		return false
	}
	for v := range root.All() {
		switch list := v.Value.(type) {
		case *hujson.Object:
			if n := len(list.Members); n > 0 && list.Members[n-1].Value.AfterExtra != nil {
				return true
			}
		case *hujson.Array:
			if n := len(list.Elements); n > 0 && list.Elements[n-1].AfterExtra != nil {
				return true
			}
		}
	}
	return false
}

// survey finds what the parser would not: bytes that are not text, nesting
// that would overflow its stack, and a file with no value at all.
func survey(src []byte) (blank bool, err error) {
	line := 1
	depth := 0
	closer := ""
	blank = true
	for i := 0; i < len(src); {
		r, size := utf8.DecodeRune(src[i:])
		pair := string(src[i:min(i+2, len(src))])
		switch {
		case r == utf8.RuneError && size == 1:
			return false, fmt.Errorf("line %d: the text is not UTF-8: save the file as UTF-8", line)
		case closer == "\n" && r == '\r' && pair != "\r\n":
			return false, fmt.Errorf("line %d: a comment ends in a lone carriage return: "+
				"save the file with LF or CRLF line ends", line)
		case closer == `"` && (pair == `\"` || pair == `\\`):
			size = 2
		case closer != "":
			if strings.HasPrefix(pair, closer) {
				size, closer = len(closer), ""
			}
		case pair == "//":
			closer = "\n"
		case pair == "/*":
			size, closer = 2, "*/"
		case !strings.ContainsRune(space, r):
			blank = false
			switch r {
			case '"':
				closer = `"`
			case '{', '[':
				depth++
				if depth > rawjson.MaxDepth {
					return false, fmt.Errorf("line %d: %w", line, rawjson.ErrTooDeep)
				}
			case '}', ']':
				depth--
			}
		}
		if r == '\n' {
			line++
		}
		i += size
	}
	return blank && closer != "*/", nil
}

// A builder turns the parser's tree, whose nodes move when it is edited, into
// one of stable pointers.
type builder struct {
	doc          *Doc
	src          string
	line, offset int
	err          error
}

func (b *builder) node(v *hujson.Value, parent *Node) *Node {
	b.line += strings.Count(b.src[b.offset:v.StartOffset], "\n")
	b.offset = v.StartOffset
	n := &Node{Line: b.line, doc: b.doc, parent: parent, kind: v.Value.Kind()}
	add := func(first, value *hujson.Value, last bool) *Node {
		item := b.node(value, n)
		item.before, item.after = string(first.BeforeExtra), string(value.AfterExtra)
		item.head = b.src[first.StartOffset:value.StartOffset]
		item.comma = !last || value.AfterExtra != nil
		n.Items = append(n.Items, item)
		return item
	}
	switch v := v.Value.(type) {
	case hujson.Literal:
		n.literal = string(v)
	case *hujson.Array:
		n.tail = string(v.AfterExtra)
		for i := range v.Elements {
			add(&v.Elements[i], &v.Elements[i], i == len(v.Elements)-1)
		}
	case *hujson.Object:
		n.tail = string(v.AfterExtra)
		seen := make(map[string]bool, len(v.Members))
		for i := range v.Members {
			m := &v.Members[i]
			item := add(&m.Name, &m.Value, i == len(v.Members)-1)
			item.Key = rawjson.Text(b.src[m.Name.StartOffset:m.Name.EndOffset])
			if seen[item.Key] && b.err == nil {
				b.err = fmt.Errorf("line %d: the key %q is repeated: merge the two", item.Line, item.Key)
			}
			seen[item.Key] = true
			n.note(item)
		}
	}
	return n
}

// note makes a new member of n quick to find, once there are many.
func (n *Node) note(item *Node) {
	members := []*Node{item}
	if n.byKey == nil {
		if len(n.Items) < 32 {
			return
		}
		n.byKey, members = map[string][]*Node{}, n.Items
	}
	for _, m := range members {
		key := text.Fold(m.Key)
		n.byKey[key] = append(n.byKey[key], m)
	}
}

// IsObject reports whether n is an object.
func (n *Node) IsObject() bool { return n != nil && n.kind == '{' }

// IsArray reports whether n is an array.
func (n *Node) IsArray() bool { return n != nil && n.kind == '[' }

// IsNull reports whether n is null or absent.
func (n *Node) IsNull() bool { return n == nil || n.kind == 'n' }

// Text returns the value of n, if it is a string.
func (n *Node) Text() (s string, ok bool) {
	if n == nil {
		return "", false
	}
	return rawjson.String(n.literal)
}

// Get returns the member of n whose name is key in any case, or nil. An exact
// match comes first.
func (n *Node) Get(key string) *Node {
	if !n.IsObject() {
		return nil
	}
	var found *Node
	members := n.Items
	if n.byKey != nil {
		members = n.byKey[text.Fold(key)]
	}
	for _, item := range members {
		if item.Key == key || found == nil && strings.EqualFold(item.Key, key) {
			found = item
		}
	}
	return found
}

// JSON returns n as standard JSON on one line.
func (n *Node) JSON() string {
	if n == nil {
		return "null"
	}
	if n.literal != "" {
		return n.literal
	}
	parts := make([]string, len(n.Items))
	for i, item := range n.Items {
		parts[i] = item.JSON()
		if n.IsObject() {
			parts[i] = rawjson.Quote(item.Key) + ":" + parts[i]
		}
	}
	return string(n.kind) + strings.Join(parts, ",") + string(n.closer())
}

// closer returns the bracket that ends n. In ASCII it follows the opening one
// at a distance of two.
func (n *Node) closer() byte { return byte(n.kind) + 2 }

// Path returns where n stands, as in hooks.Stop[0].type.
func (n *Node) Path() string {
	switch {
	case n.parent == nil:
		return ""
	case n.parent.IsArray():
		return n.parent.Path() + "[" + strconv.Itoa(n.index()) + "]"
	}
	return strings.TrimPrefix(n.parent.Path()+"."+n.Key, ".")
}
