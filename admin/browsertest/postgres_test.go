package browsertest

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/contrib/postgres"
	"github.com/hooks/hooks/internal/test/pgserver"
	"github.com/hooks/hooks/internal/test/testenv"
)

const twoApprovers = `{"approvals": {"wait": "10m"}, "audit": {}, "overrides": {"builtin:tool-permission-gate": {"config": {"rules": [
	{"id": "big-refund", "action": "ask", "if": "refund", "where": "args.amount > 1000",
	 "approval": {"count": 2, "roles": ["finance"], "not_self": true, "for": ["once"]}}]}}}}`

// replica returns a host of the tenant "shop" with a pool of its own, which the user is signed in to.
func replica(t *testing.T, url string, user admin.User) *host {
	t.Helper()
	pool, err := pgxpool.New(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	db, err := postgres.Open(t.Context(), pool, postgres.WithTimeout(patience))
	require.NoError(t, err)
	t.Cleanup(db.Close)
	store := db.Tenant("shop")
	_, err = store.Swap(t.Context(), "hooks.json", nil, []byte(twoApprovers)) // for all but the first, it is there
	require.NoError(t, err)
	r, err := hooks.OpenStore(store)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return serve(t, r, user)
}

func TestTwoApproversAndAReaderOnPostgreSQL(t *testing.T) {
	testenv.Need(t, "chromium")
	url := pgserver.New(t).URL()
	approver := func(name string, roles ...string) admin.User {
		return admin.User{Name: name, Rights: []admin.Right{admin.RightAnswer}, Roles: roles}
	}
	agent := replica(t, url, admin.User{Name: "reader@example.com"})
	first, second := replica(t, url, approver("first@example.com", "finance")), replica(t, url, approver("second@example.com", "support"))

	ranOn := make(chan string, 1)
	go func() {
		defer close(ranOn)
		call := hooks.ToolCall{Name: "refund", Args: []byte(`{"amount":4200}`), Scope: hooks.Scope{SessionID: "ticket-7", UserEmail: "requester@example.com"}}
		_, _ = hooks.DispatchTool(t.Context(), agent.Registry, call, func(_ context.Context, call hooks.ToolCall) (string, error) {
			ranOn <- string(call.Args)
			return "refunded", nil
		}) // a call that is blocked sends nothing
	}()

	reader := agent.open("approvals")
	reader.sees("#who", "Read only")
	reader.sees(".waiting", "the call waits until", "Needed: 2 people with the role finance, other than the requester")
	reader.lists("#screen button")

	p := first.open("hooks")
	p.sees(".hook [role=switch]")
	p.lists(".hook button:enabled") // to answer is not to change the policy
	p.click("#tabs a", "Approvals")
	p.lists(".answer button", "Approve once", "Edit", "Reject")
	p.click(".answer button", "Edit")
	p.fill(".editor textarea", "2100")
	p.click(".answer button", "Approve the edit")
	p.sees("#toast", "The call still needs 1 person")
	p.click(".answer button", "Approve with their edit")
	p.sees("#toast .failed", "has approved already")
	reader.sees(".votes", "with an edit by first@example.com", "Still needed: 1 person with the role finance")
	reader.lists(".votes ins", "2100")

	p = second.open("approvals")
	p.click(".answer button", "Approve with their edit")
	p.sees("#toast .failed", "needs the role finance")
	second.user.Store(new(approver("requester@example.com", "finance")))
	p.click(".answer button", "Approve with their edit")
	p.sees("#toast .failed", "needs somebody else")
	require.Empty(t, ranOn)

	second.user.Store(new(approver("second@example.com", "finance")))
	p.click(".answer button", "Approve with their edit")
	p.sees("#toast", "Approved once with an edit")
	assert.JSONEq(t, `{"amount":2100}`, <-ranOn)
	assert.Empty(t, <-ranOn, "it ran once")

	// The trail is in the database, so another replica than the agent's has the call.
	p.click("#tabs a", "Sessions")
	p.click(".session-row", "ticket-7")
	p.sees(".timeline .record", "approved by first@example.com and second@example.comrewritten", "Allowrefund 2100")
	p.click("a", "Filter in Activity")
	p.click(".record .summary", "Allow")
	p.lists(".detail del, .detail ins", "4200", "2100")
}
