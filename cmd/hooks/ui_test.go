package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testreg"
)

// A page is a running "hooks ui".
type page struct {
	t    *testing.T
	cmd  *exec.Cmd
	link *url.URL
	file string
}

// startUI runs the command in dir, with its home below that.
func startUI(t *testing.T, dir string) *page {
	t.Helper()
	home := filepath.Join(dir, "home")
	cmd := exec.CommandContext(t.Context(), "hooks", "--json", "ui")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	cmd.Env = append(os.Environ(), "HOME="+home, "USERPROFILE="+home, "HOOKS_FILE=")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the context has killed it

	var printed struct{ URL, File string }
	require.NoError(t, json.NewDecoder(stdout).Decode(&printed))
	link, err := url.Parse(printed.URL)
	require.NoError(t, err)
	return &page{t, cmd, link, printed.File}
}

func startProjectUI(t *testing.T) *page {
	t.Helper()
	dir := t.TempDir()
	testreg.WriteFile(t, filepath.Join(dir, "hooks.json"), `{"custom": [{"name": "a", "kind": "agent"}]}`, 0o600)
	return startUI(t, dir)
}

func (p *page) token() string { return p.link.Query().Get("token") }

// A response has its body read.
type response struct {
	status int
	header http.Header
	body   string
}

// send posts body if there is one, and follows no redirect. Headers are "Name: value".
func (p *page) send(target, body string, headers ...string) response {
	p.t.Helper()
	r, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, "http://"+p.link.Host+target, strings.NewReader(body))
	require.NoError(p.t, err)
	if body != "" {
		r.Method, headers = http.MethodPost, append(headers, "Content-Type: application/json")
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
		if name == "Host" {
			r.Host = value
		}
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	res, err := client.Do(r)
	require.NoError(p.t, err)
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	require.NoError(p.t, err)
	assert.Contains(p.t, res.Header.Get("Content-Security-Policy"), "default-src 'none'", target)
	assert.NotContains(p.t, res.Header.Get("Content-Security-Policy"), "unsafe", target)
	return response{res.StatusCode, res.Header, string(data)}
}

func TestUISetsNoCookie(t *testing.T) {
	p := startProjectUI(t)
	assert.Equal(t, "127.0.0.1", p.link.Hostname())
	for _, got := range []response{p.send(p.link.RequestURI(), "", "Sec-Fetch-Site: cross-site"), p.send("/api/hooks", "", "Authorization: Bearer "+p.token())} {
		assert.Equal(t, http.StatusOK, got.status)
		assert.Empty(t, got.header.Get("Set-Cookie"))
		assert.Equal(t, "no-referrer", got.header.Get("Referrer-Policy"))
		assert.NotContains(t, got.body, p.token())
	}
}

func TestUIRefusesWhoeverLacksTheLink(t *testing.T) {
	p, other := startProjectUI(t), startProjectUI(t)
	for _, header := range []string{"Accept: */*", "Cookie: token=" + p.token(), "Authorization: Bearer", "Authorization: Bearer " + other.token()} {
		for _, target := range []string{"/api/hooks", "/api/hooks?token=" + p.token(), "/assets/api/hooks", "/assets/../api/hooks", "/assets/api%2fhooks", "/nothing"} {
			assert.Equal(t, http.StatusUnauthorized, p.send(target, "", header).status, "%s with %s", target, header)
		}
		assert.Equal(t, http.StatusUnauthorized, p.send("/api/explain", `{"command": "ls"}`, header).status, header)
	}
}

func TestUIChecksTheHost(t *testing.T) {
	p := startProjectUI(t)
	for host, want := range map[string]int{
		"localhost:7070": http.StatusOK, "[::1]:7070": http.StatusOK,
		"example.com": http.StatusForbidden, "127.0.0.1.example.com:" + p.link.Port(): http.StatusForbidden, "localhost.example.com": http.StatusForbidden,
	} {
		assert.Equal(t, want, p.send(p.link.RequestURI(), "", "Host: "+host).status, host)
	}
}

func TestUITakesChangesOnlyFromItsOwnOrigin(t *testing.T) {
	p := startProjectUI(t)
	bearer, before := "Authorization: Bearer "+p.token(), testreg.ReadFile(t, p.file)
	var list struct{ Revision string }
	require.NoError(t, json.Unmarshal([]byte(p.send("/api/hooks", "", bearer).body), &list))
	change := `{"id": "user:a", "enabled": false, "revision": "` + list.Revision + `"}`

	for _, header := range []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: http://127.0.0.1:1"} {
		assert.Equal(t, http.StatusForbidden, p.send("/api/switch", change, bearer, header).status, header)
	}
	assert.Equal(t, before, testreg.ReadFile(t, p.file))
	assert.Equal(t, http.StatusOK, p.send("/api/switch", change, bearer, "Origin: http://"+p.link.Host).status)
	assert.Contains(t, testreg.ReadFile(t, p.file), `"enabled": false`)
}

func TestUIFallsBackOnTheUsersFile(t *testing.T) {
	dir := t.TempDir()
	testreg.WriteFile(t, filepath.Join(dir, "home", ".config", "hooks", "hooks.json"), `{"custom": [{"name": "mine", "kind": "agent"}]}`, 0o600)
	p := startUI(t, dir)
	assert.Contains(t, p.send("/api/hooks", "", "Authorization: Bearer "+p.token()).body, `"user:mine"`)
}

func TestUIEndsWellOnAnInterrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("os.Interrupt cannot be sent on Windows")
	}
	p := startProjectUI(t)
	require.NoError(t, p.cmd.Process.Signal(os.Interrupt))
	assert.NoError(t, p.cmd.Wait())
}
