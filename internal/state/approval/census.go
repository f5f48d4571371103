package approval

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hooks/hooks/internal/state/store"
)

// Bounds on what a looping agent can leave in the store.
const (
	maxAsks        = 2000
	maxSessionAsks = 50 // that no call is waiting for
)

// A Census holds a table of asks to its bounds, and removes those that have expired. It
// remembers the asks that it has read, so that to add one it need not read them all again.
// The zero value is ready. It serves one table.
type Census struct {
	start    sync.Once
	turn     chan struct{} // full while an ask is being added
	listings atomic.Int64  // how many have begun

	// These belong to whoever has the turn.
	listed int64              // the last listing that was completed
	open   map[string]openAsk // by the key in the store
}

// An openAsk is what counts of an ask with no answer. One that cannot be read is the zero value.
type openAsk struct {
	SessionID  string    `json:"session_id"`
	Expires    time.Time `json:"expires"`
	WaitsUntil time.Time `json:"waits_until"`
	Answer     *struct{} `json:"answer"`
}

// Admit adds an ask to the table, if there is room for it, as [Table.Add] does.
func (t Table[T]) Admit(ctx context.Context, c *Census, key string, ask T) (row *Row[T], added bool, err error) {
	data, err := encode(ask)
	if err != nil {
		return nil, false, err
	}
	var next openAsk
	if err := json.Unmarshal(data, &next); err != nil {
		return nil, false, err
	}

	// One at a time, or all that come at once would find room. They do share a listing.
	before := c.listings.Load()
	c.start.Do(func() { c.turn = make(chan struct{}, 1) })
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, false, context.Cause(ctx)
	}
	knewNone := len(c.open) == 0
	if c.listed <= before {
		err = t.count(ctx, c)
	}
	if err == nil && !knewNone && c.refusal(t.Dir+key, next, t.Now) != nil {
		c.open = nil // some may have been answered
		err = t.count(ctx, c)
	}
	if err == nil {
		err = c.refusal(t.Dir+key, next, t.Now)
	}
	if err != nil {
		return nil, false, err
	}
	row, added, err = t.Add(ctx, key, ask)
	if added {
		c.open[row.key] = next
	}
	return row, added, err
}

// count brings the census up to date.
func (t Table[T]) count(ctx context.Context, c *Census) error {
	listing := c.listings.Add(1)
	c.listed = 0
	keys, err := store.List(ctx, t.Store, t.Dir)
	if err != nil {
		return err
	}
	open := make(map[string]openAsk, len(keys))
	for _, key := range keys {
		if known := c.open[key]; t.Now.Before(known.Expires) {
			open[key] = known
			continue
		}
		var ask openAsk
		switch row, err := t.read(ctx, key); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			open[key] = ask
		case row == nil:
		case !t.live(row):
			_, _ = row.Take(ctx) // or else the next count does
		case json.Unmarshal(row.data, &ask) == nil && ask.Answer == nil:
			open[key] = ask
		}
	}
	c.open, c.listed = open, listing
	return nil
}

// refusal returns why there is no room for an ask, or nil.
func (c *Census) refusal(key string, next openAsk, now time.Time) error {
	if _, isThere := c.open[key]; isThere {
		return nil
	}
	if len(c.open) >= maxAsks {
		return fmt.Errorf("there are %d waiting asks already, which is the limit", len(c.open))
	}
	inSession := 0
	for _, other := range c.open {
		if next.SessionID != "" && other.SessionID == next.SessionID && !now.Before(other.WaitsUntil) {
			inSession++
		}
	}
	if inSession >= maxSessionAsks {
		return fmt.Errorf("%d asks of this session wait already, which is the limit", inSession)
	}
	return nil
}
