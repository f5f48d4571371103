package store

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// Memory is a store that lives in this process. The zero value is empty.
type Memory struct {
	mu     sync.Mutex
	values map[string][]byte

	watchers map[*func(key string)]struct{}
}

// WatchAsks calls changed with each key below [Asks] that changes, while the store is locked.
func (m *Memory) WatchAsks(changed func(key string)) (stop func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.watchers == nil {
		m.watchers = map[*func(string)]struct{}{}
	}
	m.watchers[&changed] = struct{}{}
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.watchers, &changed)
	}
}

func (m *Memory) announce(key string) {
	if strings.HasPrefix(key, Asks) {
		for changed := range m.watchers {
			(*changed)(key)
		}
	}
}

// Get implements [Store].
func (m *Memory) Get(_ context.Context, key string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value := m.values[key]; value != nil {
		return bytes.Clone(value), nil
	}
	return nil, fmt.Errorf("%s: %w", key, fs.ErrNotExist)
}

// Swap implements [Store].
func (m *Memory) Swap(_ context.Context, key string, old, value []byte) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !same(m.values[key], old) {
		return false, nil
	}
	if m.values == nil {
		m.values = map[string][]byte{}
	}
	m.values[key] = append([]byte{}, value...)
	m.announce(key)
	return true, nil
}

// List implements [Store].
func (m *Memory) List(_ context.Context, prefix string) (keys []string, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key := range m.values {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys, nil
}

// Delete implements [Store].
func (m *Memory) Delete(_ context.Context, key string, old []byte) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if old == nil || !same(m.values[key], old) {
		return false, nil
	}
	delete(m.values, key)
	m.announce(key)
	return true, nil
}
