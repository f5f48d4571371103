package postgres_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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

func withRules(rules string) string {
	return `{"version": 1, "overrides": {"builtin:tool-permission-gate": {"config": {"rules": [` + rules + `]}}}}`
}

func rateLimit(calls int) string {
	return withRules(fmt.Sprintf(`{"action": "deny", "if": "search", "limit": {"calls": %d, "per": "1h"}}`, calls))
}

// A fleet is four replicas of one tenant, each 1 ms away from the database.
type fleet [4]*hooks.Registry

func newFleet(t testing.TB, url, text string, opts ...postgres.Option) *fleet {
	t.Helper()
	var f fleet
	for i := range f {
		store := openOn(t, newPool(t, url, through(&pgtest.Link{Delay: time.Millisecond})), opts...).Tenant("acme")
		put(t, store, policy, text)
		f[i] = openRegistry(t, store)
	}
	return &f
}

// burst makes n calls, at once or in turn, and returns the errors of those that did not run.
func (f *fleet) burst(ctx context.Context, n int, atOnce bool) (refusals []error) {
	var calls sync.WaitGroup
	errs := make([]error, n)
	for i := range n {
		calls.Go(func() {
			call := hooks.ToolCall{Name: "search", Args: json.RawMessage(`{"cost": 2}`), Scope: hooks.Scope{SessionID: "s"}}
			_, errs[i] = hooks.DispatchTool(ctx, f[i%len(f)], call, func(context.Context, hooks.ToolCall) (string, error) {
				return "found", nil
			})
		})
		if !atOnce {
			calls.Wait()
		}
	}
	calls.Wait()
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// A call has ten seconds for the store, so this test runs alone.
func TestABurstLosesNoCallAndNoCount(t *testing.T) {
	for name, text := range map[string]string{
		"count": rateLimit(600),
		"sum":   withRules(`{"action": "deny", "if": "search", "limit": {"sum": "args.cost", "max": 1200, "per": "session"}}`),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, pgtest.Database(t), text)
			require.Empty(t, f.burst(t.Context(), 500, true))
			refusals := f.burst(t.Context(), 500, true)
			require.Len(t, refusals, 400)
			for _, err := range refusals {
				require.ErrorContains(t, err, "limit")
				require.NotErrorIs(t, err, hooks.ErrNoVerdict)
			}
		})
	}
}

// BenchmarkBurst makes 500 calls under one limit of 10,000, with the default timeout.
func BenchmarkBurst(b *testing.B) {
	var atOnce, inTurn time.Duration
	run := func(together bool) time.Duration {
		f := newFleet(b, pgtest.Database(b), rateLimit(10_000), postgres.WithTimeout(5*time.Second))
		start := time.Now()
		require.Empty(b, f.burst(b.Context(), 500, together))
		return time.Since(start)
	}
	for b.Loop() {
		atOnce += run(true)
		inTurn += run(false)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(atOnce.Seconds()/float64(b.N), "s/at-once")
	b.ReportMetric(atOnce.Seconds()/inTurn.Seconds(), "at-once/in-turn")
}

// update writes the key counts/a.
func update(ctx context.Context, s hooks.Store, value string, meanwhile func()) error {
	return s.(hooks.UpdateStore).Update(ctx, "counts/a", func([]byte) ([]byte, error) {
		meanwhile()
		return []byte(value), nil
	})
}

// openImpatient tries until it works, as a loaded machine can reach so short a timeout too.
func openImpatient(t *testing.T, pool *pgxpool.Pool, opts ...postgres.Option) (db *postgres.DB) {
	t.Helper()
	eventually(t, "the DB opens", func() bool {
		db, _ = postgres.Open(t.Context(), pool, append(opts, postgres.WithTimeout(time.Second))...)
		return db != nil
	})
	t.Cleanup(db.Close)
	return db
}

func TestAReplicaThatFallsSilentLosesItsLock(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	silent, other := openImpatient(t, newPool(t, url)).Tenant("acme"), open(t, url).Tenant("acme")
	put(t, other, "counts/a", "first")
	eventually(t, "the row is locked", func() (locked bool) {
		err := update(t.Context(), silent, "lost", func() {
			locked = true
			assert.NoError(t, update(t.Context(), other, "second", func() {}))
		})
		assert.Error(t, err)
		return locked
	})
	assert.Equal(t, "second", get(t, other, "counts/a"))
}

func TestAnUpdateWhoseAnswerIsLostIsMadeOnce(t *testing.T) {
	t.Parallel()
	var link pgtest.Link
	s := openOn(t, newPool(t, pgtest.Database(t), through(&link))).Tenant("acme")
	var edits int
	var lost atomic.Bool
	link.LoseAnswer("COMMIT\x00", func() { lost.Store(true) })
	require.NoError(t, update(t.Context(), s, "1", func() { edits++ }))
	assert.True(t, lost.Load())
	assert.Equal(t, 1, edits)
	assert.Equal(t, "1", get(t, s, "counts/a"))
}

func TestAnErrorSaysWhatHappened(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	pool := newPool(t, url)
	s := openImpatient(t, pool).Tenant("acme")
	put(t, open(t, url).Tenant("acme"), "counts/a", "1")
	failsWith := func(cause string) {
		t.Helper()
		eventually(t, "the error says: "+cause, func() bool {
			err := update(t.Context(), s, "2", func() {})
			require.Error(t, err)
			return strings.Contains(err.Error(), cause) && !strings.Contains(err.Error(), "cannot reach")
		})
	}

	tx, err := newPool(t, url).Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = tx.Rollback(t.Context()) }()
	_, err = tx.Exec(t.Context(), `SELECT FROM hooks_store FOR UPDATE`)
	require.NoError(t, err)
	failsWith("other transactions have kept the row locked")

	for range pool.Stat().MaxConns() {
		conn, err := pool.Acquire(t.Context())
		require.NoError(t, err)
		defer conn.Release()
	}
	failsWith("all 4 connections of the pool were in use")
}

