package admin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

const operator = "ops@example.com"

// refunds is a policy that keeps asks and calls.
const refunds = `{"approvals": {}, "audit": {}, "overrides": {"builtin:tool-permission-gate": {"config": {"rules": [
	{"id": "large", "action": "ask", "if": "refund", "where": "args.amount > 100"},
	{"id": "delete", "action": "ask", "if": "@delete(/**)", "reason": "Move it instead."},
	{"id": "wipe", "action": "deny", "if": "wipe"}
]}}}}`

// A site is a registry and its page, which user is signed in to.
type site struct {
	*hooks.Registry
	t    testing.TB
	page http.Handler
	user admin.User
	err  error // of signing in
}

func newSite(t testing.TB, policy string, opts ...hooks.Option) *site {
	t.Helper()
	s := &site{Registry: testreg.OpenIn(t, t.TempDir(), policy, opts...), t: t, user: admin.User{Name: operator, Rights: admin.AllRights()}}
	page, err := admin.New(s.Registry, func(*http.Request) (admin.User, error) { return s.user, s.err })
	require.NoError(t, err)
	s.page = page
	return s
}

func request(method, target, body string) *http.Request {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	return r
}

// A reply is what a handler has written.
type reply struct {
	*httptest.ResponseRecorder
	t testing.TB
}

func serve(t testing.TB, h http.Handler, r *http.Request) reply {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return reply{w, t}
}

func (s *site) send(r *http.Request) reply { return serve(s.t, s.page, r) }

func (s *site) get(route string) reply { return s.send(request(http.MethodGet, "/api/"+route, "")) }

func (s *site) post(route, format string, args ...any) reply {
	return s.send(request(http.MethodPost, "/api/"+route, fmt.Sprintf(format, args...)))
}

// decode wants a reply that succeeded.
func decode[T any](r reply) (body T) {
	r.t.Helper()
	require.Equal(r.t, http.StatusOK, r.Code, r.Body.String())
	require.NoError(r.t, json.Unmarshal(r.Body.Bytes(), &body))
	return body
}

func (r reply) wantError(status int, text string) {
	r.t.Helper()
	var body struct{ Error string }
	require.NoError(r.t, json.Unmarshal(r.Body.Bytes(), &body), r.Body.String())
	assert.Equal(r.t, status, r.Code, body.Error)
	assert.Contains(r.t, body.Error, text)
}

// call makes a tool call, whose tool does nothing.
func (s *site) call(session, tool, args string) *hookstest.Trace {
	s.t.Helper()
	call := hooks.ToolCall{Name: tool, Args: json.RawMessage(args), Scope: hooks.Scope{SessionID: session, Dir: "/srv/shop"}}
	return hookstest.CallWith(s.t, s.Registry, call, "done", nil)
}

// ask makes a call that has to wait, and returns its key.
func (s *site) ask(session, tool, args string) string {
	s.t.Helper()
	var blocked *hooks.BlockedError
	require.ErrorAs(s.t, s.call(session, tool, args).Err, &blocked)
	require.NotEmpty(s.t, blocked.Key, blocked.Reason)
	return blocked.Key
}

func (s *site) file() string { return testreg.ReadFile(s.t, s.Path()) }
