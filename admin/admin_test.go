package admin_test

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

type route struct {
	Method, Path string
	Changes      bool
}

func (s *site) routes() []route {
	routes := decode[struct{ Routes []route }](s.get("hooks")).Routes
	require.NotEmpty(s.t, routes)
	return routes
}

func TestNewWantsARegistryAndAUser(t *testing.T) {
	t.Parallel()
	_, err := admin.New(testreg.InMemory(t), nil)
	assert.ErrorContains(t, err, "identifies the user")
	_, err = admin.New(nil, func(*http.Request) (admin.User, error) { return admin.User{}, nil })
	assert.ErrorContains(t, err, "registry is nil")
}

func TestAStrangerGetsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	routes := s.routes()
	for _, tc := range []struct {
		name, want string
		err        error
	}{
		{operator, "has ended", errors.New("the session " + testreg.Token() + " has ended")},
		{"", "no name", nil},
		{" \t", "no name", nil},
	} {
		s.user.Name, s.err = tc.name, tc.err
		for _, rt := range routes {
			s.send(request(rt.Method, "/"+rt.Path, "{}")).wantError(http.StatusUnauthorized, tc.want)
		}
		for _, path := range []string{"/", "/assets/app.js", "/elsewhere"} {
			got := s.send(request(http.MethodGet, path, ""))
			assert.Equal(t, http.StatusUnauthorized, got.Code, path)
			assert.NotContains(t, got.Body.String(), testreg.Token())
		}
	}
}

func TestAReadOnlyUserChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	key, before := s.ask("s", "refund", `{"amount":500}`), s.file()
	s.user.Rights = nil

	const refused = operator + " may look, but not change"
	s.post("answer", `{"key": %q, "approved": true}`, key).wantError(http.StatusForbidden, refused)
	s.post("revoke", `{"key": %q}`, key).wantError(http.StatusForbidden, refused)
	s.post("switch", `{"revision": %q, "id": %q, "enabled": false}`, s.revision(), hooks.BuiltinPermissions).wantError(http.StatusForbidden, refused)
	s.post("move", `{"revision": %q, "id": %q, "after": "x"}`, s.revision(), hooks.BuiltinPermissions).wantError(http.StatusForbidden, refused)
	assert.Equal(t, before, s.file())
	s.call("s", "refund", `{"amount":500}`).WantBlocked("approval is needed")

	for _, rt := range s.routes() {
		got := s.send(request(rt.Method, "/"+rt.Path, `{"command": "ls"}`))
		assert.Equal(t, rt.Changes, got.Code == http.StatusForbidden, rt.Path)
	}
}

func TestCanChangeReachesNoFileAndNoMark(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	s.user = admin.User{Name: operator, CanChange: true}
	state := decode[struct{ Rights []admin.Right }](s.get("state"))
	assert.Equal(t, []admin.Right{admin.RightPolicy, admin.RightAnswer}, state.Rights)
	s.post("undo", "{}").wantError(http.StatusForbidden, `lacks the right "undo"`)
	s.post("clear", "{}").wantError(http.StatusForbidden, `lacks the right "clear_mark"`)
}

func TestEachRightOpensOnlyItsOwnRoutes(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	for right, want := range map[admin.Right][]string{
		admin.RightPolicy:    {"api/switch", "api/move"},
		admin.RightAnswer:    {"api/answer", "api/revoke"},
		admin.RightClearMark: {"api/clear"},
		admin.RightUndo:      {"api/undo"},
		admin.RightReadFiles: nil,
		"misspelt":           nil,
	} {
		s.user = admin.User{Name: operator, Rights: []admin.Right{right}}
		var open []string
		for _, rt := range s.routes() {
			if rt.Changes && s.send(request(rt.Method, "/"+rt.Path, "{}")).Code != http.StatusForbidden {
				open = append(open, rt.Path)
			}
		}
		assert.Equal(t, want, open, right)
	}
}

func TestAnotherSiteCannotAnswer(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	body := `{"approved": true, "key": "` + s.ask("s", "refund", `{"amount":500}`) + `"}`
	for _, header := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}} {
		r := request(http.MethodPost, "/api/answer", body)
		r.Header.Set(header[0], header[1])
		s.send(r).wantError(http.StatusForbidden, "cross-origin")
	}
	form := request(http.MethodPost, "/api/answer", body)
	form.Header.Set("Content-Type", "text/plain")
	s.send(form).wantError(http.StatusUnsupportedMediaType, "application/json")
	s.get("answer").wantError(http.StatusMethodNotAllowed, "takes POST")
	s.call("s", "refund", `{"amount":500}`).WantBlocked("approval is needed")
}

