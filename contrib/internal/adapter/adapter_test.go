package adapter_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
	"github.com/hooks/hooks/contrib/internal/adaptertest"
	"github.com/hooks/hooks/hookstest"
)

func returning(result string, err error) adapter.Tool[string] {
	return func(context.Context, json.RawMessage) (string, error) { return result, err }
}

func TestWhatOnePartLostIsMaskedInTheOthers(t *testing.T) {
	t.Parallel()
	format := adapter.Format[string]{
		Show:     func(doc string) any { return json.RawMessage(doc) },
		WithJSON: func(_ string, data []byte) (string, error) { return string(data), nil },
	}
	for _, tt := range []struct{ name, before, hook, want string }{
		{"a phrase", `{"a":"to Ann Lee, today","b":["Ann Lee","Ann"]}`, `{"a":"to X, today","b":["Ann Lee","Ann"]}`, `{"a":"to X, today","b":["[REDACTED]","Ann"]}`},
		{"a number", `{"a":"pin 48213","b":48213,"c":9007199254740993}`, `{"a":"pin","b":48213,"c":9007199254740993}`, `{"a":"pin","b":0,"c":9007199254740993}`},
		{"one of two copies", `{"a":["hunter2","hunter2"]}`, `{"a":["x","hunter2"]}`, `{"a":["x","[REDACTED]"]}`},
		{"text without spaces", `{"a":"密码是hunter2","b":"hunter2"}`, `{"a":"密码是***","b":"hunter2"}`, `{"a":"密码是***","b":"[REDACTED]"}`},
		{"a whole part", `{"a":"hunter2","b":"is hunter2"}`, `{"b":"is hunter2"}`, `{"b":"is [REDACTED]"}`},
		{"not if it was moved", `{"a":"hunter2","b":"is"}`, `{"b":"is hunter2"}`, `{"b":"is hunter2"}`},
		{"not within what was kept", `{"a":"import os\nport"}`, `{"a":"import os"}`, `{"a":"import os"}`},
		{"not in a label", `{"a":"an image","b":{"type":"image"}}`, `{"a":"an","b":{"type":"image"}}`, `{"a":"an","b":{"type":"image"}}`},
		{"not after an addition", `{"a":"hunter2","b":"hunter2"}`, `{"a":"hunter2 too","b":"hunter2"}`, `{"a":"hunter2 too","b":"hunter2"}`},
	} {
		got, _, err := format.Dispatch(t.Context(), adaptertest.Replacing(t, json.RawMessage(tt.hook)), hooks.ToolCall{Name: "t"}, returning(tt.before, nil))
		require.NoError(t, err, tt.name)
		assert.Equal(t, tt.want, got, tt.name)
	}
}

func TestTextCannotBecomeAnObject(t *testing.T) {
	t.Parallel()
	got, _, err := adapter.Text().Dispatch(t.Context(), adaptertest.Replacing(t, map[string]int{"a": 1}), hooks.ToolCall{Name: "t"}, returning("private", nil))
	require.NoError(t, err)
	assert.Contains(t, got, hooks.ErrWithheld.Error())
}

func TestErrorKeepsItsIdentityAndItsFeedback(t *testing.T) {
	t.Parallel()
	failure := errors.New("disk full")
	reg := adaptertest.On(t, hooks.KindPostTool, func(c *hooks.Context) { c.Tell("a hint") })
	got, _, err := adapter.Text().Dispatch(t.Context(), reg, hooks.ToolCall{Name: "t"}, returning("unseen by hooks", failure))
	assert.Empty(t, got)
	assert.ErrorIs(t, err, failure)
	assert.EqualError(t, err, "disk full\n\na hint")
}

func TestPanicIsAFailure(t *testing.T) {
	t.Parallel()
	for _, paused := range []func(error) bool{nil, func(error) bool { return false }} {
		format, reg := adapter.Text(), hookstest.NewRegistry(t)
		format.Paused = paused
		spy := hookstest.NewSpy(t, reg, hooks.Hook{Kind: hooks.KindPostTool, On: hooks.WhenFailure})
		assert.PanicsWithValue(t, "oops", func() {
			_, _, _ = format.Dispatch(t.Context(), reg, hooks.ToolCall{Name: "t"}, func(context.Context, json.RawMessage) (string, error) { panic("oops") })
		})
		assert.Len(t, spy.Seen(), 1)
	}
}

func TestSessionOfTheContextComesFirst(t *testing.T) {
	t.Parallel()
	reg := hookstest.NewRegistry(t)
	spy := hookstest.NewSpy(t, reg, hooks.Hook{})
	for i, tt := range []struct{ inContext, want string }{{"", "the SDK's"}, {"the host's", "the host's"}} {
		ctx := hooks.Scope{SessionID: tt.inContext, AgentID: "agent"}.Context(t.Context())
		_, _, err := adapter.Text().Dispatch(ctx, reg, hooks.ToolCall{Name: "t", Scope: hooks.Scope{SessionID: "the SDK's"}}, returning("", nil))
		require.NoError(t, err)
		assert.Equal(t, hooks.Scope{SessionID: tt.want, AgentID: "agent"}, spy.Seen()[i].Scope)
	}
}

func TestBinaryFieldsAreMaskedHoweverTheyAreEncoded(t *testing.T) {
	t.Parallel()
	format := adapter.Format[string]{
		Show:     func(file string) any { return map[string]string{"file": file} },
		Binary:   []string{"file"},
		WithJSON: func(_ string, data []byte) (string, error) { return string(data), nil },
	}
	reg := adaptertest.Redacting(t)
	for file, want := range map[string]string{
		base64.RawStdEncoding.EncodeToString([]byte(adaptertest.Secret)): "W1JFREFDVEVEXQ==",
		adaptertest.Secret: "[REDACTED]",
	} {
		got, _, err := format.Dispatch(t.Context(), reg, hooks.ToolCall{Name: "t"}, returning(file, nil))
		require.NoError(t, err)
		assert.Equal(t, `{"file":"`+want+`"}`, got)
	}
}
