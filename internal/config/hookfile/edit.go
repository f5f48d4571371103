package hookfile

import (
	"fmt"
	"strconv"

	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
)

// Edit has change edit f, and returns the text that results. Every byte outside
// the edits stays. Afterwards f is spent, except for [File.Hook], which still finds
// each hook that it had or was given: parse the text again.
func (f *File) Edit(change func() error) ([]byte, error) {
	f.upgrade()
	if err := change(); err != nil {
		return nil, err
	}
	return f.doc.Bytes(), nil
}

// upgrade writes down what the file so far only implies, before an edit
// changes the implication.
func (f *File) upgrade() {
	if f.Blank() {
		f.doc.Start(false)
	}
	for _, h := range f.Hooks {
		if f.byLattice(h.node) {
			h.node.Set("dialect", rawjson.Quote(lattice))
		}
		// "guard-2" would become "guard" once that is gone.
		if id := h.node.Get("id"); (id.IsNull() || id.JSON() == `""`) && h.ID != User+":"+Slug(h.Name) {
			h.node.Set("id", rawjson.Quote(h.ID))
		}
	}
	f.doc.Root.Set("version", strconv.Itoa(formatVersion))
}

// Put adds a hook, or replaces the one with its id where it stands.
func (f *File) Put(e Entry) error {
	raw, err := rawjson.Marshal(e)
	if err != nil {
		return err
	}
	if h := f.Hook(e.ID); h != nil {
		h.node.Replace(raw)
	} else {
		f.places[e.ID] = len(f.Hooks)
		f.Hooks = append(f.Hooks, Hook{Entry: e, node: f.doc.Root.Ensure("custom", "[]").Append(raw)})
	}
	return nil
}

// Remove deletes a hook that the file has.
func (f *File) Remove(id string) { f.Hook(id).node.Remove() }

// SetEnabled switches a hook of the file, or else one declared in code, on or off.
func (f *File) SetEnabled(id string, on bool) { f.settings(id).Set("enabled", strconv.FormatBool(on)) }

// SetOrder is like [File.SetEnabled], for the order.
func (f *File) SetOrder(id string, order int) { f.settings(id).Set("order", strconv.Itoa(order)) }

// ConfigList returns the list under key in a built-in's config, for editing. It
// is added if need be, and so is the config.
func (f *File) ConfigList(id, key string) (*jsonfile.Node, error) {
	if config := f.settings(id).Ensure("config", "{}"); config.IsObject() {
		if list := config.Ensure(key, "[]"); list.IsArray() {
			return list, nil
		}
	}
	return nil, fmt.Errorf(`%s: its "config" must be an object, and %q in it a list`, id, key)
}

func (f *File) settings(id string) *jsonfile.Node {
	if h := f.Hook(id); h != nil {
		return h.node
	}
	n := f.doc.Root.Ensure("overrides", "{}").Ensure(id, "{}")
	if !n.IsObject() {
		n.Replace("{}")
	}
	return n
}
