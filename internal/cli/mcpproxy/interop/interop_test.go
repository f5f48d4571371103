//go:build integration

package interop

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	serverPackage = "@modelcontextprotocol/server-filesystem"
	serverVersion = "2026.8.31"
)

const policy = `{"overrides": {
	"builtin:tool-permission-gate": {"config": {"packs": ["default"], "deny": ["@write(deploy/**)"]}},
	"builtin:redact-secrets": {"config": {}}
}}`

// token is built at run time, so that no secret scanner trips on this file.
var token = "ghp_" + strings.Repeat("aB3dE6", 6)

// A project is a directory to serve, and the two commands that serve it.
type project struct {
	dir, file       string
	direct, guarded func() *exec.Cmd
}

func newProject(t testing.TB) project {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	home := t.TempDir()
	p := project{dir: dir, file: filepath.Join(home, "hooks.json")}
	require.NoError(t, os.WriteFile(p.file, []byte(policy), 0o600))
	require.NoError(t, os.Mkdir(p.path("deploy"), 0o700))
	require.NoError(t, os.WriteFile(p.path("notes.txt"), []byte(strings.Repeat("A line of plain notes, and no more.\n", 28)), 0o600))
	require.NoError(t, os.WriteFile(p.path("log.txt"), []byte("pushed with "+token), 0o600))

	command := func(argv ...string) func() *exec.Cmd {
		return func() *exec.Cmd {
			cmd := exec.Command(argv[0], argv[1:]...)
			cmd.Dir = dir
			cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+t.TempDir())
			return cmd
		}
	}
	server := []string{"node", filepath.Join(install(t, serverPackage+"@"+serverVersion), serverPackage, "dist", "index.js"), dir}
	p.direct = command(server...)
	p.guarded = command(append([]string{program, "-f", p.file, "mcp", "--name", "files", "--"}, server...)...)
	return p
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }

