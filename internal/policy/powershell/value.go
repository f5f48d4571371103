package powershell

import (
	"maps"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// Past these limits a value is not known, and a command that is given it is in doubt.
const (
	maxCases = 256  // things that one value may be
	maxItems = 2048 // in all of those together
)

// A value is what an expression may yield. The zero value is $null.
type value struct {
	// cases holds each thing that it may be, as a list of texts with wildcards.
	cases  [][]string
	fields map[string]value // of a hash table, by key in lower case
	blocks []*block         // the script blocks that it may be
	shown  []string         // the variables of the environment whose values it holds
	test   fileTest
	isList bool // it is one, however few its items
	lost   bool // it passed a limit
	opaque bool // it may be code other than its blocks, or have fields other than these
}

// A fileTest says that a value is true exactly if a file exists, or if it does not.
type fileTest struct {
	file   string
	exists bool
}

// The texts of $true and $false.
const yes, no = "True", "False"

func text(s string) value { return value{cases: [][]string{{s}}} }

func unknown() value { return value{cases: [][]string{{shell.Unknown}}, opaque: true} }

func boolean(b bool) value {
	if b {
		return text(yes)
	}
	return text(no)
}

// anyOf returns a value that is one of some texts.
func anyOf(texts []string) (v value) {
	for _, s := range texts {
		v.cases = append(v.cases, []string{s})
	}
	return v.bounded()
}

func (v value) lists() [][]string {
	if v.cases == nil {
		return [][]string{nil}
	}
	return v.cases
}

func (v value) isNull() bool { return len(v.cases) == 0 || len(v.cases) == 1 && len(v.cases[0]) == 0 }

// items returns every text that may be in v.
func (v value) items() []string { return slices.Concat(v.cases...) }

// joined returns each text that v may be, with sep between its items.
func (v value) joined(sep string) []string {
	texts := make([]string, len(v.lists()))
	for i, items := range v.lists() {
		texts[i] = strings.Join(items, sep)
	}
	return texts
}

// only returns the one text that v is, if it is known.
func (v value) only() (s string, ok bool) {
	if len(v.cases) != 1 || len(v.cases[0]) != 1 {
		return "", false
	}
	return v.cases[0][0], shell.Known(v.cases[0][0])
}

// each returns a value that is any one item of v.
func (v value) each() value {
	one := anyOf(v.items())
	v.cases, v.lost = one.cases, v.lost || one.lost
	v.isList = false
	return v
}

// flat returns one list of all that may be in v.
func (v value) flat() value {
	if len(v.cases) > 1 {
		items := v.items()
		slices.Sort(items)
		v.cases = [][]string{slices.Compact(items)}
	}
	return v
}

// mapped returns v with what change makes of each item.
func (v value) mapped(change func(item string) []string) value {
	out := value{cases: make([][]string, len(v.cases)), shown: v.shown, lost: v.lost}
	for i, items := range v.cases {
		for _, item := range items {
			out.cases[i] = append(out.cases[i], change(item)...)
		}
		if len(out.cases[i]) > maxItems {
			break
		}
	}
	return out.bounded()
}

func (v value) size() (items, bytes int) {
	for _, list := range v.cases {
		items += len(list)
		bytes += shell.Size(list)
	}
	return items, bytes
}

func (v value) bounded() value {
	if items, _ := v.size(); len(v.cases) > maxCases || items > maxItems {
		return overflow()
	}
	return v
}

func overflow() value {
	v := unknown()
	v.lost = true
	return v
}

// truth reports whether v is true, if that is known.
func (v value) truth() (is, known bool) {
	for i, items := range v.lists() {
		if len(items) > 1 || len(items) == 1 && !shell.Known(items[0]) {
			return false, false
		}
		this := len(items) == 1 && !slices.Contains([]string{"", "0", no}, items[0])
		if i > 0 && this != is {
			return false, false
		}
		is = this
	}
	return is, true
}

// with returns a value with no cases yet, and all else that is in v or w.
func (v value) with(w value) value {
	both := value{lost: v.lost || w.lost, opaque: v.opaque || w.opaque, isList: v.isList || w.isList, fields: v.fields}
	both.blocks, both.shown = appendNew(v.blocks, w.blocks), appendNew(v.shown, w.shown)
	if len(both.blocks)+len(both.shown) > maxCases {
		return overflow()
	}
	if v.fields == nil {
		both.fields = w.fields
	} else if w.fields != nil {
		both.fields = mergedFields(v.fields, w.fields)
	}
	return both
}

// mergedFields is shallow, so that tables which hold one another cost no more than others.
func mergedFields(a, b map[string]value) map[string]value {
	merged := maps.Clone(a)
	maps.Copy(merged, b)
	for key := range merged {
		x, y := a[key], b[key]
		nested := x.fields != nil || y.fields != nil
		x.fields, y.fields = nil, nil
		field := x.or(y)
		field.opaque = field.opaque || nested
		merged[key] = field
	}
	return merged
}

func appendNew[T comparable](all, more []T) []T {
	all = slices.Clip(all)
	for _, one := range more {
		if !slices.Contains(all, one) {
			all = append(all, one)
		}
	}
	return all
}

// or returns a value that may be v or w.
func (v value) or(w value) value {
	both := v.with(w)
	both.cases = slices.Clip(v.lists())
	for _, items := range w.lists() {
		if !slices.ContainsFunc(both.cases, func(have []string) bool { return slices.Equal(have, items) }) {
			both.cases = append(both.cases, items)
		}
	}
	return both.bounded()
}

// then returns the list of the items of v and those of w.
func (v value) then(w value) value {
	switch {
	case v.isNull() && !v.lost:
		return w
	case w.isNull() && !w.lost:
		return v
	}
	return v.cross(w, func(a, b []string) []string {
		if len(a) > 0 && a[len(a)-1] == shell.Unknown && slices.Equal(b, a[len(a)-1:]) {
			return a
		}
		return slices.Concat(a, b)
	})
}

// plus returns the text of v with that of w after it.
func (v value) plus(w value) value {
	sum := v.cross(w, func(a, b []string) []string { return []string{strings.Join(a, " ") + strings.Join(b, " ")} })
	sum.blocks, sum.fields = nil, nil
	sum.isList = false
	return sum
}

// cross combines each case of v with each of w.
func (v value) cross(w value, combine func(a, b []string) []string) value {
	n, m := len(v.lists()), len(w.lists())
	_, vBytes := v.size()
	_, wBytes := w.size()
	if n*m > maxCases || vBytes*m+wBytes*n > maxText {
		return overflow()
	}
	both := v.with(w)
	both.cases = make([][]string, 0, n*m)
	for _, a := range v.lists() {
		for _, b := range w.lists() {
			both.cases = append(both.cases, combine(a, b))
		}
	}
	return both.bounded()
}
