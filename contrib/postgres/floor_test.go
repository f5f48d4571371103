package postgres_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
)

const (
	strictFloor = `{"approvals": {"wait": "10m"}, "overrides": {"builtin:tool-permission-gate": {"config": {"rules": [
		{"id": "big", "action": "ask", "if": "refund", "where": "args.amount > 1000",
		 "approval": {"count": 2, "roles": ["finance"], "not_self": true}},
		{"id": "budget", "action": "deny", "if": "refund",
		 "limit": {"sum": "args.amount", "max": 2000, "per": "session"}}]}}}}`
	laxTenant = `{"overrides": {"builtin:tool-permission-gate": {"config": {"default": "allow", "allow": ["refund"],
		"rules": [{"id": "big", "action": "ask", "if": "refund", "approval": {"count": 1}}]}}}}`
)

func TestAFloorsApprovalHoldsBehindPgBouncerThroughACrash(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t)
	url := pgtest.Bouncer(t, server.URL())
	notices := make(chan map[string]any, 10)
	replica := func() *hooks.Registry {
		db := open(t, url)
		reg := openRegistry(t, db.Tenant("acme"), hooks.WithBuiltins(), hooks.WithLayer("company", db.Tenant("company")))
		_, err := reg.Handle(hooks.Hook{Name: "chat", Kind: hooks.KindNotification}, func(_ context.Context, c *hooks.Context) error {
			notices <- c.Payload
			return nil
		})
		require.NoError(t, err)
		return reg
	}
	floor := openRegistry(t, open(t, url).Tenant("company"), hooks.WithBuiltins())
	require.NoError(t, floor.Publish(t.Context(), floor.Policy().Revision, strictFloor))
	people := replica()
	require.NoError(t, people.Publish(t.Context(), people.Policy().Revision, laxTenant))

	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	service, end := replica(), make(chan string, 1)
	calls.Go(func() {
		call, _, err := hooks.BeforeTool(ctx, service, refundOf(1200))
		assert.NoError(t, err)
		end <- string(call.Args)
	})
	notice := <-notices
	approve := func(by string, roles ...string) error {
		edit := json.RawMessage(`{"amount":1500,"api_key":"[REDACTED]"}`)
		_, err := people.Answer(ctx, notice["key"].(string), hooks.Answer{Approved: true, By: by, Roles: roles, Args: edit})
		return err
	}
	require.NoError(t, approve("ann"), "the tenant's rule takes anybody")
	require.NoError(t, approve("kim@acme.example", "finance"))
	require.ErrorIs(t, approve("kim", "finance"), hooks.ErrCannotApprove)

	server.Crash()
	server.Start(t)
	eventually(t, "the second approval is saved", func() bool { return approve("lee", "finance") == nil })
	assert.Equal(t, string(refundOf(1500).Args), <-end)

	_, _, err := hooks.BeforeTool(ctx, people, refundOf(600))
	require.ErrorContains(t, err, "budget", "the edited amount counts")

	seen := []any{notice}
	for line, err := range people.Audit(hooks.AuditFilter{Types: []hooks.AuditType{hooks.AuditCall, hooks.AuditAnswer}}) {
		require.NoError(t, err)
		seen = append(seen, line)
	}
	text, err := json.Marshal(seen)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"rewritten":{"amount":1500,"api_key":"[REDACTED]"}`)
	assert.NotContains(t, string(text), "the-key-of-the-bank")
	_, err = people.VerifyAudit()
	assert.NoError(t, err)
}