func run(t testing.TB, program string, args ...string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// install returns the directory in which npm has put the packages, each with its version.
// It takes them from the cache if they are there.
func install(t testing.TB, packages ...string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	name := strings.NewReplacer("@modelcontextprotocol/", "", "@", "-").Replace(strings.Join(packages, "+"))
	dir := filepath.Join(cache, "hooks-test", name)
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err != nil {
		require.NoError(t, os.MkdirAll(dir, 0o700))
		run(t, "npm", append([]string{"install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund"}, packages...)...)
		require.NoError(t, os.WriteFile(done, nil, 0o600))
	}
	return filepath.Join(dir, "node_modules")
}

func connect(t *testing.T, cmd *exec.Cmd) *mcp.ClientSession {
	t.Helper()
	cmd.Stderr = t.Output()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Minute}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func TestFilesystemServer(t *testing.T) {
	p := newProject(t)
	proxy := p.guarded()
	direct, guarded := connect(t, p.direct()), connect(t, proxy)
	call := func(t *testing.T, session *mcp.ClientSession, tool string, args map[string]string) (*mcp.CallToolResult, string) {
		t.Helper()
		res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
		require.NoError(t, err)
		whole, err := json.Marshal(res)
		require.NoError(t, err)
		return res, string(whole)
	}

	t.Run("listing works", func(t *testing.T) {
		want, err := direct.ListTools(t.Context(), nil)
		require.NoError(t, err)
		got, err := guarded.ListTools(t.Context(), nil)
		require.NoError(t, err)
		assert.NotEmpty(t, got.Tools)
		assert.Equal(t, want, got)

		_, listing := call(t, guarded, "list_directory", map[string]string{"path": p.dir})
		assert.Contains(t, listing, "[FILE] notes.txt")
	})
	t.Run("a denied write leaves no file", func(t *testing.T) {
		for tool, args := range map[string]map[string]string{
			"write_file": {"path": p.path("deploy/run.sh"), "content": "x"},
			"move_file":  {"source": p.path("notes.txt"), "destination": p.path("deploy/run.sh")},
		} {
			res, whole := call(t, guarded, tool, args)
			assert.True(t, res.IsError, tool)
			assert.Contains(t, whole, "@write(deploy/**)")
			assert.NoFileExists(t, p.path("deploy/run.sh"))
		}
		res, _ := call(t, guarded, "write_file", map[string]string{"path": p.path("new.txt"), "content": "x"})
		assert.False(t, res.IsError)
		assert.FileExists(t, p.path("new.txt"))
	})
	t.Run("a secret in a read is masked", func(t *testing.T) {
		args := map[string]string{"path": p.path("log.txt")}
		_, whole := call(t, direct, "read_text_file", args)
		require.Contains(t, whole, token)

		res, whole := call(t, guarded, "read_text_file", args)
		assert.NotContains(t, whole, token)
		text := res.Content[0].(*mcp.TextContent).Text
		assert.Contains(t, text, "pushed with ")
		assert.Equal(t, map[string]any{"content": text}, res.StructuredContent)

		res, whole = call(t, guarded, "read_media_file", args)
		assert.Equal(t, text, string(res.Content[0].(*mcp.EmbeddedResource).Resource.Blob))
		assert.NotContains(t, whole, base64.StdEncoding.EncodeToString([]byte("pushed with "+token)))
	})
	t.Run("an edit of the policy takes hold", func(t *testing.T) {
		require.NoError(t, os.WriteFile(p.file, []byte(strings.Replace(policy, "@write(deploy/**)", "mcp__files", 1)), 0o600))
		assert.Eventually(t, func() bool {
			res, err := guarded.CallTool(t.Context(), &mcp.CallToolParams{Name: "list_allowed_directories"})
			return err == nil && res.IsError
		}, time.Minute, 50*time.Millisecond)
	})

	require.NoError(t, guarded.Close())
	assert.Equal(t, 0, proxy.ProcessState.ExitCode())
}

// dial returns a function that times one read of notes.txt. It uses no SDK,
// whose own time would make the proxy's share look smaller.
func (p project) dial(b *testing.B, cmd *exec.Cmd) func() time.Duration {
	in, err := cmd.StdinPipe()
	require.NoError(b, err)
	out, err := cmd.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, cmd.Start())
	b.Cleanup(func() {
		_ = in.Close()
		assert.NoError(b, cmd.Wait())
	})

	answers, id := bufio.NewReader(out), 0
	ask := func(method, params, want string) time.Duration {
		id++
		line := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		start := time.Now()
		_, _ = io.WriteString(in, line) // if it fails, so does the read
		answer, err := answers.ReadString('\n')
		took := time.Since(start)
		if err != nil || !strings.Contains(answer, want) {
			b.Fatalf("%s: %v: %s", method, err, answer)
		}
		return took
	}
	ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`, "serverInfo")
	params := fmt.Sprintf(`{"name":"read_text_file","arguments":{"path":%q}}`, p.path("notes.txt"))
	return func() time.Duration { return ask("tools/call", params, "plain notes") }
}

// BenchmarkMCP reads a file of 1 KB from two servers in turn, one of them behind
// the proxy, and reports what that adds to the median as a share of it.
func BenchmarkMCP(b *testing.B) {
	p := newProject(b)
	for _, tt := range []struct{ name, policy string }{
		{"relay", `{}`},
		{"gate", strings.Replace(policy, `"builtin:redact-secrets": {`, `"builtin:redact-secrets": {"enabled": false, `, 1)},
		{"masked", policy},
		{"init", ""},
	} {
		b.Run(tt.name, func(b *testing.B) {
			require.NoError(b, os.WriteFile(p.file, []byte(tt.policy), 0o600))
			if tt.policy == "" {
				require.NoError(b, os.Remove(p.file))
				run(b, p.guarded().Path, "-f", p.file, "init")
			}
			direct, guarded := p.dial(b, p.direct()), p.dial(b, p.guarded())
			for range 500 { // until Node has compiled its hot paths
				direct()
				guarded()
			}
			var own, proxied []time.Duration
			for b.Loop() {
				own, proxied = append(own, direct()), append(proxied, guarded())
			}
			b.ReportMetric(median(own), "own-ns")
			b.ReportMetric(median(proxied)/median(own)-1, "added/own")
		})
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}
