package admin_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

type explanation struct {
	hooks.Explanation
	NotAsked []string `json:"not_asked"`
}

func TestExplain(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	x := decode[explanation](s.post("explain", `{"command": "cd logs && rm old.txt", "dir": "/srv/shop"}`))
	assert.Equal(t, hooks.VerdictAsk, x.Verdict)
	assert.Equal(t, []string{"delete", "Move it instead."}, []string{x.Rule, x.Advice})
	target, err := filepath.Abs("/srv/shop/logs/old.txt") // on Windows it has a drive
	require.NoError(t, err)
	assert.Contains(t, x.Effects, hooks.Effect{Kind: "delete", Target: filepath.ToSlash(target), Command: "rm old.txt"})

	s.post("explain", `{"command": "ls", "tool": "shell"}`).wantError(http.StatusBadRequest, "either")
	s.post("explain", `{"tool": "refund", "args": {"amount": 500, "amount": 5}}`).wantError(http.StatusUnprocessableEntity, "amount")
}

func TestExplainRunsAndSpendsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, `{"approvals": {}, "audit": {}, "overrides": {"builtin:tool-permission-gate": {"config": {"rules": [
		{"action": "ask", "if": "refund"}, {"action": "deny", "if": "mail", "limit": {"calls": 1, "per": "session"}}]}}}}`)
	decode[ask](s.post("answer", `{"key": %q, "approved": true}`, s.ask("s", "refund", large)))
	spy := hookstest.NewSpy(t, s.Registry, hooks.Hook{Name: "spy", Kind: hooks.KindPreTool})
	for _, tool := range []string{"refund", "mail", "mail"} {
		x := decode[explanation](s.post("explain", `{"tool": %q, "args": %s, "session": "s", "dir": "/srv/shop"}`, tool, large))
		assert.Equal(t, []string{"host:spy"}, x.NotAsked)
	}
	assert.Empty(t, spy.Seen())
	assert.Len(t, decode[callPage](s.get("calls")).Calls, 1)
	assert.Empty(t, decode[approvalList](s.get("approvals")).Waiting)
	s.call("s", "refund", large).WantRan(large)
	s.call("s", "mail", large).WantRan(large)
	assert.Equal(t, hooks.VerdictDeny, decode[explanation](s.post("explain", `{"tool": "mail", "session": "s"}`)).Verdict)
}
