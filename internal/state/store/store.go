// Package store has the two stores that come with the library, and the one way
// to change a value in any store.
package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"time"
)

// Policy is the key of hooks.json.
const Policy = "hooks.json"

// Asks is what the keys of kept asks start with.
const Asks = "asks/"

// A Store has the methods of the root package's, which says what they owe.
type Store interface {
	Get(ctx context.Context, key string) ([]byte, error)
	Swap(ctx context.Context, key string, old, value []byte) (bool, error)
	List(ctx context.Context, prefix string) ([]string, error)
	Delete(ctx context.Context, key string, old []byte) (bool, error)
}

// Read is Get with nil for a key that is absent.
func Read(ctx context.Context, s Store, key string) ([]byte, error) {
	value, err := s.Get(ctx, key)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && value == nil:
		return []byte{}, nil
	}
	return value, failure(s, err)
}

// List returns the keys of s that start with prefix.
func List(ctx context.Context, s Store, prefix string) ([]string, error) {
	keys, err := s.List(ctx, prefix)
	return keys, failure(s, err)
}

// Replace sets a key, or for a nil value removes it, if its value is now old. It
// reports whether it did.
func Replace(ctx context.Context, s Store, key string, old, value []byte) (done bool, err error) {
	if value == nil {
		done, err = s.Delete(ctx, key, old)
	} else {
		done, err = s.Swap(ctx, key, old, value)
	}
	return done, failure(s, err)
}

// PathOf returns the file that holds the policy of s, or "".
func PathOf(s Store) string {
	if f, ok := s.(interface{ Path() string }); ok {
		return f.Path()
	}
	return ""
}

// HomeOf returns the directory for the logs of a store that has a file.
func HomeOf(s Store) string {
	if f, ok := s.(*Files); ok {
		return f.home
	}
	return filepath.Dir(PathOf(s))
}

// An Edit returns the successor of a value. Nil stands for an absent key, in
// both places. It may be called again if another writer came first.
type Edit func(old []byte) ([]byte, error)

// A SaveError is the failure of a store, as opposed to that of an [Edit].
type SaveError struct{ Err error }

func (e SaveError) Error() string { return e.Err.Error() }
func (e SaveError) Unwrap() error { return e.Err }

// Update changes a value in one step, whatever other writers do meanwhile. It
// tries for as long as ctx lasts.
func Update(ctx context.Context, s Store, key string, edit Edit) error {
	if files, ok := s.(*Files); ok {
		return files.update(ctx, key, edit) // a lock spares it the retries
	}
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		old, err := Read(ctx, s, key)
		if err != nil {
			return SaveError{err}
		}
		value, err := edit(old)
		if err != nil || same(old, value) {
			return err
		}
		done, err := Replace(ctx, s, key, old, value)
		if err != nil {
			return SaveError{err}
		} else if done {
			return nil
		}
		select {
		case <-time.After(rand.N(pause)):
		case <-ctx.Done():
			return SaveError{fmt.Errorf("other writers kept coming first: %w", context.Cause(ctx))}
		}
	}
}

// UpdateContended is [Update] for a key that many write at once. In a store that can lock
// it, the writers take turns instead of trying again.
func UpdateContended(ctx context.Context, s Store, key string, edit Edit) error {
	locker, ok := s.(updater)
	if !ok {
		return Update(ctx, s, key, edit)
	}
	var refusal error
	err := locker.Update(ctx, key, func(old []byte) (value []byte, _ error) {
		value, refusal = edit(old)
		return value, refusal
	})
	if refusal == nil && err != nil {
		return SaveError{failure(s, err)}
	}
	return refusal
}

// An updater has the method of the root package's UpdateStore.
type updater interface {
	Update(ctx context.Context, key string, edit func(old []byte) ([]byte, error)) error
}

// patience bounds each wait of a call for a store.
const patience = 10 * time.Second

var errImpatient = fmt.Errorf("the store has not answered within %v: %w", patience, context.DeadlineExceeded)

// WithPatience returns the context for one wait of a call for a store.
func WithPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, patience, errImpatient)
}

// IsLocal reports whether s is one of this package, and so is behind no network.
func IsLocal(s Store) bool {
	switch s.(type) {
	case *Files, *Memory:
		return true
	}
	return false
}

// same tells an empty value from an absent one.
func same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }
