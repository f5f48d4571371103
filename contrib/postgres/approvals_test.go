package postgres_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
	"github.com/hooks/hooks/hookstest"
)

// serviceEnv has a database URL, and makes the test binary a replica that takes orders.
const serviceEnv = "HOOKS_TEST_SERVICE"

// An order is a line of such a replica's input: an answer if it has a key, and else a refund.
type order struct {
	Key    string
	Answer hooks.Answer
	Amount int
}

// A receipt is the line of output for an order.
type receipt struct {
	Paid []string // the arguments of each run of the tool
	Err  string
}

func runService(url string) error {
	ctx := context.Background()
	db, closeDB, err := openInChild(ctx, url)
	if err != nil {
		return err
	}
	defer closeDB()
	reg, err := hooks.OpenStore(db.Tenant("acme"))
	if err != nil {
		return err
	}
	defer reg.Close()

	orders, receipts := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var o order
		if orders.Decode(&o) != nil {
			return nil
		}
		var r receipt
		if o.Key != "" {
			_, err = reg.Answer(ctx, o.Key, o.Answer)
		} else {
			_, err = hooks.DispatchTool(ctx, reg, refundOf(o.Amount), func(_ context.Context, call hooks.ToolCall) (string, error) {
				r.Paid = append(r.Paid, string(call.Args))
				return "paid", nil
			})
		}
		if err != nil {
			r.Err = err.Error()
		}
		if err := receipts.Encode(r); err != nil {
			return err
		}
	}
}

func refundOf(amount int) hooks.ToolCall {
	return hooks.ToolCall{
		Name:  "refund",
		Args:  fmt.Appendf(nil, `{"amount":%d,"api_key":"the-key-of-the-bank-0123"}`, amount),
		Scope: hooks.Scope{SessionID: "ticket-12", UserEmail: "ann@acme.example"},
	}
}

type serviceProcess struct {
	t      *testing.T
	cmd    *exec.Cmd
	orders io.Writer
	lines  *json.Decoder
}

func startService(t *testing.T, url string) serviceProcess {
	ctx, cancel := context.WithTimeout(t.Context(), pgtest.Patience)
	cmd := exec.CommandContext(ctx, os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), serviceEnv+"="+url), os.Stderr
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait() // it was killed
	})
	return serviceProcess{t: t, cmd: cmd, orders: in, lines: json.NewDecoder(out)}
}

func (s serviceProcess) send(o order) { require.NoError(s.t, json.NewEncoder(s.orders).Encode(o)) }

func (s serviceProcess) receipt() (r receipt) {
	s.t.Helper()
	require.NoError(s.t, s.lines.Decode(&r))
	return r
}

// approve lowers the amount to 900, starting from the call as the chat has shown it.
func (s serviceProcess) approve(key, name string) receipt {
	s.t.Helper()
	args := []byte(`{"amount":900,"api_key":"[REDACTED]"}`)
	s.send(order{Key: key, Answer: hooks.Answer{Approved: true, By: name, Roles: []string{"finance"}, Args: args}})
	return s.receipt()
}

