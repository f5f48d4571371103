package hooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestTextIsRedactedAndThenCut(t *testing.T) {
	t.Parallel()
	for _, pad := range []int{0, 480, 3_980, 9_980} {
		r, long := testreg.InMemory(t), strings.Repeat("é", pad)+" "+testreg.Token()+" "+strings.Repeat("검", 20_000)
		testreg.AddRunner(t, r, hooks.Hook{}, testreg.Saying(func(c *hooks.Context) {
			c.Note(long)
			c.Tell(strings.Repeat("검", 20_000))
			c.Block(long)
		}))
		tr := hookstest.Call(t, r, "shell", `{}`)
		for _, got := range []struct {
			text  string
			limit int
		}{{tr.Reason, 10_000}, {tr.Feedback[0], 10_000}, {tr.Results[0].Detail, 500}, {tr.Results[0].Output, 4_000}} {
			assert.True(t, utf8.ValidString(got.text))
			assert.Equal(t, got.limit, utf8.RuneCountInString(got.text))
			assert.False(t, strings.Contains(got.text, testreg.Token()[:8]))
		}
	}
}

func TestVerdictsAreWordsInJSON(t *testing.T) {
	t.Parallel()
	all := []hooks.Verdict{hooks.VerdictNone, hooks.VerdictPass, hooks.VerdictAllow, hooks.VerdictAsk, hooks.VerdictDeny}
	assert.IsIncreasing(t, all)
	data, err := json.Marshal(all)
	require.NoError(t, err)
	assert.JSONEq(t, `["none","pass","allow","ask","deny"]`, string(data))
	var back []hooks.Verdict
	require.NoError(t, json.Unmarshal(data, &back))
	assert.Equal(t, all, back)
	assert.Error(t, json.Unmarshal([]byte(`["maybe"]`), &back))
}

func TestOutcomeReply(t *testing.T) {
	t.Parallel()
	failure := errors.New("it failed")
	for _, tt := range []struct {
		name     string
		result   string
		err      error
		feedback []string
		want     string
	}{
		{"nothing", "", nil, nil, ""},
		{"a result is unchanged", " out\n", nil, nil, " out\n"},
		{"a failed tool keeps its output", "out", failure, nil, "out\n\nit failed"},
		{"feedback follows a result", "out", nil, []string{"a", "b"}, "out\n\na\n\nb"},
		{"feedback follows an error", "", failure, []string{"a"}, "it failed\n\na"},
		{"feedback alone", "", nil, []string{"a", "b"}, "a\n\nb"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			out := hooks.Outcome{Feedback: tt.feedback, Notes: []string{"for people only"}}
			assert.Equal(t, tt.want, out.Reply(tt.result, tt.err))
		})
	}
}

func TestAWithheldResultIsNoBlock(t *testing.T) {
	t.Parallel()
	for _, run := range []hooks.Runner{
		hookstest.Deny("hide it").Run,
		func(context.Context, *hooks.Context) error { return fmt.Errorf("inner call: %w", hooks.ErrBlocked) },
	} {
		r := testreg.InMemory(t)
		testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindPostTool, OnFailure: hooks.FailureBlock}, run)
		whole, err1 := returning(t, r, "classified", errors.New("classified"))
		half, err2 := hooks.AfterTool(t.Context(), r, hooks.ToolCall{Name: "t"}, "classified", errors.New("classified"))
		for _, err := range []error{err1, err2} {
			assert.ErrorIs(t, err, hooks.ErrWithheld)
			assert.NotErrorIs(t, err, hooks.ErrBlocked)
		}
		assert.True(t, whole.Ran && half.Ran)
		assert.NotContains(t, fmt.Sprint(whole, half, err1, err2), "classified")
	}
}
