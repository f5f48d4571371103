package otelhooks

import (
	"context"
	"hash/maphash"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/hooks/hooks"
)

// A callKey is the same before a tool and after it. Calls that share one differ
// in nothing that a span shows but their times.
type callKey struct {
	parent   trace.SpanID
	scope    hooks.Scope
	id, name string
	args     uint64
}

var seed = maphash.MakeSeed()

func keyOf(ctx context.Context, call hooks.ToolCall) callKey {
	return callKey{
		trace.SpanContextFromContext(ctx).SpanID(), call.Scope, call.ID, call.Name, maphash.Bytes(seed, call.Args),
	}
}

// running holds the time at which each tool began. Some calls never end, as when
// an agent pauses for good, so those that maxRunning later ones have outlasted
// may be forgotten.
type running struct {
	mu           sync.Mutex
	newer, older map[callKey][]time.Time
	count        int // of the times in newer
}

const maxRunning = 10_000

func (r *running) begin(key callKey, at time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || r.count >= maxRunning {
		r.older = r.newer
		r.newer = map[callKey][]time.Time{}
		r.count = 0
	}
	r.newer[key] = append(r.newer[key], at)
	r.count++
}

// end takes the latest time, since an earlier one may be that of a paused call.
func (r *running) end(key callKey) (began time.Time, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if began, ok = pop(r.newer, key); ok {
		r.count--
		return began, true
	}
	return pop(r.older, key)
}

func pop(stacks map[callKey][]time.Time, key callKey) (time.Time, bool) {
	times := stacks[key]
	switch len(times) {
	case 0:
		return time.Time{}, false
	case 1:
		delete(stacks, key)
	default:
		stacks[key] = times[:len(times)-1]
	}
	return times[len(times)-1], true
}
