package redact

import (
	"slices"
	"sync/atomic"
)

// A Memo remembers its latest [Redactor.With]: a project has the same secrets from one call
// to the next. The zero value is ready, and safe for concurrent use.
type Memo struct{ last atomic.Pointer[derivation] }

type derivation struct {
	from, to *Redactor
	values   []string
}

// With returns what r.With(values...) does. It keeps values, which must not change.
func (m *Memo) With(r *Redactor, values []string) *Redactor {
	last := m.last.Load()
	if last == nil || last.from != r || !slices.Equal(last.values, values) {
		last = &derivation{from: r, to: r.With(values...), values: values}
		m.last.Store(last)
	}
	return last.to
}
