package hooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/hookfile"
	"github.com/hooks/hooks/internal/layer"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/safefile"
	"github.com/hooks/hooks/internal/store"
)

// A Store is where a registry keeps what processes share: its policy, under the
// key "hooks.json", and approvals and counts, under keys such as "asks/1f3c".
// Values are opaque bytes, of at most 16 MiB. [FileStore] is the default. One for
// PostgreSQL is in contrib/postgres, and hookstest.CheckStore tests any other.
//
// A Store must be safe for concurrent use, and each method atomic among all who
// share it. A change that has returned must last, and show in every later Get.
// It may have two more methods:
//
//	// Path returns the absolute path of the policy's file. The run log goes beside it.
//	Path() string
//
//	// Watch calls changed soon after each change of the policy, until stop has
//	// returned. A call too many does no harm. The registry then reloads by itself.
//	Watch(changed func()) (stop func())
type Store interface {
	// Get returns the value of a key, or an error that matches [fs.ErrNotExist].
	Get(ctx context.Context, key string) ([]byte, error)

	// Swap sets the value of a key if it is now old, and reports whether it did.
	// A nil old stands for a key that is absent, and an empty one does not.
	Swap(ctx context.Context, key string, old, value []byte) (bool, error)

	// List returns the keys that start with prefix, which has their slash.
	List(ctx context.Context, prefix string) ([]string, error)

	// Delete removes a key if its value is now old, and reports whether it did.
	Delete(ctx context.Context, key string, old []byte) (bool, error)
}

// FileStore returns the store of the hooks.json at path, as [Open] uses it. The
// other keys are files in .hooks_state, beside it.
func FileStore(path string) Store { return store.NewFiles(path) }

// storePatience bounds a reading or a change of the policy.
const storePatience = 30 * time.Second

