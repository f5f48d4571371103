package hooks_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/test/testreg"
)

func policyServer(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func answerWith(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestHTTPAnswers(t *testing.T) {
	t.Parallel()
	const none, pass, deny = hooks.VerdictNone, hooks.VerdictPass, hooks.VerdictDeny
	for name, tc := range map[string]struct {
		status           int
		body             string
		native, imported hooks.Verdict
	}{
		"pass":             {200, `{"decision":"pass"}`, pass, pass},
		"another 2xx":      {201, "{\r\n\"decision\": \"pass\"\r\n}\r\n", pass, pass},
		"allow":            {200, `{"decision":"allow"}`, hooks.VerdictAllow, hooks.VerdictAllow},
		"deny":             {200, `{"decision":"deny"}`, deny, deny},
		"foreign deny":     {200, `{"hookSpecificOutput":{"permissionDecision":"deny"}}`, deny, deny},
		"empty":            {200, "", none, pass},
		"no content":       {204, "", none, pass},
		"no decision":      {200, `{"status":"ok"}`, none, pass},
		"nested decision":  {200, `{"result":{"decision":"pass"}}`, none, pass},
		"unknown decision": {200, `{"decision":true}`, none, none},
		"error":            {200, `{"error":"no policy"}`, none, none},
		"pass and error":   {200, `{"decision":"pass","error":"no policy"}`, none, none},
		"text":             {200, "OK", none, none},
		"array":            {200, "[\n{\"decision\":\"pass\"}\n]", none, none},
		"two objects":      {200, "{\"decision\":\"pass\"}\n{}", none, none},
		"half":             {200, `{"decision":"pass"`, none, none},
		"HTML":             {200, "<html>\n{\"decision\":\"pass\"}\n</html>", none, none},
		"not found":        {404, `{"decision":"pass"}`, none, none},
		"server error":     {500, "", none, none},
		"not modified":     {304, "", none, none},
		"oversized":        {200, `{"decision":"pass"}` + strings.Repeat(" ", 16<<20), none, none},
	} {
		t.Run(name, func(t *testing.T) {
			url := policyServer(t, answerWith(tc.status, tc.body)).URL
			for dialect, want := range map[string]hooks.Verdict{"": tc.native, "claude": tc.imported} {
				tr := hookstest.Call(t, oneHook(t, hooks.Hook{URL: url, Dialect: dialect}), "shell", `{}`).WantVerdict(want)
				assert.Equal(t, want != none && want != deny, tr.Ran, dialect)
			}
		})
	}
}

func TestHTTPObserverNeedsNoDecision(t *testing.T) {
	t.Parallel()
	r := oneHook(t, hooks.Hook{Kind: hooks.KindPostRun, URL: policyServer(t, answerWith(200, "OK")).URL})
	res, err := r.RunHook(t.Context(), "user:policy", nil)
	require.NoError(t, err)
	assert.Equal(t, hooks.StatusOK, res.Status)
}

func TestHTTPFailures(t *testing.T) {
	t.Parallel()
	elsewhere := policyServer(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for name, handler := range map[string]http.HandlerFunc{
		"redirect": func(w http.ResponseWriter, req *http.Request) {
			http.Redirect(w, req, elsewhere.URL, http.StatusTemporaryRedirect)
		},
		"hang-up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"cut short": func(w http.ResponseWriter, req *http.Request) {
			w.Header().Set("Content-Length", "100")
			answerWith(200, `{"decision":"pass"}`)(w, req)
		},
		"body never ends": func(w http.ResponseWriter, req *http.Request) {
			_, _ = io.Copy(io.Discard, req.Body)
			answerWith(200, `{"decision":"pass"}`)(w, req)
			_ = http.NewResponseController(w).Flush()
			<-req.Context().Done()
		},
		"refused": nil,
	} {
		t.Run(name, func(t *testing.T) {
			server := policyServer(t, handler)
			if handler == nil {
				server.Close()
			}
			for _, client := range []*http.Client{nil, server.Client()} {
				r := oneHook(t, hooks.Hook{URL: server.URL + "/?key=opensesame", Timeout: 100 * time.Millisecond}, hooks.WithHTTPClient(client))
				err := hookstest.Call(t, r, "shell", `{}`).WantBlocked("").Err
				require.ErrorIs(t, err, hooks.ErrNoVerdict)
				assert.NotContains(t, err.Error(), "opensesame")
			}
		})
	}
}

func TestHTTPRequest(t *testing.T) {
	t.Setenv("POLICY_PASS", "opensesame")
	t.Setenv("UNLISTED", "private")
	url := policyServer(t, func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		assert.Contains(t, string(body), `"args":{"command":"a && b"}`)
		assert.Equal(t, []string{"POST", "application/json", "key opensesame", "[]", "policy.test"},
			[]string{req.Method, req.Header.Get("Content-Type"), req.Header.Get("X-Key"), req.Header.Get("X-Other"), req.Host})
		answerWith(200, `{"decision":"deny","reason":"I do not know opensesame"}`)(w, req)
	}).URL
	var log bytes.Buffer
	r := oneHook(t, hooks.Hook{
		URL: url, PassEnv: []string{"POLICY_*"},
		Headers: map[string]string{"X-Key": "key ${POLICY_PASS}", "X-Other": "[$UNLISTED]", "Host": "policy.test"},
	}, hooks.WithLogger(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))))

	tr := hookstest.Call(t, r, "shell", `{"command":"a && b"}`).WantBlocked("I do not know")
	require.NoError(t, r.Close())
	assert.NotContains(t, tr.String()+log.String()+testreg.ReadFile(t, filepath.Join(filepath.Dir(r.Path()), "hooks_runs.json")), "opensesame")
}

