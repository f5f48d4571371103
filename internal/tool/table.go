package tool

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/text"
)

// A Table is the built-in tools, with those that a host and its layers declare.
// The zero value has the built-in ones. It never changes.
type Table struct {
	aliases map[string]*Tool // by folded name
	entries []*Entry
	lower   []*Entry // of the layers below
}

// An Alias declares that a host's tool does the job of a known one.
type Alias struct {
	Like string            `json:"like"`
	Keys map[string]string `json:"keys,omitempty"` // the tool's own key → the usual key
}

// With returns the table with more aliases. One that it has already stays as it is.
func (t Table) With(aliases map[string]Alias) (Table, error) {
	if len(aliases) == 0 {
		return t, nil
	}
	rows := map[string]*Tool{}
	maps.Copy(rows, t.aliases)
	for name, alias := range aliases {
		folded := text.Fold(name)
		if t.aliases[folded] != nil {
			continue
		}
		row, err := alias.row(folded)
		if err != nil {
			return Table{}, fmt.Errorf("the alias %q: %w", name, err)
		}
		rows[folded] = row
	}
	t.aliases = rows
	return t, nil
}

// row returns the tool that the alias makes of a folded name.
func (a Alias) row(name string) (*Tool, error) {
	family := FamilyNamed(a.Like)
	if family == "" {
		return nil, fmt.Errorf(`"like" is %q, but must be shell, read, write, edit or apply_patch`, a.Like)
	}
	usual, own := Builtin(string(family)), Builtin(name)
	row := *usual
	if own.Family == family {
		row = *own
	}
	row.Names = []string{name}
	row.Fit = Same
	row.Description = nil // only the built-in table can tell that an argument does nothing
	// What stops a built-in tool goes on stopping it, so no alias can take it away from a hook.
	row.coveredBy = slices.Concat(usual.coveredBy, own.coveredBy)

	target := family.keys()[0]
	use, _, ok := row.useOf(target[0])
	if !ok {
		use, _, _ = usual.useOf(target[0])
	}
	field := row.fields()[use]
	*field = slices.Concat(*field, target)
	row.ownKeys = map[string]string{}
	for ownKey, key := range a.Keys {
		usualKey := usual.UsualKey(key)
		if usualKey == "" {
			return nil, fmt.Errorf("%s has no key %q; it has %v", a.Like, key, family.usualKeys())
		}
		row.ownKeys[text.Fold(ownKey)] = usualKey
		if usualKey == target[0] {
			*field = append(*field, ownKey)
		}
	}
	return &row, nil
}

// Lookup returns the tool of that name, in any case, or else one that is not
// [Tool.Known]. The source, which may be empty, is the MCP server that has it.
func (t Table) Lookup(source, name string) *Tool {
	row := t.undeclared(name)
	return applyEntries(t.entries, row, source, name, row.coveredBy)
}

// undeclared returns the row of a tool without its declarations. It does not allocate.
func (t Table) undeclared(name string) *Tool {
	var buf [128]byte
	folded := text.AppendFold(buf[:0], name)
	if row := t.aliases[string(folded)]; row != nil {
		return row
	}
	if row := index().byName[string(folded)]; row != nil {
		return row
	}
	return &unknown
}

// Covered returns the folded names of the tools that a match or rule stops if it
// names the folded name whole. A name may come twice.
func (t Table) Covered(name string) []string {
	names := []string{name}
	if index().byName[name] != nil {
		names = append(names, joined(name))
	}
	for family, members := range index().members {
		if slices.Contains(family.Names(), name) {
			names = append(names, members...)
		}
	}
	for other, row := range t.aliases {
		if slices.Contains(row.coveredBy, name) {
			names = append(names, other)
		}
	}
	return names
}

// Builtin is [Table.Lookup] for the built-in tools alone.
func Builtin(name string) *Tool { return Table{}.undeclared(name) }

// BuiltinNames returns every folded name of the built-in tools, sorted.
func BuiltinNames() []string { return slices.Sorted(maps.Keys(index().byName)) }

// Guess returns what a tool that is not known probably does with its arguments.
// An MCP server's tool that is named like a built-in one probably does the same.
func Guess(source, name string) *Tool {
	own := OwnName(source, name)
	if i := strings.LastIndex(name, "__"); i >= 0 {
		own = name[i+len("__"):]
	}
	if own == name {
		return &unknown
	}
	namesake := Builtin(own)
	if !namesake.Known() {
		return &unknown
	}
	guess := &Tool{Views: namesake.Views, guessed: true}
	fields := namesake.fields()
	for use, field := range guess.fields() {
		*field = *fields[use]
	}
	return guess
}

// A builtinIndex finds the rows of [builtin].
type builtinIndex struct {
	byName  map[string]*Tool
	members map[Family][]string
}

// index is built on first use, so that a program that looks up no tool pays nothing.
var index = sync.OnceValue(func() *builtinIndex {
	x := &builtinIndex{byName: make(map[string]*Tool, 256), members: map[Family][]string{}}
	for i := range builtin {
		row := &builtin[i]
		row.coveredBy = row.Family.Names()
		for _, name := range row.Names {
			x.add(name, row)
			if strings.Contains(name, "_") {
				x.add(joined(name), row.joined(name))
			}
		}
	}
	return x
})

// joined returns a name without its underscores, as it is written in camel case.
func joined(name string) string { return strings.ReplaceAll(name, "_", "") }

// joined returns the row for that spelling of one of its names.
func (t *Tool) joined(name string) *Tool {
	row := *t
	if !slices.Contains(t.coveredBy, name) {
		row.coveredBy = append(slices.Clip(t.coveredBy), name)
	}
	if row.Fit == Same {
		row.Fit = Variant // a host's own WriteFile need not take the arguments of write_file
	}
	return &row
}

func (x *builtinIndex) add(name string, row *Tool) {
	x.byName[name] = row
	if row.Family != "" {
		x.members[row.Family] = append(x.members[row.Family], name)
	}
}
