package hooks

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/hookfile"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/safefile"
)

// This file reads and saves hooks.json. Package hookfile knows its text.

// lockPatience is how long a change waits for another process's.
const lockPatience = 30 * time.Second

// Register saves a hook in hooks.json and returns it as saved. It refuses a
// hook that would have a problem.
func (r *Registry) Register(h Hook) (Hook, error) {
	h.Order = cmp.Or(h.Order, hookfile.DefaultOrder)
	err := r.change(func(f *hookfile.File) (err error) {
		if h, err = r.admit(h, SourceUser, func(id string) bool { return f.Hook(id) != nil }); err != nil {
			return err
		}
		return f.Put(h.stored())
	})
	if err != nil {
		return Hook{}, err
	}
	return h, nil
}

// Replace swaps the hooks in hooks.json that old selects for the given ones,
// all or nothing. A hook that keeps its id keeps its place in the file. Unlike
// [Registry.Register] it takes an Order of 0 as it is. The function old runs
// during the change, and so must not make one.
func (r *Registry) Replace(old func(Hook) bool, hooks ...Hook) error {
	return r.change(func(f *hookfile.File) error {
		going := map[string]bool{}
		for _, h := range f.Hooks {
			going[h.ID] = old(hookOf(&h.Entry))
		}
		for _, h := range hooks {
			h, err := r.admit(h, SourceUser, func(id string) bool { return f.Hook(id) != nil && !going[id] })
			if err != nil {
				return err
			}
			if err := f.Put(h.stored()); err != nil {
				return err
			}
			going[h.ID] = false
		}
		for id, gone := range going {
			if gone {
				f.Remove(id)
			}
		}
		return nil
	})
}

// ReplaceRules is [Registry.Replace] for the permission gate's "rules" in
// hooks.json, which makes the gate active. It refuses a rule that is invalid.
func (r *Registry) ReplaceRules(old func(Rule) bool, rules ...Rule) error {
	if _, err := (PermissionConfig{}).runner(r, &entry{}, PermissionConfig{Rules: rules}); err != nil {
		return err
	}
	return r.change(func(f *hookfile.File) error {
		list, err := f.ConfigList(BuiltinPermissions, "rules")
		if err != nil {
			return err
		}
		for _, n := range slices.Clone(list.Items) {
			if rule := (Rule{}); n.Decode(&rule) == nil && old(rule) {
				n.Remove()
			}
		}
		for _, rule := range rules {
			raw, err := rawjson.Marshal(rule)
			if err != nil {
				return err
			}
			list.Append(raw)
		}
		return nil
	})
}

// SetEnabled switches a hook on or off, in hooks.json. A host: id is accepted
// even if only another process declares it.
func (r *Registry) SetEnabled(id string, on bool) error {
	return r.change(func(f *hookfile.File) error {
		if h, err := r.settable(f, id); err != nil || h.Required && !on {
			return cmp.Or(err, errRequired(id))
		}
		f.SetEnabled(id, on)
		return nil
	})
}

// SetOrder gives a hook its place, in hooks.json. Here 0 is an order like any other.
func (r *Registry) SetOrder(id string, order int) error {
	if order != int(int32(order)) {
		return fmt.Errorf("hook %s: the order %d is out of range", id, order)
	}
	return r.change(func(f *hookfile.File) error { return r.place(f, id, "", order) })
}

// Reorder gives hooks of one kind the orders 10, 20, 30 and so on, all or nothing.
func (r *Registry) Reorder(kind Kind, ids ...string) error {
	kind, err := ParseKind(string(kind))
	if err != nil {
		return err
	}
	return r.change(func(f *hookfile.File) error {
		for i, id := range ids {
			if slices.Contains(ids[:i], id) {
				return fmt.Errorf("%s is given twice", id)
			}
			if err := r.place(f, id, kind, 10*(i+1)); err != nil {
				return err
			}
		}
		return nil
	})
}

// place sets the order of a hook, which must be of that kind if one is given.
func (r *Registry) place(f *hookfile.File, id string, kind Kind, order int) error {
	switch h, err := r.settable(f, id); {
	case err != nil:
		return err
	case kind != "" && h.Kind != "" && h.Kind != kind:
		return fmt.Errorf("%s is a %s hook, not %s", id, h.Kind, kind)
	case h.Required:
		return errRequired(id)
	}
	f.SetOrder(id, order)
	return nil
}

// settable returns the hook with that id as f has it, or the zero Hook if only
// another host may declare it.
func (r *Registry) settable(f *hookfile.File, id string) (Hook, error) {
	switch h, e := f.Hook(id), r.load().byID[id]; {
	case h != nil:
		return hookOf(&h.Entry), nil
	case e != nil && sourceOf(id) != SourceUser:
		return e.Hook, nil
	case sourceOf(id) == SourceHost:
		return Hook{}, nil
	}
	return Hook{}, r.notFound(id)
}

