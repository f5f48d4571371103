package postgres_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

const audited = `{"audit": {}}`

func entriesOf(t testing.TB, reg *hooks.Registry) (entries []hooks.AuditEntry) {
	t.Helper()
	for e, err := range reg.Audit(hooks.AuditFilter{}) {
		require.NoError(t, err)
		entries = append(entries, e)
	}
	return entries
}

// appendCalls writes n calls at once, a minute apart, which were all handed over.
func appendCalls(t testing.TB, trail *postgres.AuditTrail, n int) {
	t.Helper()
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			assert.NoError(t, trail.Append(t.Context(), hooks.AuditEntry{
				Version:    1,
				Time:       time.Date(2026, 1, 1, 0, i, 0, 0, time.UTC),
				Caller:     hooks.Caller{SessionID: fmt.Sprint("s", i)},
				CallID:     "c",
				Tool:       "refund",
				Verdict:    hooks.VerdictAsk,
				HandedOver: true,
			}))
		})
	}
	wg.Wait()
}

func totalOf(t testing.TB, trail *postgres.AuditTrail, f hooks.AuditFilter) map[hooks.Verdict]int {
	t.Helper()
	periods, err := trail.Count(t.Context(), f, func(_, _ time.Time) []time.Time { return []time.Time{{}} })
	require.NoError(t, err)
	require.Len(t, periods, 1)
	return periods[0].Calls
}

func TestTheTrailIsAnAuditSink(t *testing.T) {
	t.Parallel()
	for name, reach := range map[string]func(t *testing.T, url string) *pgxpool.Pool{
		"direct":       func(t *testing.T, url string) *pgxpool.Pool { return newPool(t, url) },
		"serializable": func(t *testing.T, url string) *pgxpool.Pool { return newPool(t, url, serializable) },
		"PgBouncer":    func(t *testing.T, url string) *pgxpool.Pool { return newPool(t, pgtest.Bouncer(t, url)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := pgtest.Database(t)
			one, other := openOn(t, reach(t, url)), openOn(t, reach(t, url))
			hookstest.CheckAuditSink(t, func(t *testing.T) (a, b hooks.AuditSink) {
				return one.Audit(t.Name()), other.Audit(t.Name()) // each check has the others as its neighbors
			})
		})
	}
}

func TestABurstOnFourReplicasMakesOneTrail(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	db := open(t, url)
	put(t, db.Tenant("acme"), policy, audited)
	replicas := auditedReplicas(t, url)

	// An exporter follows while the replicas race.
	var exported strings.Builder
	var cursor int64
	export := func() {
		for line, err := range db.Audit("acme").Export(t.Context(), cursor) {
			require.NoError(t, err)
			exported.WriteString(line.Text + "\n")
			cursor = line.Seq
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		burst(t, replicas)
	}()
	eventually(t, "the burst is over", func() bool {
		select {
		case <-done:
			return true
		default:
			export()
			return false
		}
	})
	export()

	calls := entriesOf(t, replicas[0])
	require.Len(t, calls, burstCalls)
	for _, call := range calls {
		assert.NotNil(t, call.End)
		assert.Equal(t, "acme", call.Tenant)
		assert.Equal(t, replicas[1].Policy().Revision, call.Revision)
	}
	sessions, err := replicas[3].Sessions(t.Context())
	require.NoError(t, err)
	require.Len(t, sessions, 50)
	assert.Equal(t, burstCalls/50, sessions[0].Calls)
	assert.Empty(t, entriesOf(t, openRegistry(t, db.Tenant("other"))))
	report, err := replicas[2].VerifyAudit()
	require.NoError(t, err)
	assert.Equal(t, 2*burstCalls, report.Lines)

	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "hooks_calls.jsonl"), []byte(exported.String()), 0o600))
	inFiles, err := hooks.FileAuditSink(dir).(hooks.AuditChain).Verify(t.Context())
	require.NoError(t, err)
	assert.Equal(t, report, inFiles, "the export is the whole chain")
}