func TestAnyPrefix(t *testing.T) {
	t.Parallel()
	s := newSite(t, `{}`)
	for _, prefix := range []string{"", "/ops/hooks", "/api", "/assets", "/v1.2", "/team%20a"} {
		plain, err := url.PathUnescape(prefix)
		require.NoError(t, err)
		for _, h := range []http.Handler{s.page, http.StripPrefix(plain, s.page)} {
			for path, kind := range map[string]string{"/": "text/html", "/assets/app.js": "text/javascript", "/assets/base.css": "text/css", "/api/state": "application/json"} {
				got := serve(t, h, request(http.MethodGet, prefix+path, ""))
				assert.Equal(t, http.StatusOK, got.Code, prefix+path)
				assert.Contains(t, got.Header().Get("Content-Type"), kind, prefix+path)
				assert.Contains(t, got.Header().Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
				assert.Equal(t, "no-store", got.Header().Get("Cache-Control"))
			}
			for _, path := range []string{"/api/nothing", "/assets/nothing.js", "/assets/..%2fadmin.go", "/favicon.ico"} {
				assert.Equal(t, http.StatusNotFound, serve(t, h, request(http.MethodGet, prefix+path, "")).Code, prefix+path)
			}
		}
	}
	got := serve(t, http.StripPrefix("/ops/hooks", s.page), request(http.MethodGet, "/ops/hooks", ""))
	assert.Equal(t, "./hooks/", got.Header().Get("Location"), "relative links need the slash")
	assert.Equal(t, http.StatusMethodNotAllowed, s.send(request(http.MethodPost, "/", "{}")).Code)
}

// endless is a body that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat(" ", len(p))), nil }

func TestBodiesAreBoundedAndChecked(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	for _, rt := range s.routes() {
		if rt.Method != http.MethodPost {
			continue
		}
		for _, length := range []int64{-1, 1 << 30} {
			r := request(rt.Method, "/"+rt.Path, "")
			r.Body, r.ContentLength = io.NopCloser(endless{}), length
			s.send(r).wantError(http.StatusRequestEntityTooLarge, "256 KiB")
		}
		for body, want := range map[string]string{
			``: "one JSON object", `null`: "one JSON object", `{} {}`: "one JSON object", "{\"a\": \"\xff\"}": "UTF-8",
			`{}`: "give", `{"url": "https://example.com"}`: `unknown field "url"`,
		} {
			s.send(request(rt.Method, "/"+rt.Path, body)).wantError(http.StatusBadRequest, want)
		}
	}
	s.post("switch", `{"enabled": "no"}`).wantError(http.StatusBadRequest, `"enabled" cannot be a JSON string`)
}

func TestNoRouteShowsASecretOrAHiddenCharacter(t *testing.T) {
	t.Parallel()
	const hidden = `\u202e\u009b\udb40\udc41`
	taint := strings.NewReplacer("TAINT", "tainted "+testreg.Token()+" "+hidden).Replace
	s := newSite(t, taint(`{"approvals": {}, "audit": {},
		"overrides": {"builtin:tool-permission-gate": {"config": {"rules": [{"action": "ask", "if": "shell", "or": ["@run(echo TAINT)"], "reason": "TAINT"}]}}},
		"custom": [
			{"name": "a", "description": "TAINT", "kind": "post_run", "command": "missing", "args": ["TAINT", "--password", "hunter2hunter2"], "env": {"A": "in-a-variable"}},
			{"name": "b", "kind": "post_run", "url": "https://bot:hunter2hunter2@example.com/", "headers": {"A": "in-a-header"}}]}`))
	hookstest.Handle(t, s.Registry, hooks.Hook{Match: "wipe"}, hookstest.Deny(taint("TAINT")))
	args := taint(`{"command": "echo TAINT"}`)
	s.call("s", "wipe", args).WantBlocked("tainted")
	s.ask(testreg.Token(), "shell", args)

	for _, got := range []reply{
		s.post("answer", taint(`{"key": %q, "approved": false, "reason": "TAINT"}`), s.ask("s", "shell", args)),
		s.get("hooks"), s.get("rules"), s.get("approvals"), s.get("calls"), s.get("runs"), s.get("session?id=s"), s.post("explain", "%s", args),
	} {
		body := got.Body.String()
		require.Equal(t, http.StatusOK, got.Code, body)
		assert.Contains(t, body, "tainted")
		assert.Contains(t, body, hidden)
		for _, unwanted := range []string{testreg.Token(), "hunter2", "in-a-variable", "in-a-header", "\u202e", "\u009b", "\U000e0041"} {
			assert.NotContains(t, body, unwanted)
		}
	}
	for _, route := range []string{"chart", "sessions"} {
		assert.NotContains(t, s.get(route).Body.String(), testreg.Token())
	}
}

func TestAClosedRegistry(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	require.NoError(t, s.Close())
	for _, got := range []reply{s.get("state"), s.get("hooks"), s.get("rules"), s.get("approvals"), s.get("sessions"), s.get("session?id=s"), s.post("explain", `{"command": "ls"}`)} {
		got.wantError(http.StatusServiceUnavailable, "closed")
	}
}

func TestEveryRouteIsDocumented(t *testing.T) {
	t.Parallel()
	manual := testreg.ReadFile(t, "../docs/admin.md")
	for _, rt := range newSite(t, `{}`).routes() {
		assert.True(t, strings.Contains(manual, "| `"+rt.Method+" "+rt.Path+"` |"), rt.Path)
	}
}
