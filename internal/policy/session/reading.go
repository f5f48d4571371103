package session

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A Reading is the state of a session as one call is judged on it. That is read when a
// rule first needs it, and only once. It is safe for concurrent use.
type Reading struct {
	Store *Store
	ID    string

	mu    sync.Mutex
	state *State
	err   error
	seen  map[MarkID]bool // whether each mark that was asked for is set
}

// load needs the lock to be held.
func (r *Reading) load(ctx context.Context) error {
	if r.state == nil && r.err == nil {
		r.state, r.err = r.Store.Get(ctx, r.ID)
	}
	return r.err
}

// Mark returns the mark if it is set, or else nil.
func (r *Reading) Mark(ctx context.Context, id MarkID) (*Mark, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	if r.seen == nil {
		r.seen = map[MarkID]bool{}
	}
	mark := r.state.Mark(id)
	r.seen[id] = mark != nil
	return mark, nil
}

// Seen returns the marks that the verdict rests on, as in [Update.If].
func (r *Reading) Seen() map[MarkID]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.seen)
}

// A Target is who or what a call is aimed at.
type Target struct {
	Text  string
	IsURL bool // or a host
}

// IsKnown reports whether no part of the target waits for a variable to be filled in.
func (t Target) IsKnown() bool { return !strings.ContainsAny(t.Text, shell.Variables) }

// vouchedBy returns the texts of which any one vouches for the target.
func (t Target) vouchedBy() (texts []string) {
	if a, ok := parseAddress(t.Text); ok && t.IsURL {
		texts = a.covering()
	}
	_, word, _ := trimPunctuation(t.Text)
	isMisread := t.IsURL && isFileName(word) || !t.IsURL && hidesMailbox(t.Text)
	if t.IsKnown() && !isMisread {
		texts = append(texts, t.Text)
	}
	return texts
}

// Vouches reports whether the session vouches for a target, as far as a layer is concerned.
func (r *Reading) Vouches(ctx context.Context, layer string, t Target) (bool, error) {
	if r.ID == "" { // all who have no id share it
		return false, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.load(ctx); err != nil {
		return false, err
	}
	return slices.ContainsFunc(t.vouchedBy(), func(text string) bool {
		return r.state.vouches(digester(r.ID), layer, text)
	}), nil
}
