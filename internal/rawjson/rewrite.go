package rawjson

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/text"
)

// A Leaf is a key, a string or a number that [Rewrite] came to.
type Leaf struct {
	Text     string // decoded; a number as it is written
	IsKey    bool
	IsNumber bool
	Under    string // for a value, the nearest key above it
	Marker   string // for a value, the nearest marked key above it
	Object   int    // the offset of the nearest object around it, or -1
	List     int    // the offset of the array that it is an element of, or -1
	Index    int    // in that array
}

// Rewrite returns the valid JSON value raw with the text of each leaf replaced
// by what edit returns, which for a number must be a number. Every other byte
// is kept, and if no leaf changes the result is raw itself. Keys that differed
// still differ: see [Names]. Mark, which may be nil, picks the keys that
// may be a [Leaf.Marker].
//
// It reads raw once, however deep it nests. It fails on a malformed token,
// but does not check the grammar.
func Rewrite(raw string, mark func(key string) bool, edit func(Leaf) string) (string, error) {
	type place struct {
		under, marker       string
		object, list, index int
	}
	var (
		sc      = scanner{s: raw}
		here    = place{object: -1, list: -1}
		parents = make([]place, 1, 16)
		names   Names
		out     strings.Builder
		quoted  []byte
		kept    int
	)
	for c := sc.peek(); sc.i < len(raw); c = sc.peek() {
		start := sc.i
		switch {
		case sc.accept(",:"):
			if here.list >= 0 {
				here.index++
			}
			continue
		case sc.accept("{["):
			parents = append(parents, here)
			if c == '{' {
				here.object = start
				here.list = -1
				here.index = 0
			} else {
				here.list, here.index = start, 0
			}
			continue
		case len(parents) > 1 && sc.accept("}]"):
			here, parents = parents[len(parents)-1], parents[:len(parents)-1]
			continue
		}
		if err := sc.value(0); err != nil {
			return "", err
		}
		end := sc.i

		leaf := Leaf{Text: Text(raw[start:end]), Under: here.under, Marker: here.marker}
		leaf.Object = here.object
		leaf.List = here.list
		leaf.Index = here.index
		switch {
		case c == 't' || c == 'f' || c == 'n':
			continue
		case c != '"':
			leaf.IsNumber = true
		case sc.peek() == ':':
			leaf = Leaf{Text: leaf.Text, IsKey: true, Object: here.object, List: -1}
			here.under, here.marker = leaf.Text, parents[len(parents)-1].marker
			if mark != nil && mark(leaf.Text) {
				here.marker = leaf.Text
			}
		}
		edited := edit(leaf)
		if edited == leaf.Text {
			continue
		}
		if leaf.IsKey {
			if names.taken == nil {
				names.reserveKeys(raw)
			}
			edited = names.Rename(leaf.Text, edited)
		}
		if kept == 0 {
			out.Grow(len(raw) + len(raw)/16 + 16) // an edit may be a little longer
		}
		out.WriteString(raw[kept:start])
		kept = end
		if leaf.IsNumber {
			out.WriteString(edited)
		} else {
			quoted = AppendString(slices.Grow(quoted[:0], end-start+16), edited)
			out.Write(quoted)
		}
	}
	if kept == 0 {
		return raw, nil
	}
	out.WriteString(raw[kept:])
	return out.String(), nil
}

// Names keeps renamed keys apart, in any case, so that renaming neither loses
// a member nor makes [Check] fail. The zero value is ready to use.
type Names struct {
	taken map[string]int    // by folded name, how often it was wanted
	given map[string]string // by old name
}

// Reserve keeps name from being given out.
func (n *Names) Reserve(name string) {
	if n.taken == nil {
		n.taken, n.given = map[string]int{}, map[string]string{}
	}
	id := text.Fold(name)
	n.taken[id] = max(n.taken[id], 1)
}

// Rename returns the new name of the key old: want if it is free, else
// "want (2)", "want (3)" and so on. The same key always gets the same name.
func (n *Names) Rename(old, want string) string {
	if name, ok := n.given[old]; ok {
		return name
	}
	name, id := want, text.Fold(want)
	for n.taken[text.Fold(name)] > 0 {
		n.taken[id]++
		name = fmt.Sprintf("%s (%d)", want, n.taken[id])
	}
	n.Reserve(name)
	n.given[old] = name
	return name
}

func (n *Names) reserveKeys(raw string) {
	// The caller comes to any malformed token itself.
	_, _ = Rewrite(raw, nil, func(leaf Leaf) string {
		if leaf.IsKey {
			n.Reserve(leaf.Text)
		}
		return leaf.Text
	})
}
