package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hooks/hooks/internal/config/layer"
	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/state/store"
)

// An OutageError is a failure of a [Store] that knows since when it has been failing.
// [Registry.Check] goes by that time. For any other error it goes by the first that it saw.
type OutageError struct {
	Since time.Time
	Err   error
}

func (e *OutageError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *OutageError) Unwrap() error { return e.Err }

// outages holds, by the name of a layer, when its store was first seen to fail.
type outages struct {
	mu    sync.Mutex
	since map[string]time.Time
}

// note takes what has just come of reading a store, and returns since when that has been failing.
func (o *outages) note(name string, err error, now time.Time) time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err == nil {
		delete(o.since, name)
		return time.Time{}
	}
	if known, ok := errors.AsType[*OutageError](err); ok && !known.Since.IsZero() {
		return known.Since
	}
	if o.since == nil {
		o.since = map[string]time.Time{}
	}
	o.since[name] = cmp.Or(o.since[name], now)
	return o.since[name]
}

// checkStores tries the host's stores, all at once, and reports whether the registry's own has answered.
func (r *Registry) checkStores(s *snapshot) (problems []Problem, reached bool) {
	ctx, cancel := store.WithPatience(context.Background())
	defer cancel()
	sources := slices.Concat([]layer.Source{{Store: r.store}}, r.layers)
	failures := make([]error, len(sources))
	var probes sync.WaitGroup
	for i, source := range sources {
		if store.IsLocal(source.Store) {
			continue
		}
		probes.Go(func() {
			failures[i] = hostcode.Call(func() error {
				_, err := store.Read(ctx, source.Store, store.Policy)
				return err
			})
		})
	}
	probes.Wait()

	now := r.now()
	for i, err := range failures {
		since := r.outages.note(sources[i].Name, err, now)
		if err == nil {
			continue
		}
		p := Problem{Blocks: i == 0 && s.keepsState()}
		subject, effect := "the store", "its last policy stays in force"
		if i > 0 {
			subject += " of the layer " + sources[i].Name
		} else if p.Blocks {
			effect += ", and calls that need a count, a mark or an answer are blocked"
		}
		p.Message = s.redactor.String(fmt.Sprintf("%s has been out of reach for %v, since %s; %s: %v",
			subject, max(now.Sub(since), 0).Round(time.Second), since.UTC().Format(time.RFC3339), effect, err))
		problems = append(problems, p)
	}
	return problems, failures[0] == nil
}

// keepsState reports whether some call may need more of the store than its policy.
func (s *snapshot) keepsState() bool { return s.counts() || s.approvals.on || s.memory.readers != nil }

// counts reports whether any rule has a limit.
func (s *snapshot) counts() bool {
	return slices.ContainsFunc(s.gates(), func(e *entry) bool { return e.policy != nil && e.policy.Counts() })
}