// Register saves a hook in hooks.json and returns it as saved. It refuses a
// hook that would have a problem, or whose ID is taken. Without an ID each call adds
// another hook, so code that runs at every start wants [Registry.Handle] or
// [Registry.Replace].
func (r *Registry) Register(h Hook) (Hook, error) {
	h.Order = cmp.Or(h.Order, hookfile.DefaultOrder)
	wanted := h
	err := r.change(func(f *hookfile.File) (err error) {
		if h, err = r.admit(wanted, &hookfile.IDs{Source: hookfile.User, Taken: func(id string) bool { return f.Hook(id) != nil }}); err != nil {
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
// during the change, perhaps more than once, and so must not make one.
func (r *Registry) Replace(old func(Hook) bool, hooks ...Hook) error {
	return r.change(func(f *hookfile.File) error {
		going := map[string]bool{}
		for _, h := range f.Hooks {
			going[h.ID] = old(hookOf(&h.Entry))
		}
		ids := hookfile.IDs{Source: hookfile.User, Taken: func(id string) bool { return f.Hook(id) != nil && !going[id] }}
		for _, h := range hooks {
			h, err := r.admit(h, &ids)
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
	return r.change(func(f *hookfile.File) error { return r.enable(f, id, on) })
}

func (r *Registry) enable(f *hookfile.File, id string, on bool) error {
	if h, err := r.settable(f, id); err != nil || h.Required && !on {
		return cmp.Or(err, errRequired(id))
	}
	f.SetEnabled(id, on)
	return nil
}

// SetOrder gives a hook its place, in hooks.json. Here 0 is an order like any other.
func (r *Registry) SetOrder(id string, order int) error {
	return r.change(func(f *hookfile.File) error { return r.place(f, id, "", order) })
}

// Reorder gives hooks of one kind the orders 10, 20, 30 and so on, all or nothing.
func (r *Registry) Reorder(kind Kind, ids ...string) error {
	kind, err := ParseKind(string(kind))
	if err != nil {
		return err
	}
	return r.change(func(f *hookfile.File) error {
		placed := map[string]bool{}
		for i, id := range ids {
			if placed[id] {
				return fmt.Errorf("%s is given twice", id)
			}
			placed[id] = true
			if err := r.place(f, id, kind, 10*(i+1)); err != nil {
				return err
			}
		}
		return nil
	})
}

// A Policy sums up hooks.json and the layers above it, as a registry has them now.
type Policy struct {
	// Revision changes with the text of any layer. It is the same in every process
	// that has the same layers.
	Revision string

	Approvals bool // asks are kept, for [Registry.Answer]
	Audit     bool // tool calls go to the audit trail
}

// Policy returns the zero value if the registry is closed. To show hooks that may
// then be changed by [Registry.Adjust], call it before [Registry.List].
func (r *Registry) Policy() (p Policy) {
	_ = r.locked(func() error {
		p = Policy{r.stack.Revision(), r.load().approvals.on, r.load().audit != nil}
		return nil
	})
	return p
}

// An Adjustment is a change to one hook. A field that is nil stays as it is.
type Adjustment struct {
	ID      string
	Enabled *bool
	Order   *int
}

// Adjust is [Registry.SetEnabled] and [Registry.SetOrder] for changes that a person
// decided on some time ago. It makes all of them or none, and none if the policy is
// no longer at that [Policy.Revision]: the error then matches [ErrStale]. No other
// process can write hooks.json between the check and the change.
func (r *Registry) Adjust(revision string, changes ...Adjustment) error {
	return r.change(func(f *hookfile.File) (err error) {
		if revision != r.stack.Revision() || !bytes.Equal(f.Data, r.stack.Own().Data) {
			return ErrStale
		}
		for _, c := range changes {
			if err == nil && c.Enabled != nil {
				err = r.enable(f, c.ID, *c.Enabled)
			}
			if err == nil && c.Order != nil {
				err = r.place(f, c.ID, "", *c.Order)
			}
		}
		return err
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
	case order != int(int32(order)):
		return fmt.Errorf("hook %s: the order %d is out of range", id, order)
	}
	f.SetOrder(id, order)
	return nil
}

// settable returns the hook with that id as f has it, or the zero Hook if only
// another host may declare it.
func (r *Registry) settable(f *hookfile.File, id string) (Hook, error) {
	switch h, e := f.Hook(id), r.load().byID[id]; {
	case e != nil && e.layer != "":
		return Hook{}, errLocked(e)
	case e != nil && e.parent != "":
		return Hook{}, fmt.Errorf("%s follows %s: change that, or take %q out of its config", id, e.parent, e.Kind)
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

func errLocked(e *entry) error {
	return fmt.Errorf("%s belongs to the layer %s, and can only be changed there", e.ID, e.layer)
}

func (r *Registry) notFound(id string) error {
	_, err := r.load().find(id)
	return cmp.Or(err, fmt.Errorf("%w: %q was removed by another process", ErrNotFound, id))
}

// Remove deletes a hook from hooks.json, or forgets one declared with
// [Registry.Handle], even if it is Required. A built-in can only be disabled.
func (r *Registry) Remove(id string) error {
	if e := r.load().byID[id]; e != nil && e.layer != "" {
		return errLocked(e)
	}
	switch sourceOf(id) {
	case SourceBuiltin:
		_, err := r.Get(id)
		return cmp.Or(err, fmt.Errorf("%s is built in and cannot be removed: disable it", id))
	case SourceHost:
		return r.locked(func() error {
			if _, err := r.load().find(id); err != nil {
				return err
			}
			delete(r.hosted, id)
			r.hostIDs.Freed()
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

// change edits the policy as it is now, whatever other processes have done to
// it, and publishes the result only once that is saved.
func (r *Registry) change(edit func(f *hookfile.File) error) error {
	return r.locked(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), storePatience)
		defer cancel()
		var after *hookfile.File
		err := store.Update(ctx, r.store, store.Policy, func(data []byte) ([]byte, error) {
			before, err := r.parse(data)
			if err != nil {
				return nil, err
			}
			// The runner of a hook that another process has removed must not pass to a new one.
			maps.DeleteFunc(r.bound, func(id string, _ binding) bool { return r.stack.Own().Hook(id) != nil && before.Hook(id) == nil })
			if data, err = before.Edit(func() error { return edit(before) }); err != nil {
				return nil, err
			}
			if len(data) > safefile.MaxSize {
				return nil, fmt.Errorf("the hooks would take more than %d MiB", safefile.MaxSize>>20)
			}
			after, err = r.parse(data)
			return data, err
		})
		if errors.As(err, new(store.SaveError)) {
			return fmt.Errorf("cannot save %s: %w", cmp.Or(r.path, "the policy"), err)
		} else if err == nil {
			_ = r.publish(after, nil) // it is saved, and a broken layer speaks for itself
		}
		return err
	})
}

// parse reads the registry's own policy, which is nil if there is none.
func (r *Registry) parse(data []byte) (*hookfile.File, error) {
	f, err := hookfile.Parse(data, r.declared())
	switch wouldDropHooks := r.requireFile || r.stack != nil && !r.stack.Own().Blank(); {
	case data == nil && wouldDropHooks:
		err = fmt.Errorf(`%w: restore it, or create it with "hooks init"`, fs.ErrNotExist)
	case err == nil && f.Blank() && wouldDropHooks:
		err = errors.New("the file is empty: restore it, or write {} to have no hooks")
	}
	if err != nil && r.path != "" {
		err = fmt.Errorf("%s: %w", r.path, err)
	}
	return f, err
}

func (r *Registry) declared() hookfile.Declared {
	return hookfile.Declared{Builtins: builtinIDs(), Aliases: r.aliases}
}

// declarations returns every hook as the layers and the host state it, from the
// top down. It notes in s what it finds out about the layers.
func (r *Registry) declarations(s *snapshot) (all []declaration) {
	recording := map[string]string{} // which layer has a built-in's file
	for _, l := range r.stack {
		if s.warnings = append(s.warnings, l.Warnings()...); l.Path != "" {
			s.files = append(s.files, l.Path)
		}
	}
	add := func(decl declaration, l *layer.Layer, at rank) {
		if decl.builtin == BuiltinPermissions {
			decl.version.files = strings.Join(s.files, "\n")
		}
		decl.placeIn(l, at)
		if above := recording[decl.builtin]; above != "" {
			// Its bounds would cut the records of the higher one short.
			if !decl.Disabled && decl.config != nil {
				s.warnings = append(s.warnings, fmt.Sprintf("%s does not run, since the layer %s keeps those records: remove its config", decl.ID, above))
			}
			decl.Disabled, decl.version.override = true, above
		} else if r.records[decl.builtin] != nil && !decl.Disabled {
			recording[decl.builtin] = l.Name
		}
		all = append(append(all, decl), r.offshoots(decl)...)
	}

	for i := range builtins {
		if decl := builtins[i].declare(); r.configs[decl.ID+"@"+lockedLayer] != nil {
			decl.Required = true
			add(decl, &layer.Layer{File: &hookfile.File{}, Name: lockedLayer, Dir: r.dir}, 0)
		}
	}
	for i := range r.stack {
		l, at := &r.stack[i], rank(i+1)
		for i := range builtins {
			if o := l.Overrides[builtins[i].id]; l.Name == "" || o != nil && (o.Config != nil || o.Problem != nil) {
				add(builtins[i].declare(), l, at)
			}
		}
		if l.Name == "" {
			for _, decl := range r.hosted {
				add(*decl, l, at)
			}
		}
		for i := range l.Hooks {
			h := &l.Hooks[i]
			add(declaration{Hook: hookOf(&h.Entry), problem: h.Problem, warnings: h.Warnings, version: version{text: h.Text}}, l, at)
		}
	}
	if guard := approvalGuard.declare(); s.approvals.on {
		guard.Required, guard.version.rank = true, s.approvals.from
		all = append(all, guard)
	}
	return all
}

// placeIn makes the hook one of that layer, under its overrides.
func (decl *declaration) placeIn(l *layer.Layer, at rank) {
	if decl.layer, decl.dir, decl.vetted, decl.version.rank = l.Name, l.Dir, l.Chosen, at; l.Name != "" {
		decl.ID += "@" + l.Name
	}
	if o := l.Overrides[strings.TrimSuffix(decl.ID, "@"+l.Name)]; o != nil && !decl.Required && sourceOf(decl.ID) != SourceUser {
		decl.problem, decl.config, decl.version.override = o.Problem, o.Config, o.Text
		decl.Order, decl.Disabled = *cmp.Or(o.Order, &decl.Order), !*cmp.Or(o.Enabled, new(!decl.Disabled))
	}
}
