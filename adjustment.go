package hooks

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/hooks/hooks/internal/hookfile"
)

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

// SetEnabled switches a hook on or off, in hooks.json. A host: id is accepted
// even if only another process declares it.
func (r *Registry) SetEnabled(id string, on bool) error {
	return r.change(func(f *hookfile.File) error { return r.enable(f, id, on) })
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

func (r *Registry) enable(f *hookfile.File, id string, on bool) error {
	if h, err := r.settable(f, id); err != nil || h.Required && !on {
		return cmp.Or(err, errRequired(id))
	}
	f.SetEnabled(id, on)
	return nil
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
