package limit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/state/batch"
	"github.com/hooks/hooks/internal/state/store"
)

// A Table is the counts and sums in one store. Calls that wait for the same shard share
// one read or one write, and the shard is parsed once for them all.
type Table struct {
	Store store.Store
	Now   func() time.Time

	reads  batch.Reads[*shard]
	writes batch.Group[edit, error]

	mu     sync.Mutex
	ending map[string]chan struct{} // by the id of a row; closed when it has been ended
}

// An edit changes a shard, or refuses to and leaves it alone. It may be called again, on
// any goroutine.
type edit func(*shard) error

// read returns a shard that the caller must not change.
func (t *Table) read(ctx context.Context, key string) (*shard, error) {
	ctx, cancel := store.WithPatience(ctx)
	defer cancel()
	return t.reads.Do(ctx, key, func(ctx context.Context) (*shard, error) { return readShard(ctx, t.Store, key) })
}

func (t *Table) update(ctx context.Context, key string, e edit) error {
	ctx, cancel := store.WithPatience(ctx)
	defer cancel()
	refusal, err := t.writes.Do(ctx, key, e, func(ctx context.Context, edits []edit) ([]error, error) {
		refusals := make([]error, len(edits))
		return refusals, store.UpdateContended(ctx, t.Store, key, func(old []byte) ([]byte, error) {
			return t.apply(key, old, edits, refusals)
		})
	})
	if err != nil {
		return err
	}
	return refusal
}

// apply returns the value of a shard after some edits, and fills in why any was not made.
func (t *Table) apply(key string, old []byte, edits []edit, refusals []error) ([]byte, error) {
	s, err := parseShard(key, old)
	if err != nil {
		return nil, err
	}
	for i, e := range edits {
		refusals[i] = e(s)
	}
	if !slices.Contains(refusals, nil) {
		return old, nil
	}
	s.dropExpired(t.Now())
	data, err := s.encode()
	if err != nil || len(data) <= max(maxShard, len(old)) {
		return data, err
	}
	if len(edits) == 1 {
		refusals[0] = fmt.Errorf("%s is full, as too many sessions have counts", key)
		return old, nil
	}
	half := len(edits) / 2 // some of them may fit
	data, err = t.apply(key, old, edits[:half], refusals[:half])
	if err != nil {
		return nil, err
	}
	return t.apply(key, data, edits[half:], refusals[half:])
}

// endRow ends a row of identical calls. The limit is not about the call that does so, and
// that call does not wait for a store which may be slow. If this fails the row goes on,
// which errs on the side of the limit.
func (t *Table) endRow(ctx context.Context, id, key string) {
	if store.IsLocal(t.Store) {
		_ = t.remove(ctx, id, key)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ending[id] != nil {
		return
	}
	if t.ending == nil {
		t.ending = map[string]chan struct{}{}
	}
	t.ending[id] = make(chan struct{})
	go func() {
		_ = hostcode.Call(func() error { return t.remove(context.WithoutCancel(ctx), id, key) })
		t.mu.Lock()
		defer t.mu.Unlock()
		close(t.ending[id])
		delete(t.ending, id)
	}()
}

func (t *Table) remove(ctx context.Context, id, key string) error {
	if s, err := t.read(ctx, key); err != nil || s.Counts[id] == nil {
		return err
	}
	return t.update(ctx, key, func(s *shard) error {
		delete(s.Counts, id)
		return nil
	})
}

// awaitRow waits until the row has been ended, if that is under way.
func (t *Table) awaitRow(ctx context.Context, id string) {
	t.mu.Lock()
	ended := t.ending[id]
	t.mu.Unlock()
	if ended == nil {
		return
	}
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

// Wait waits for the rows that are being ended, while ctx lasts.
func (t *Table) Wait(ctx context.Context) {
	t.mu.Lock()
	ids := slices.Collect(maps.Keys(t.ending))
	t.mu.Unlock()
	for _, id := range ids {
		t.awaitRow(ctx, id)
	}
}
