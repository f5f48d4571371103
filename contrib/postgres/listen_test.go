package postgres_test

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
	"github.com/hooks/hooks/hookstest"
)

func TestNotificationsBringChanges(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	writer, reader := open(t, url), open(t, url, noPoll)
	put(t, writer.Tenant("company"), policy, "{}")
	var regs []*hooks.Registry
	for _, name := range awkward {
		reg := openRegistry(t, reader.Tenant(name), hooks.WithLayer("company", reader.Tenant("company")))
		for _, tool := range []string{"inserted", "updated"} {
			put(t, writer.Tenant(name), policy, denying(tool))
			eventuallyDenies(t, reg, tool)
		}
		regs = append(regs, reg)
	}

	put(t, writer.Tenant("company"), policy, denying("refund"))
	for _, reg := range regs {
		eventuallyDenies(t, reg, "refund")
	}

	_, err := writer.Tenant("company").Delete(t.Context(), policy, []byte(denying("refund")))
	require.NoError(t, err)
	eventually(t, "the missing layer blocks", func() bool { return !hookstest.Call(t, regs[0], "search", `{}`).Ran })
}

func TestOnlyAChangedPolicyNotifies(t *testing.T) {
	t.Parallel()
	pool := newPool(t, pgtest.Database(t))
	db := openOn(t, pool)
	conn, err := pool.Acquire(t.Context())
	require.NoError(t, err)
	defer conn.Release()
	_, err = conn.Exec(t.Context(), `LISTEN hooks_policy`)
	require.NoError(t, err)

	put(t, db.Tenant("quiet"), "counts/a", "1")
	put(t, db.Tenant("quiet"), "counts/a", "2")
	_, err = db.Tenant("quiet").Delete(t.Context(), "counts/a", []byte("2"))
	require.NoError(t, err)
	_, err = db.Tenant("quiet").Swap(t.Context(), policy, []byte("stale"), []byte("{}"))
	require.NoError(t, err)
	put(t, db.Tenant("loud"), policy, "{}")

	first, err := conn.Conn().WaitForNotification(t.Context()) // they come in the order of the commits
	require.NoError(t, err)
	assert.Regexp(t, `^\d+\.\d+ loud$`, first.Payload)
}

func TestAPoolThatTakesItsOwnNotifications(t *testing.T) {
	t.Parallel()
	db := openOn(t, newPool(t, pgtest.Database(t), func(c *pgxpool.Config) {
		c.ConnConfig.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	}), fastPoll)
	reg := openRegistry(t, db.Tenant("acme"))
	for _, tool := range []string{"first", "second", "third"} {
		put(t, db.Tenant("acme"), policy, denying(tool))
		eventuallyDenies(t, reg, tool)
	}
}

func TestThePollFindsChangesMadeInSQL(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	db := open(t, url, fastPoll)
	watch(t, db.Tenant("a bad name\x00"), func() { t.Error("a tenant that cannot exist has changed") })
	var regs []*hooks.Registry
	for _, name := range awkward {
		put(t, db.Tenant(name), policy, "{}")
		regs = append(regs, openRegistry(t, db.Tenant(name)))
	}
	for _, tool := range []string{"first", "second"} {
		pgtest.Exec(t, url, `UPDATE hooks_store SET value = '`+denying(tool)+`'`)
		for _, reg := range regs {
			eventuallyDenies(t, reg, tool)
		}
	}
}

// awaitPolls returns once db has polled n more times, and begun the calls that were due.
func awaitPolls(t *testing.T, db *postgres.DB, n int) {
	t.Helper()
	for range n {
		var called atomic.Bool
		stop := watch(t, db.Tenant("new to the poll"), func() { called.Store(true) })
		eventually(t, "the next poll", called.Load)
		stop()
	}
}

func TestWatchersAreLeftAloneWithoutCause(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	db := open(t, url, fastPoll)
	pgtest.Exec(t, url, `INSERT INTO hooks_store VALUES ('idle', 'hooks.json', '{}')`)
	var idle, stopped atomic.Int32
	watch(t, db.Tenant("idle"), func() { idle.Add(1) })
	watch(t, db.Tenant("busy"), func() { stopped.Add(1) })()
	before := stopped.Load()
	eventually(t, "the first poll", func() bool { return idle.Load() > 0 })

	put(t, db.Tenant("idle"), "counts/a", "1")
	put(t, db.Tenant("busy"), policy, "{}")
	awaitPolls(t, db, 5)
	assert.EqualValues(t, 1, idle.Load())
	assert.Equal(t, before, stopped.Load())
}

func TestStuckTenantsHoldUpNoOther(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.Database(t), noPoll)
	release := make(chan struct{})
	defer close(release)
	var calls [10]atomic.Int32
	for i := range calls {
		s := db.Tenant(fmt.Sprint("stuck", i))
		watch(t, s, func() {
			calls[i].Add(1)
			<-release
		})
		put(t, s, policy, "1")
		eventually(t, "the call is stuck", func() bool { return calls[i].Load() == 1 })
		put(t, s, policy, "2")
	}

	reg := openRegistry(t, db.Tenant("acme"))
	put(t, db.Tenant("acme"), policy, denying("refund"))
	eventuallyDenies(t, reg, "refund")

	for i := range calls {
		assert.EqualValues(t, 1, calls[i].Load(), "the calls of one Watch overlap")
	}
}

