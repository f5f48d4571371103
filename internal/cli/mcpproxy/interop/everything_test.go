//go:build integration

package interop

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const everythingPackage = "@modelcontextprotocol/server-everything"

// A bench has the command, and the npm packages of the official client and server.
type bench struct{ hooks, modules string }

func newBench(t *testing.T) bench {
	t.Helper()
	return bench{
		hooks:   program,
		modules: install(t, everythingPackage+"@2026.8.31", "@modelcontextprotocol/sdk@1.32.3"),
	}
}

// command returns one that has none of the user's variables, since the server has a tool that prints them.
func (b bench) command(t *testing.T, argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "NODE_PATH=" + b.modules}
	return cmd
}

// proxy returns the start of a command line, for a new hooks.json that is empty or as init writes it.
func (b bench) proxy(t *testing.T, guards bool) []string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "hooks.json")
	if guards {
		require.NoError(t, b.command(t, b.hooks, "-f", file, "init").Run())
	} else {
		require.NoError(t, os.WriteFile(file, []byte("{}"), 0o600))
	}
	return []string{b.hooks, "-f", file, "mcp", "--name", "test"}
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", name))
	require.NoError(t, err)
	return path
}

// serveHTTP starts the server's script for Streamable HTTP, and returns its URL.
func (b bench) serveHTTP(t *testing.T, script string) string {
	t.Helper()
	server := b.command(t, "node", "--require", testdata(t, "loopback.cjs"), script, "streamableHttp")
	log, err := server.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	line, err := bufio.NewReader(log).ReadString('\n')
	require.NoError(t, err)
	port, ok := strings.CutPrefix(strings.TrimSpace(line), "port ")
	require.True(t, ok, line)
	return "http://127.0.0.1:" + port + "/mcp"
}

// A transcript is what a client got, by the part of the protocol.
type transcript map[string]json.RawMessage

// A client takes a server that is a URL or a command line.
type client func(t *testing.T, server ...string) transcript

func (b bench) typeScriptClient(t *testing.T, server ...string) (got transcript) {
	cmd := b.command(t, append([]string{"node", testdata(t, "client.cjs")}, server...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(out, &got))
	assert.Contains(t, string(got["task"]), "Research Report: owls")
	assert.Equal(t, `"completed" "cancelled"`, string(got["taskStatus"])+" "+string(got["cancelledTask"]))
	return got
}

// goClient does what client.cjs does, except for tasks, which this SDK lacks.
func (b bench) goClient(t *testing.T, server ...string) transcript {
	got := transcript{}
	keep := func(part string) func(any, error) {
		return func(result any, err error) {
			require.NoError(t, err, part)
			got[part], err = json.Marshal(result)
			require.NoError(t, err)
		}
	}
	slow, cancel := context.WithCancel(t.Context())
	defer cancel()
	steps := make(chan *mcp.ProgressNotificationParams, 100)
	options := &mcp.ClientOptions{
		CreateMessageHandler: func(_ context.Context, req *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			text := "sampled " + req.Params.Messages[0].Content.(*mcp.TextContent).Text
			return &mcp.CreateMessageResult{Role: "assistant", Model: "test", Content: &mcp.TextContent{Text: text}}, nil
		},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			steps <- req.Params
			cancel()
		},
	}
	ctx, session := t.Context(), b.connect(t, options, server...)
	call := func(name, args string) (*mcp.CallToolResult, error) {
		return session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	}

	require.NoError(t, session.Ping(ctx, nil))
	keep("tools")(session.ListTools(ctx, nil))
	keep("call")(call("get-structured-content", `{"location": "Chicago"}`))
	keep("image")(call("get-tiny-image", `{}`))
	keep("failure")(call("get-sum", `{"a": "x"}`))
	keep("resources")(session.ListResources(ctx, nil))
	keep("resource")(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "demo://resource/static/document/startup.md"}))
	keep("prompts")(session.ListPrompts(ctx, nil))
	keep("prompt")(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "args-prompt", Arguments: map[string]string{"city": "Oslo"}}))
	keep("sampling")(call("trigger-sampling-request", `{"prompt": "a poem"}`))
	keep("elicitation")(call("trigger-elicitation-request", `{}`))

	long := &mcp.CallToolParams{Name: "trigger-long-running-operation", Arguments: json.RawMessage(`{"duration": 3, "steps": 60}`)}
	long.SetProgressToken("p")
	_, err := session.CallTool(slow, long)
	require.ErrorIs(t, err, context.Canceled)
	keep("cancellation")("cancelled", nil)
	keep("progress")(<-steps, nil)
	keep("after")(call("echo", `{"message": "still there"}`))
	return got
}

// connect connects the Go client to a server that is a URL or a command line.
func (b bench) connect(t *testing.T, options *mcp.ClientOptions, server ...string) *mcp.ClientSession {
	t.Helper()
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: server[0]}
	if !strings.HasPrefix(server[0], "http://") {
		cmd := b.command(t, server...)
		cmd.Stderr = t.Output()
		transport = &mcp.CommandTransport{Command: cmd}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// Each client gets through the proxy what it gets without it, with no hook and with the default policy.
func TestEverythingServer(t *testing.T) {
	b := newBench(t)
	script := filepath.Join(b.modules, everythingPackage, "dist", "index.js")
	url := b.serveHTTP(t, script)
	for name, use := range map[string]client{"TypeScript": b.typeScriptClient, "Go": b.goClient} {
		for transport, server := range map[string]struct{ direct, proxied []string }{
			"stdio": {direct: []string{"node", script}, proxied: []string{"--", "node", script}},
			"HTTP":  {direct: []string{url}, proxied: []string{"--url", url}},
		} {
			t.Run(name+" over "+transport, func(t *testing.T) {
				t.Parallel()
				var want, bare, guarded transcript
				var runs sync.WaitGroup // they mostly wait for the server's task
				runs.Go(func() { t.Run("direct", func(t *testing.T) { want = use(t, server.direct...) }) })
				runs.Go(func() {
					t.Run("no hook", func(t *testing.T) { bare = use(t, append(b.proxy(t, false), server.proxied...)...) })
				})
				runs.Go(func() {
					t.Run("defaults", func(t *testing.T) { guarded = use(t, append(b.proxy(t, true), server.proxied...)...) })
				})
				runs.Wait()
				for part, text := range map[string]string{
					"tools": "get-sum", "call": "temperature", "failure": `"isError":true`, "resource": "Startup", "prompt": "Oslo",
					"sampling": "sampled Resource", "elicitation": "Ada", "progress": `"progress":1`, "cancellation": "cancelled",
				} {
					assert.Contains(t, string(want[part]), text)
				}
				for part := range want {
					assert.JSONEq(t, string(want[part]), string(bare[part]), "%s, with no hook", part)
					assert.JSONEq(t, string(want[part]), string(guarded[part]), "%s, with the defaults", part)
				}
			})
		}
	}
}
