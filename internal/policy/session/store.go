package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/batch"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/store"
)

const (
	// Dir is what the keys of sessions start with.
	Dir = "sessions/"

	// maxSwept bounds the old sessions that a new one looks at.
	maxSwept = 8
)

// A Store keeps the state of each session under a key of its own. Calls that wait for
// the same session share one read or one write.
type Store struct {
	Store store.Store
	Now   func() time.Time

	reads  batch.Reads[[]byte]
	writes batch.Group[Update, saved]

	// last spares decoding a state again: one session makes many calls, and few change it.
	last atomic.Pointer[decoded]
}

// A decoded is a stored state with what it says. It never changes.
type decoded struct {
	data  string
	state State
}

func keyOf(id string) string { return Dir + digest.Of(id) }

// Get returns the state of a session. For one that is new or has expired, that is empty.
func (s *Store) Get(ctx context.Context, id string) (*State, error) { return s.read(ctx, keyOf(id)) }

func (s *Store) read(ctx context.Context, key string) (*State, error) {
	data, err := s.fetch(ctx, key)
	if err != nil {
		return nil, err
	}
	return s.parse(key, data)
}

func (s *Store) fetch(ctx context.Context, key string) ([]byte, error) {
	if store.IsLocal(s.Store) { // there is no wait to bound or to share
		return store.Read(ctx, s.Store, key)
	}
	ctx, cancel := store.WithPatience(ctx)
	defer cancel()
	return s.reads.Do(ctx, key, func(ctx context.Context) ([]byte, error) {
		return store.Read(ctx, s.Store, key)
	})
}

// parse takes nil for a key that is absent.
func (s *Store) parse(key string, data []byte) (*State, error) {
	if data == nil {
		return &State{}, nil
	}
	state, err := s.decode(data)
	switch {
	case state.Version > version:
		return nil, fmt.Errorf("%s has version %d, and this program reads version %d: upgrade it",
			key, state.Version, version)
	case err != nil || state.Version != version || state.Expires.IsZero():
		return nil, fmt.Errorf("%s is damaged: start a new session, or have a person delete it", key)
	case !s.Now().Before(state.Expires):
		return &State{}, nil
	}
	return &state, nil
}

// decode returns a state that the caller may change.
func (s *Store) decode(data []byte) (State, error) {
	last := s.last.Load()
	if last == nil || last.data != string(data) {
		last = &decoded{data: string(data)}
		if err := json.Unmarshal(data, &last.state); err != nil {
			return last.state, err
		}
		s.last.Store(last)
	}
	state := last.state
	state.Marks = slices.Clone(state.Marks)
	state.Vouchers = slices.Clone(state.Vouchers)
	state.Asked = slices.Clone(state.Asked)
	return state, nil
}

// All returns the sessions that have not expired, and an error for each that cannot be read.
func (s *Store) All(ctx context.Context) (all []*State, problems []error) {
	keys, err := store.List(ctx, s.Store, Dir)
	if err != nil {
		return nil, []error{err}
	}
	for _, key := range keys {
		switch state, err := s.read(ctx, key); {
		case err != nil:
			problems = append(problems, err)
		case state.Version != 0:
			all = append(all, state)
		}
	}
	return all, problems
}

// ErrChanged means that another call has set or cleared a mark since this one was judged by it.
var ErrChanged = errors.New("the session has changed meanwhile")

// An Update is a change to one session.
type Update struct {
	ID     string
	Label  string // the id, masked
	Change Change
	// If holds marks, and whether each must be set. Where one differs, nothing is changed.
	If map[MarkID]bool
}

// Save makes an update in one step, and returns the change that takes it back. It writes
// nothing if the state is as it should be already.
func (s *Store) Save(ctx context.Context, u Update) (undo Change, err error) {
	key := keyOf(u.ID)
	state, err := s.read(ctx, key)
	if err != nil {
		return Change{}, err
	}
	isNew := state.Version == 0
	if _, changed, err := u.applyTo(state, s.Now()); err != nil || !changed {
		return Change{}, err
	}

	ctx, cancel := store.WithPatience(ctx)
	defer cancel()
	result, err := s.writes.Do(ctx, key, u, s.write)
	if err := cmp.Or(err, result.refusal); err != nil {
		return Change{}, err
	}
	if isNew {
		s.sweep(ctx, key)
	}
	return result.undo, nil
}

// A saved is what has come of an [Update].
type saved struct {
	undo    Change
	refusal error
}

// write makes updates of one session in one step.
func (s *Store) write(ctx context.Context, updates []Update) ([]saved, error) {
	key := keyOf(updates[0].ID)
	results := make([]saved, len(updates))
	return results, store.UpdateContended(ctx, s.Store, key, func(data []byte) ([]byte, error) {
		for i, u := range updates {
			data, results[i] = s.edit(key, data, u)
		}
		return data, nil
	})
}

// edit returns the value of a session's key after an update.
func (s *Store) edit(key string, old []byte, u Update) ([]byte, saved) {
	state, err := s.parse(key, old)
	if err != nil {
		return old, saved{refusal: err}
	}
	undo, changed, err := u.applyTo(state, s.Now())
	if err != nil || !changed {
		return old, saved{undo: undo, refusal: err}
	}
	data, err := rawjson.Marshal(state)
	if err != nil {
		return old, saved{refusal: err}
	}
	return []byte(data + "\n"), saved{undo: undo}
}

func (u *Update) applyTo(state *State, now time.Time) (undo Change, changed bool, err error) {
	for id, wasSet := range u.If {
		if isSet := state.Mark(id) != nil; isSet != wasSet {
			return Change{}, false, ErrChanged
		}
	}
	state.Version, state.ID = version, u.Label
	return state.apply(u.Change, now)
}

// sweep removes expired sessions among a few whose keys start as the new one's does. As
// each new session removes more than it adds, nobody has to sweep the whole.
func (s *Store) sweep(ctx context.Context, added string) {
	keys, _ := store.List(ctx, s.Store, added[:len(Dir)+2]) // or else a later sweep does
	rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	for _, key := range keys[:min(len(keys), maxSwept)] {
		if key == added {
			continue
		}
		data, _ := store.Read(ctx, s.Store, key)
		if state, err := s.parse(key, data); err == nil && data != nil && state.Version == 0 {
			_, _ = store.Replace(ctx, s.Store, key, data, nil)
		}
	}
}