func TestLinesThatWaitShareAWriteAndOutliveTheirCallers(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	pool := newPool(t, url)
	trail := open(t, url).Audit("acme")
	appendCalls(t, trail, 1)
	tx, err := pool.Begin(t.Context())
	require.NoError(t, err)
	_, err = tx.Exec(t.Context(), `SELECT FROM hooks_audit_heads FOR UPDATE`)
	require.NoError(t, err)

	gone, cancel := context.WithCancel(t.Context())
	cancel()
	for range 100 {
		assert.ErrorIs(t, trail.Append(gone, hooks.AuditEntry{Version: 1}), context.Canceled)
	}
	require.NoError(t, tx.Rollback(t.Context()))
	eventually(t, "all are written", func() bool { return count(t, pool, `SELECT count(*) FROM hooks_audit`) == 101 })
	assert.LessOrEqual(t, count(t, pool, `SELECT count(DISTINCT write_id) FROM hooks_audit`), 3)
}

func TestALineWhoseAnswerIsLostIsWrittenOnce(t *testing.T) {
	t.Parallel()
	var link pgtest.Link
	db := openOn(t, newPool(t, pgtest.Database(t), through(&link)))
	put(t, db.Tenant("acme"), policy, audited)
	reg, lost := openRegistry(t, db.Tenant("acme")), make(chan struct{})
	link.LoseAnswer("hooks_audit_append", func() { close(lost) })
	hookstest.Call(t, reg, "refund", `{}`).WantRan(`{}`)
	<-lost
	assert.Len(t, entriesOf(t, reg), 1)
}

func TestACallIsBlockedWhileItsLineCannotBeWritten(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t)
	db := open(t, server.URL())
	put(t, db.Tenant("acme"), policy, audited)
	reg := openRegistry(t, db.Tenant("acme"))
	hookstest.Call(t, reg, "before", `{}`).WantRan(`{}`)
	server.Crash()
	hookstest.Call(t, reg, "during", `{}`).WantBlocked("the audit trail: the operator's log says why")
	server.Start(t)
	hookstest.Call(t, reg, "after", `{}`).WantRan(`{}`)
	report, err := reg.VerifyAudit()
	require.NoError(t, err)
	assert.Equal(t, 4, report.Lines)
	db.Close()
	hookstest.Call(t, reg, "closed", `{}`).WantBlocked("the audit trail")
}

func TestWhereTheTrailGoes(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	db, pool := open(t, url), newPool(t, url)
	for _, tt := range []struct {
		tenant         string
		hasDir, chosen bool
		rows           int
	}{
		{tenant: "default", rows: 2},
		{tenant: "dir", hasDir: true},
		{tenant: "both", hasDir: true, chosen: true, rows: 2},
	} {
		dir := t.TempDir()
		opts := []hooks.Option{hooks.WithBuiltins()}
		if tt.hasDir {
			opts = append(opts, hooks.WithDir(dir))
		}
		if tt.chosen {
			opts = append(opts, hooks.WithAuditSink(db.Audit(tt.tenant)))
		}
		reg := openRegistry(t, db.Tenant(tt.tenant), opts...)
		hookstest.Call(t, reg, "search", `{}`).WantRan(`{}`)
		calls := entriesOf(t, reg)
		require.Len(t, calls, 1)
		assert.Equal(t, tt.tenant, calls[0].Tenant)
		assert.Equal(t, tt.rows, count(t, pool, `SELECT count(*) FROM hooks_audit WHERE tenant = '`+tt.tenant+`'`))
		_, err := os.Stat(filepath.Join(dir, "hooks_calls.jsonl"))
		assert.Equal(t, tt.rows == 0, err == nil, tt.tenant)
	}
}