func errRequired(id string) error {
	return fmt.Errorf("%s is required by the host, and can be neither disabled nor moved", id)
}

func (r *Registry) notFound(id string) error {
	_, err := r.load().find(id)
	return cmp.Or(err, fmt.Errorf("%w: %q was removed by another process", ErrNotFound, id))
}

// Remove deletes a hook from hooks.json, or forgets one declared with
// [Registry.Handle], even if it is Required. A built-in can only be disabled.
func (r *Registry) Remove(id string) error {
	switch sourceOf(id) {
	case SourceBuiltin:
		_, err := r.Get(id)
		return cmp.Or(err, fmt.Errorf("%s is built in and cannot be removed: disable it", id))
	case SourceHost:
		return r.locked(func() error {
			if _, err := r.load().find(id); err != nil {
				return err
			}
			r.hosted = slices.DeleteFunc(r.hosted, func(decl declaration) bool { return decl.ID == id })
			delete(r.bound, id)
			r.rebuild()
			return nil
		})
	}
	return r.change(func(f *hookfile.File) error {
		if f.Hook(id) == nil {
			return r.notFound(id)
		}
		f.Remove(id)
		return nil
	})
}

// Reload reads hooks.json again. If the file has become invalid, empty or
// missing, the hooks stay as they were and the error says why.
func (r *Registry) Reload() error {
	return r.locked(func() error {
		data, err := r.readFile()
		if err != nil || r.file != nil && bytes.Equal(data, r.file.Data) {
			return err
		}
		f, err := r.parse(data)
		if err == nil {
			r.file = f
			r.rebuild()
		}
		return err
	})
}

func (r *Registry) autoReload() {
	ticker := time.NewTicker(r.reloadEvery)
	defer ticker.Stop()
	for reported := ""; ; {
		select {
		case <-r.life.Done():
			return
		case <-ticker.C:
		}
		if err := r.Reload(); err == nil {
			reported = ""
		} else if err.Error() != reported && !errors.Is(err, ErrClosed) {
			reported = err.Error()
			r.warn("the hooks stay as they were", err)
		}
	}
}

// hadContent reports whether an empty or missing file would drop hooks.
func (r *Registry) hadContent() bool { return r.requireFile || r.file != nil && !r.file.Blank() }

func (r *Registry) readFile() ([]byte, error) {
	if r.path == "" {
		if r.file == nil {
			return nil, nil
		}
		return r.file.Data, nil
	}
	data, err := safefile.Read(r.path, safefile.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		if !r.hadContent() {
			return nil, nil
		}
		err = fmt.Errorf("%s: %w: restore it, or create it with \"hooks init\"", r.path, fs.ErrNotExist)
	}
	return data, err
}

func (r *Registry) parse(data []byte) (*hookfile.File, error) {
	f, err := hookfile.Parse(data, hookfile.Declared{Builtins: builtinIDs(), Aliases: r.aliases})
	if err == nil && f.Blank() && r.hadContent() {
		err = errors.New("the file is empty: restore it, or write {} to have no hooks")
	}
	if err != nil && r.path != "" {
		err = fmt.Errorf("%s: %w", r.path, err)
	}
	return f, err
}

// change edits the file as it is now, whatever other processes have done to
// it, and publishes the result only once that is saved.
func (r *Registry) change(edit func(f *hookfile.File) error) error {
	return r.locked(func() error {
		if r.path != "" {
			unlock, err := safefile.Lock(r.path, lockPatience)
			if err != nil {
				return fmt.Errorf("cannot save %s: %w", r.path, err)
			}
			defer unlock()
		}
		data, err := r.readFile()
		if err != nil {
			return err
		}
		before, err := r.parse(data)
		if err != nil {
			return err
		}
		r.forgetRemoved(before)
		edited, err := before.Edit(func() error { return edit(before) })
		if err != nil {
			return err
		}
		if len(edited) > safefile.MaxSize {
			return fmt.Errorf("the hooks would take more than %d MiB", safefile.MaxSize>>20)
		}
		after, err := r.parse(edited)
		if err != nil {
			return err
		}
		if r.path != "" && !bytes.Equal(edited, data) {
			if err := safefile.Write(r.path, edited); err != nil {
				return fmt.Errorf("cannot save %s: %w", r.path, err)
			}
		}
		r.file = after
		r.rebuild()
		return nil
	})
}

// forgetRemoved drops the bindings of hooks that f lacks: a removed hook's
// runner must not pass to a later hook of that name.
func (r *Registry) forgetRemoved(f *hookfile.File) {
	maps.DeleteFunc(r.bound, func(id string, _ binding) bool { return sourceOf(id) == SourceUser && f.Hook(id) == nil })
}
