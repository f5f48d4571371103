package browsertest

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

const (
	prefix   = "/ops/team%20a/hooks"
	operator = "ops@example.com"
)

// A host serves the page for a registry, under a prefix.
type host struct {
	*hooks.Registry
	t   *testing.T
	url string

	readOnly, signedOut atomic.Bool

	// While frozen is set, each GET has the answer that it had last, as if the page
	// had not yet asked again.
	frozen  atomic.Bool
	answers sync.Map
}

func newHost(t *testing.T, policy string, opts ...hooks.Option) *host {
	t.Helper()
	h := &host{Registry: testreg.OpenIn(t, t.TempDir(), policy, opts...), t: t}
	page, err := admin.New(h.Registry, func(*http.Request) (admin.User, error) {
		if h.signedOut.Load() {
			return admin.User{}, errors.New("your session has ended: sign in again")
		}
		return admin.User{Name: operator, CanChange: !h.readOnly.Load()}, nil
	})
	require.NoError(t, err)
	mux := http.NewServeMux()
	mux.HandleFunc(prefix+"/", func(w http.ResponseWriter, r *http.Request) {
		answer, key := httptest.NewRecorder(), r.Method+r.RequestURI
		page.ServeHTTP(answer, r)
		if last, ok := h.answers.Load(key); ok && r.Method == http.MethodGet && h.frozen.Load() {
			answer = last.(*httptest.ResponseRecorder)
		}
		h.answers.Store(key, answer)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	h.url = server.URL + prefix + "/"
	return h
}

func (h *host) open(screen string) *tab {
	h.t.Helper()
	return openTab(h.t, h.url+"#/"+screen)
}

// call makes a tool call, whose tool does nothing.
func (h *host) call(session, tool, args string) *hookstest.Trace {
	h.t.Helper()
	scope := hooks.Scope{SessionID: session, AgentID: "support-bot", Dir: "/srv/shop"}
	return hookstest.CallWith(h.t, h.Registry, hooks.ToolCall{Name: tool, Args: json.RawMessage(args), Scope: scope}, "done", nil)
}

// ask makes a call that has to wait, and returns its key.
func (h *host) ask(session, tool, args string) string {
	h.t.Helper()
	var blocked *hooks.BlockedError
	require.ErrorAs(h.t, h.call(session, tool, args).Err, &blocked)
	require.NotEmpty(h.t, blocked.Key, blocked.Reason)
	return blocked.Key
}

func shell(command string) string { return `{"command":` + literal(command) + `}` }

// withMarkup puts markup in place of each MARKUP in the strings of a JSON text.
func withMarkup(text string) string {
	return strings.ReplaceAll(text, "MARKUP", strings.Trim(literal(markup), `"`))
}
