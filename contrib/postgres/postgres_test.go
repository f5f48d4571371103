package postgres_test

import (
	"io/fs"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/contrib/postgres"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
	"github.com/hooks/hooks/hookstest"
)

func serializable(c *pgxpool.Config) {
	c.ConnConfig.RuntimeParams["default_transaction_isolation"] = "serializable"
}

func TestOpenByManyAtOnce(t *testing.T) {
	t.Parallel()
	pool := newPool(t, pgtest.Database(t), serializable, func(c *pgxpool.Config) { c.MaxConns = 8 })
	for range 5 {
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				if db, err := postgres.Open(t.Context(), pool, postgres.WithTimeout(pgtest.Patience)); assert.NoError(t, err) {
					db.Close()
				}
			})
		}
		wg.Wait()
		require.Equal(t, 1, count(t, pool, `SELECT count(*) FROM hooks_format`))
		_, err := pool.Exec(t.Context(), `DROP TABLE hooks_store, hooks_format`)
		require.NoError(t, err)
	}
}

func TestOpenRefuses(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	open(t, url).Close()
	pgtest.Exec(t, url, `UPDATE hooks_format SET version = 2`)
	pool := newPool(t, url)

	latin := pool.Config().ConnConfig.Database + "_latin"
	pgtest.Exec(t, url, `CREATE DATABASE `+latin+` ENCODING 'LATIN1' TEMPLATE template0`)

	for _, tt := range []struct {
		pool *pgxpool.Pool
		opt  postgres.Option
		want string
	}{
		{nil, nil, "the pool is nil"},
		{pool, postgres.WithTimeout(0), "the timeout must be positive"},
		{pool, postgres.WithPollInterval(-1), "the interval must be positive"},
		{pool, postgres.WithAuditRetention(0), "the time must be positive"},
		{pool, nil, "the tables have format 2, and this program knows only 1"},
		{newPool(t, url, func(c *pgxpool.Config) { c.ConnConfig.Database = latin }), nil, "the encoding LATIN1"},
		{newPool(t, "host="+t.TempDir()), nil, "cannot reach the database"},
	} {
		_, err := postgres.Open(t.Context(), tt.pool, postgres.WithTimeout(pgtest.Patience), tt.opt)
		assert.ErrorContains(t, err, tt.want)
	}
}

func TestOpenWithARoleThatMayNotCreateTables(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	role := newPool(t, url).Config().ConnConfig.Database + "_app"
	pgtest.Exec(t, url, `CREATE ROLE `+role+` LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC`)
	pool := newPool(t, url, func(c *pgxpool.Config) { c.ConnConfig.User = role })
	_, err := postgres.Open(t.Context(), pool, postgres.WithTimeout(pgtest.Patience))
	require.ErrorContains(t, err, "cannot create the tables of schema.sql: ERROR: permission denied")

	open(t, url).Close()
	pgtest.Exec(t, url, `GRANT SELECT ON hooks_format TO `+role+`; GRANT SELECT, INSERT, UPDATE ON hooks_store TO `+role)
	s := openOn(t, pool).Tenant("acme")
	put(t, s, policy, "1")
	put(t, s, policy, "2")

	_, err = s.Delete(t.Context(), policy, []byte("2"))
	assert.ErrorContains(t, err, "permission denied")
	assert.NotErrorIs(t, err, postgres.ErrUncertain)
}

func TestClose(t *testing.T) {
	t.Parallel()
	pool := newPool(t, pgtest.Database(t))
	db := openOn(t, pool, noPoll)
	reg := openRegistry(t, db.Tenant("acme"))
	put(t, db.Tenant("acme"), policy, denying("refund"))
	eventuallyDenies(t, reg, "refund")

	db.Close()
	db.Close()
	_, err := db.Tenant("acme").Get(t.Context(), policy)
	assert.EqualError(t, err, `postgres: get "hooks.json" of tenant "acme": the DB is closed`)
	assert.NotErrorIs(t, err, fs.ErrNotExist)
	hookstest.Call(t, reg, "refund", `{}`).WantBlocked("denied")
	eventually(t, "only the pool is connected", func() bool {
		return count(t, pool, countConnections) == int(pool.Stat().TotalConns())
	})
}

const countConnections = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'`
