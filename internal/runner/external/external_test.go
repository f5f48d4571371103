package external_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/runner/external"
	"github.com/hooks/hooks/internal/tool"
	"github.com/hooks/hooks/internal/verdict"
)

// call puts a shell call to a pre_tool hook whose model or server gives that reply.
func call(t *testing.T, entry hookfile.Entry, reply string) external.Reply {
	t.Helper()
	if entry.Prompt == "" {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) }))
		defer server.Close()
		entry.URL = server.URL
	}
	host := &external.Host{
		Life: t.Context(), Redact: strings.Clone,
		Evaluate: func(context.Context, string, string) (string, error) { return reply, nil },
	}
	defer host.Close()
	protocol, _, err := dialect.NewProtocol(entry.Dialect, kind.PreTool, "", "")
	require.NoError(t, err)
	h, err := host.New(external.Config{Entry: entry, Base: t.TempDir(), Event: kind.PreTool, Protocol: protocol, DenyBlocks: true, FailureBlocks: true})
	require.NoError(t, err)
	use := &dialect.ToolUse{Name: "exec_command", Args: `{"cmd":"ls"}`, Known: tool.Builtin("exec_command")}
	return h.Call(t.Context(), &external.Request{Call: dialect.Call{Kind: "pre_tool", Tool: use}})
}

func TestEachTransportEndsInAVerdict(t *testing.T) {
	assert.Equal(t, verdict.Deny, call(t, hookfile.Entry{}, `{"decision":"deny"}`).Verdict)
	assert.Equal(t, verdict.Deny, call(t, hookfile.Entry{Prompt: "Safe?"}, `{"ok":false}`).Verdict)
	assert.ErrorContains(t, call(t, hookfile.Entry{}, `{}`).Err, "decision")
	assert.ErrorContains(t, call(t, hookfile.Entry{Prompt: "Safe?"}, `{}`).Err, "ok")
}

func TestAReplyLosesTheHooksSecrets(t *testing.T) {
	reply := call(t, hookfile.Entry{Headers: map[string]string{"X-Key": "opensesame"}}, `{"decision":"ask","reason":"a opensesame","feedback":"b opensesame"}`)
	assert.Equal(t, []string{"a [hidden]", "b [hidden]"}, append([]string{reply.Reason}, reply.Feedback...))
}

func TestARewriteComesBackInTheToolsTerms(t *testing.T) {
	reply := call(t, hookfile.Entry{Dialect: "claude"}, `{"hookSpecificOutput":{"updatedInput":{"command":"pwd"}}}`)
	require.NoError(t, errors.Join(reply.Err, reply.BadRewrite))
	assert.JSONEq(t, `{"cmd":"pwd"}`, reply.Args)
}
