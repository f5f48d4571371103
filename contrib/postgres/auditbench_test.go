package postgres_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
)

const burstCalls = 500

// A distantConn takes 2 ms for each request, as with 1 ms each way.
type distantConn struct{ net.Conn }

func (c distantConn) Write(p []byte) (int, error) {
	time.Sleep(2 * time.Millisecond)
	return c.Conn.Write(p)
}

// auditedReplicas returns four registries of the tenant acme, each at a distance from the database.
func auditedReplicas(t testing.TB, url string) (replicas []*hooks.Registry) {
	t.Helper()
	distant := func(c *pgxpool.Config) {
		c.ConnConfig.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			return distantConn{conn}, err
		}
	}
	for range 4 {
		replicas = append(replicas, openRegistry(t, openOn(t, newPool(t, url, distant)).Tenant("acme")))
	}
	return replicas
}

func auditedCall(t testing.TB, replicas []*hooks.Registry, n int) {
	call := hooks.ToolCall{Name: "search", Scope: hooks.Scope{SessionID: fmt.Sprint("s", n%50)}}
	_, err := hooks.DispatchTool(t.Context(), replicas[n%len(replicas)], call,
		func(context.Context, hooks.ToolCall) (string, error) { return "", nil })
	assert.NoError(t, err)
}

func burst(t testing.TB, replicas []*hooks.Registry) {
	var wg sync.WaitGroup
	for n := range burstCalls {
		wg.Go(func() { auditedCall(t, replicas, n) })
	}
	wg.Wait()
}

// BenchmarkAuditBurst compares calls that come at once with the same calls in turn.
func BenchmarkAuditBurst(b *testing.B) {
	url := pgtest.Database(b)
	put(b, open(b, url).Tenant("acme"), policy, audited)
	replicas := auditedReplicas(b, url)
	var atOnce, inTurn time.Duration
	for b.Loop() {
		start := time.Now()
		burst(b, replicas)
		atOnce += time.Since(start)
		start = time.Now()
		for n := range burstCalls {
			auditedCall(b, replicas, n)
		}
		inTurn += time.Since(start)
	}
	b.ReportMetric(atOnce.Seconds()*1000/float64(b.N), "ms-at-once")
	b.ReportMetric(atOnce.Seconds()/inTurn.Seconds(), "at-once/in-turn")
}

// fillTrail makes a call every 10 seconds up to now, each with the line of its end. A session has
// 100 calls, and there are 20 tools. The oldest 60 calls alone have the tool "retired", the hook
// "user:retired" and the verdict "none". The chain is not sound, which no page looks at.
const fillTrail = `
	INSERT INTO hooks_audit
	SELECT 'acme', 2 * n + is_end + 1, at, 0, extract(epoch FROM at) * 1e9, tool_id, false,
		CASE is_end WHEN 1 THEN 'end' ELSE verdict END, session, 'call-' || n,
		format('{"version":1,"time":"%s","session_id":"%s","call_id":"call-%s",', stamp, session, n) || CASE is_end
			WHEN 1 THEN format('"type":"end","end":{"time":"%s","duration_ns":1000}}', stamp)
			ELSE format('"tool":"%s","args":{"query":"order %s"},"verdict":"%s","hooks":[{"hook_id":"%s"}]}',
				tool, n, verdict, hook) END
	FROM generate_series(0, :calls - 1) n,
	LATERAL (SELECT date_trunc('second', now()) - (:calls - n) * interval '10 s' AS at,
		md5((n / 100)::text) AS session,
		CASE WHEN n < 60 THEN 20 ELSE n % 20 END AS tool_id,
		CASE WHEN n < 60 THEN 'none' WHEN n % 53 = 0 THEN 'deny' WHEN n % 31 = 0 THEN 'ask'
			WHEN n % 7 = 0 THEN 'allow' ELSE 'pass' END AS verdict OFFSET 0) call,
	LATERAL (SELECT to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') AS stamp,
		CASE WHEN n < 60 THEN 'retired' ELSE 'tool' || tool_id END AS tool,
		CASE WHEN n < 60 THEN 'user:retired' ELSE 'user:gate' END AS hook OFFSET 0) names,
	LATERAL (SELECT 0 * n UNION ALL SELECT 1) line (is_end);

	INSERT INTO hooks_audit_groups SELECT 'acme', n, 'tool' || n, 'tool' || n, '{user:gate}'
	FROM generate_series(0, 19) n;
	INSERT INTO hooks_audit_groups VALUES ('acme', 20, 'retired', 'retired', '{user:retired}');
	INSERT INTO hooks_audit_heads (tenant, last_seq, counted_seq) VALUES ('acme', 2 * :calls, 2 * :calls - 128);
	SELECT hooks_audit_count('acme', 1, 2 * :calls - 128, 1)`

// BenchmarkAuditPage asks the operator's page for what its Activity screen loads, from a trail
// of 10,000 lines and from one of a million, in turn. It reports the ratio of the medians.
func BenchmarkAuditPage(b *testing.B) {
	type trail struct {
		page  http.Handler
		early time.Time // 1,000 calls after its start
	}
	var trails []trail
	for _, calls := range []int{5_000, 500_000} {
		url := pgtest.Database(b)
		db := open(b, url)
		put(b, db.Tenant("acme"), policy, audited)
		early := time.Now().Add(-time.Duration(calls-1000) * 10 * time.Second)
		pgtest.Exec(b, url, strings.ReplaceAll(fillTrail, ":calls", fmt.Sprint(calls)))
		pgtest.Exec(b, url, `VACUUM ANALYZE`) // as the server would have by then
		page, err := admin.New(openRegistry(b, db.Tenant("acme")), func(*http.Request) (admin.User, error) {
			return admin.User{Name: "kim"}, nil
		})
		require.NoError(b, err)
		trails = append(trails, trail{page: page, early: early})
	}

	const session = "c4ca4238a0b923820dcc509a6f75849b" // the second
	queries := []string{"calls?after=EARLY_NS.0", "chart?utc_offset=330"}
	for _, filter := range []string{
		"", "verdict=deny", "verdict=ask,deny", "verdict=none", "tool=tool3", "tool=retired", "tool=absent",
		"hook=user:gate", "hook=user:retired", "tool=tool3&verdict=deny&hook=user:gate", "tool=tool3&verdict=none",
		"session=" + session, "session_prefix=" + session[:8], "session_prefix=c", "call=call-7",
		"since=1h", "since=24h", "since=30d", "until=EARLY",
	} {
		queries = append(queries, "calls?"+filter, "chart?"+filter)
	}
	for _, query := range queries {
		b.Run(query, func(b *testing.B) {
			var took [2][]time.Duration
			for b.Loop() {
				for i, trail := range trails {
					target := strings.NewReplacer("EARLY_NS", fmt.Sprint(trail.early.UnixNano()),
						"EARLY", trail.early.UTC().Format(time.RFC3339)).Replace("/api/" + query)
					reply, start := httptest.NewRecorder(), time.Now()
					trail.page.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, target, nil))
					took[i] = append(took[i], time.Since(start))
					require.Equal(b, http.StatusOK, reply.Code, reply.Body)
					findsNone := strings.Contains(query, "absent") || strings.Contains(query, "tool3&verdict=none")
					require.Equal(b, findsNone, !strings.Contains(reply.Body.String(), `"time"`), reply.Body)
				}
			}
			median := func(d []time.Duration) float64 { return slices.Sorted(slices.Values(d))[len(d)/2].Seconds() }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(took[1])*1000, "ms-of-1M")
			b.ReportMetric(median(took[1])/median(took[0]), "1M/10k")
		})
	}
}
