package hooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/config/layer"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/state/store"
)

// A PolicyError says why a policy is not fit to be stored.
type PolicyError struct {
	Problems []Problem
}

func (e *PolicyError) Error() string {
	messages := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		messages[i] = p.Message
		if p.HookID != "" {
			messages[i] = p.HookID + ": " + p.Message
		}
	}
	return "the policy is not valid: " + strings.Join(messages, "; ")
}

// Publish replaces the registry's own policy with text, byte for byte, if [Registry.Validate]
// accepts it. It stores nothing if the policy, or a layer above it, is no longer at that
// [Policy.Revision]: the error then matches [ErrStale]. With [AnyRevision] it replaces
// whatever is there, even a policy that cannot be read.
//
// To publish a layer that many tenants share, open a registry on the layer's own store.
// The audit trail names the [Scope.UserEmail] that ctx carries as the author.
func (r *Registry) Publish(ctx context.Context, revision, text string) error {
	// The revision may come from a replica that is ahead of this one. If the policy
	// cannot be read, the checks below fail too, or the text is about to mend it.
	_ = r.Reload()
	if err := r.Validate(text); err != nil {
		return err
	}
	return r.save(ctx, func(old []byte) ([]byte, error) {
		if !r.isAt(revision, old) {
			return nil, ErrStale
		}
		return []byte(text), nil
	})
}

// isAt reports whether the policy, whose stored text is given, has that revision. The caller holds r.mu.
func (r *Registry) isAt(revision string, stored []byte) bool {
	return revision == AnyRevision || revision == r.stack.Revision() && bytes.Equal(stored, r.stack.Own().Data)
}

// Validate tries text as the registry's own policy, under its layers and with its options,
// admissions and runners. It stores nothing and runs no hook.
//
// The error is a [*PolicyError] if the text cannot be read, or if [Registry.Check] would
// find a problem that it does not find now. A note is no such problem, and neither is a
// hook that waits for its runner and blocks nothing meanwhile.
func (r *Registry) Validate(text string) error { return r.validate(text, r.layers) }

// ValidateLayer is like [Registry.Validate], for text in the place of the layer that
// [WithLayer] has given that name. It shows what a new floor would do to one tenant.
func (r *Registry) ValidateLayer(name, text string) error {
	layers := slices.Clone(r.layers)
	i := slices.IndexFunc(layers, func(l layer.Source) bool { return l.Name == name })
	if i < 0 {
		return fmt.Errorf("the registry has no layer named %.80q", name)
	}
	layers[i].Store = draftStore{Store: &store.Memory{}, path: store.PathOf(layers[i].Store), policy: text}
	own := r.Policy().Text
	if strings.TrimSpace(own) == "" {
		own = "{}"
	}
	return r.validate(own, layers)
}

// A draftStore has a policy that is only being tried, in the place of the file at path.
type draftStore struct {
	Store
	path, policy string
}

func (s draftStore) Path() string { return s.path }

func (s draftStore) Get(context.Context, string) ([]byte, error) { return []byte(s.policy), nil }

func (r *Registry) validate(text string, layers []layer.Source) error {
	draft, err := r.draft(layers)
	if err != nil {
		return err
	}
	defer draft.Close() // it has no run log to save, so this cannot fail

	if err := draft.loadDraft(text); store.IsOutage(err) {
		return fmt.Errorf("the policy cannot be validated: %w", err)
	} else if err != nil {
		return &PolicyError{Problems: []Problem{{Message: r.Redact(err.Error()), Blocks: true}}}
	}
	problems := slices.DeleteFunc(draft.Check(), func(p Problem) bool { return p.Note || p.NeedsHost && !p.Blocks })
	if len(problems) > 0 {
		known := r.Check()
		problems = slices.DeleteFunc(problems, func(p Problem) bool { return slices.Contains(known, p) })
	}
	if len(problems) > 0 {
		return &PolicyError{Problems: problems}
	}
	return nil
}

// draft returns a registry with r's settings and host's hooks, no policy yet, and no state.
func (r *Registry) draft(layers []layer.Source) (*Registry, error) {
	draft := newRegistry(&store.Memory{})
	err := r.locked(func() error {
		draft.settings = r.settings
		draft.hosted = maps.Clone(r.hosted)
		draft.bound = maps.Clone(r.bound)
		return nil
	})
	if err != nil {
		return nil, err
	}
	draft.path = r.path
	draft.layers = layers
	draft.logger = nil
	draft.requireFile = true // a blank text is more likely lost than meant
	draft.start()
	draft.logDir = r.logDir // only now, so that the run log stays in memory
	draft.records = r.records
	return draft, nil
}

func (r *Registry) loadDraft(text string) error {
	if len(text) > safefile.MaxSize {
		return fmt.Errorf("the hooks would take more than %d MiB", safefile.MaxSize>>20)
	}
	if text == "" {
		return errors.New("the text is empty: write {} to have no hooks")
	}
	return r.locked(func() error {
		f, err := r.parse([]byte(text))
		if err != nil {
			return err
		}
		return r.publish(f, nil)
	})
}
