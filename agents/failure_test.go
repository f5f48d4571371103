package agents_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
)

const maskingPolicy = `{"overrides": {"builtin:redact-secrets": {"config": {}}}}`

// unreadable returns payloads that are refused, each with a member added at the start of a sound one.
func unreadable(sound string) map[string]string {
	with := func(value string) string { return `{"more":` + value + "," + sound[1:] }
	return map[string]string{
		"too deep":     with(strings.Repeat("[", 1001) + strings.Repeat("]", 1001)),
		"repeated key": with(`{"a":1,"a":2}`),
		"not UTF-8":    with("\"\xff\""),
		"cut short":    sound[:len(sound)-1],
	}
}

func TestAResultThatCannotBeReadIsWithheld(t *testing.T) {
	t.Parallel()
	for _, agent := range []agents.Agent{agents.Claude, agents.Codex, agents.Gemini} {
		event := afterTool(agent)
		for name, stdin := range unreadable(payload(agent, event, nil)) {
			rs := agents.Responder{Path: write(t, filepath.Join(t.TempDir(), "hooks.json"), maskingPolicy)}
			respond := func() agents.Reply {
				return rs.Respond(t.Context(), agents.Request{Agent: agent, Event: event, Stdin: strings.NewReader(stdin)})
			}
			got := obey(agent, event, nil, respond())
			assert.Contains(t, toJSON(got.Result), "its result is withheld", "%s, %s", agent, name)
			assert.False(t, got.Halt, "%s, %s", agent, name)

			rs.FailOpen = true
			assert.Zero(t, obey(agent, event, nil, respond()), "%s, %s", agent, name)
		}
	}
}

func TestEveryAgentIsToldOfAnErrorAfterATool(t *testing.T) {
	t.Parallel()
	for agent, event := range map[agents.Agent]string{
		agents.Letta: "PostToolUse", agents.Copilot: "PostToolUse", agents.Cursor: "postToolUse",
		agents.Qwen: "PostToolUse", agents.OpenCode: "tool.execute.after", agents.Pi: "tool_result",
	} {
		rs := agents.Responder{Path: write(t, filepath.Join(t.TempDir(), "hooks.json"), maskingPolicy)}
		reply := rs.Respond(t.Context(), agents.Request{Agent: agent, Event: event, Err: errors.New("out of order")})
		assert.Contains(t, reply.Stdout+reply.Stderr, "its result is withheld", agent)
		assert.NotContains(t, reply.Stdout, "updatedToolOutput", "%s is answered as Claude Code", agent)
	}
}

func TestClaudeIsStoppedIfAResultThatCannotBeReadMayBeSent(t *testing.T) {
	t.Parallel()
	rs := agents.Responder{Path: write(t, filepath.Join(t.TempDir(), "hooks.json"), maskingPolicy)}
	send := func(event string, extra object) effect {
		stdin := unreadable(payload(agents.Claude, event, extra))["too deep"]
		reply := rs.Respond(t.Context(), agents.Request{Agent: agents.Claude, Event: event, Stdin: strings.NewReader(stdin)})
		return obey(agents.Claude, event, nil, reply)
	}
	assert.True(t, send("PostToolUse", object{"tool_name": "Edit"}).Halt, "its result has a shape that must be kept")

	send("PostToolUseFailure", object{"tool_use_id": "t1", "error": "boom"})
	batch := payload(agents.Claude, "PostToolBatch", object{"tool_calls": []object{{"tool_use_id": "t1", "tool_name": "Bash"}}})
	reply := rs.Respond(t.Context(), agents.Request{Agent: agents.Claude, Stdin: strings.NewReader(batch)})
	assert.Contains(t, reply.Stdout+reply.Stderr, "a hook hid a result of Bash")
}

func TestAnErrorWithholdsOnlyAResultThatWasToBeMasked(t *testing.T) {
	t.Parallel()
	for _, masks := range []bool{true, false} {
		var options []hooks.Option
		if masks {
			options = append(options, hooks.WithBuiltins(hooks.RedactConfig{}))
		}
		rs := agents.Responder{Registry: hookstest.NewRegistry(t, options...)}
		stdin := unreadable(payload(agents.Codex, "PostToolUse", nil))["repeated key"]
		reply := rs.Respond(t.Context(), agents.Request{Agent: agents.Codex, Stdin: strings.NewReader(stdin)})
		assert.Equal(t, masks, obey(agents.Codex, "PostToolUse", nil, reply).Result != nil)
	}
}