func TestCheckShowsAnOutageFromItsStart(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t)
	var warnings logCounter
	db := open(t, server.URL(), postgres.WithLogger(warnings.logger("do not arrive")))
	put(t, db.Tenant("company"), policy, "{}")
	put(t, db.Tenant("acme"), policy, rateLimit(10))
	inAnHour := func() time.Time { return time.Now().Add(time.Hour) }
	reg := openRegistry(t, db.Tenant("acme"), hooks.WithLayer("company", db.Tenant("company")), hooks.WithClock(inAnHour))
	require.Empty(t, reg.Check())

	server.Crash()
	eventually(t, "the listener notices", func() bool { return warnings.Load() > 0 })
	problems := slices.DeleteFunc(reg.Check(), func(p hooks.Problem) bool { return !strings.Contains(p.Message, "out of reach") })
	require.Len(t, problems, 2)
	assert.Regexp(t, `^the store has been out of reach for 1h0m.* are blocked: .*cannot reach the database`, problems[0].Message)
	assert.True(t, problems[0].Blocks)
	assert.Contains(t, problems[1].Message, "the store of the layer company has been out of reach for 1h0m")
	assert.False(t, problems[1].Blocks)

	server.Start(t)
	eventually(t, "all is well again", func() bool { return reg.Check() == nil })
}

// A call that waited for the store would fail, or come back only with the test's patience spent.
func TestAStallHoldsUpOnlyTheCallsThatNeedState(t *testing.T) {
	t.Parallel()
	var link pgtest.Link
	s := openOn(t, newPool(t, pgtest.Database(t), through(&link))).Tenant("acme")
	put(t, s, policy, `{"version": 1, "approvals": {}, "overrides": {"builtin:tool-permission-gate": {"config": {
		"packs": ["default"],
		"marks": {"tested": {"set": "@run(go test)"}},
		"rules": [
			{"action": "deny", "if": "search", "limit": {"calls": 2, "same": true}},
			{"action": "deny", "if": "refund", "limit": {"sum": "args.amount", "max": 500, "per": "session"}},
			{"action": "deny", "if": "deploy", "where": "!session.tested"}
	]}}}}`)
	reg := openRegistry(t, s)
	for range 2 {
		hookstest.Call(t, reg, "search", `{}`).WantRan(`{}`)
	}

	restore := link.Silence()
	ctx, cancel := context.WithTimeout(t.Context(), 9*time.Second) // less than a call gives the store
	defer cancel()
	for tool, args := range map[string]string{"weather": `{}`, "shell": `{"command": "ls"}`, "read": `{"path": "go.mod"}`} {
		_, err := hooks.DispatchTool(ctx, reg, hooks.ToolCall{Name: tool, Args: []byte(args)},
			func(context.Context, hooks.ToolCall) (string, error) { return "done", nil })
		assert.NoError(t, err, tool)
	}
	assert.NoError(t, ctx.Err(), "a call has waited for the store")
	restore()
	hookstest.Call(t, reg, "search", `{}`).WantRan(`{}`) // the other calls have ended its row
}
