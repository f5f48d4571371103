package postgres_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
	"github.com/hooks/hooks/hookstest"
)

func TestMain(m *testing.M) {
	if url := os.Getenv(replicaEnv); url != "" {
		if err := runReplica(url, os.Args[1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	if url := os.Getenv(spenderEnv); url != "" {
		if err := runSpender(url); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	if url := os.Getenv(serviceEnv); url != "" {
		if err := runService(url); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	code := m.Run()
	pgtest.Cleanup()
	// pgx gives a broken connection 15 seconds to close.
	if err := goleak.Find(goleak.IgnoreAnyFunction("github.com/jackc/pgx/v5/pgconn.(*PgConn).asyncClose.func1")); err != nil && code == 0 {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

const policy = "hooks.json"

var (
	noPoll   = postgres.WithPollInterval(time.Hour)
	fastPoll = postgres.WithPollInterval(10 * time.Millisecond)
)

func newPool(t testing.TB, url string, edits ...func(*pgxpool.Config)) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	require.NoError(t, err)
	config.MaxConns = 4
	for _, edit := range edits {
		edit(config)
	}
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func through(link *pgtest.Link) func(*pgxpool.Config) {
	return func(c *pgxpool.Config) { c.ConnConfig.DialFunc = link.Dial }
}

// openOn has no timeout that a loaded machine could reach, unless opts gives one.
func openOn(t testing.TB, pool *pgxpool.Pool, opts ...postgres.Option) *postgres.DB {
	t.Helper()
	db, err := postgres.Open(t.Context(), pool, append([]postgres.Option{postgres.WithTimeout(pgtest.Patience)}, opts...)...)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

// open returns a DB with a pool of its own, as a replica has.
func open(t testing.TB, url string, opts ...postgres.Option) *postgres.DB {
	t.Helper()
	return openOn(t, newPool(t, url), opts...)
}

// openInChild is [open] for a replica that is a process of its own, and so has no test.
func openInChild(ctx context.Context, url string) (db *postgres.DB, closeDB func(), err error) {
	pool, err := pgxpool.New(ctx, url+"&pool_max_conns=4")
	if err != nil {
		return nil, nil, err
	}
	db, err = postgres.Open(ctx, pool, postgres.WithTimeout(pgtest.Patience), noPoll)
	if err != nil {
		pool.Close()
		return nil, nil, err
	}
	return db, func() {
		db.Close()
		pool.Close()
	}, nil
}

func openRegistry(t testing.TB, s hooks.Store, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	reg, err := hooks.OpenStore(s, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, reg.Close()) })
	return reg
}

// put sets a key, whatever it held.
func put(t testing.TB, s hooks.Store, key, value string) {
	t.Helper()
	old, _ := s.Get(t.Context(), key) // had it failed, so would the Swap
	done, err := s.Swap(t.Context(), key, old, []byte(value))
	require.NoError(t, err)
	require.True(t, done)
}

func get(t testing.TB, s hooks.Store, key string) string {
	t.Helper()
	value, err := s.Get(t.Context(), key)
	require.NoError(t, err)
	return string(value)
}

// denying returns a policy that denies one tool.
func denying(tool string) string {
	return fmt.Sprintf(`{"version": 1, "overrides": {"builtin:tool-permission-gate": {"config": {"deny": [%q]}}}}`, tool)
}

func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(pgtest.Patience); !happened(); time.Sleep(5 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

func eventuallyDenies(t testing.TB, reg *hooks.Registry, tool string) {
	t.Helper()
	eventually(t, tool+" is denied", func() bool { return !hookstest.Call(t, reg, tool, `{}`).Ran })
	hookstest.Call(t, reg, tool, `{}`).WantBlocked("denied by the rule " + tool)
}

func watch(t testing.TB, s hooks.Store, changed func()) (stop func()) {
	stop = s.(interface{ Watch(func()) func() }).Watch(changed)
	t.Cleanup(stop)
	return stop
}

// count runs a query for one number.
func count(t testing.TB, pool *pgxpool.Pool, query string) (n int) {
	t.Helper()
	require.NoError(t, pool.QueryRow(t.Context(), query).Scan(&n))
	return n
}