func TestALateHookCostsNoResultThatMaskingHasPassed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := hookstest.NewRegistry(t, hooks.WithBuiltins(hooks.RedactConfig{}))
		_, err := r.Handle(hooks.Hook{Name: "late", Kind: hooks.KindPostTool}, func(ctx context.Context, _ *hooks.Context) error {
			time.Sleep(time.Second + time.Millisecond)
			return context.Cause(ctx)
		})
		require.NoError(t, err)
		rs := agents.Responder{Registry: r, Deadline: time.Second}
		stdin := strings.NewReader(payload(agents.Codex, "PostToolUse", nil))
		assert.Zero(t, rs.Respond(t.Context(), agents.Request{Agent: agents.Codex, Stdin: stdin}))
	})
}

func TestAPolicyThatMasksNoResultWithholdsNone(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{`{}`, `{"overrides": {"builtin:redact-secrets": {"config": {"results": false}}}}`} {
		rs := agents.Responder{Path: write(t, filepath.Join(t.TempDir(), "hooks.json"), policy)}
		for name, stdin := range unreadable(payload(agents.Codex, "PostToolUse", nil)) {
			req := agents.Request{Agent: agents.Codex, Event: "PostToolUse", Stdin: strings.NewReader(stdin)}
			assert.Zero(t, rs.Respond(t.Context(), req), "%s, %s", policy, name)
		}
	}
}

func TestAHiddenFailureIsHeldWhateverCannotBeRead(t *testing.T) {
	t.Parallel()
	const (
		failure = `{"session_id":"s","tool_name":"Bash","tool_input":{},"error":%s,"tool_use_id":"t1"}`
		batch   = `{"session_id":"s","tool_calls":[{"tool_name":"Bash","tool_response":%s,"tool_use_id":"t1"}]}`
		sound   = `"boom"`
		cut     = `"boom`
	)
	deep := strings.Repeat("[", 1001) + strings.Repeat("]", 1001)
	for name, test := range map[string]struct {
		inFailure, inBatch string
		batchErr           error
		held               bool
	}{
		"both too deep":      {inFailure: deep, inBatch: deep, held: true},
		"batch cut short":    {inFailure: deep, inBatch: cut, held: true},
		"failure has no id":  {inFailure: cut, inBatch: sound, held: true},
		"batch has an error": {inFailure: deep, inBatch: sound, batchErr: errors.New("out of order"), held: true},
		"nothing was hidden": {inFailure: sound, inBatch: deep},
	} {
		for _, agent := range []agents.Agent{agents.Claude, agents.Qwen} {
			rs := agents.Responder{Path: write(t, filepath.Join(t.TempDir(), "hooks.json"), maskingPolicy)}
			send := func(event, stdin string, err error) agents.Reply {
				return rs.Respond(t.Context(), agents.Request{Agent: agent, Event: event, Stdin: strings.NewReader(stdin), Err: err})
			}
			send("PostToolUseFailure", fmt.Sprintf(failure, test.inFailure), nil)
			held := send("PostToolBatch", fmt.Sprintf(batch, test.inBatch), test.batchErr).Exit == 2
			if agent == agents.Qwen && !held {
				held = send("UserPromptSubmit", `{"session_id":"s","prompt":""}`, nil).Exit == 2
			}
			assert.Equal(t, test.held, held, "%s, %s", agent, name)
		}
	}
}

func TestNoToolRunsWhoseFailureCouldNotBeMasked(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		agent    agents.Agent
		policy   string
		failOpen bool
		denied   bool
	}{
		"Claude Code":            {agent: agents.Claude, policy: maskingPolicy, denied: true},
		"Qwen Code":              {agent: agents.Qwen, policy: maskingPolicy, denied: true},
		"an agent with no notes": {agent: agents.Codex, policy: maskingPolicy},
		"no masking":             {agent: agents.Claude, policy: `{}`},
		"failing open":           {agent: agents.Claude, policy: maskingPolicy, failOpen: true},
	} {
		dir := t.TempDir()
		rs := agents.Responder{Path: write(t, filepath.Join(dir, "hooks.json"), test.policy), FailOpen: test.failOpen}
		send := func() agents.Reply {
			stdin := strings.NewReader(payload(test.agent, "PreToolUse", object{"tool_use_id": "t1"}))
			return rs.Respond(t.Context(), agents.Request{Agent: test.agent, Stdin: stdin})
		}
		inTheWay := write(t, filepath.Join(dir, ".hooks_state"), "")
		reply := send()
		assert.Equal(t, test.denied, reply.Exit == 2, name)
		assert.Equal(t, test.denied, strings.Contains(reply.Stderr, inTheWay), name)

		require.NoError(t, os.Remove(inTheWay))
		assert.Zero(t, send(), name)
	}
}
