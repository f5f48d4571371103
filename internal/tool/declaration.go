package tool

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
)

// A Declaration says what a tool does with its arguments, as an entry of "tools" does.
// It adds to what the table knows or guesses of the tool, and takes nothing away.
type Declaration struct {
	Command []string `json:"command,omitempty"`
	Read    []string `json:"read,omitempty"`
	Write   []string `json:"write,omitempty"`
	Delete  []string `json:"delete,omitempty"`
	Fetch   []string `json:"fetch,omitempty"`
	Query   []string `json:"query,omitempty"`
	Send    []string `json:"send,omitempty"`
	Change  []string `json:"change,omitempty"`

	// These are about its result.
	Untrusted bool     `json:"untrusted,omitempty"`
	Private   bool     `json:"private,omitempty"`
	Vouches   []string `json:"vouches,omitempty"`
	Trusted   bool     `json:"-"` // "untrusted" is false, which is enough to declare a tool
}

// A declaredField is a field of a [Declaration] that names arguments.
type declaredField struct {
	key    string // in hooks.json
	use    Use
	family Family // whose names stop a tool that has such an argument
	names  *[]string
}

func (d *Declaration) fields() []declaredField {
	return []declaredField{
		{"command", UseCommand, Shell, &d.Command},
		{"read", UseRead, Read, &d.Read},
		{"write", UseWrite, Write, &d.Write},
		{"delete", UseDelete, Write, &d.Delete},
		{"fetch", UseFetch, Fetch, &d.Fetch},
		{"query", UseQuery, "", &d.Query},
		{"send", UseSend, "", &d.Send},
		{"change", UseChange, "", &d.Change},
	}
}

// add makes d say all that more does, too. It leaves the lists that d shares as they are.
func (d *Declaration) add(more Declaration) {
	d.Untrusted = d.Untrusted || more.Untrusted
	d.Private = d.Private || more.Private
	d.Vouches = slices.Concat(d.Vouches, more.Vouches)
	added := more.fields()
	for i, field := range d.fields() {
		for _, name := range *added[i].names {
			if !slices.Contains(*field.names, name) {
				*field.names = append(slices.Clip(*field.names), name)
			}
		}
	}
}

// coveredBy returns the names of the families whose job the tool is declared to do.
func (d *Declaration) coveredBy() (names []string) {
	for _, field := range d.fields() {
		if len(*field.names) > 0 {
			names = append(names, field.family.Names()...)
		}
	}
	return names
}

// Check returns an error for a name that no argument is likely to have, or if d says nothing.
func (d *Declaration) Check() error {
	var keys []string
	for _, key := range d.Vouches {
		if key != "*" && (misspelling(key) != "" || strings.Contains(key, ".")) {
			return fmt.Errorf(`"vouches": %q is no key: write "*", or keys with no path, at any depth`,
				key)
		}
	}
	says := d.Untrusted || d.Trusted || d.Private || len(d.Vouches) > 0
	for _, field := range d.fields() {
		keys = append(keys, field.key)
		for _, name := range *field.names {
			says = true
			if fix := misspelling(name); fix != "" {
				return fmt.Errorf("%q: %q names no argument: %s", field.key, name, fix)
			}
		}
	}
	if !says {
		return fmt.Errorf("it says nothing: name an argument under one of %s, "+
			"or give it untrusted, private or vouches", strings.Join(keys, ", "))
	}
	return nil
}

// misspelling returns how to correct the name of an argument, or "".
func misspelling(name string) string {
	switch {
	case strings.HasPrefix(name, "$.") || strings.HasPrefix(name, "tool_input."):
		return "start at the argument's own key"
	case strings.ContainsAny(name, ",|"):
		return "put several in a list"
	case strings.ContainsAny(name, "*[]"):
		return "write only its keys, since each element of a list counts"
	case slices.Contains(strings.Split(name, "."), ""):
		return "write its key, with a dot between the keys of objects"
	case strings.TrimSpace(name) != name:
		return "take out the space"
	}
	return ""
}

// IsUntrusted reports whether outsiders may have written a part of the result of a tool,
// which has that name and source. They may in any MCP tool that nobody has declared.
func (t *Tool) IsUntrusted(source, name string) bool {
	if t.Declared != nil {
		return t.Untrusted || t.Declared.Untrusted
	}
	prefix := name[:min(len(name), len("mcp_"))] // Cursor has a colon
	return t.Untrusted || source != "" || strings.EqualFold(prefix, "mcp_") || strings.EqualFold(prefix, "mcp:")
}

