package postgres

import "sync"

// watchers knows who watches each tenant's policy, and which revision they were
// last told of. The zero value has none.
type watchers struct {
	calls callQueue

	mu       sync.Mutex // guards byTenant and all that it leads to
	byTenant map[string]*audience
}

// An audience is the watchers of one tenant.
type audience struct {
	revision  string
	callbacks map[*callback]struct{}
}

// unknown equals no revision, so the next poll calls the audience that has it.
const unknown = "?"

func (w *watchers) add(tenant string, changed func()) (stop func()) {
	c := &callback{f: changed}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byTenant == nil {
		w.byTenant = map[string]*audience{}
	}
	a := w.byTenant[tenant]
	if a == nil {
		a = &audience{revision: unknown, callbacks: map[*callback]struct{}{}}
		w.byTenant[tenant] = a
	}
	a.callbacks[c] = struct{}{}
	return func() {
		w.remove(tenant, c)
		c.stop()
	}
}

func (w *watchers) remove(tenant string, c *callback) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if a := w.byTenant[tenant]; a != nil {
		delete(a.callbacks, c)
		if len(a.callbacks) == 0 {
			delete(w.byTenant, tenant)
		}
	}
}

func (w *watchers) tenants() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	names := make([]string, 0, len(w.byTenant))
	for name := range w.byTenant {
		names = append(names, name)
	}
	return names
}

// changed calls the tenant's watchers.
func (w *watchers) changed(tenant, revision string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if a := w.byTenant[tenant]; a != nil {
		w.tell(a, revision)
	}
}

// found calls the tenant's watchers, unless they were told of that revision last.
func (w *watchers) found(tenant, revision string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if a := w.byTenant[tenant]; a != nil && a.revision != revision {
		w.tell(a, revision)
	}
}

// forget has the next poll call the tenant's watchers, whatever it finds.
func (w *watchers) forget(tenant string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if a := w.byTenant[tenant]; a != nil {
		a.revision = unknown
	}
}

// tell is called with w.mu held.
func (w *watchers) tell(a *audience, revision string) {
	a.revision = revision
	for c := range a.callbacks {
		w.calls.push(c)
	}
}
