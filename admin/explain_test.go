package admin_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

type explanation struct {
	hooks.Explanation
	NotAsked []string `json:"not_asked"`
	Answered int
	Withheld bool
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

func TestTryShowsTheHostsFilesOnlyByRight(t *testing.T) {
	t.Parallel()
	s := newSite(t, `{"overrides": {"builtin:tool-permission-gate": {"config": {"packs": ["default"], "rules": [
		{"id": "watch", "action": "deny", "if": "@run(git push)", "shadow": true}]}}}}`)
	dir := t.TempDir()
	for name, text := range map[string]string{
		"job.sh":       "git push --force origin merger\n",
		"Makefile":     "all:\n\tgit push --force origin merger\n",
		"package.json": `{"scripts": {"build": "git push --force origin merger"}}`,
		"job.sql":      "DROP TABLE merger;\n",
		"job.py":       "import os\nos.system('git push --force origin merger')\n",
	} {
		testreg.WriteFile(t, filepath.Join(dir, name), text, 0o600)
	}
	for _, command := range []string{"bash job.sh", "make", "npm run build", "psql -f job.sql", "python job.py"} {
		s.user = admin.User{Name: operator, Rights: []admin.Right{admin.RightReadFiles}}
		full := s.post("explain", `{"command": %q, "dir": %q}`, command, dir)
		assert.Contains(t, full.Body.String(), "merger", command)

		s.user = admin.User{Name: operator, CanChange: true}
		got := s.post("explain", `{"command": %q, "dir": %q}`, command, dir)
		assert.NotContains(t, got.Body.String(), "merger", command)
		want, x := decode[explanation](full), decode[explanation](got)
		assert.Equal(t, []string{want.Verdict.String(), want.Rule, want.Advice}, []string{x.Verdict.String(), x.Rule, x.Advice})
		assert.Equal(t, want.Effects[0], x.Effects[0])
		assert.True(t, x.Withheld, command)
	}
	assert.False(t, decode[explanation](s.post("explain", `{"command": "ls"}`)).Withheld)
}

func TestTryCountsTheAnswersThatMayCoverACall(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	answered := func(session string) int {
		return decode[explanation](s.post("explain", `{"tool": "refund", "args": %s, "session": %q}`, large, session)).Answered
	}
	key := s.ask("s", "refund", large)
	assert.Zero(t, answered("s"))
	decode[ask](s.post("answer", `{"key": %q, "approved": true, "for": "rule"}`, key))
	assert.Equal(t, []int{1, 1, 0}, []int{answered("s"), answered(""), answered("other")})
	decode[ask](s.post("answer", `{"key": %q, "approved": true, "for": "always"}`, s.ask("third", "refund", large)))
	assert.Equal(t, 1, answered("other"))
	assert.Zero(t, decode[explanation](s.post("explain", `{"command": "rm /srv/a", "session": "s"}`)).Answered)
}