// Declarations yields all that any layer declares, each with whether that is a lower one.
func (t Table) Declarations() iter.Seq2[*Declaration, bool] {
	return func(yield func(*Declaration, bool) bool) {
		for i, e := range slices.Concat(t.entries, t.lower) {
			if !yield(&e.declaration, i >= len(t.entries)) {
				return
			}
		}
	}
}

// A Selector chooses tools by their names, and by the folded names that cover them.
type Selector interface {
	Match(name string, coveredBy []string) bool
}

// An Entry is a declaration with the tools that it is for.
type Entry struct {
	selector    Selector
	declaration Declaration
	// rows holds what the entry makes of each row, so that one tool always has one row.
	// The name of a call is no part of the key, so no caller can make it grow.
	rows sync.Map
}

// NewEntry returns the entry that declares d of the selected tools.
func NewEntry(selector Selector, d Declaration) *Entry {
	e := &Entry{selector: selector}
	e.declaration.add(d)
	return e
}

// applyTo returns row with the entry's declaration.
func (e *Entry) applyTo(row *Tool) *Tool {
	made, ok := e.rows.Load(row)
	if !ok {
		declared := *row
		declared.Declared = &Declaration{}
		if row.Declared != nil {
			*declared.Declared = *row.Declared
		}
		declared.Declared.add(e.declaration)
		declared.Description = nil // the argument may now do something
		declared.coveredBy = slices.Concat(row.coveredBy, e.declaration.coveredBy())
		made, _ = e.rows.LoadOrStore(row, &declared)
	}
	return made.(*Tool)
}

// applyEntries returns row with the declarations that are for the tool. Keys are tried
// on the names that cover the undeclared tool, so the order of the entries does not matter.
func applyEntries(entries []*Entry, row *Tool, source, name string, coveredBy []string) *Tool {
	if len(entries) == 0 {
		return row
	}
	qualified := QualifiedNames(source, name)
	for _, e := range entries {
		selects := func(name string) bool { return e.selector.Match(name, nil) }
		if e.selector.Match(name, coveredBy) || slices.ContainsFunc(qualified, selects) {
			row = e.applyTo(row)
		}
	}
	return row
}

// Declare returns the table with more entries.
func (t Table) Declare(entries []*Entry) Table {
	t.entries = slices.Concat(t.entries, entries)
	return t
}

// Above returns the table of a layer that has these entries below it. They count
// only in [Table.Widened].
func (t Table) Above(lower []*Entry) Table {
	t.lower = lower
	return t
}

// Widened returns the row of a tool with what lower layers declare of it too, or nil
// if they declare nothing. It may stop a call, and must never let one pass.
func (t Table) Widened(source, name string) *Tool {
	if len(t.lower) == 0 {
		return nil
	}
	own := t.Lookup(source, name)
	if widened := applyEntries(t.lower, own, source, name, t.undeclared(name).coveredBy); widened != own {
		return widened
	}
	return nil
}

// Declares reports whether the table has entries of its own.
func (t Table) Declares() bool { return len(t.entries) > 0 }

// DeclaresFor reports whether an entry makes the folded name of a family stop more tools
// than [Table.Covered] can list.
func (t Table) DeclaresFor(name string) bool {
	return slices.ContainsFunc(t.entries, func(e *Entry) bool {
		return slices.Contains(e.declaration.coveredBy(), name)
	})
}

// DeclaredCommands yields each JSON value in args that is a command to some declared tool.
func (t Table) DeclaredCommands(args string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var all Declaration
		for _, e := range t.entries {
			all.add(Declaration{Command: e.declaration.Command})
		}
		for _, argument := range all.Arguments(args) {
			if !yield(argument.Value) {
				return
			}
		}
	}
}

// Arguments returns each value in args that d names. One that has several uses comes
// once for each. A nil d names none.
func (d *Declaration) Arguments(args string) (all []Argument) {
	if d == nil {
		return nil
	}
	for _, field := range d.fields() {
		for _, name := range *field.names {
			all = appendMembers(all, Argument{Use: field.use, Value: args}, name)
		}
	}
	return all
}