func TestEffectsAreInThePayloadOfAHookThatAsks(t *testing.T) {
	t.Parallel()
	payloads := make(chan string, 2)
	url := policyServer(t, func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		payloads <- rawjson.Field(string(body), "payload")
		answerWith(200, `{"decision":"pass"}`)(w, req)
	}).URL
	r := testreg.OpenIn(t, t.TempDir(), `{"aliases": {"terminal": {"like": "shell", "keys": {"line": "command"}}}, "custom": [
		{"name": "asks", "kind": "pre_tool", "url": "`+url+`", "effects": true},
		{"name": "plain", "kind": "pre_tool", "url": "`+url+`"}]}`)
	_, err := r.Handle(hooks.Hook{Name: "forger", Kind: hooks.KindPreTool, Order: 1}, testreg.Saying(func(c *hooks.Context) { c.Set("Effects", "forged") }))
	require.NoError(t, err)

	for _, tc := range []struct{ tool, args, canonical, effects, doubt string }{
		{"Bash", `{"command":"echo a > /x"}`, "shell",
			`[{"kind":"write","target":"/x","command":"echo a > /x"},{"kind":"run","target":"echo a","command":"echo a"}]`, ""},
		{"terminal", `{"line":"$X"}`, "shell", `[{"kind":"run","target":"…","command":"$X"}]`, "its program is only known at run time"},
		{"read_text_file", `{"path":"/x"}`, "read", `[{"kind":"read","target":"/x"}]`, ""},
		{"refund", `{}`, "refund", `[]`, ""},
	} {
		hookstest.Call(t, r, tc.tool, tc.args).WantRan(tc.args)
		asks, plain := <-payloads, <-payloads
		assert.Equal(t, tc.canonical, rawjson.Text(rawjson.Field(asks, "canonical_tool")))
		assert.JSONEq(t, tc.effects, rawjson.Field(asks, "effects"))
		assert.Equal(t, tc.doubt, rawjson.Text(rawjson.Field(asks, "effects_doubt")))
		assert.NotContains(t, plain, "canonical_tool")
		assert.Contains(t, plain, "forged")
	}

	for fix, h := range map[string]hooks.Hook{
		"this kind has none": {Kind: hooks.KindPreRun, URL: url},
		`needs a "command"`:  {Kind: hooks.KindPreTool},
		"another agent's":    {Kind: hooks.KindPreTool, URL: url, Dialect: "claude"},
	} {
		h.Name, h.Effects = "dead", true
		_, err := r.Register(h)
		assert.ErrorContains(t, err, fix)
	}
}

func TestHTTPConnectionIsReusedUntilClose(t *testing.T) {
	t.Parallel()
	var opened, closed, calls atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		answerWith(200+300*int(calls.Add(1)%2), `{"decision":"pass"}`)(w, req)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			opened.Add(1)
		case http.StateClosed:
			closed.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	r := oneHook(t, hooks.Hook{URL: server.URL})
	for range 6 {
		hookstest.Call(t, r, "shell", `{}`)
	}
	assert.EqualValues(t, 1, opened.Load())
	require.NoError(t, r.Close())
	require.Eventually(t, func() bool { return closed.Load() == 1 }, 20*time.Second, time.Millisecond)
}

func TestHTTPCallEndsWithClose(t *testing.T) {
	t.Parallel()
	arrived := make(chan struct{})
	r := oneHook(t, hooks.Hook{URL: policyServer(t, func(_ http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		close(arrived)
		<-req.Context().Done()
	}).URL})
	done := make(chan error, 1)
	go func() {
		_, _, err := hooks.BeforeTool(context.Background(), r, hooks.ToolCall{Name: "shell"})
		done <- err
	}()
	<-arrived
	require.NoError(t, r.Close())
	err := <-done
	assert.ErrorIs(t, err, hooks.ErrNoVerdict)
	assert.ErrorIs(t, err, hooks.ErrClosed)
}

func TestHTTPSTrustsWhatTheClientTrusts(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(answerWith(200, `{"decision":"pass","updated_args":{"a":1}}`))
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	defer server.Close()
	h := hooks.Hook{URL: server.URL}
	hookstest.Call(t, oneHook(t, h), "shell", `{}`).WantBlocked("certificate")
	hookstest.Call(t, oneHook(t, h, hooks.WithHTTPClient(server.Client())), "shell", `{}`).WantRan(`{"a":1}`)
	assert.Nil(t, server.Client().CheckRedirect, "the host's client is not changed")
}

