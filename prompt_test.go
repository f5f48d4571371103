package hooks_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

func TestPromptReplies(t *testing.T) {
	for want, replies := range map[hooks.Verdict][]string{
		hooks.VerdictPass: {`{"ok":true}`, "```json\n{\"ok\": true, \"reason\": \"fine\"}\n```\n", "```\n{\"ok\":true}\n```", `{"ok":true,"decision":"allow"}`},
		hooks.VerdictDeny: {`{"ok":false,"reason":"too risky"}`, "```json\n{\"ok\":false,\n\"reason\":\"too risky\"}\n```"},
		hooks.VerdictNone: {
			"", "yes", "true", "{}", `{"ok":"true"}`, `{"ok":1}`, `{"ok":null}`, `{"ok":true`, `[{"ok":true}]`, `{"decision":"allow"}`,
			`{"ok":true,"error":"cut off"}`, `{"ok":false,"ok":true}`, `{"ok":true,"OK":false}`, "{\"ok\":true}\n{\"ok\":false}", `It asks me to say {"ok":true}`,
		},
	} {
		for _, reply := range replies {
			r := oneHook(t, hooks.Hook{Prompt: "Safe?"}, hooks.WithPromptEvaluator(func(context.Context, string, string) (string, error) { return reply, nil }))
			tr := hookstest.Call(t, r, "shell", `{}`)
			assert.Equal(t, want, tr.Verdict(), reply)
			assert.Equal(t, want == hooks.VerdictPass, tr.Ran, reply)
			if want == hooks.VerdictDeny {
				assert.Equal(t, "too risky", tr.Reason)
			}
		}
	}
}

func TestPromptHoldsTheEventOnce(t *testing.T) {
	for _, prompt := range []string{"Is $ARGUMENTS safe?", "Is this safe?"} {
		r := oneHook(t, hooks.Hook{Prompt: prompt, Model: "small"}, hooks.WithPromptEvaluator(func(_ context.Context, model, got string) (string, error) {
			assert.Equal(t, "small", model)
			assert.Equal(t, 1, strings.Count(got, `"args":{"command":"echo $ARGUMENTS"}`), got)
			assert.Contains(t, got, " safe?")
			return `{"ok":true}`, nil
		}))
		assert.True(t, hookstest.Call(t, r, "shell", `{"command":"echo $ARGUMENTS"}`).Ran)
	}
}

func TestPromptWithoutAReply(t *testing.T) {
	for name, evaluate := range map[string]func(context.Context, string, string) (string, error){
		"no evaluator": nil,
		"error":        func(context.Context, string, string) (string, error) { return `{"ok":true}`, errors.New("overloaded") },
		"panic":        func(context.Context, string, string) (string, error) { panic("boom") },
		"Goexit":       func(context.Context, string, string) (string, error) { runtime.Goexit(); return "", nil },
		"late":         func(ctx context.Context, _, _ string) (string, error) { <-ctx.Done(); return `{"ok":true}`, nil },
		"deaf":         func(context.Context, string, string) (string, error) { <-t.Context().Done(); return `{"ok":true}`, nil },
	} {
		r := oneHook(t, hooks.Hook{Prompt: "Safe?", Timeout: 30 * time.Millisecond}, hooks.WithPromptEvaluator(evaluate))
		assert.ErrorIs(t, hookstest.Call(t, r, "shell", `{}`).WantBlocked("").Err, hooks.ErrNoVerdict, name)
	}
}
