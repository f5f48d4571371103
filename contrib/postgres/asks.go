package postgres

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
)

const (
	askPrefix  = "asks/"
	askChannel = "hooks_asks"

	// announceAsk ends a statement that changes an ask. As with a policy, the payload is only a hint.
	announceAsk = ` RETURNING pg_notify('` + askChannel + `', key || ' ' || tenant)`
)

// WatchAsks makes a tenant a [hooks.AskWatchStore]. It shares the connection on which the DB listens and polls.
func (t *tenant) WatchAsks(changed func(key string)) (stop func()) {
	if t.check(policyKey) != nil {
		return func() {} // the name would fail the poll for all, and has no asks
	}
	return t.db.askWatchers.add(t.name, changed)
}

// pollAsks reads the revision of every ask of the tenants that have calls waiting.
func (db *DB) pollAsks(conn connection) error {
	tenants := db.askWatchers.tenants()
	if len(tenants) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(db.life, db.timeout)
	defer cancel()
	found := map[string]revisions{}
	for _, name := range tenants {
		found[name] = revisions{}
	}
	rows, _ := conn.Query(ctx, `
		SELECT tenant, key, `+revision+` FROM hooks_store
		WHERE tenant = ANY($1::text[]) AND key >= $2 AND starts_with(key, $2)`, tenants, askPrefix)
	var name, key, rev string
	_, err := pgx.ForEachRow(rows, []any{&name, &key, &rev}, func() error {
		found[name][key] = rev
		return nil
	})
	if err == nil {
		db.askWatchers.found(found)
	}
	return err
}

// revisions holds those of a tenant's asks, by key.
type revisions map[string]string

// askWatchers knows who watches each tenant's asks, and how the last poll found those.
// The zero value has none.
type askWatchers struct {
	mu       sync.Mutex // is held while a watcher is called, which returns at once
	byTenant map[string]*askAudience
}

type askAudience struct {
	known     revisions // nil until the first poll
	callbacks map[*func(key string)]struct{}
}

func (w *askWatchers) add(tenant string, changed func(key string)) (stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byTenant == nil {
		w.byTenant = map[string]*askAudience{}
	}
	a := w.byTenant[tenant]
	if a == nil {
		a = &askAudience{callbacks: map[*func(string)]struct{}{}}
		w.byTenant[tenant] = a
	}
	a.callbacks[&changed] = struct{}{}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(a.callbacks, &changed)
		if len(a.callbacks) == 0 && w.byTenant[tenant] == a {
			delete(w.byTenant, tenant)
		}
	}
}

func (w *askWatchers) tenants() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.byTenant))
}

// changed passes a notification on.
func (w *askWatchers) changed(tenant, key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if a := w.byTenant[tenant]; a != nil {
		a.tell(key)
	}
}

// read notes that a key was there. If it is a new ask, the next poll might never know that it had been.
func (w *askWatchers) read(tenant, key string) {
	if !strings.HasPrefix(key, askPrefix) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if a := w.byTenant[tenant]; a != nil && a.known != nil && a.known[key] == "" {
		a.known[key] = unknown
	}
}

// found reports all that differs from the poll before.
func (w *askWatchers) found(byTenant map[string]revisions) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, now := range byTenant {
		if a := w.byTenant[name]; a != nil {
			a.update(now)
		}
	}
}

func (a *askAudience) update(now revisions) {
	before := a.known
	a.known = now
	if before == nil {
		a.tell("")
		return
	}
	for key, rev := range now {
		if before[key] != rev {
			a.tell(key)
		}
	}
	for key := range before {
		if now[key] == "" {
			a.tell(key)
		}
	}
}

func (a *askAudience) tell(key string) {
	for changed := range a.callbacks {
		(*changed)(key)
	}
}
