package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/state/store"
)

// A Policy sums up hooks.json and the layers above it, as a registry has them now.
type Policy struct {
	// Revision changes with the text of any layer. It is the same in every process
	// that has the same layers.
	Revision string

	// Text is the registry's own policy as it is stored, with any secret that it holds.
	Text string

	Approvals bool // asks are kept, for [Registry.Answer]
	Audit     bool // tool calls go to the audit trail
}

// Policy returns the zero value if the registry is closed. To show hooks that may
// then be changed by [Registry.Adjust], call it before [Registry.List].
func (r *Registry) Policy() (p Policy) {
	_ = r.locked(func() error {
		s := r.load()
		p = Policy{
			Revision:  s.revision,
			Text:      string(r.stack.Own().Data),
			Approvals: s.approvals.on,
			Audit:     s.audit != nil,
		}
		return nil
	})
	return p
}

// Register saves a hook in hooks.json and returns it as saved. It refuses a
// hook that would have a problem, or whose ID is taken. Without an ID each call adds
// another hook, so code that runs at every start wants [Registry.Handle] or
// [Registry.Replace].
func (r *Registry) Register(h Hook) (Hook, error) {
	wanted := h
	err := r.change(context.Background(), func(f *hookfile.File) (err error) {
		if h, err = r.admit(wanted, &hookfile.IDs{Source: hookfile.User, Taken: func(id string) bool {
			return f.Hook(id) != nil
		}}); err != nil {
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
// all or nothing. A hook that keeps its id keeps its place in the file and, unless
// it is given one, its order. The function old runs
// during the change, perhaps more than once, and so must not make one.
func (r *Registry) Replace(old func(Hook) bool, hooks ...Hook) error {
	return r.change(context.Background(), func(f *hookfile.File) error {
		going := map[string]bool{}
		for _, h := range f.Hooks {
			going[h.ID] = old(hookOf(&h.Entry))
		}
		ids := hookfile.IDs{Source: hookfile.User, Taken: func(id string) bool {
			return f.Hook(id) != nil && !going[id]
		}}
		for _, h := range hooks {
			ordered := h.Order != 0
			h, err := r.admit(h, &ids)
			if err != nil {
				return err
			}
			if before := f.Hook(h.ID); before != nil && !ordered {
				h.Order, _ = before.Place()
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
	return r.change(context.Background(), func(f *hookfile.File) error {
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
	return r.change(context.Background(), func(f *hookfile.File) error {
		if f.Hook(id) == nil {
			return r.notFound(id)
		}
		f.Remove(id)
		return nil
	})
}

// admit completes a new hook, or says why it cannot be one.
func (r *Registry) admit(h Hook, ids *hookfile.IDs) (_ Hook, err error) {
	defer func(name string) {
		if err != nil {
			err = fmt.Errorf("hook %q: %w", name, err)
		}
	}(cmp.Or(h.Name, h.ID))
	if h.Kind, err = ParseKind(string(h.Kind)); err != nil {
		return h, err
	}
	h.Order = cmp.Or(h.Order, hookfile.DefaultOrder)
	if h.Required && ids.Source != hookfile.Host {
		return h, errors.New("only a hook declared with Handle can be Required")
	}
	if h.ID, err = ids.New(h.ID, h.Name); err != nil {
		return h, err
	}
	own := declaration{Hook: h, dir: r.dir, version: version{rank: rank(len(r.stack))}}
	if problem := r.compile(own).problem; problem != nil && !isUnmet(problem) {
		return h, problem
	}
	if h.CreatedAt.IsZero() {
		h.CreatedAt = time.Now().UTC().Truncate(time.Second)
	}
	return h, nil
}

func (r *Registry) notFound(id string) error {
	_, err := r.load().find(id)
	return cmp.Or(err, fmt.Errorf("%w: %q was removed by another process", ErrNotFound, id))
}

// change edits the policy as it is now, whatever other processes have done to it.
func (r *Registry) change(ctx context.Context, edit func(f *hookfile.File) error) error {
	return r.save(ctx, func(data []byte) ([]byte, error) {
		before, err := r.parse(data)
		if err != nil {
			return nil, err
		}
		// The runner of a hook that another process has removed must not pass to a new one.
		maps.DeleteFunc(r.bound, func(id string, _ binding) bool {
			return r.stack.Own().Hook(id) != nil && before.Hook(id) == nil
		})
		return before.Edit(func() error { return edit(before) })
	})
}

// save replaces the text of the policy with what edit makes of it, and puts that in
// force only once it is saved. Edit runs under r.mu.
func (r *Registry) save(ctx context.Context, edit store.Edit) error {
	var before, after *snapshot
	err := r.locked(func() error {
		ctx, cancel := context.WithTimeout(ctx, storePatience)
		defer cancel()
		var saved *hookfile.File
		err := store.Update(ctx, r.store, store.Policy, func(old []byte) ([]byte, error) {
			data, err := edit(old)
			if err != nil {
				return nil, err
			}
			if len(data) > safefile.MaxSize {
				return nil, fmt.Errorf("the hooks would take more than %d MiB", safefile.MaxSize>>20)
			}
			saved, err = r.parse(data)
			return data, err
		})
		if errors.As(err, new(store.SaveError)) {
			return fmt.Errorf("cannot save %s: %w", cmp.Or(r.path, "the policy"), err)
		} else if err != nil {
			return err
		}
		before = r.load()
		_ = r.publish(saved, nil) // it is saved, and a broken layer speaks for itself
		after = r.load()
		return nil
	})
	if err == nil {
		r.auditChange(ctx, before, after)
	}
	return err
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
	return hookfile.Declared{Builtins: builtinIDs(), Aliases: r.aliases, Tools: r.tools}
}
