package limit

import (
	"context"
	"time"

	"github.com/hooks/hooks/internal/store"
)

// patience bounds the wait for a store, after which the rule is in doubt.
const patience = 10 * time.Second

// A Counter puts one call to limits. However often the call is judged, as after a
// rewrite, each limit counts it once.
type Counter struct {
	Store store.Store
	Time  time.Time
	Peek  bool // nothing is counted

	past map[*Limit]bool
}

// Past counts the call, unless it is past the limit, and reports whether it is.
func (c *Counter) Past(ctx context.Context, l *Limit, call Call) (past bool, err error) {
	if past, counted := c.past[l]; counted {
		return past, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	id, key := l.locate(call)
	add := func(old []byte) (data []byte, err error) {
		data, past, err = l.add(key, old, id, call, c.Time)
		return data, err
	}
	if !c.Peek {
		err = store.Update(ctx, c.Store, key, add)
	} else if old, failed := store.Read(ctx, c.Store, key); failed != nil {
		err = failed
	} else {
		_, err = add(old)
	}
	if err == nil && call.Matches {
		if c.past == nil {
			c.past = map[*Limit]bool{}
		}
		c.past[l] = past
	}
	return past, err
}
