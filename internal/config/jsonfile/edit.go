package jsonfile

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/hooks/hooks/internal/rawjson"
)

const space = " \t\r\n"

// Bytes returns the file.
func (d *Doc) Bytes() []byte {
	b := []byte(d.lead)
	if d.Root != nil {
		b = d.Root.pack(b)
	}
	return d.encoding.Encode(append(b, d.trail...))
}

func (n *Node) pack(b []byte) []byte {
	b = append(append(b, n.before...), n.head...)
	b = append(b, n.literal...)
	if n.literal == "" {
		b = append(b, byte(n.kind))
		for _, item := range n.Items {
			b = item.pack(b)
		}
		b = append(append(b, n.tail...), n.closer())
	}
	b = append(b, n.after...)
	if n.comma {
		b = append(b, ',')
	}
	return b
}

// Start gives a blank file an empty object as its root. With apart, a line
// break goes before it even where no text does, so that [Doc.Clear] can tell
// an empty file from one that did not exist.
func (d *Doc) Start(apart bool) {
	if apart || d.lead != "" {
		d.lead += d.newline
	}
	d.Root, d.trail = &Node{doc: d, kind: '{'}, d.newline
}

// Clear undoes [Doc.Start], and reports whether there was a file before it.
func (d *Doc) Clear() (existed bool) {
	existed = d.lead != "" || strings.Trim(d.trail, space) != ""
	d.Root = nil
	d.lead = strings.TrimSuffix(d.lead, d.newline)
	d.trail = strings.TrimPrefix(d.trail, d.newline)
	return existed
}

// Set gives the member key of the object n the valid JSON value raw, adding
// the member if need be, and returns it.
func (n *Node) Set(key, raw string) *Node {
	item := n.Get(key)
	if item == nil {
		return n.add(key, raw)
	}
	item.Replace(raw)
	return item
}

// Ensure returns the member key of the object n, after setting it to empty,
// which is "{}" or "[]", if it is absent or null.
func (n *Node) Ensure(key, empty string) *Node {
	if item := n.Get(key); !item.IsNull() {
		return item
	}
	return n.Set(key, empty)
}

// Append adds the valid JSON value raw to the array n and returns it.
func (n *Node) Append(raw string) *Node { return n.add("", raw) }

// add lays the new item out like its neighbour. [Node.Remove] is its exact
// inverse.
func (n *Node) add(key, raw string) *Node {
	item := &Node{Key: key, doc: n.doc, parent: n}
	if n.IsObject() {
		item.head = rawjson.Quote(key) + ": "
	}
	comments, gap := splitSpace(n.tail)
	separator := n.doc.newline + n.indent() + n.doc.step()
	if len(n.Items) == 0 {
		gap = n.doc.newline + n.indent() + gap
	} else {
		last := n.Items[len(n.Items)-1]
		if strings.Contains(last.before, "\n") {
			separator = n.doc.newline + last.indent()
		} else if !endsInLineComment(comments) {
			separator = " "
		}
		item.comma, last.comma = last.comma, true
	}
	item.before, n.tail = comments+separator, gap
	n.Items = append(n.Items, item)
	if n.IsObject() {
		n.note(item)
	}
	item.Replace(raw)
	return item
}

// Replace gives n the valid JSON value raw.
func (n *Node) Replace(raw string) {
	if n.JSON() == raw {
		return
	}
	if strings.Contains(n.before, "\n") {
		var b bytes.Buffer
		if err := json.Indent(&b, []byte(raw), n.indent(), n.doc.step()); err == nil {
			raw = strings.ReplaceAll(b.String(), "\n", n.doc.newline)
		}
	}
	v, err := hujson.Parse([]byte(raw))
	if err != nil {
		panic("jsonfile: the value is not JSON: " + err.Error())
	}
	fresh := (&builder{doc: n.doc, src: raw}).node(&v, nil)
	n.kind = fresh.kind
	n.literal = fresh.literal
	n.Items = fresh.Items
	n.byKey = fresh.byKey
	n.tail = fresh.tail
	for _, item := range n.Items {
		item.parent = n
	}
}

// Remove takes n out of its object or array. The comments around it stay.
func (n *Node) Remove() {
	p, i := n.parent, n.index()
	p.Items, p.byKey = slices.Delete(p.Items, i, i+1), nil
	next := &p.tail
	switch {
	case i < len(p.Items):
		next = &p.Items[i].before
	case i > 0:
		p.Items[i-1].comma = n.comma
	default:
		p.tail = strings.TrimPrefix(p.tail, n.doc.newline+p.indent())
	}
	comments, gap := splitSpace(n.before)
	if strings.Trim(n.after, space) != "" {
		*next = n.after + *next
	}
	if endsInLineComment(comments) && !strings.HasPrefix(strings.TrimLeft(*next, " \t\r"), "\n") {
		comments += gap
	}
	*next = comments + *next
}

// Mark leaves a sign on n, the first item of its object or array, that
// survives in the file and means nothing to any reader: a space at the end of
// the line before it.
func (n *Node) Mark() {
	comments, gap := splitSpace(n.before)
	n.before = comments + " " + gap
}

// Marked reports whether n carries the sign of [Node.Mark].
func (n *Node) Marked() bool {
	_, gap := splitSpace(n.before)
	return strings.HasPrefix(gap, " "+n.doc.newline)
}

// Bare reports whether the object or array n holds neither item nor comment.
func (n *Node) Bare() bool {
	return len(n.Items) == 0 && strings.Trim(n.tail, space) == ""
}

func (n *Node) index() int { return slices.Index(n.parent.Items, n) }

// indent returns the indentation of the line on which n starts.
func (n *Node) indent() string {
	for ; n != nil; n = n.parent {
		if i := strings.LastIndexByte(n.before, '\n'); i >= 0 {
			line := n.before[i+1:]
			return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
	}
	return ""
}

// step returns one level of the file's indentation.
func (d *Doc) step() string {
	if len(d.Root.Items) > 0 && d.Root.Items[0].indent() != "" {
		return d.Root.Items[0].indent()
	}
	return "  "
}

func splitSpace(s string) (comments, gap string) {
	comments = strings.TrimRight(s, space)
	return comments, s[len(comments):]
}

func endsInLineComment(comments string) bool {
	for {
		_, rest, _ := strings.Cut(comments, "/")
		closer := "\n"
		if strings.HasPrefix(rest, "*") {
			closer = "*/"
		}
		var closed bool
		if _, comments, closed = strings.Cut(rest[min(1, len(rest)):], closer); !closed {
			return rest != ""
		}
	}
}
