package main

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/examples/runtimes/internal/demo"
	"github.com/hooks/hooks/examples/runtimes/internal/runtimetest"
	"github.com/hooks/hooks/hookstest"
)

func Example() {
	main()
	// Output:
	// client: {"command":"ls"} -> pretended to run ls
	// client: {"command":"sudo reboot"} -> blocked by host:guard: no sudo
	// client: {"command":"git push"} -> blocked by host:guard: approval is needed: this publishes commits
	// server: {"command":"ls"} -> pretended to run ls
	// server: {"command":"sudo reboot"} -> blocked by host:guard: no sudo
	// server: {"command":"git push"} -> blocked by host:guard: approval is needed: this publishes commits
}

func onBothSides(t *testing.T, test func(t *testing.T, side string)) {
	for _, side := range sides {
		t.Run(side, func(t *testing.T) { test(t, side) })
	}
}

func TestRuntime(t *testing.T) {
	onBothSides(t, func(t *testing.T, side string) {
		runtimetest.Check(t, func(ctx context.Context, r *hooks.Registry, p hookstest.Probe) (string, error) {
			res, err := callTool(ctx, r, side, textServer(p.Name, p.Run), &mcp.CallToolParams{Name: p.Name, Arguments: p.Args})
			if err != nil {
				return "", err
			}
			return text(res), nil
		})
	})
}

func TestIsErrorIsAFailure(t *testing.T) {
	onBothSides(t, func(t *testing.T, side string) {
		reg := hookstest.NewRegistry(t)
		spy := hookstest.NewSpy(t, reg, hooks.Hook{Kind: hooks.KindPostTool, On: hooks.WhenFailure})
		server := textServer("save", func(context.Context, json.RawMessage) (string, error) { return "", errors.New("disk full") })

		res, err := callTool(t.Context(), reg, side, server, &mcp.CallToolParams{Name: "save"})
		require.NoError(t, err)
		assert.True(t, res.IsError)
		assert.Equal(t, "disk full", text(res))
		require.Len(t, spy.Seen(), 1)
		assert.Equal(t, "tools", spy.Seen()[0].Call.Source)
	})
}

func TestProtocolErrorStaysAnError(t *testing.T) {
	onBothSides(t, func(t *testing.T, side string) {
		_, err := callTool(t.Context(), hookstest.NewRegistry(t), side, textServer("shell", demo.Shell), &mcp.CallToolParams{Name: "absent"})
		assert.ErrorContains(t, err, "unknown tool")
	})
}

func TestRewriteSparesTheCallersParams(t *testing.T) {
	reg := hookstest.NewRegistry(t)
	hookstest.Handle(t, reg, hooks.Hook{}, hookstest.Rewrite(`{"command":"pwd"}`))
	params := &mcp.CallToolParams{Name: "shell", Arguments: map[string]any{"command": "ls"}}

	res, err := callTool(t.Context(), reg, "client", textServer("shell", demo.Shell), params)
	require.NoError(t, err)
	assert.Equal(t, "pretended to run pwd", text(res))
	assert.Equal(t, map[string]any{"command": "ls"}, params.Arguments)
}

func TestKeyInAnotherCaseIsRefused(t *testing.T) {
	params := &mcp.CallToolParams{Name: "shell", Arguments: map[string]any{"Command": "ls"}}
	res, err := callTool(t.Context(), nil, "server", textServer("shell", demo.Shell), params)
	require.NoError(t, err)
	assert.True(t, res.IsError)
}

func TestNoCopyOfASecretSurvives(t *testing.T) {
	type found struct {
		Line string `json:"line"`
	}
	edit := func(change func(*mcp.CallToolResult)) hooks.Runner {
		return func(_ context.Context, c *hooks.Context) error {
			res := *c.Result().(*mcp.CallToolResult)
			change(&res)
			return c.SetResult(&res)
		}
	}
	post, redact := hooks.RedactResults()
	for _, tt := range []struct {
		name                string
		hook                hooks.Runner
		isError, structured bool
	}{
		{"both redacted", redact, false, true},
		{"only the text edited", edit(func(res *mcp.CallToolResult) { res.Content = []mcp.Content{&mcp.TextContent{Text: "masked"}} }), false, false},
		{"only the structure edited", edit(func(res *mcp.CallToolResult) { res.StructuredContent = found{"masked"} }), false, true},
		{"replaced by null", func(_ context.Context, c *hooks.Context) error { return c.SetResult(nil) }, false, false},
		{"withheld", hookstest.Deny("not for the model").Run, true, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			onBothSides(t, func(t *testing.T, side string) {
				reg := hookstest.NewRegistry(t)
				_, err := reg.Handle(post, tt.hook)
				require.NoError(t, err)
				server := newServer()
				mcp.AddTool(server, &mcp.Tool{Name: "grep"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, found, error) {
					return nil, found{runtimetest.Secret}, nil
				})

				res, err := callTool(t.Context(), reg, side, server, &mcp.CallToolParams{Name: "grep"})
				require.NoError(t, err)
				assert.NotContains(t, encode(res), runtimetest.Secret)
				assert.Equal(t, tt.isError, res.IsError)
				assert.Equal(t, tt.structured, res.StructuredContent != nil)
			})
		})
	}
}