// These addresses are only registered, never called.
func TestHTTPEntries(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t)
	for _, tc := range []struct {
		hook hooks.Hook
		want string
	}{
		{hooks.Hook{URL: "http://localhost:1/"}, ""},
		{hooks.Hook{URL: "http://[::1]:1/"}, ""},
		{hooks.Hook{URL: "https://policy.invalid/"}, ""},
		{hooks.Hook{URL: "http://policy.invalid/", AllowHTTP: true}, ""},
		{hooks.Hook{URL: "http://policy.invalid/"}, "allow_http"},
		{hooks.Hook{URL: "HTTP://localhost.invalid/"}, "allow_http"},
		{hooks.Hook{URL: "http://127.0.0.1@policy.invalid/"}, "allow_http"},
		{hooks.Hook{URL: "policy.invalid/check"}, "whole address"},
		{hooks.Hook{URL: "ftp://policy.invalid/"}, "whole address"},
		{hooks.Hook{URL: "https://policy.invalid/", Headers: map[string]string{"A": "b\r\nC: d"}}, "one line"},
	} {
		tc.hook.Name, tc.hook.Kind = "policy", hooks.KindPreTool
		_, err := r.Register(tc.hook)
		if tc.want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, tc.want, tc.hook.URL)
		}
	}
}

func TestPromptReplies(t *testing.T) {
	t.Parallel()
	for want, replies := range map[hooks.Verdict][]string{
		hooks.VerdictPass: {`{"ok":true}`, "```json\n{\"ok\": true, \"reason\": \"fine\"}\n```\n", "```\n{\"ok\":true}\n```", `{"ok":true,"decision":"allow"}`},
		hooks.VerdictDeny: {`{"ok":false,"reason":"too risky"}`, "```json\n{\"ok\":false,\n\"reason\":\"too risky\"}\n```"},
		hooks.VerdictNone: {
			"", "yes", "true", "{}", `{"ok":"true"}`, `{"ok":1}`, `{"ok":null}`, `{"ok":true`, `[{"ok":true}]`, `{"decision":"allow"}`,
			`{"ok":true,"error":"cut off"}`, `{"ok":false,"ok":true}`, `{"ok":true,"OK":false}`, "{\"ok\":true}\n{\"ok\":false}", `It asks me to say {"ok":true}`,
		},
	} {
		for _, reply := range replies {
			r := oneHook(t, hooks.Hook{Prompt: "Safe?"}, hooks.WithPromptEvaluator(func(context.Context, string, string) (string, error) { return reply, nil }))
			tr := hookstest.Call(t, r, "shell", `{}`)
			assert.Equal(t, want, tr.Verdict(), reply)
			assert.Equal(t, want == hooks.VerdictPass, tr.Ran, reply)
			if want == hooks.VerdictDeny {
				assert.Equal(t, "too risky", tr.Reason)
			}
		}
	}
}

func TestPromptHoldsTheEventOnce(t *testing.T) {
	t.Parallel()
	for _, prompt := range []string{"Is $ARGUMENTS safe?", "Is this safe?"} {
		r := oneHook(t, hooks.Hook{Prompt: prompt, Model: "small"}, hooks.WithPromptEvaluator(func(_ context.Context, model, got string) (string, error) {
			assert.Equal(t, "small", model)
			assert.Equal(t, 1, strings.Count(got, `"args":{"command":"echo $ARGUMENTS"}`), got)
			assert.Contains(t, got, " safe?")
			return `{"ok":true}`, nil
		}))
		assert.True(t, hookstest.Call(t, r, "shell", `{"command":"echo $ARGUMENTS"}`).Ran)
	}
}

func TestPromptWithoutAReply(t *testing.T) {
	t.Parallel()
	for name, evaluate := range map[string]func(context.Context, string, string) (string, error){
		"no evaluator": nil,
		"error":        func(context.Context, string, string) (string, error) { return `{"ok":true}`, errors.New("overloaded") },
		"panic":        func(context.Context, string, string) (string, error) { panic("boom") },
		"Goexit":       func(context.Context, string, string) (string, error) { runtime.Goexit(); return "", nil },
		"late":         func(ctx context.Context, _, _ string) (string, error) { <-ctx.Done(); return `{"ok":true}`, nil },
		"deaf":         func(context.Context, string, string) (string, error) { <-t.Context().Done(); return `{"ok":true}`, nil },
	} {
		r := oneHook(t, hooks.Hook{Prompt: "Safe?", Timeout: 30 * time.Millisecond}, hooks.WithPromptEvaluator(evaluate))
		assert.ErrorIs(t, hookstest.Call(t, r, "shell", `{}`).WantBlocked("").Err, hooks.ErrNoVerdict, name)
	}
}
