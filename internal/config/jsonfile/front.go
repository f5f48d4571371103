package jsonfile

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// Prepend adds the valid JSON value raw at the start of the array n, which must not be
// empty. [Node.RemoveFirst] is its exact inverse.
func (n *Node) Prepend(raw string) {
	first := n.Items[0]
	item := &Node{doc: n.doc, parent: n, before: first.before, comma: true}
	separator := " "
	if strings.Contains(first.before, "\n") {
		separator = n.doc.newline + first.indent()
	}
	first.before = separator
	n.Items = slices.Insert(n.Items, 0, item)
	item.Replace(raw)
}

// RemoveFirst takes out the first element of the array n, which must have another.
func (n *Node) RemoveFirst() {
	first, second := n.Items[0], n.Items[1]
	if strings.Trim(first.after+second.before, space) != "" { // there is a comment to keep
		first.Remove()
		return
	}
	second.before = first.before
	n.Items = n.Items[1:]
}

// Rename gives the member n another key.
func (n *Node) Rename(key string) {
	length, _ := rawjson.Prefix(n.head) // it starts with the old one
	n.Key, n.head = key, rawjson.Quote(key)+n.head[length:]
	n.parent.byKey = nil
}
