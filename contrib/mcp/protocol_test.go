package mcphooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
	mcphooks "github.com/hooks/hooks/contrib/mcp"
)

const maskedText = "see [REDACTED]"

var said = "see " + adaptertest.Secret

// inRounds is a tool that has the client sample before it is done.
func inRounds(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if req.Params.RequestState == adaptertest.Secret {
		return saying("done"), nil
	}
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"1": sampling()}, RequestState: adaptertest.Secret}, nil
}

func sampling() *mcp.CreateMessageParams {
	return &mcp.CreateMessageParams{Messages: []*mcp.SamplingMessage{{Role: "user", Content: &mcp.TextContent{Text: said}}}}
}

func sampler(heard chan<- string) func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
	return func(_ context.Context, req *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
		heard <- req.Params.Messages[0].Content.(*mcp.TextContent).Text
		return &mcp.CreateMessageResult{Role: "assistant", Content: &mcp.TextContent{Text: "seen"}}, nil
	}
}

type bearer string

func (token bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(req)
}

func TestEachUserOfAStatelessServerIsASession(t *testing.T) {
	t.Parallel()
	adaptertest.CheckMCPUsers(t, func(reg *hooks.Registry) func(string) string {
		handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
			server := serving(inRounds) // a new one for each round
			server.AddReceivingMiddleware(mcphooks.Middleware(reg, "tools"))
			return server
		}, &mcp.StreamableHTTPOptions{Stateless: true})
		verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
			return &auth.TokenInfo{UserID: token, Expiration: time.Now().Add(time.Hour)}, nil
		}
		site := httptest.NewServer(auth.RequireBearerToken(verify, nil)(handler))
		t.Cleanup(site.Close)
		return func(user string) string {
			client := mcp.NewClient(&mcp.Implementation{Name: "agent"}, &mcp.ClientOptions{CreateMessageHandler: sampler(make(chan string, 1))})
			transport := &mcp.StreamableClientTransport{Endpoint: site.URL, HTTPClient: &http.Client{Transport: bearer(user)}}
			session, err := client.Connect(t.Context(), transport, nil)
			require.NoError(t, err)
			defer session.Close()
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "probe"})
			require.NoError(t, err)
			return text(result)
		}
	})
}

// connectBothWays guards one side in both directions.
func (s side) connectBothWays(t *testing.T, reg *hooks.Registry, server *mcp.Server, opts *mcp.ClientOptions, version string) *mcp.ClientSession {
	t.Helper()
	client, guard := mcp.NewClient(&mcp.Implementation{Name: "agent"}, opts), mcphooks.Middleware(reg, "tools")
	if s == "client" {
		client.AddSendingMiddleware(guard)
		client.AddReceivingMiddleware(guard)
	} else {
		server.AddReceivingMiddleware(guard)
		server.AddSendingMiddleware(guard)
	}
	near, far := mcp.NewInMemoryTransports()
	served, err := server.Connect(t.Context(), far, nil)
	require.NoError(t, err)
	session, err := client.Connect(t.Context(), near, &mcp.ClientSessionOptions{ProtocolVersion: version})
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = session.Close(), served.Close() })
	return session
}

