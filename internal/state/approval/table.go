// Package approval has what approvals need beside the dispatch: tables of
// records that expire, one prompt for equal asks, the room in which calls wait,
// and the editing of a masked call.
package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/store"
)

// The versions of a record. Each has the lowest that will do, so that a program of
// an earlier release reads what it can honour, and refuses the rest.
const (
	PlainVersion = 1
	Version      = 2 // has a requirement, edited arguments or an answer for a rule
)

// MaxRecord is the size of the largest record.
const MaxRecord = 256 << 10

// How much of a key names a record. Less is too easily mistyped, and no store has more.
const minPrefix, maxPrefix = 4, 64

// A Table holds records in a store, each until it expires. In JSON a T is an
// object with a "version", an "expires" and a "key", by which people name it.
type Table[T any] struct {
	Store store.Store
	Dir   string        // what its keys start with, such as "asks/"
	Only  func(*T) bool // if set, [Table.All] and [Find] pass over the other records
	Now   time.Time

	ByName bool // each record is stored under its "key"
}

// A Row is a record as it was read.
type Row[T any] struct {
	Value T

	store   store.Store
	key     string // in the store
	name    string // its "key"
	data    []byte
	expires time.Time
}

// read returns nil if there is no record, and an expired one like any other.
func (t Table[T]) read(ctx context.Context, key string) (*Row[T], error) {
	data, err := store.Read(ctx, t.Store, key)
	if err != nil {
		return nil, err
	}
	return t.parse(key, data)
}

