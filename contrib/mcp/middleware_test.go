package mcphooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
	mcphooks "github.com/hooks/hooks/contrib/mcp"
	"github.com/hooks/hooks/hookstest"
)

// A side is the end of a connection that is guarded.
type side string

func onBothSides(t *testing.T, test func(*testing.T, side)) {
	t.Parallel()
	for _, s := range []side{"client", "server"} {
		t.Run(string(s), func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func (s side) connect(ctx context.Context, t *testing.T, reg *hooks.Registry, server *mcp.Server) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "agent"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
	})
	if s == "client" {
		client.AddSendingMiddleware(mcphooks.Middleware(reg, "tools"))
	} else {
		server.AddReceivingMiddleware(mcphooks.Middleware(reg, "tools"))
	}
	near, far := mcp.NewInMemoryTransports()
	served, err := server.Connect(ctx, far, nil)
	require.NoError(t, err)
	session, err := client.Connect(ctx, near, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = session.Close(), served.Close() })
	return session
}

func (s side) call(t *testing.T, reg *hooks.Registry, handler mcp.ToolHandler) (*mcp.CallToolResult, error) {
	t.Helper()
	return s.connect(t.Context(), t, reg, serving(handler)).CallTool(t.Context(), &mcp.CallToolParams{Name: "probe"})
}

// serving returns a server whose tool "probe" is on the second page of its list.
func serving(handler mcp.ToolHandler) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "tools"}, &mcp.ServerOptions{PageSize: 1})
	server.AddTool(&mcp.Tool{Name: "another", InputSchema: json.RawMessage(`{"type":"object"}`)}, handler)
	server.AddTool(&mcp.Tool{Name: "probe", InputSchema: json.RawMessage(adaptertest.Schema)}, handler)
	return server
}

func returning(result *mcp.CallToolResult) mcp.ToolHandler {
	return func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return result, nil }
}

func saying(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func text(result *mcp.CallToolResult) string {
	var parts []string
	for _, c := range result.Content {
		parts = append(parts, c.(*mcp.TextContent).Text)
	}
	return strings.Join(parts, "\n")
}

func TestRuntime(t *testing.T) {
	onBothSides(t, func(t *testing.T, s side) {
		hookstest.CheckRuntimeStrict(t, func(ctx context.Context, reg *hooks.Registry, p hookstest.Probe) (string, error) {
			server := serving(func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				out, err := p.Run(ctx, req.Params.Arguments)
				result := saying(out)
				if err != nil {
					result.SetError(err)
				}
				return result, nil
			})
			result, err := s.connect(ctx, t, reg, server).CallTool(ctx, &mcp.CallToolParams{Name: p.Name, Arguments: p.Args})
			if err != nil {
				return "", err
			}
			return text(result), nil
		})
	})
}

func TestResults(t *testing.T) {
	onBothSides(t, func(t *testing.T, s side) {
		adaptertest.CheckMCPResults(t, func(t *testing.T, reg *hooks.Registry, doc string) string {
			var result mcp.CallToolResult
			require.NoError(t, json.Unmarshal([]byte(doc), &result))
			got, err := s.call(t, reg, returning(&result))
			require.NoError(t, err)
			data, err := json.Marshal(got)
			require.NoError(t, err)
			assert.Contains(t, string(data), `"resultType":"complete"`)
			return string(data)
		})
	})
}

func TestReplacementInTheSDKsType(t *testing.T) {
	onBothSides(t, func(t *testing.T, s side) {
		got, err := s.call(t, adaptertest.Replacing(t, saying("a summary")), returning(saying("private")))
		require.NoError(t, err)
		assert.Equal(t, "a summary", text(got))
	})
}

func TestMaskingKeepsEveryDigit(t *testing.T) {
	t.Parallel()
	result := &mcp.CallToolResult{StructuredContent: json.RawMessage(`{"id":9007199254740993,"line":"` + adaptertest.Secret + `"}`)}
	server := serving(returning(result))
	session := side("server").connect(t.Context(), t, adaptertest.Redacting(t), server)
	sent := make(chan []byte, 1)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, req)
			if method == "tools/call" {
				data, _ := json.Marshal(result)
				sent <- data
			}
			return result, err
		}
	})
	_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "probe"})
	require.NoError(t, err)
	assert.Contains(t, string(<-sent), `{"id":9007199254740993,"line":"[REDACTED]"}`)
}

func TestProtocolErrorStaysAnError(t *testing.T) {
	onBothSides(t, func(t *testing.T, s side) {
		reg := adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { c.Tell("a hint") })
		_, err := s.connect(t.Context(), t, reg, serving(nil)).CallTool(t.Context(), &mcp.CallToolParams{Name: "absent"})
		assert.ErrorContains(t, err, "unknown tool")
		wire, ok := errors.AsType[*jsonrpc.Error](err)
		require.True(t, ok)
		assert.EqualValues(t, jsonrpc.CodeInvalidParams, wire.Code)
	})
}

func TestRequestForInputSurvivesHooks(t *testing.T) {
	onBothSides(t, func(t *testing.T, s side) {
		reg := adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { c.Tell("a hint") })
		_, err := reg.Handle(hooks.RedactResults())
		require.NoError(t, err)
		got, err := s.call(t, reg, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if req.Params.RequestState != adaptertest.Secret {
				ask := &mcp.ElicitParams{Message: "Sure?", RequestedSchema: json.RawMessage(`{"type":"object"}`)}
				return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"1": ask}, RequestState: adaptertest.Secret}, nil
			}
			return saying("done"), nil
		})
		require.NoError(t, err)
		assert.Equal(t, "done\na hint", text(got))
	})
}

func TestClientListsOnceAndSparesItsCaller(t *testing.T) {
	t.Parallel()
	reg := hookstest.NewRegistry(t)
	hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Rewrite(`{"command":"pwd"}`))
	spy := hookstest.NewSpy(t, reg, hooks.Hook{})
	server := serving(returning(saying("")))
	var pages atomic.Int32
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				pages.Add(1)
			}
			return next(ctx, method, req)
		}
	})
	session := side("client").connect(t.Context(), t, reg, server)

	params := &mcp.CallToolParams{Name: "probe", Arguments: map[string]any{"command": "ls"}}
	for range 3 {
		_, err := session.CallTool(t.Context(), params)
		require.NoError(t, err)
	}
	assert.EqualValues(t, 2, pages.Load())
	assert.Equal(t, map[string]any{"command": "ls"}, params.Arguments)
	assert.Equal(t, "tools", spy.Seen()[0].Call.Source)
}