func TestAChangeDuringAReloadIsNotLost(t *testing.T) {
	t.Parallel()
	s := open(t, pgtest.Database(t), noPoll).Tenant("acme")
	seen := make(chan string)
	watch(t, s, func() {
		value, _ := s.Get(t.Context(), policy)
		for range 2 { // the test makes its change between the two
			select {
			case seen <- string(value):
			case <-t.Context().Done():
			}
		}
	})
	put(t, s, policy, "0")
	for i := range 20 {
		for <-seen != fmt.Sprint(i) {
			<-seen
		}
		put(t, s, policy, fmt.Sprint(i+1))
		require.Equal(t, fmt.Sprint(i), <-seen)
	}
}

func TestAFailedReloadIsMadeAgain(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	db := open(t, url, fastPoll)
	put(t, db.Tenant("acme"), policy, "{}")
	var failures logCounter
	reg := openRegistry(t, db.Tenant("acme"), hooks.WithLogger(failures.logger("stay as they were")))

	// The poll does not read this column, and so finds a change that cannot be read.
	pgtest.Exec(t, url, `UPDATE hooks_store SET value = '`+denying("refund")+`'; ALTER TABLE hooks_store RENAME value TO hidden`)
	eventually(t, "the reload fails", func() bool { return failures.Load() > 0 })
	pgtest.Exec(t, url, `ALTER TABLE hooks_store RENAME hidden TO value`)
	eventuallyDenies(t, reg, "refund")
}

// A logCounter counts the log lines that hold a text.
type logCounter struct {
	atomic.Int32
	text string
}

func (c *logCounter) logger(text string) *slog.Logger {
	c.text = text
	return slog.New(slog.NewTextHandler(c, nil))
}

func (c *logCounter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), c.text) {
		c.Add(1)
	}
	return len(line), nil
}

func TestOutage(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t)
	var warnings logCounter
	db := open(t, server.URL(), noPoll, postgres.WithLogger(warnings.logger("do not arrive")))
	put(t, db.Tenant("company"), policy, denying("wire"))
	reg := openRegistry(t, db.Tenant("acme"), hooks.WithLayer("company", db.Tenant("company")))
	put(t, db.Tenant("acme"), policy, denying("refund"))
	eventuallyDenies(t, reg, "refund")

	server.Crash()
	eventually(t, "the outage is logged", func() bool { return warnings.Load() > 0 })
	assert.ErrorContains(t, reg.Reload(), "cannot reach the database")
	hookstest.Call(t, reg, "refund", `{}`).WantBlocked("denied")
	hookstest.Call(t, reg, "wire", `{}`).WantBlocked("denied")
	hookstest.Call(t, reg, "search", `{}`).WantRan(`{}`)

	_, err := reg.Register(hooks.Hook{Name: "audit", Kind: hooks.KindPostRun})
	assert.ErrorContains(t, err, `cannot save the policy: postgres: get "hooks.json" of tenant "acme": cannot reach the database`)
	assert.NotErrorIs(t, err, postgres.ErrUncertain)

	// The server's socket is gone, which must not read as a tenant with no policy.
	_, err = hooks.OpenStore(db.Tenant("acme"))
	assert.ErrorContains(t, err, "cannot reach the database")
	assert.NotErrorIs(t, err, fs.ErrNotExist)
	assert.EqualValues(t, 1, warnings.Load())

	server.Start(t)
	put(t, db.Tenant("acme"), policy, denying("export"))
	eventuallyDenies(t, reg, "export")
}

func TestCatchingUpAfterALostConnection(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	db := open(t, url, noPoll)
	reg := openRegistry(t, db.Tenant("acme"))
	put(t, db.Tenant("acme"), policy, denying("first"))
	eventuallyDenies(t, reg, "first")

	// With no notification of this change and no poll, only a new connection finds it.
	pgtest.Exec(t, url, `UPDATE hooks_store SET value = '`+denying("second")+`'`)
	pgtest.Exec(t, url, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`)
	eventuallyDenies(t, reg, "second")
}

func TestASilentDatabase(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	writer := open(t, url)
	put(t, writer.Tenant("acme"), policy, denying("first"))

	// A loaded machine can reach so short a timeout too, so the setup tries until it works.
	var (
		link     pgtest.Link
		warnings logCounter
		db       *postgres.DB
		reg      *hooks.Registry
		err      error
	)
	pool := newPool(t, url, through(&link), func(c *pgxpool.Config) { c.ConnConfig.ConnectTimeout = time.Second })
	eventually(t, "the DB opens", func() bool {
		db, err = postgres.Open(t.Context(), pool, fastPoll, postgres.WithTimeout(time.Second), postgres.WithLogger(warnings.logger("do not arrive")))
		return err == nil
	})
	defer db.Close()
	eventually(t, "the registry opens", func() bool {
		reg, err = hooks.OpenStore(db.Tenant("acme"))
		return err == nil
	})
	defer reg.Close()

	restore := link.Silence()
	_, err = reg.Register(hooks.Hook{Name: "audit", Kind: hooks.KindPostRun})
	assert.ErrorContains(t, err, "no answer within 1s")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	hookstest.Call(t, reg, "first", `{}`).WantBlocked("denied")
	eventually(t, "the poll notices", func() bool { return warnings.Load() > 0 })

	put(t, writer.Tenant("acme"), policy, denying("second"))
	restore()
	eventuallyDenies(t, reg, "second")
}
