package hooks

import (
	"context"
	"fmt"

	"github.com/hooks/hooks/internal/config/hookfile"
)

// An Adjustment is a change to one hook. A field that is nil stays as it is.
type Adjustment struct {
	ID      string
	Enabled *bool
	Order   *int
}

// AnyRevision makes [Registry.Adjust] and [Registry.Publish] change the policy whatever its revision.
const AnyRevision = "any"

// Adjust switches hooks on or off and moves them, in hooks.json. A host: id is
// accepted even if only another process declares it.
//
// It makes all of the changes or none, and none if the policy is no longer at that
// [Policy.Revision]: the error then matches [ErrStale]. No other process can write
// hooks.json between the check and the change.
func (r *Registry) Adjust(revision string, changes ...Adjustment) error {
	return r.AdjustContext(context.Background(), revision, changes...)
}

// AdjustContext is like [Registry.Adjust]. The audit trail names the [Scope.UserEmail]
// that ctx carries as the author.
func (r *Registry) AdjustContext(ctx context.Context, revision string, changes ...Adjustment) error {
	return r.change(ctx, func(f *hookfile.File) error {
		if !r.isAt(revision, f.Data) {
			return ErrStale
		}
		for _, change := range changes {
			if err := r.adjust(f, change); err != nil {
				return err
			}
		}
		return nil
	})
}

// SetEnabled is short for an [Registry.Adjust] that switches one hook, at any revision.
func (r *Registry) SetEnabled(id string, on bool) error {
	return r.Adjust(AnyRevision, Adjustment{ID: id, Enabled: &on})
}

// Reorder is short for an [Registry.Adjust] that gives hooks of one kind the orders
// 10, 20, 30 and so on, at any revision.
func (r *Registry) Reorder(kind Kind, ids ...string) error {
	kind, err := ParseKind(string(kind))
	if err != nil {
		return err
	}
	changes := make([]Adjustment, len(ids))
	known, given := r.load().byID, map[string]bool{}
	for i, id := range ids {
		if e := known[id]; e != nil && e.Kind != kind {
			return fmt.Errorf("%s is a %s hook, not %s", id, e.Kind, kind)
		}
		if given[id] {
			return fmt.Errorf("%s is given twice", id)
		}
		given[id] = true
		changes[i] = Adjustment{ID: id, Order: new(10 * (i + 1))}
	}
	return r.Adjust(AnyRevision, changes...)
}

func (r *Registry) adjust(f *hookfile.File, change Adjustment) error {
	id := change.ID
	enabled, order := change.Enabled, change.Order
	h, err := r.settable(f, id)
	switch {
	case err != nil:
		return err
	case h.Required && (order != nil || enabled != nil && !*enabled):
		return fmt.Errorf("%s is required by the host, and can be neither disabled nor moved", id)
	case order != nil && *order != int(int32(*order)):
		return fmt.Errorf("hook %s: the order %d is out of range", id, *order)
	}
	if enabled != nil {
		f.SetEnabled(id, *enabled)
	}
	if order != nil {
		f.SetOrder(id, *order)
	}
	return nil
}

// settable returns the hook with that id as f has it, or the zero Hook if only
// another host may declare it.
func (r *Registry) settable(f *hookfile.File, id string) (Hook, error) {
	switch h, e := f.Hook(id), r.load().byID[id]; {
	case e != nil && e.layer != "":
		return Hook{}, errLocked(e)
	case e != nil && e.parent != "" && e.kind.TakesTool:
		return Hook{}, fmt.Errorf(`%s follows %s: change that, or give its config "results": false`, id, e.parent)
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

func errLocked(e *entry) error {
	return fmt.Errorf("%s belongs to the layer %s, and can only be changed there", e.ID, e.layer)
}
