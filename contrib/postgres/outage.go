package postgres

import (
	"sync/atomic"
	"time"

	"github.com/hooks/hooks"
)

// An outage knows since when the database has not answered. The listener's poll keeps it
// current while no call needs the database.
type outage struct{ since atomic.Pointer[time.Time] }

func (o *outage) end() { o.since.Store(nil) }

// failed notes that a request from that time was not answered, and returns its error with the start of the outage.
func (o *outage) failed(at time.Time, err error) error {
	o.since.CompareAndSwap(nil, new(at))
	if since := o.since.Load(); since != nil {
		at = *since
	}
	return &hooks.OutageError{Since: at, Err: err}
}