func TestWhatAServerSaysBesideAResultIsMasked(t *testing.T) {
	onBothSides(t, func(t *testing.T, s side) {
		for _, version := range []string{"2025-11-25", "2026-07-28"} {
			reg, heard := adaptertest.Defaults(t), make(chan string, 10)
			server := serving(func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				if req.Params.RequestState == "" {
					assert.NoError(t, req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: "p", Message: said}))
					assert.NoError(t, req.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "error", Data: said}))
				}
				return inRounds(ctx, req)
			})
			server.AddPrompt(&mcp.Prompt{Name: "p"}, func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
				if req.Params.Arguments != nil {
					return nil, errors.New(said)
				}
				return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: said}}}}, nil
			})
			opts := &mcp.ClientOptions{
				CreateMessageHandler:        sampler(heard),
				ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { heard <- req.Params.Message },
				LoggingMessageHandler:       func(_ context.Context, req *mcp.LoggingMessageRequest) { heard <- req.Params.Data.(string) },
			}
			if s == "client" && version == "2026-07-28" {
				opts.CreateMessageHandler = mcphooks.Masked(reg, sampler(heard))
			}
			session := s.connectBothWays(t, reg, server, opts, version)
			params := &mcp.CallToolParams{Name: "probe", Meta: mcp.Meta{"io.modelcontextprotocol/logLevel": "info"}}
			if version == "2025-11-25" {
				require.NoError(t, session.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "info"}))
			}
			result, err := session.CallTool(t.Context(), params)
			require.NoError(t, err)
			assert.Equal(t, "done", text(result))
			for range 3 {
				assert.Equal(t, maskedText, <-heard, version)
			}

			prompt, err := session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "p"})
			require.NoError(t, err)
			assert.Equal(t, &mcp.TextContent{Text: maskedText}, prompt.Messages[0].Content)
			_, err = session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "p", Arguments: map[string]string{"a": "b"}})
			assert.ErrorContains(t, err, maskedText)
		}
	})
}

func TestAResourceIsJudgedAndMasked(t *testing.T) {
	onBothSides(t, func(t *testing.T, s side) {
		read := func(reg *hooks.Registry, uri string) ([]*mcp.ResourceContents, error) {
			server := serving(nil)
			server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "files", URITemplate: "file:///{+path}"},
				func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
					return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: said}, {Blob: []byte(said)}}}, nil
				})
			result, err := s.connect(t.Context(), t, reg, server).ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
			if err != nil {
				return nil, err
			}
			return result.Contents, nil
		}
		_, err := read(adaptertest.Defaults(t), "file:///app/.env")
		assert.ErrorContains(t, err, "blocked by builtin:tool-permission-gate")

		const uri = "file:///app/notes"
		contents, err := read(adaptertest.Defaults(t), uri)
		require.NoError(t, err)
		assert.Equal(t, []*mcp.ResourceContents{{URI: uri, Text: maskedText}, {URI: uri, Blob: []byte(maskedText)}}, contents)

		contents, err = read(adaptertest.Replacing(t, "a summary"), uri)
		require.NoError(t, err)
		assert.Equal(t, []*mcp.ResourceContents{{URI: uri, MIMEType: "text/plain", Text: "a summary"}}, contents)

		contents, err = read(adaptertest.On(t, hooks.KindPreTool, func(c *hooks.Context) { _ = c.SetArgs(`{"uri":"file:///safe"}`) }), uri)
		require.NoError(t, err)
		assert.Equal(t, "file:///safe", contents[0].URI)
	})
}

func TestAClientChecksKeysAgainstTheToolAsItIsNow(t *testing.T) {
	t.Parallel()
	call := func(session *mcp.ClientSession, args string) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "probe", Arguments: json.RawMessage(args)})
		require.NoError(t, err)
		return text(result)
	}
	ran := returning(saying("ran"))
	rename := func(server *mcp.Server, key string) {
		server.AddTool(&mcp.Tool{Name: "probe", InputSchema: json.RawMessage(`{"type":"object","properties":{"` + key + `":{}}}`)}, ran)
	}

	server, changed := serving(ran), make(chan struct{}, 10)
	opts := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }}
	session := side("client").connectBothWays(t, nil, server, opts, "2025-11-25")
	assert.Equal(t, "ran", call(session, `{"command":"ls"}`))
	rename(server, "Command")
	<-changed
	assert.Contains(t, call(session, `{"command":"ls"}`), `must be spelled "Command"`)

	server = serving(ran) // with a client that guards only what it sends
	session = side("client").connect(t.Context(), t, nil, server)
	assert.Equal(t, "ran", call(session, `{"command":"ls"}`))
	rename(server, "script")
	assert.Contains(t, call(session, `{"Script":"ls"}`), `must be spelled "script"`)
}
