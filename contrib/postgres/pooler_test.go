package postgres_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
	"github.com/hooks/hooks/hookstest"
)

func TestTheStoreBehindPgBouncer(t *testing.T) {
	t.Parallel()
	url := pgtest.Bouncer(t, pgtest.Database(t))
	a, b := open(t, url), open(t, url)
	hookstest.CheckStore(t, func(t *testing.T) (_, _ hooks.Store) { return a.Tenant(t.Name()), b.Tenant(t.Name()) })
}

func TestAServiceBehindPgBouncer(t *testing.T) {
	t.Parallel()
	url := pgtest.Bouncer(t, pgtest.Database(t))
	s := newService(t, url, "acme")
	s.race(t.Context(), 12, "search", "s")
	assert.EqualValues(t, 20, s.ran.Swap(0))
	s.approve(t, "s")
	s.race(t.Context(), 4, "refund", "s")
	assert.EqualValues(t, 1, s.ran.Load())

	put(t, open(t, url, noPoll).Tenant("acme"), policy, denying("export"))
	for _, reg := range s.replicas {
		eventuallyDenies(t, reg, "export")
	}

	// With one transaction open on each, these are all of the shared connections.
	pool := newPool(t, url)
	for range pgtest.BouncerConnections {
		tx, err := pool.Begin(t.Context())
		require.NoError(t, err)
		defer func() { _ = tx.Rollback(t.Context()) }()
		for _, leftover := range []string{"pg_listening_channels()", "pg_prepared_statements"} {
			found, err := tx.Exec(t.Context(), `SELECT FROM `+leftover)
			require.NoError(t, err)
			assert.Zero(t, found.RowsAffected(), leftover)
		}
	}
}

func TestADirectPoolBringsNotificationsPastPgBouncer(t *testing.T) {
	t.Parallel()
	direct := pgtest.Database(t)
	pooled := pgtest.Bouncer(t, direct)
	writer := open(t, pooled)
	reader := open(t, pooled, noPoll, postgres.WithListenPool(newPool(t, direct)))
	reg := openRegistry(t, reader.Tenant("acme"))
	for i := range 3 {
		tool := fmt.Sprint("tool", i)
		put(t, writer.Tenant("acme"), policy, denying(tool))
		eventuallyDenies(t, reg, tool)
	}
}