func TestACallWaitsOnOneReplicaAndIsApprovedOnTwoOthers(t *testing.T) {
	t.Parallel()
	type message struct {
		Type string          `json:"notification_type"`
		Key  string          `json:"key"`
		Args json.RawMessage `json:"args"`
	}
	messages := make(chan message, 10)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		var event struct{ Payload message }
		assert.NoError(t, json.NewDecoder(req.Body).Decode(&event))
		messages <- event.Payload
	}))
	defer chat.Close()
	told := func(amount int) (key string) {
		t.Helper()
		select {
		case m := <-messages:
			require.Equal(t, "approval", m.Type)
			assert.JSONEq(t, fmt.Sprintf(`{"amount":%d,"api_key":"[REDACTED]"}`, amount), string(m.Args))
			return m.Key
		case <-time.After(pgtest.Patience):
			t.Fatal("the chat was not told")
			return ""
		}
	}

	url := pgtest.Database(t)
	tenant := open(t, url).Tenant("acme")
	put(t, tenant, policy, `{"approvals": {"wait": "10m"},
		"custom": [{"name": "chat", "kind": "notification", "match": "approval", "url": "`+chat.URL+`"}],
		"overrides": {"builtin:tool-permission-gate": {"config": {"rules": [
			{"id": "big-refund", "action": "ask", "if": "refund", "where": "args.amount > 1000",
			 "approval": {"count": 2, "roles": ["finance"], "not_self": true, "for": ["once"]}}]}}}}`)
	first, second, third := startService(t, url), startService(t, url), startService(t, url)
	paidOnce := receipt{Paid: []string{string(refundOf(900).Args)}}

	first.send(order{Amount: 1200})
	key := told(1200)
	assert.Contains(t, second.approve(key, "ann@acme.example").Err, "needs somebody else")
	assert.Zero(t, second.approve(key, "kim@acme.example"))
	assert.Zero(t, third.approve(key, "lee@acme.example"))
	assert.Equal(t, paidOnce, first.receipt())

	// The answer is used up, so the same call waits again. Its replica dies between the two approvals.
	first.send(order{Amount: 1200})
	require.Equal(t, key, told(1200))
	assert.Zero(t, second.approve(key, "kim@acme.example"))
	require.NoError(t, first.cmd.Process.Kill())
	reg := openRegistry(t, tenant)
	waiting, err := reg.Approvals(t.Context())
	require.NoError(t, err)
	require.Len(t, waiting, 1)
	assert.Equal(t, "kim@acme.example", waiting[0].Votes[0].By)
	assert.Zero(t, third.approve(key, "lee@acme.example"))
	assert.NotContains(t, get(t, tenant, "asks/"+key), "the-key-of-the-bank")

	second.send(order{Amount: 1200})
	assert.Equal(t, paidOnce, second.receipt())
	assert.Empty(t, messages)
	grants, err := reg.Grants(t.Context())
	require.NoError(t, err)
	assert.Empty(t, grants)
}

const waitForRefunds = `{"approvals": {"wait": "10m"}, "overrides": {"builtin:tool-permission-gate": {"config": {"ask": ["refund"]}}}}`

func TestAThousandWaitingCallsHoldNoConnection(t *testing.T) {
	const calls = 1000
	url := pgtest.Database(t)
	pool := newPool(t, url)
	tenant := openOn(t, pool, noPoll).Tenant("acme")
	put(t, tenant, policy, waitForRefunds)
	reg := openRegistry(t, tenant)
	var told, ran atomic.Int32
	_, err := reg.Handle(hooks.Hook{Name: "chat", Kind: hooks.KindNotification}, func(context.Context, *hooks.Context) error {
		told.Add(1)
		return nil
	})
	require.NoError(t, err)

	var waiting sync.WaitGroup
	defer waiting.Wait()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for i := range calls {
		waiting.Go(func() {
			if _, _, err := hooks.BeforeTool(ctx, reg, refundOf(i)); assert.NoError(t, err) {
				ran.Add(1)
			}
		})
	}
	eventually(t, "every call waits, and the pool is idle", func() bool {
		return told.Load() == calls && pool.Stat().AcquiredConns() == 0
	})
	connections := count(t, pool, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'`)
	assert.LessOrEqual(t, connections, 5, "those of the pool, and the listener's")
	assert.Zero(t, ran.Load())

	office := openRegistry(t, open(t, url, noPoll).Tenant("acme"))
	asks, err := office.Approvals(t.Context())
	require.NoError(t, err)
	require.Len(t, asks, calls)
	for _, ask := range asks {
		_, err := office.Answer(t.Context(), ask.Key, hooks.Answer{Approved: true})
		require.NoError(t, err)
	}
	eventually(t, "every call has gone on", func() bool { return ran.Load() == calls })
}

func TestAWaitOutlastsACrashOfTheDatabase(t *testing.T) {
	server := pgtest.New(t)
	tenant := open(t, server.URL(), noPoll).Tenant("acme")
	put(t, tenant, policy, waitForRefunds)
	reg := openRegistry(t, tenant)
	chat := hookstest.NewSpy(t, reg, hooks.Hook{Kind: hooks.KindNotification})
	done := make(chan *hookstest.Trace, 1)
	go func() { done <- hookstest.CallWith(t, reg, refundOf(5), "paid", nil) }()
	eventually(t, "the ask is kept", func() bool { return len(chat.Seen()) == 1 })

	server.Crash()
	server.Start(t)
	office := openRegistry(t, open(t, server.URL()).Tenant("acme"))
	asks, err := office.Approvals(t.Context())
	require.NoError(t, err)
	_, err = office.Answer(t.Context(), asks[0].Key, hooks.Answer{Approved: true})
	require.NoError(t, err)
	(<-done).WantRan(string(refundOf(5).Args))
}