func TestVerifyFindsWhatPlainSQLHasDone(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	db := open(t, url)
	const copyOf = `INSERT INTO hooks_audit SELECT tenant, %d, written, write_id, time_ns, group_id, handed_over,
		class, session_id, call_id, line FROM hooks_audit WHERE seq = 2`
	for i, tt := range []struct{ sql, want string }{
		{`UPDATE hooks_audit SET line = replace(line, '"version":1', '"version": 1') WHERE seq = 2`, "line 3 does not follow"},
		{`UPDATE hooks_audit SET line = replace(line, '"version":1', '"version": 1') WHERE seq = 4`, "the newest, was changed"},
		{`UPDATE hooks_audit SET class = 'end' WHERE seq = 2`, "line 2 does not agree with its columns"},
		{`DELETE FROM hooks_audit WHERE seq = 1`, "line 1 was removed"},
		{`DELETE FROM hooks_audit WHERE seq = 2`, "line 3 does not follow"},
		{`DELETE FROM hooks_audit WHERE seq = 4`, "line 4 was removed"},
		{`DELETE FROM hooks_audit_heads WHERE true`, "outside the chain"},
		{fmt.Sprintf(copyOf, 0), "line 0 is outside the chain"},
		{fmt.Sprintf(copyOf, 9), "line 9 is outside the chain"},
	} {
		trail := db.Audit(fmt.Sprint(i))
		appendCalls(t, trail, 4)
		_, err := trail.Verify(t.Context())
		require.NoError(t, err)
		pgtest.Exec(t, url, fmt.Sprintf(`%s AND tenant = '%d'`, tt.sql, i))
		_, err = trail.Verify(t.Context())
		assert.ErrorContains(t, err, tt.want, tt.sql)
	}
}

func TestAnEndMovesACallThatHasBeenCounted(t *testing.T) {
	t.Parallel()
	trail := open(t, pgtest.Database(t)).Audit("acme")
	appendCalls(t, trail, 1100)
	for _, session := range []string{"s1", "s1", "s1099"} {
		require.NoError(t, trail.Append(t.Context(), hooks.AuditEntry{
			Version: 1,
			Type:    hooks.AuditCallEnd,
			Caller:  hooks.Caller{SessionID: session},
			CallID:  "c",
			End:     &hooks.AuditEnd{},
		}))
	}
	for _, f := range []hooks.AuditFilter{{}, {Tool: "Refund"}, {SessionPrefix: "s"}} {
		assert.Equal(t, map[hooks.Verdict]int{hooks.VerdictAsk: 1098, hooks.VerdictAllow: 2}, totalOf(t, trail, f))
		var sessions []string
		for e, err := range trail.Entries(t.Context(), f) {
			require.NoError(t, err)
			sessions = append(sessions, e.SessionID)
		}
		assert.Len(t, slices.Compact(sessions), 1100)
		assert.Equal(t, "s1099", sessions[0])
	}
	_, err := trail.Verify(t.Context())
	assert.NoError(t, err)
}

func TestRetention(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	db, pool := open(t, url), newPool(t, url)
	trail := db.Audit("acme")
	appendCalls(t, trail, 2400)
	appendCalls(t, db.Audit("idle"), 3)
	appendCalls(t, db.Audit("young"), 3)
	pgtest.Exec(t, url, `UPDATE hooks_audit SET written = now() - interval '31 days'
		WHERE tenant = 'idle' OR tenant = 'acme' AND seq <= 2100`)
	before, err := trail.Verify(t.Context())
	require.NoError(t, err)
	start, err := trail.Start(t.Context())
	require.NoError(t, err)
	assert.Zero(t, start)

	open(t, url, postgres.WithAuditRetention(30*24*time.Hour))
	open(t, url, postgres.WithAuditRetention(30*24*time.Hour))
	eventually(t, "the old lines are gone", func() bool { return count(t, pool, `SELECT count(*) FROM hooks_audit`) == 303 })

	report, err := trail.Verify(t.Context())
	require.NoError(t, err)
	notes := []string{"retention has removed the lines up to 2100"}
	assert.Equal(t, hooks.AuditReport{Lines: 300, Head: before.Head, Notes: notes}, report)
	assert.Equal(t, map[hooks.Verdict]int{hooks.VerdictAsk: 300}, totalOf(t, trail, hooks.AuditFilter{}))
	sessions, err := trail.Sessions(t.Context())
	require.NoError(t, err)
	assert.Len(t, sessions, 300)
	start, err = trail.Start(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 2026, start.Year())
	for cursor, want := range map[int64]error{0: nil, 2099: postgres.ErrPruned, 2100: nil} {
		n := 0
		for _, err = range trail.Export(t.Context(), cursor) {
			n++
		}
		assert.ErrorIs(t, err, want)
		assert.Equal(t, want == nil, n == 300)
	}

	assert.Zero(t, count(t, pool, `SELECT count(*) FROM hooks_audit_groups WHERE tenant = 'idle'`))
	appendCalls(t, db.Audit("idle"), 1)
	report, err = db.Audit("idle").Verify(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, report.Lines)
}
