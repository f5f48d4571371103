// Package approval has what approvals need beside the dispatch: tables of
// records that expire, and one prompt for equal asks.
package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/store"
)

// Version is that of the records that this program reads and writes.
const Version = 1

// MaxRecord is the size of the largest record.
const MaxRecord = 256 << 10

// minPrefix is how much of a key names a record. Less is too easily mistyped.
const minPrefix = 4

// A Table holds records in a store, each until it expires. In JSON a T is an
// object with a "version", an "expires" and a "key", by which people name it.
type Table[T any] struct {
	Store store.Store
	Dir   string // what its keys start with, such as "asks/"
	Name  string // of one record, for errors
	Max   int    // records; writers that race may each add one more
	Now   time.Time
}

// A Row is a record as it was read.
type Row[T any] struct {
	Value T

	key     string // in the store
	name    string // its "key"
	data    []byte
	expires time.Time
}

// read returns nil if there is no record, and an expired one like any other.
func (t Table[T]) read(ctx context.Context, key string) (*Row[T], error) {
	data, err := store.Read(ctx, t.Store, key)
	if data == nil || err != nil {
		return nil, err
	}
	var head struct {
		Version int       `json:"version"`
		Key     string    `json:"key"`
		Expires time.Time `json:"expires"`
	}
	row := &Row[T]{key: key, data: data}
	if err = json.Unmarshal(data, &head); err == nil && head.Version != Version {
		return nil, fmt.Errorf("%s has version %d, and this program reads version %d: upgrade it", key, head.Version, Version)
	}
	if row.name, row.expires = head.Key, head.Expires; err != nil || json.Unmarshal(data, &row.Value) != nil {
		return nil, fmt.Errorf("%s is damaged: delete it", key)
	}
	return row, nil
}

func (t Table[T]) live(row *Row[T]) bool { return row != nil && t.Now.Before(row.expires) }

// Get returns the record with that key, or nil if there is none or it has expired.
func (t Table[T]) Get(ctx context.Context, key string) (*Row[T], error) {
	row, err := t.read(ctx, t.Dir+key)
	if !t.live(row) {
		return nil, err
	}
	return row, nil
}

// Find returns the one record whose "key" starts with what a person has typed.
// If there is none, the error matches notFound.
func (t Table[T]) Find(ctx context.Context, typed string, notFound error) (*Row[T], error) {
	prefix := strings.ToLower(strings.TrimSpace(typed))
	if len(prefix) < minPrefix || strings.Trim(prefix, "0123456789abcdef") != "" {
		return nil, fmt.Errorf("%w: %.80q is not a key: give at least its first %d digits", notFound, typed, minPrefix)
	}
	rows, err := t.scan(ctx)
	rows = slices.DeleteFunc(rows, func(row *Row[T]) bool { return !strings.HasPrefix(row.name, prefix) })
	live := slices.DeleteFunc(slices.Clone(rows), func(row *Row[T]) bool { return !t.live(row) })
	switch {
	case len(live) == 1 && (err == nil || live[0].name == prefix):
		return live[0], nil
	case err != nil: // the one that was meant may be among those that cannot be read
		return nil, err
	case len(live) > 1:
		return nil, fmt.Errorf("%s is ambiguous, as %d keys start with it: give more of the key", prefix, len(live))
	case len(rows) > 0:
		return nil, fmt.Errorf("%w: the %s %s expired at %s", notFound, t.Name, prefix, rows[0].expires.Format(time.RFC3339))
	}
	return nil, fmt.Errorf("%w: no %s has the key %s", notFound, t.Name, prefix)
}

// scan returns the records that can be read, and an error for the others.
func (t Table[T]) scan(ctx context.Context) (rows []*Row[T], err error) {
	keys, err := t.Store.List(ctx, t.Dir)
	for _, key := range keys {
		row, bad := t.read(ctx, key)
		if err = errors.Join(err, bad); row != nil {
			rows = append(rows, row)
		}
	}
	return rows, err
}

// All returns the records that have not expired. Those that cannot be read are
// left out, and reported in the error beside the rest.
func (t Table[T]) All(ctx context.Context) (all []T, err error) {
	rows, err := t.scan(ctx)
	for _, row := range rows {
		if t.live(row) {
			all = append(all, row.Value)
		}
	}
	return all, err
}

// Take removes a record, and reports whether it was still as it had been read.
// Of several who try, one succeeds.
func (t Table[T]) Take(ctx context.Context, row *Row[T]) (bool, error) {
	return t.Store.Delete(ctx, row.key, row.data)
}

// Sweep removes what has expired, and returns the rest. It fails if that leaves
// no room for another record.
func (t Table[T]) Sweep(ctx context.Context) (live []T, err error) {
	keys, err := t.Store.List(ctx, t.Dir)
	left := len(keys)
	for _, key := range keys {
		switch row, _ := t.read(ctx, key); { // one that cannot be read stays, for All to report
		case t.live(row):
			live = append(live, row.Value)
		case row != nil:
			if gone, _ := t.Take(ctx, row); gone {
				left--
			}
		}
	}
	if left >= t.Max {
		err = fmt.Errorf("there are %d %ss already, which is the limit", left, t.Name)
	}
	return live, err
}

// Put saves a record, in place of any with that key.
func (t Table[T]) Put(ctx context.Context, key string, record T) error {
	data, err := rawjson.Marshal(record)
	if err != nil {
		return err
	}
	if len(data) > MaxRecord {
		return fmt.Errorf("the call takes more than %d KiB", MaxRecord>>10)
	}
	return store.Update(ctx, t.Store, t.Dir+key, func([]byte) ([]byte, error) { return []byte(data + "\n"), nil })
}
