package mcpsettings_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/cli/mcpsettings"
	"github.com/hooks/hooks/internal/config/jsonfile"
)

var proxy = mcpsettings.Proxy{Binary: "/bin/hooks", Policy: "/p/hooks.json"}

func save(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mcp.json")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// install checks that a second run changes nothing, and that uninstall gives the bytes back.
func install(t *testing.T, content string) mcpsettings.Edit {
	t.Helper()
	edit, err := mcpsettings.Install(t.Context(), save(t, []byte(content)), proxy)
	require.NoError(t, err)
	again, err := mcpsettings.Install(t.Context(), save(t, edit.After), proxy)
	require.NoError(t, err)
	assert.Equal(t, string(edit.After), string(again.After))
	undone, err := mcpsettings.Uninstall(save(t, edit.After), proxy.Policy)
	require.NoError(t, err)
	assert.Equal(t, content, string(undone.After))
	return edit
}

func plain(t *testing.T, data []byte) string {
	t.Helper()
	doc, err := jsonfile.Parse(data)
	require.NoError(t, err)
	return doc.Root.JSON()
}

func TestEachKindOfEntry(t *testing.T) {
	t.Parallel()
	const lead = `"command": "/bin/hooks", "args": ["-f", "/p/hooks.json", "mcp", "--name", "s", "--client-session", `
	for entry, want := range map[string]string{
		`{"command": "npx", "args": ["-y", "a"], "env": {"A": "b"}}`: `{` + lead + `"--", "npx", "-y", "a"], "env": {"A": "b"}}`,
		`{"type": "stdio", "command": "C:\\a b\/\u00e9.exe"}`:        `{"type": "stdio", ` + lead + `"--", "C:\\a b/é.exe"]}`,
		`{"args": [ ], "command": "a"}`:                              `{` + lead + `"--was", "args=[]", "--", "a"]}`,
		`{"command": "a", "args": null}`:                             `{` + lead + `"--was", "args=null", "--", "a"]}`,
		`{"command": "a", "args": ["--", 8080]}`:                     `{` + lead + `"--", "a", "--", 8080]}`,
		`{"type": "http", "url": "https://h.test/mcp", "headers": {"Authorization": "Bearer ${input:t}", "X-Org": "a$b"}}`: `{"type": "stdio", ` + lead +
			`"--url", "https://h.test/mcp", "--header", "Authorization: $HOOKS_MCP_1_AUTHORIZATION", "--header", "X-Org: $HOOKS_MCP_2_X_ORG"],
			"env": {"HOOKS_MCP_1_AUTHORIZATION": "Bearer ${input:t}", "HOOKS_MCP_2_X_ORG": "a$b"}}`,
		`{"headers": {"api-key": "k"}, "url": "https://h.test/mcp?key=${env:K}"}`: `{` + lead +
			`"--url", "$HOOKS_MCP_URL", "--header", "api-key: $HOOKS_MCP_1_API_KEY"],
			"env": {"HOOKS_MCP_1_API_KEY": "k", "HOOKS_MCP_URL": "https://h.test/mcp?key=${env:K}"}}`,
		`{"type": "streamable-http", "url": "http://h.test", "headers": {"Cookie": "a"}}`: `{"type": "stdio", ` + lead +
			`"--was", "type=streamable-http", "--url", "http://h.test", "--header", "Cookie: $HOOKS_MCP_1_COOKIE", "--allow-http"],
			"env": {"HOOKS_MCP_1_COOKIE": "a"}}`,
	} {
		file := `{"mcpServers": {"s": ` + entry + `}}`
		var indented strings.Builder
		var raw json.RawMessage = []byte(file)
		encoder := json.NewEncoder(&indented)
		encoder.SetIndent("", "\t")
		require.NoError(t, encoder.Encode(raw))
		for _, file := range []string{file, indented.String()} {
			edit := install(t, file)
			assert.JSONEq(t, `{"mcpServers": {"s": `+want+`}}`, string(edit.After))
			assert.Equal(t, []mcpsettings.Server{{Name: "s", Guarded: true}}, edit.Servers)
		}
	}
}

const vsCode = `// My servers
{
  "inputs": [{"type": "promptString", "id": "t", "password": true}],
  "servers": {
    "files": {
      "command": "npx", // from PATH
      "args": [ // the first is needed
        "-y", /* quiet */
        "server", // ours
      ],
    },
    "bare": {
      "command": "server" // alone
    },
    "crm": {
      "type": "http",
      "headers": { // from the vault
        "Authorization" : "Bearer ${input:t}", // expires
      },
      "url": "https://h.test/mcp" // production
    },
  },
}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	want := plain(t, install(t, vsCode).After)
	crlf := strings.ReplaceAll(vsCode, "\n", "\r\n")
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(crlf)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, file := range []string{"\uFEFF" + vsCode, crlf, string(wide), strings.TrimSpace(vsCode)} {
		assert.Equal(t, want, plain(t, install(t, file).After))
	}
	after := string(install(t, crlf).After)
	assert.Equal(t, strings.Count(after, "\n"), strings.Count(after, "\r\n"))
	assert.Equal(t, strings.Count(crlf, "// "), strings.Count(after, "// "))

	for _, file := range []string{`{"mcp": {"servers": {"s": {"command": "a"}}}}`, `{"projects": {"/a": {"mcpServers": {"s": {"command": "a"}}}}}`} {
		assert.Equal(t, []mcpsettings.Server{{Name: "s", Guarded: true}}, install(t, file).Servers)
	}
}

func TestWhatCannotBeWrappedIsNamedAndLeft(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(status)
	}))
	defer server.Close()
	at := func(status string) string { return `{"url": "` + server.URL + "/" + status + `"}` }
	for entry, why := range map[string]string{
		`{"type": "sse", "url": "https://h.test/a"}`:                         "legacy SSE",
		`{"url": "https://h.test/sse?a"}`:                                    "legacy SSE",
		`{"type": "ws", "url": "wss://h.test"}`:                              `its type, "ws"`,
		`{"type": "http", "url": "https://h.test", "oauth": {}}`:             "OAuth",
		`{"url": "https://h.test", "auth": {"CLIENT_ID": "a"}}`:              "OAuth",
		`{"type": "http", "url": "https://h.test", "headersHelper": "a.sh"}`: "headersHelper",
		`{"type": "http", "url": "unix:///tmp/a.sock"}`:                      "whole address",
		`{"type": "http", "url": "${BASE}/mcp"}`:                             "placeholder",
		`{"command": "hooks", "args": ["mcp", "--", "a"]}`:                   "by hand",
		`{"command": "a", "sandboxEnabled": true}`:                           "sandbox",
		`{"Command": "a"}`:              "must be spelled",
		`{"command": "a", "args": "b"}`: "a list",
		`"a"`:                           "not an object",
		at("401"):                       "OAuth",
		at("405"):                       "legacy SSE",
		at("308"):                       "redirects",
	} {
		edit := install(t, `{"mcpServers": {"s": `+entry+`}}`)
		assert.Equal(t, string(edit.Before), string(edit.After))
		assert.False(t, edit.Servers[0].Guarded)
		assert.Contains(t, edit.Servers[0].Why, why)
	}
	for _, entry := range []string{at("200"), at("400"), at("200?key=a"), strings.Replace(at("200?a"), "{", `{"headers": {}, `, 1)} {
		assert.True(t, install(t, `{"mcpServers": {"s": `+entry+`}}`).Servers[0].Guarded, entry)
	}
}

func TestLaterEditsStay(t *testing.T) {
	t.Parallel()
	edit := func(s string) string {
		return strings.NewReplacer(`"server", //`, `"server@2", //`, "input:t", "env:T").Replace(s)
	}
	undone, err := mcpsettings.Uninstall(save(t, []byte(edit(string(install(t, vsCode).After)))), proxy.Policy)
	require.NoError(t, err)
	assert.Equal(t, edit(vsCode), string(undone.After))

	withFlag := strings.Replace(string(install(t, vsCode).After), `"--header"`, `"--timeout", "1h", "--header"`, 1)
	undone, err = mcpsettings.Uninstall(save(t, []byte(withFlag)), proxy.Policy)
	require.NoError(t, err)
	assert.Contains(t, undone.Servers[2].Why, "by hand")
	assert.Contains(t, string(undone.After), `"--timeout", "1h"`)
}

func TestTheProxyOfAnotherPolicyStaysWhileThatExists(t *testing.T) {
	t.Parallel()
	other := mcpsettings.Proxy{Binary: "/old/hooks", Policy: save(t, []byte("{}"))}
	edit, err := mcpsettings.Install(t.Context(), save(t, []byte(vsCode)), other)
	require.NoError(t, err)
	file := save(t, edit.After)
	edit, err = mcpsettings.Install(t.Context(), file, proxy)
	require.NoError(t, err)
	assert.Equal(t, edit.Before, edit.After)
	edit, err = mcpsettings.Uninstall(file, proxy.Policy)
	require.NoError(t, err)
	assert.Equal(t, edit.Before, edit.After)

	require.NoError(t, os.Remove(other.Policy))
	edit, err = mcpsettings.Install(t.Context(), file, proxy)
	require.NoError(t, err)
	assert.Equal(t, string(install(t, vsCode).After), string(edit.After))
}
