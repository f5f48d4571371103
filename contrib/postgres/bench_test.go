package postgres_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
	"github.com/hooks/hooks/hookstest"
)

// A footprint is what some tenants add to a process that has one.
type footprint struct {
	heap, goroutines int
	connections      int           // of the whole process
	open, spread     time.Duration // to open them all; for a change of their layer to reach all
}

// measureTenants opens n registries on one pool, under one layer. Each has a policy
// of its own, and has served a call. The process must be otherwise idle.
func measureTenants(t testing.TB, n int) (f footprint) {
	url := pgtest.Database(t)
	pool := newPool(t, url)
	db := openOn(t, pool, noPoll)
	company := db.Tenant("company")
	put(t, company, policy, denying("wire"))
	pgtest.Exec(t, url, fmt.Sprintf(`INSERT INTO hooks_store SELECT 'tenant' || i, '%s', '%s' FROM generate_series(0, %d) AS i`, policy, denying("refund"), n))

	regs := make([]*hooks.Registry, 0, n+1)
	defer func() {
		for _, reg := range regs {
			assert.NoError(t, reg.Close())
		}
	}()
	add := func() {
		reg, err := hooks.OpenStore(db.Tenant(fmt.Sprint("tenant", len(regs))), hooks.WithLayer("company", company))
		require.NoError(t, err)
		regs = append(regs, reg)
		hookstest.Call(t, reg, "refund", `{}`).WantBlocked("denied")
	}

	add()
	heap, goroutines := idle()
	start := time.Now()
	for range n {
		add()
	}
	f.open = time.Since(start)

	start = time.Now()
	put(t, company, policy, denying("export"))
	for _, reg := range regs {
		eventuallyDenies(t, reg, "export")
	}
	f.spread = time.Since(start)

	f.heap, f.goroutines = idle()
	f.heap, f.goroutines, f.connections = f.heap-heap, f.goroutines-goroutines, count(t, pool, countConnections)
	return f
}

// idle returns the live heap, and the fewest goroutines that it sees in a while.
func idle() (heap, goroutines int) {
	goroutines = runtime.NumGoroutine()
	for range 100 {
		time.Sleep(5 * time.Millisecond)
		goroutines = min(goroutines, runtime.NumGoroutine())
	}
	runtime.GC()
	runtime.GC() // what the first took out of sync.Pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc), goroutines
}

func TestIdleTenantsHoldNoGoroutineAndNoConnection(t *testing.T) {
	f := measureTenants(t, 200)
	assert.Less(t, f.goroutines, 20, "for 200 tenants") // a few reloads may be ending
	assert.LessOrEqual(t, f.connections, 4+1, "the pool's, and the listener's")
}

func BenchmarkTenants(b *testing.B) {
	const tenants = 10_000
	var f footprint
	for b.Loop() {
		f = measureTenants(b, tenants)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(f.heap)/tenants, "B/tenant")
	b.ReportMetric(float64(f.goroutines)/tenants, "goroutines/tenant")
	b.ReportMetric(float64(f.connections), "connections")
	b.ReportMetric(f.open.Seconds(), "s/open-all")
	b.ReportMetric(f.spread.Seconds(), "s/reload-all")
}
