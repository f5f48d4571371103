package hooks

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Register saves a hook in hooks.json and returns it as saved. It refuses a
// hook that would have a problem.
func (r *Registry) Register(h Hook) (Hook, error) {
	h.Order = cmp.Or(h.Order, defaultOrder)
	err := r.change(func(f *hooksFile) (err error) {
		if h, err = r.admit(h, SourceUser, func(id string) bool { return f.node(id) != nil }); err != nil {
			return err
		}
		return f.put(&h)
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
	return r.change(func(f *hooksFile) error {
		going := map[string]bool{}
		for _, decl := range f.custom {
			going[decl.ID] = old(decl.clone())
		}
		for _, h := range hooks {
			h, err := r.admit(h, SourceUser, func(id string) bool { return f.node(id) != nil && !going[id] })
			if err != nil {
				return err
			}
			if err := f.put(&h); err != nil {
				return err
			}
			going[h.ID] = false
		}
		for id, gone := range going {
			if gone {
				f.node(id).Remove()
			}
		}
		return nil
	})
}

// Handle declares a hook in code, as a program does at each start. Nothing is
// saved, but hooks.json may disable or move it unless it is Required. The
// runner may be nil for a hook that has something else to run. The id is
// "host:" and the name in lower case, with -2 for a second of that name.
func (r *Registry) Handle(h Hook, run Runner) (Hook, error) {
	h.Order = cmp.Or(h.Order, defaultOrder)
	if !h.hasAction() {
		if run == nil && h.Type != TypeRunner {
			return Hook{}, fmt.Errorf("hook %q: the runner is nil", h.Name)
		}
		h.Type = TypeRunner
	}
	err := r.locked(func() (err error) {
		if h, err = r.admit(h, SourceHost, func(id string) bool { return r.load().byID[id] != nil }); err != nil {
			return err
		}
		r.hosted = append(r.hosted, declaration{Hook: h.clone(), version: version{text: rand.Text()}})
		if run != nil {
			r.bound[h.ID] = binding{&run, h.clone()}
		}
		r.rebuild()
		return nil
	})
	if err != nil {
		return Hook{}, err
	}
	return h, nil
}

// admit completes a new hook, or says why it cannot be one.
func (r *Registry) admit(h Hook, source Source, taken func(id string) bool) (_ Hook, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("hook %q: %w", cmp.Or(h.Name, h.ID), err)
		}
	}()
	if h.Kind, err = ParseKind(string(h.Kind)); err != nil {
		return h, err
	}
	prefix := string(source) + ":"
	switch {
	case strings.TrimSpace(h.Name) == "" && h.ID == "":
		return h, errors.New("it needs a name")
	case h.Required && source != SourceHost:
		return h, errors.New("only a hook declared with Handle can be Required")
	case h.ID == "":
		h.ID = freeID(source, h.Name, taken)
	case !strings.Contains(h.ID, ":"):
		h.ID = prefix + h.ID
	case !strings.HasPrefix(h.ID, prefix):
		return h, fmt.Errorf("its id must start with %q", prefix)
	}
	if source == SourceHost {
		h.ID = strings.ToLower(h.ID) // it is a key of "overrides", where case does not count
	}
	if taken(h.ID) {
		return h, fmt.Errorf("the id %q is taken", h.ID)
	}
	if problem := r.compile(declaration{Hook: h}).problem; problem != nil && !errors.As(problem, new(unmet)) {
		return h, problem
	}
	if h.CreatedAt.IsZero() {
		h.CreatedAt = time.Now().UTC().Truncate(time.Second)
	}
	return h, nil
}

// Bind gives any listed hook a runner, which wins over whatever else it has
// to run. The binding lasts for this process, and is for the hook as it is now:
// it does not hold while hooks.json gives the hook another kind or something
// else to run, and it ends when the hook is removed.
func (r *Registry) Bind(id string, run Runner) error {
	return r.locked(func() error {
		e, err := r.load().find(id)
		if err != nil {
			return err
		}
		if run == nil {
			return fmt.Errorf("hook %s: the runner is nil", id)
		}
		r.bound[id] = binding{&run, e.Hook}
		r.rebuild()
		return nil
	})
}

// A binding is a runner with the hook that it was given to.
type binding struct {
	run  *Runner
	hook Hook
}

// runnerFor returns the runner, unless h has become another hook under its id.
func (b binding) runnerFor(h *Hook) *Runner {
	action := func(h *Hook) Hook {
		return Hook{Command: h.Command, Args: h.Args, Shell: h.Shell, Dir: h.Dir, Env: h.Env, URL: h.URL, Prompt: h.Prompt, Job: h.Job}
	}
	if b.run == nil || h.Kind != b.hook.Kind || h.hasAction() && !reflect.DeepEqual(action(h), action(&b.hook)) {
		return nil
	}
	return b.run
}

// Unbind takes a hook's runner away, which leaves what its entry says: no
// verdict for [TypeRunner] and for a runner given to [Registry.Handle], and
// nothing at all for an advisory hook.
func (r *Registry) Unbind(id string) {
	_ = r.locked(func() error { // a closed registry runs nothing anyway
		delete(r.bound, id)
		r.rebuild()
		return nil
	})
}

// SetEnabled switches a hook on or off, in hooks.json. A host: id is accepted
// even if only another process declares it.
func (r *Registry) SetEnabled(id string, on bool) error {
	return r.change(func(f *hooksFile) error { return r.set(f, id, "enabled", strconv.FormatBool(on)) })
}

// SetOrder gives a hook its place, in hooks.json. Here 0 is an order like any other.
func (r *Registry) SetOrder(id string, order int) error {
	if order != int(int32(order)) {
		return fmt.Errorf("hook %s: the order %d is out of range", id, order)
	}
	return r.change(func(f *hooksFile) error { return r.set(f, id, "order", strconv.Itoa(order)) })
}

// Reorder gives hooks of one kind the orders 10, 20, 30 and so on, all or nothing.
func (r *Registry) Reorder(kind Kind, ids ...string) error {
	kind, err := ParseKind(string(kind))
	if err != nil {
		return err
	}
	return r.change(func(f *hooksFile) error {
		for i, id := range ids {
			if decl := r.declared(f, id); decl != nil && decl.Kind != kind {
				return fmt.Errorf("%s is a %s hook, not %s", id, decl.Kind, kind)
			}
			if slices.Contains(ids[:i], id) {
				return fmt.Errorf("%s is given twice", id)
			}
			if err := r.set(f, id, "order", strconv.Itoa(10*(i+1))); err != nil {
				return err
			}
		}
		return nil
	})
}

// declared returns the hook with that id as it is now, or nil.
func (r *Registry) declared(f *hooksFile, id string) *declaration {
	all := slices.Concat(builtinDeclarations(), r.hosted, f.custom)
	if i := slices.IndexFunc(all, func(decl declaration) bool { return decl.ID == id }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (r *Registry) set(f *hooksFile, id, key, value string) error {
	switch decl := r.declared(f, id); {
	case decl == nil && sourceOf(id) != SourceHost:
		return r.notFound(id)
	case decl != nil && decl.Required && value != "true":
		return fmt.Errorf("%s is required by the host, and can be neither disabled nor moved", id)
	case sourceOf(id) == SourceUser:
		f.node(id).Set(key, value)
	default:
		f.override(id).Set(key, value)
	}
	return nil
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
	return r.change(func(f *hooksFile) error {
		n := f.node(id)
		if n == nil {
			return r.notFound(id)
		}
		n.Remove()
		return nil
	})
}
