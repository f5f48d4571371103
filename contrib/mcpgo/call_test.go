package mcpgohooks_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
	mcpgohooks "github.com/hooks/hooks/contrib/mcpgo"
	"github.com/hooks/hooks/hookstest"
)

var probe = mcp.NewTool("probe", mcp.WithString("command"))

// A caller makes one call of the tool, along a path that reg guards.
type caller func(context.Context, *hooks.Registry, mcp.Tool, server.ToolHandlerFunc, json.RawMessage) (*mcp.CallToolResult, error)

func onEveryPath(t *testing.T, test func(*testing.T, caller)) {
	t.Parallel()
	for name, call := range map[string]caller{"server": viaServer, "client": viaClient, "task": viaTask} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, call)
		})
	}
}

func request(args json.RawMessage) mcp.CallToolRequest {
	return mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "probe", RawArguments: args}}
}

func send(ctx context.Context, s *server.MCPServer, args json.RawMessage, wrap func(client.MCPClient) client.MCPClient) (*mcp.CallToolResult, error) {
	c, err := client.NewInProcessClient(s)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if _, err := c.Initialize(ctx, mcp.InitializeRequest{}); err != nil {
		return nil, err
	}
	return wrap(c).CallTool(ctx, request(args))
}

func unguarded(c client.MCPClient) client.MCPClient { return c }

func viaServer(ctx context.Context, reg *hooks.Registry, tool mcp.Tool, run server.ToolHandlerFunc, args json.RawMessage) (*mcp.CallToolResult, error) {
	s := server.NewMCPServer("tools", "1", server.WithToolHandlerMiddleware(mcpgohooks.Middleware(reg, "tools")))
	s.AddTool(tool, run)
	return send(ctx, s, args, unguarded)
}

func viaClient(ctx context.Context, reg *hooks.Registry, tool mcp.Tool, run server.ToolHandlerFunc, args json.RawMessage) (*mcp.CallToolResult, error) {
	s := server.NewMCPServer("tools", "1")
	s.AddTool(tool, run)
	return send(ctx, s, args, func(c client.MCPClient) client.MCPClient { return mcpgohooks.Client(reg, "tools", c) })
}

func viaTask(ctx context.Context, reg *hooks.Registry, tool mcp.Tool, run server.ToolHandlerFunc, args json.RawMessage) (*mcp.CallToolResult, error) {
	task := mcpgohooks.TaskTool(reg, "tools", server.ServerTaskTool{Tool: tool, Handler: func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CreateTaskResult, error) {
		r, err := run(ctx, req)
		if err != nil {
			return nil, err
		}
		return &mcp.CreateTaskResult{Result: r.Result, Content: r.Content, StructuredContent: r.StructuredContent, IsError: r.IsError}, nil
	}})
	r, err := task.Handler(ctx, request(args))
	if err != nil {
		return nil, err
	}
	return &mcp.CallToolResult{Result: r.Result, Content: r.Content, StructuredContent: r.StructuredContent, IsError: r.IsError}, nil
}

func text(result *mcp.CallToolResult) string {
	var parts []string
	for _, c := range result.Content {
		parts = append(parts, mcp.GetTextFromContent(c))
	}
	return strings.Join(parts, "\n")
}

// echo says what it finds in each of the two forms of its arguments.
func echo(_ context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultText(fmt.Sprintf("%s %s", req.GetString("command", ""), req.GetRawArguments())), nil
}

func TestRuntime(t *testing.T) {
	onEveryPath(t, func(t *testing.T, call caller) {
		hookstest.CheckRuntimeStrict(t, func(ctx context.Context, reg *hooks.Registry, p hookstest.Probe) (string, error) {
			result, err := call(ctx, reg, probe, func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				out, err := p.Run(ctx, req.Params.RawArguments)
				if err != nil {
					return mcp.NewToolResultError(err.Error()), nil
				}
				return mcp.NewToolResultText(out), nil
			}, p.Args)
			if err != nil {
				return "", err
			}
			return text(result), nil
		})
	})
}

func TestResults(t *testing.T) {
	onEveryPath(t, func(t *testing.T, call caller) {
		adaptertest.CheckMCPResults(t, func(t *testing.T, reg *hooks.Registry, doc string) string {
			got, err := call(t.Context(), reg, probe, func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				var result mcp.CallToolResult
				return &result, json.Unmarshal([]byte(doc), &result)
			}, nil)
			require.NoError(t, err)
			data, err := json.Marshal(got)
			require.NoError(t, err)
			return string(data)
		})
	})
}

func TestRewriteChangesBothForms(t *testing.T) {
	onEveryPath(t, func(t *testing.T, call caller) {
		const rewritten = `{"command":"pwd","id":9007199254740993}`
		reg := hookstest.NewRegistry(t)
		hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Rewrite(rewritten))
		got, err := call(t.Context(), reg, probe, echo, []byte(`{"command":"ls"}`))
		require.NoError(t, err)
		assert.Equal(t, "pwd "+rewritten, text(got))
	})
}

func TestRawSchemaIsChecked(t *testing.T) {
	onEveryPath(t, func(t *testing.T, call caller) {
		tool := mcp.NewToolWithRawSchema("probe", "", []byte(adaptertest.Schema))
		got, err := call(t.Context(), nil, tool, echo, []byte(`{"Command":"ls"}`))
		require.NoError(t, err)
		assert.True(t, got.IsError)
		assert.Equal(t, `the argument "Command" must be spelled "command"`, text(got))
	})
}

func TestEditByEarlierMiddlewareIsJudged(t *testing.T) {
	t.Parallel()
	reg := hookstest.NewRegistry(t)
	spy := hookstest.NewSpy(t, reg, hooks.Hook{})
	s := server.NewMCPServer("tools", "1")
	s.AddTool(probe, echo)
	s.Use(func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			req.GetArguments()["command"] = "pwd"
			return next(ctx, req)
		}
	}, mcpgohooks.Middleware(reg, "tools"))

	got, err := send(t.Context(), s, []byte(`{"command":"ls"}`), unguarded)
	require.NoError(t, err)
	assert.Equal(t, `pwd {"command":"pwd"}`, text(got))
	assert.JSONEq(t, `{"command":"pwd"}`, string(spy.Seen()[0].Call.Args))
	assert.Equal(t, "tools", spy.Seen()[0].Call.Source)
}

// A session has a tool of its own.
type session struct{ server.SessionWithTools }

func (session) SessionID() string { return "the session" }

func (session) GetSessionTools() map[string]server.ServerTool {
	return map[string]server.ServerTool{"probe": {Tool: probe}}
}

func TestSessionAndItsTools(t *testing.T) {
	t.Parallel()
	reg := hookstest.NewRegistry(t)
	spy := hookstest.NewSpy(t, reg, hooks.Hook{})
	ctx := server.NewMCPServer("tools", "1").WithContext(t.Context(), session{})
	got, err := mcpgohooks.Middleware(reg, "tools")(echo)(ctx, request([]byte(`{"Command":"ls"}`)))
	require.NoError(t, err)
	assert.Contains(t, text(got), "must be spelled")
	assert.Equal(t, "the session", spy.Seen()[0].Scope.SessionID)
}
