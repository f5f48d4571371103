package postgres_test

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
	"github.com/hooks/hooks/hookstest"
)

func runScript(t *testing.T, url, path string) {
	t.Helper()
	script, err := os.ReadFile(path)
	require.NoError(t, err)
	pgtest.Exec(t, url, string(script))
}

// releasedDatabase returns the URL of a database as the release at commit 03a6112 left it.
func releasedDatabase(t *testing.T) string {
	t.Helper()
	url := pgtest.Database(t)
	runScript(t, url, "testdata/03a6112.sql")
	return url
}

func releasedTenant(t *testing.T, db *postgres.DB, name string, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	clock := hooks.WithClock(func() time.Time { return time.Date(2030, 1, 1, 0, 1, 0, 0, time.UTC) })
	return openRegistry(t, db.Tenant(name), append(opts, clock, hooks.WithLayer("company", db.Tenant("company")))...)
}

func TestADatabaseOfTheLastReleaseIsMigratedWithNothingLost(t *testing.T) {
	t.Parallel()
	url := releasedDatabase(t)
	pool := newPool(t, url)
	contents := func() (rows string) {
		require.NoError(t, pool.QueryRow(t.Context(), `
			SELECT string_agg(s::text, ' ' ORDER BY tenant, key) || (SELECT string_agg(f::text, ' ') FROM hooks_format f)
			FROM hooks_store s`).Scan(&rows))
		return rows
	}
	before := contents()

	// Each replica starts to write as soon as it has opened.
	replicas := make([]*postgres.DB, 4)
	var wg sync.WaitGroup
	for i := range replicas {
		pool := newPool(t, url)
		wg.Go(func() {
			db, err := postgres.Open(t.Context(), pool, postgres.WithTimeout(pgtest.Patience))
			if assert.NoError(t, err) {
				replicas[i] = db
				t.Cleanup(db.Close)
				appendCalls(t, db.Audit("early"), 5)
			}
		})
	}
	wg.Wait()
	require.NotContains(t, replicas, (*postgres.DB)(nil))
	assert.Equal(t, before, contents(), "the release itself can still use it")
	assert.Equal(t, 20, count(t, pool, `SELECT count(*) FROM hooks_audit`))

	for i, name := range []string{"acme", "Zoë & Co"} {
		reg := releasedTenant(t, replicas[i], name)
		assert.Empty(t, reg.Check())
		waiting, err := reg.Approvals(t.Context())
		require.NoError(t, err)
		require.Len(t, waiting, 1)
		call := func(tool, args string) *hookstest.Trace {
			scope := hooks.Scope{SessionID: "s1", Dir: "/project"}
			return hookstest.CallWith(t, reg, hooks.ToolCall{Name: tool, Args: []byte(args), Scope: scope}, "", nil)
		}
		call("wire", `{}`).WantBlocked("denied")
		call("send_email", `{}`).WantRan(`{}`)
		call("send_email", `{}`).WantBlocked("mails")
		call("refund", `{"amount":1}`).WantRan(`{"amount":1}`)
		call("refund", `{"amount":1}`).WantVerdict(hooks.VerdictAsk)
		call("refund", `{"amount":2}`).WantRan(`{"amount":2}`)
		call("refund", `{"amount":3}`).WantBlocked("too much")
		_, err = reg.Answer(t.Context(), waiting[0].Key, hooks.Answer{Approved: true, By: "lee"})
		require.NoError(t, err)
		call("refund", `{"amount":4}`).WantRan(`{"amount":4}`)
		assert.Len(t, entriesOf(t, releasedTenant(t, replicas[3], name)), 8)
	}
}

func TestARoleWithTheGrantsOfTheLastReleaseGoesOnWorking(t *testing.T) {
	t.Parallel()
	url := releasedDatabase(t)
	role := newPool(t, url).Config().ConnConfig.Database + "_app"
	pgtest.Exec(t, url, `CREATE ROLE `+role+` LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
		GRANT SELECT ON hooks_format TO `+role+`; GRANT SELECT, INSERT, UPDATE, DELETE ON hooks_store TO `+role)
	pool := newPool(t, url, func(c *pgxpool.Config) { c.ConnConfig.User = role })

	for range 2 { // before and after the owner has made the tables
		db := openOn(t, pool)
		hookstest.Call(t, releasedTenant(t, db, "acme", hooks.WithDir(t.TempDir())), "search", `{}`).WantRan(`{}`)
		hookstest.Call(t, openRegistry(t, db.Tenant("new"), hooks.WithBuiltins()), "search", `{}`).WantRan(`{}`)
		hookstest.Call(t, releasedTenant(t, db, "acme"), "search", `{}`).WantBlocked("audit trail")
		assert.ErrorContains(t, db.Audit("acme").Append(t.Context(), hooks.AuditEntry{}), "run audit.sql")
		runScript(t, url, "audit.sql")
	}

	pgtest.Exec(t, url, `GRANT SELECT ON hooks_audit_format TO `+role+`;
		GRANT SELECT, INSERT, UPDATE ON hooks_audit, hooks_audit_heads, hooks_audit_groups, hooks_audit_counts,
			hooks_audit_sessions TO `+role)
	reg := releasedTenant(t, openOn(t, pool), "acme")
	hookstest.Call(t, reg, "search", `{}`).WantRan(`{}`)
	assert.Len(t, entriesOf(t, reg), 1)
}
