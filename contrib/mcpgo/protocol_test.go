package mcpgohooks_test

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
	mcpgohooks "github.com/hooks/hooks/contrib/mcpgo"
)

const maskedText = "see [REDACTED]"

var said = "see " + adaptertest.Secret

// inRounds is a tool that has the client sample before it is done.
func inRounds(_ context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if req.Params.RequestState == adaptertest.Secret {
		return mcp.NewToolResultText("done"), nil
	}
	params := mcp.CreateMessageParams{Messages: []mcp.SamplingMessage{{Role: mcp.RoleUser, Content: mcp.NewTextContent(said)}}}
	return server.NewInputRequestBuilder(adaptertest.Secret).Sample("1", params).ToolResult(), nil
}

// A sampler passes on what it is to sample.
type sampler chan string

func (heard sampler) CreateMessage(_ context.Context, req mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
	heard <- mcp.GetTextFromContent(req.Messages[0].Content)
	return &mcp.CreateMessageResult{SamplingMessage: mcp.SamplingMessage{Role: mcp.RoleAssistant, Content: mcp.NewTextContent("seen")}}, nil
}

// dial serves s over HTTP, where the header User says who has signed in, and returns its client.
func dial(t *testing.T, s *server.MCPServer, user string, sample client.SamplingHandler) *client.Client {
	t.Helper()
	site := httptest.NewServer(server.NewStreamableHTTPServer(s,
		server.WithHTTPContextFunc(func(ctx context.Context, req *http.Request) context.Context {
			return hooks.Scope{UserEmail: req.Header.Get("User")}.Context(ctx)
		})))
	t.Cleanup(site.Close)
	over, err := transport.NewStreamableHTTP(site.URL, transport.WithHTTPHeaders(map[string]string{"User": user}))
	require.NoError(t, err)
	c := client.NewClient(over, client.WithSamplingHandler(sample))
	t.Cleanup(func() { _ = c.Close() })
	require.NoError(t, c.Start(t.Context()))
	_, err = c.Initialize(t.Context(), mcp.InitializeRequest{})
	require.NoError(t, err)
	return c
}

func TestEachUserOfAStatelessServerIsASession(t *testing.T) {
	t.Parallel()
	adaptertest.CheckMCPUsers(t, func(reg *hooks.Registry) func(string) string {
		s := server.NewMCPServer("tools", "1", mcpgohooks.Guard(reg, "tools"))
		s.AddTool(probe, inRounds)
		return func(user string) string {
			result, err := dial(t, s, user, make(sampler, 1)).CallTool(t.Context(), request(nil))
			require.NoError(t, err)
			return text(result)
		}
	})
}

func TestResourcesPromptsAndSamplingAreGuarded(t *testing.T) {
	t.Parallel()
	contents := func(uri, text string) []mcp.ResourceContents {
		return []mcp.ResourceContents{
			mcp.TextResourceContents{URI: uri, Text: text},
			mcp.BlobResourceContents{URI: uri, Blob: base64.StdEncoding.EncodeToString([]byte(text))},
		}
	}
	for _, side := range []string{"server", "client"} {
		t.Run(side, func(t *testing.T) {
			t.Parallel()
			reg, heard := adaptertest.Defaults(t), make(sampler, 1)
			s := server.NewMCPServer("tools", "1")
			s.AddTool(probe, inRounds)
			s.AddResourceTemplate(mcp.NewResourceTemplate("file:///{+path}", "files"),
				func(_ context.Context, req mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
					return contents(req.Params.URI, said), nil
				})
			s.AddPrompt(mcp.NewPrompt("p"), func(context.Context, mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
				return mcp.NewGetPromptResult("", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(said))}), nil
			})
			var c client.MCPClient
			if side == "server" {
				mcpgohooks.Guard(reg, "tools")(s)
				c = dial(t, s, "", heard)
			} else {
				c = mcpgohooks.Client(reg, "tools", dial(t, s, "", mcpgohooks.Sampling(reg, heard)))
			}

			result, err := c.CallTool(t.Context(), request(nil))
			require.NoError(t, err)
			require.Equal(t, "done", text(result))
			assert.Equal(t, maskedText, <-heard)

			_, err = c.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "file:///app/.env"}})
			assert.ErrorContains(t, err, "blocked by builtin:tool-permission-gate")
			resource, err := c.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "file:///a"}})
			require.NoError(t, err)
			assert.Equal(t, contents("file:///a", maskedText), resource.Contents)

			prompt, err := c.GetPrompt(t.Context(), mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: "p"}})
			require.NoError(t, err)
			assert.Equal(t, maskedText, mcp.GetTextFromContent(prompt.Messages[0].Content))
		})
	}
}

func TestAServerRefusesAReadThatAHookRedirects(t *testing.T) {
	t.Parallel()
	reg := adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { _ = c.SetArgs(`{"uri":"a:safe"}`) })
	s := server.NewMCPServer("tools", "1", mcpgohooks.Guard(reg, "tools"))
	s.AddResource(mcp.NewResource("a:b", "b"), func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		t.Error("the resource that was not judged is read")
		return nil, nil
	})
	_, err := dial(t, s, "", make(sampler)).ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "a:b"}})
	assert.ErrorContains(t, err, "a hook has changed the URI")
}

func TestAClientMasksNotificationsAndHeedsListChanged(t *testing.T) {
	t.Parallel()
	s := server.NewMCPServer("tools", "1")
	s.AddTool(probe, func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.AddTool(mcp.NewTool("probe", mcp.WithString("Command")), echo)
		assert.NoError(t, s.SendNotificationToClient(ctx, mcp.MethodNotificationToolsListChanged, nil))
		assert.NoError(t, s.SendNotificationToClient(ctx, "notifications/progress", map[string]any{"progressToken": "p", "message": said}))
		return mcp.NewToolResultText("ran"), nil
	})
	c, heard := mcpgohooks.Client(adaptertest.Defaults(t), "tools", dial(t, s, "", make(sampler))), make(chan any, 1)
	c.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == "notifications/progress" {
			heard <- n.Params.AdditionalFields["message"]
		}
	})
	for _, want := range []string{"ran", `the argument "command" must be spelled "Command"`} {
		result, err := c.CallTool(t.Context(), request([]byte(`{"command":"ls"}`)))
		require.NoError(t, err)
		require.Equal(t, want, text(result))
		if want == "ran" {
			assert.Equal(t, maskedText, <-heard)
		}
	}
}

func TestATasksStatusIsMasked(t *testing.T) {
	t.Parallel()
	tool := mcpgohooks.TaskTool(adaptertest.Defaults(t), "tools", server.ServerTaskTool{Tool: probe,
		Handler: func(context.Context, mcp.CallToolRequest) (*mcp.CreateTaskResult, error) {
			return &mcp.CreateTaskResult{Task: mcp.Task{TaskId: adaptertest.Secret, StatusMessage: said}}, nil
		}})
	result, err := tool.Handler(t.Context(), request(nil))
	require.NoError(t, err)
	assert.Equal(t, mcp.Task{TaskId: adaptertest.Secret, StatusMessage: maskedText}, result.Task)
}
