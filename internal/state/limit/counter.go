package limit

import (
	"context"
	"errors"
	"slices"
	"time"
)

// A Counter puts one call to limits. Judging the call only reads. It is counted
// by [Counter.Commit], once it is certain to go ahead.
type Counter struct {
	Table *Table

	shards  map[string]*shard // as they were first read
	filled  []string          // the ids of the counts that other calls have filled since then
	pending []step
	counted []step
}

// A step is what the call does to one count.
type step struct {
	id    string
	limit *Limit
	call  Call
	past  bool      // as it was judged
	time  time.Time // at which it was counted
}

// Past reports whether the call is past the limit.
func (c *Counter) Past(ctx context.Context, l *Limit, call Call) (bool, error) {
	id, key := l.locate(call)
	past := false
	if call.Matches {
		c.Table.awaitRow(ctx, id)
		s, err := c.read(ctx, key)
		if err != nil {
			return false, err
		}
		now := c.Table.Now()
		past = slices.Contains(c.filled, id) || l.isPast(l.current(s, id, call, now), call, now)
	}
	// Two rules that differ only in their reasons share a count.
	if !slices.ContainsFunc(c.pending, func(s step) bool { return s.id == id }) {
		c.pending = append(c.pending, step{id: id, limit: l, call: call, past: past})
	}
	return past, nil
}

func (c *Counter) read(ctx context.Context, key string) (*shard, error) {
	if s := c.shards[key]; s != nil {
		return s, nil
	}
	s, err := c.Table.read(ctx, key)
	if err != nil {
		return nil, err
	}
	if c.shards == nil {
		c.shards = map[string]*shard{}
	}
	c.shards[key] = s
	return s, nil
}

// Forget drops what a gate has put to its limits, as it is about to judge again.
func (c *Counter) Forget(gate string) {
	c.pending = slices.DeleteFunc(c.pending, func(s step) bool { return s.call.Gate == gate })
}

// Pending reports whether a limit that decides is to count the call.
func (c *Counter) Pending() bool {
	return c != nil && slices.ContainsFunc(c.pending, func(s step) bool { return s.call.Matches && !s.limit.Shadow })
}

// ErrFilled means that other calls have reached a limit since this one was judged.
// Judged again, it is past that limit.
var ErrFilled = errors.New("the limit has been reached meanwhile")

// Commit counts the call against all its limits or, with an error, against none.
// It then names the gate whose limit it was.
func (c *Counter) Commit(ctx context.Context) (gate string, err error) {
	// What cannot stop the call comes last, so that it need not be undone.
	for _, binding := range []bool{true, false} {
		for _, s := range c.pending {
			if binding != (s.call.Matches && !s.limit.Shadow) {
				continue
			}
			err := c.count(ctx, s)
			if errors.Is(err, ErrFilled) {
				c.filled = append(c.filled, s.id)
			}
			if err != nil && binding {
				c.Undo(ctx)
				return s.call.Gate, err
			}
		}
	}
	return "", nil
}

func (c *Counter) count(ctx context.Context, s step) error {
	if !s.call.Matches {
		id, key := s.limit.locate(s.call)
		c.Table.endRow(ctx, id, key)
		return nil
	}
	s.time = c.Table.Now()
	added := false
	err := c.update(ctx, s, func(counts *shard, id string) error {
		current := s.limit.current(counts, id, s.call, s.time)
		past := s.limit.isPast(current, s.call, s.time)
		if past && !s.past {
			return ErrFilled
		}
		if s.limit.Sum != "" { // what was approved past the limit is spent all the same
			added = true
			counts.Counts[id] = s.limit.withAmount(current, s.call, s.time)
			return nil
		}
		added = !past
		counts.Counts[id] = s.limit.with(current, s.time)
		return nil
	})
	if err == nil && added {
		c.counted = append(c.counted, s)
	}
	return err
}

// Undo takes back a commit, for a call that is stopped after all. If that fails the
// call stays counted, which errs on the side of the limit.
func (c *Counter) Undo(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	for _, s := range c.counted {
		_ = c.update(ctx, s, func(counts *shard, id string) error {
			switch held := counts.Counts[id]; {
			case held == nil:
			case s.limit.Sum != "":
				held.subtract(s.call.Amount, s.limit.slot(s.time))
			case !s.limit.Same || held.Last == s.call.Digest:
				held.remove(s.time)
			}
			return nil
		})
	}
	c.counted = nil
}

// update edits the shard that holds the count of a step.
func (c *Counter) update(ctx context.Context, s step, edit func(counts *shard, id string) error) error {
	id, key := s.limit.locate(s.call)
	return c.Table.update(ctx, key, func(counts *shard) error { return edit(counts, id) })
}
