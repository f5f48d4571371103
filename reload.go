package hooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/config/layer"
	"github.com/hooks/hooks/internal/state/store"
)

// Reload reads hooks.json again, and every layer above it, each on its own. If the
// file has become invalid, empty or missing, or a store cannot be reached, that layer
// stays as it was: the error says why, and so does [Registry.Check]. If a higher
// layer is missing or broken, the gates block too, until a Reload finds it whole.
func (r *Registry) Reload() error {
	empty := false
	err := r.locked(func() error {
		f, err := r.readOwn()
		switch {
		case err != nil && r.stack == nil:
			return err
		case err != nil:
			return r.publish(r.stack.Own().File, err)
		}
		empty = f.Data != nil && f.Blank() && (r.stack == nil || f != r.stack.Own().File)
		return r.publish(f, nil)
	})
	if empty {
		r.warn(cmp.Or(r.path, "the policy")+" is empty, so there are no hooks", nil)
	}
	return err
}

// readOwn reads the registry's own policy. What has not changed is not parsed again.
func (r *Registry) readOwn() (*hookfile.File, error) {
	ctx, cancel := context.WithTimeout(context.Background(), storePatience)
	defer cancel()
	data, err := store.Read(ctx, r.store, store.Policy)
	r.outages.note("", err, r.now())
	if err != nil {
		return nil, err
	}
	if r.stack != nil && data != nil && bytes.Equal(data, r.stack.Own().Data) {
		return r.stack.Own().File, nil
	}
	return r.parse(data)
}

// publish makes f the registry's own policy, under the layers as they are now. If f
// is only the last that could be read, unread says why. The caller holds r.mu.
func (r *Registry) publish(f *hookfile.File, unread error) error {
	own := layer.Layer{File: f, Path: r.path, Dir: r.dir}
	stack, err := layer.Load(context.Background(), r.layers, own, r.declared(), r.stack)
	if err != nil {
		stack = r.stack
	} else {
		err = stack.Broken()
	}
	for _, l := range stack {
		if l.Chosen {
			r.outages.note(l.Name, l.Unreachable, r.now())
		}
	}
	stale := stack.Unreachable()
	if unread != nil {
		stale = append(stale, unread)
	}

	// The gates block before any layer changes, and until all have.
	if err != nil {
		r.setHealth(&BlockedError{
			HookID: "layers",
			Reason: store.Conceal(err).Error(),
			why:    ErrNoVerdict,
			cause:  err,
		}, stale)
	}
	changed := !stack.Equal(r.stack)
	r.stack = stack
	if changed {
		r.rebuild()
	}
	if err == nil {
		r.setHealth(nil, stale)
	}
	return errors.Join(err, errors.Join(stale...))
}

// setHealth publishes what is wrong with the layers.
func (r *Registry) setHealth(broken *BlockedError, stale []error) {
	s := *r.load()
	s.broken, s.stale = broken, stale
	s.seesAll = broken != nil || s.audit != nil || r.recorders != nil || s.memory.readers != nil
	r.snap.Store(&s)
}

// watchStores has the registry follow the stores that report their changes.
func (r *Registry) watchStores() {
	var stops []func()
	for _, source := range append([]layer.Source{{Store: r.store}}, r.layers...) {
		if s, ok := source.Store.(WatchStore); ok {
			stops = append(stops, s.Watch(r.follow))
		}
	}
	r.unwatch = func() {
		for _, stop := range stops {
			stop()
		}
	}
}

func (r *Registry) autoReload() {
	ticker := time.NewTicker(r.reloadEvery)
	defer ticker.Stop()
	for {
		select {
		case <-r.life.Done():
			return
		case <-ticker.C:
			r.follow()
		}
	}
}

// follow reloads for a caller that cannot take an error, and logs each new one.
func (r *Registry) follow() {
	err := r.Reload()
	if text := fmt.Sprint(err); r.reported.Swap(text) == text || err == nil || errors.Is(err, ErrClosed) {
		return
	}
	if r.load().broken != nil {
		r.warn("the gates block", err)
	} else {
		r.warn("the hooks stay as they were", err)
	}
}