func (t Table[T]) parse(key string, data []byte) (*Row[T], error) {
	if data == nil {
		return nil, nil
	}
	var head struct {
		Version int       `json:"version"`
		Key     string    `json:"key"`
		Expires time.Time `json:"expires"`
	}
	row := &Row[T]{store: t.Store, key: key, data: data}
	err := json.Unmarshal(data, &head)
	if head.Version > Version {
		return nil, fmt.Errorf("%s has version %d, and this program reads version %d: upgrade it",
			key, head.Version, Version)
	}
	isWhole := head.Version >= PlainVersion && head.Key != "" && !head.Expires.IsZero()
	if err != nil || !isWhole || json.Unmarshal(data, &row.Value) != nil {
		return nil, fmt.Errorf("%s is damaged: delete it", key)
	}
	row.name, row.expires = head.Key, head.Expires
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

// Find returns the rows of the one record whose "key" starts with what a person
// has typed. It can have a row in each of several tables. If there is none, the
// error matches notFound, and says that nothing called what has the key.
func Find[T any](ctx context.Context, typed, what string, notFound error, tables ...Table[T]) ([]*Row[T], error) {
	prefix := strings.ToLower(strings.TrimSpace(typed))
	if len(prefix) < minPrefix || len(prefix) > maxPrefix || strings.Trim(prefix, "0123456789abcdef") != "" {
		return nil, fmt.Errorf("%w: %.80q is not a key: give at least its first %d digits", notFound, typed, minPrefix)
	}
	var live []*Row[T]
	var expired *Row[T]
	var unread error
	names := map[string]bool{}
	for _, t := range tables {
		rows, err := t.scan(ctx, prefix)
		unread = errors.Join(unread, err)
		for _, row := range rows {
			switch {
			case !strings.HasPrefix(row.name, prefix) || t.Only != nil && !t.Only(&row.Value):
			case t.live(row):
				live = append(live, row)
				names[row.name] = true
			default:
				expired = row
			}
		}
	}
	switch {
	case len(names) == 1 && (unread == nil || names[prefix]):
		return live, nil
	case unread != nil: // the one that was meant may be among those that cannot be read
		return nil, unread
	case len(names) > 1:
		return nil, fmt.Errorf("%s is ambiguous, as %d keys start with it: give more of the key", prefix, len(names))
	case expired != nil:
		return nil, fmt.Errorf("%w: the %s %s expired at %s",
			notFound, what, prefix, expired.expires.Format(time.RFC3339))
	}
	return nil, fmt.Errorf("%w: no %s has the key %s", notFound, what, prefix)
}

// scan returns the records that can be read, and an error for the others. It may
// leave out those whose names do not start with prefix.
func (t Table[T]) scan(ctx context.Context, prefix string) (rows []*Row[T], err error) {
	if !t.ByName {
		prefix = ""
	}
	keys, err := store.List(ctx, t.Store, t.Dir+prefix)
	for _, key := range keys {
		row, bad := t.read(ctx, key)
		err = errors.Join(err, bad)
		if row != nil {
			rows = append(rows, row)
		}
	}
	return rows, err
}

// All returns the records that have not expired. Those that cannot be read are
// left out, and reported in the error beside the rest.
func (t Table[T]) All(ctx context.Context) (all []T, err error) {
	rows, err := t.scan(ctx, "")
	for _, row := range rows {
		if t.live(row) && (t.Only == nil || t.Only(&row.Value)) {
			all = append(all, row.Value)
		}
	}
	return all, err
}

// Sweep removes what has expired. It returns the rest, and how many records cannot
// be read: those stay, for [Table.All] to report.
func (t Table[T]) Sweep(ctx context.Context) (live []*Row[T], unread int, err error) {
	keys, err := store.List(ctx, t.Store, t.Dir)
	for _, key := range keys {
		switch row, bad := t.read(ctx, key); {
		case bad != nil:
			unread++
		case t.live(row):
			live = append(live, row)
		case row != nil:
			_, _ = row.Take(ctx) // or else the next sweep does
		}
	}
	return live, unread, err
}

// Add saves a record, unless one with that key can be read and has not expired. It
// returns the one that is there then.
func (t Table[T]) Add(ctx context.Context, key string, record T) (row *Row[T], added bool, err error) {
	data, err := encode(record)
	if err != nil {
		return nil, false, err
	}
	if len(data) > MaxRecord {
		return nil, false, fmt.Errorf("the call takes more than %d KiB", MaxRecord>>10)
	}
	key = t.Dir + key
	err = store.Update(ctx, t.Store, key, func(old []byte) (_ []byte, err error) {
		row, _ = t.parse(key, old)
		added = !t.live(row)
		if !added {
			return old, nil
		}
		row, err = t.parse(key, data)
		return data, err
	})
	if err != nil {
		return nil, false, err
	}
	return row, added, nil
}

// Put saves a record, in place of any with that key.
func (t Table[T]) Put(ctx context.Context, key string, record T) error {
	data, err := encode(record)
	if err != nil {
		return err
	}
	return store.Update(ctx, t.Store, t.Dir+key, func([]byte) ([]byte, error) { return data, nil })
}

func encode[T any](record T) ([]byte, error) {
	data, err := rawjson.Marshal(record)
	return []byte(data + "\n"), err
}

// Take removes the record, and reports whether it was still as it had been read.
// Of several who try, one succeeds.
func (row *Row[T]) Take(ctx context.Context) (bool, error) {
	return store.Replace(ctx, row.store, row.key, row.data, nil)
}

// Restore puts back a record that was taken, in place of any with its key.
func (row *Row[T]) Restore(ctx context.Context) error {
	return store.Update(ctx, row.store, row.key, func([]byte) ([]byte, error) { return row.data, nil })
}

// Change is like [Row.Take], but leaves another record in its place.
func (row *Row[T]) Change(ctx context.Context, record T) (bool, error) {
	data, err := encode(record)
	if err != nil {
		return false, err
	}
	changed, err := store.Replace(ctx, row.store, row.key, row.data, data)
	if changed {
		row.Value, row.data = record, data
	}
	return changed, err
}

// Rows are records that are taken together.
type Rows[T any] []*Row[T]

// Take removes all the records or none, as [Row.Take] does one.
func (rows Rows[T]) Take(ctx context.Context) (bool, error) {
	for i, row := range rows {
		if taken, err := row.Take(ctx); !taken {
			return false, errors.Join(err, rows[:i].Restore(ctx))
		}
	}
	return true, nil
}

// Restore puts back records that were taken.
func (rows Rows[T]) Restore(ctx context.Context) (err error) {
	for _, row := range rows {
		err = errors.Join(err, row.Restore(ctx))
	}
	return err
}
