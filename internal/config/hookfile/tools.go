package hookfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/tool"
)

// readHostTools makes the table of what the host declares.
func (f *File) readHostTools(host Declared) error {
	var entries []*tool.Entry
	for _, key := range slices.Sorted(maps.Keys(host.Tools)) {
		for _, declaration := range host.Tools[key] {
			entry, warning, err := newToolEntry(key, declaration)
			if err = cmp.Or(err, warning); err != nil {
				return fmt.Errorf("the host's tool %q: %w", key, err)
			}
			entries = append(entries, entry)
		}
	}
	tools, err := tool.Table{}.With(host.Aliases)
	f.HostTools = tools.Declare(entries)
	return err
}

// readTools fails on an entry that cannot work, since rules would pass what it is there to show them.
func (f *File) readTools(all *jsonfile.Node) error {
	if all.IsNull() {
		return nil
	}
	if !all.IsObject() {
		return lineError(all, `"tools" must be an object, with the names of tools as its keys`)
	}
	f.Declarations = map[string]tool.Declaration{}
	for _, n := range all.Items {
		if strings.EqualFold(n.Key, "$schema") || jsonfile.IsExtension(n.Key) && !n.IsObject() {
			continue // the name of a tool may start with x- too
		}
		var declaration tool.Declaration
		if err := n.WithLists().Decode(&declaration); err != nil {
			return lineError(n, `"tools": %q: %w`, n.Key, err)
		}
		declaration.Trusted = n.Get("untrusted").JSON() == "false"
		entry, warning, err := newToolEntry(n.Key, declaration)
		if err != nil {
			return lineError(n, `"tools": %q: %w`, n.Key, err)
		}
		if warning != nil {
			f.ToolWarnings = append(f.ToolWarnings, lineError(n, `"tools": %w`, warning))
		}
		f.Declarations[n.Key] = declaration
		f.ToolEntries = append(f.ToolEntries, entry)
	}
	return all.CheckCase()
}

// newToolEntry compiles an entry of "tools". The warning is for a key that is read as it was meant.
func newToolEntry(key string, d tool.Declaration) (entry *tool.Entry, warning, err error) {
	if strings.TrimSpace(key) == "" {
		return nil, nil, errors.New("it names no tool: for all of them, write *")
	}
	matcher, warning, err := dialect.CompileTools(key)
	if err = cmp.Or(err, d.Check()); err != nil {
		return nil, nil, err
	}
	return tool.NewEntry(matcher, d), warning, nil
}

// readAliases refuses one that gives the name of a family to another, since hooks
// and rules would not read that name as it is written.
func (f *File) readAliases(n *jsonfile.Node) error {
	if n.IsNull() {
		return nil
	}
	if err := cmp.Or(n.Decode(&f.Aliases), n.CheckCase()); err != nil {
		return lineError(n, `"aliases": %w`, err)
	}
	tools, err := f.HostTools.With(f.Aliases)
	if err != nil {
		return lineError(n, `"aliases": %w`, err)
	}
	for _, item := range n.Items {
		was := f.HostTools.Lookup("", item.Key).Family
		if tool.FamilyNamed(item.Key) != "" && was != tools.Lookup("", item.Key).Family {
			return lineError(n, `"aliases": %q is already a name of %s: leave it out`, item.Key, was)
		}
	}
	return nil
}
