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
	dir string // of its calls

	user      atomic.Pointer[admin.User]
	signedOut atomic.Bool

	// While hung is locked, no request is answered.
	hung sync.RWMutex

	// While frozen is set, each GET has the answer that it had last, as if the page
	// had not yet asked again.
	frozen  atomic.Bool
	answers sync.Map
}

func newHost(t *testing.T, policy string, opts ...hooks.Option) *host {
	t.Helper()
	return serve(t, testreg.OpenIn(t, t.TempDir(), policy, opts...), admin.User{Name: operator, Rights: admin.AllRights()})
}

func serve(t *testing.T, r *hooks.Registry, user admin.User) *host {
	t.Helper()
	h := &host{Registry: r, t: t, dir: "/srv/shop"}
	h.user.Store(&user)
	page, err := admin.New(h.Registry, func(*http.Request) (admin.User, error) {
		if h.signedOut.Load() {
			return admin.User{}, errors.New("your session has ended: sign in again")
		}
		return *h.user.Load(), nil
	})
	require.NoError(t, err)
	mux := http.NewServeMux()
	mux.HandleFunc(prefix+"/", func(w http.ResponseWriter, r *http.Request) {
		h.hung.RLock()
		defer h.hung.RUnlock()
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

// hang stops the answers until the function that it returns is called, or the test ends.
func (h *host) hang() (resume func()) {
	h.hung.Lock()
	resume = sync.OnceFunc(h.hung.Unlock)
	h.t.Cleanup(resume)
	return resume
}

func (h *host) open(screen string) *tab {
	h.t.Helper()
	return openTab(h.t, h.url+"#/"+screen)
}

// call makes a tool call, whose tool does nothing.
func (h *host) call(session, tool, args string) *hookstest.Trace {
	h.t.Helper()
	scope := hooks.Scope{SessionID: session, AgentID: "support-bot", Dir: h.dir}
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

// approve answers an ask as another person would.
func (h *host) approve(key string, span hooks.Span) {
	h.t.Helper()
	_, err := h.Answer(h.t.Context(), key, hooks.Answer{Approved: true, By: "terminal", For: span})
	require.NoError(h.t, err)
}

// gate returns a policy with approvals, a trail and this config of the permission gate.
func gate(config string) string {
	return `{"approvals": {}, "audit": {}, "overrides": {"builtin:tool-permission-gate": {"config": ` + config + `}}}`
}

func shell(command string) string { return `{"command":` + literal(command) + `}` }

// withMarkup puts markup in place of each MARKUP in the strings of a JSON text.
func withMarkup(text string) string {
	return strings.ReplaceAll(text, "MARKUP", strings.Trim(literal(markup), `"`))
}
