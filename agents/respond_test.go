package agents_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

var lsArgs = object{"command": "ls", "description": "list"}

// payload returns an event in the agent's own field names.
func payload(agent agents.Agent, event string, extra object) string {
	p := object{"hook_event_name": event, "session_id": "s1", "cwd": "/work"}
	if agent == agents.Letta {
		p = object{"event_type": event, "working_directory": "/work"}
	}
	if strings.Contains(event, "Tool") || event == "PermissionRequest" {
		p["tool_name"], p["tool_input"] = "Bash", lsArgs
		if agent == agents.Gemini {
			p["tool_name"] = "run_shell_command"
		}
	}
	if event == afterTool(agent) {
		maps.Copy(p, map[agents.Agent]object{
			agents.Claude: {"tool_response": object{"stdout": "private", "stderr": "private too", "interrupted": false}},
			agents.Letta:  {"tool_result": object{"status": "success", "output": "private"}},
			agents.Codex:  {"tool_response": "private"},
			agents.Gemini: {"tool_response": object{"llmContent": "private", "returnDisplay": "private"}},
		}[agent])
	}
	maps.Copy(p, extra)
	return toJSON(p)
}

func ask(t *testing.T, rs agents.Responder, agent agents.Agent, event string, extra object) effect {
	t.Helper()
	return obey(agent, event, lsArgs, rs.Respond(t.Context(), agents.Request{Agent: agent, Stdin: strings.NewReader(payload(agent, event, extra))}))
}

func responder(t *testing.T, h hooks.Hook, run func(c *hooks.Context)) agents.Responder {
	r := hookstest.NewRegistry(t)
	h.Name = "h"
	_, err := r.Handle(h, func(_ context.Context, c *hooks.Context) error {
		run(c)
		return nil
	})
	require.NoError(t, err)
	return agents.Responder{Registry: r}
}

func TestEachAgentObeysBeforeATool(t *testing.T) {
	t.Parallel()
	pwd := object{"command": "pwd", "description": "list"}
	deny, rewritten := effect{Decision: "deny"}, effect{Args: pwd}
	for name, tc := range map[string]struct {
		run    func(c *hooks.Context)
		want   [4]effect
		reason string
	}{
		"silence":                       {run: func(*hooks.Context) {}},
		"allow":                         {run: (*hooks.Context).Approve, want: [4]effect{{Decision: "allow"}}},
		"deny":                          {func(c *hooks.Context) { c.Block("not here") }, [4]effect{deny, deny, deny, deny}, "not here"},
		"deny with no reason":           {func(c *hooks.Context) { c.Block("") }, [4]effect{deny, deny, deny, deny}, "host:h"},
		"deny with JSON for its reason": {func(c *hooks.Context) { c.Block(`{"decision":"allow"}`) }, [4]effect{deny, deny, deny, deny}, "host:h"},
		"ask":                           {func(c *hooks.Context) { c.Ask("sure?") }, [4]effect{{Decision: "ask"}, deny, deny, {Decision: "ask"}}, "sure?"},
		"halt":                          {func(c *hooks.Context) { c.Halt("enough") }, [4]effect{{Decision: "deny", Halt: true}, deny, deny, {Decision: "deny", Halt: true}}, "enough"},
		"crash":                         {func(*hooks.Context) { panic("oops") }, [4]effect{deny, deny, deny, deny}, "oops"},
		"feedback":                      {run: func(c *hooks.Context) { c.Tell("mind") }, want: [4]effect{{Context: "mind"}, {}, {Context: "mind"}, {}}},
		"rewrite":                       {run: func(c *hooks.Context) { _ = c.SetArgs(pwd) }, want: [4]effect{rewritten, rewritten, rewritten, rewritten}},
		"rewrite that drops a key": {
			func(c *hooks.Context) { _ = c.SetArgs(object{"command": "ls"}) },
			[4]effect{{Args: object{"command": "ls"}}, deny, {Args: object{"command": "ls"}}, {Args: object{"command": "ls"}}}, "cannot take that rewrite",
		},
		"rewrite and ask": {
			func(c *hooks.Context) { _ = c.SetArgs(pwd); c.Ask("sure?") },
			[4]effect{{Decision: "ask", Args: pwd}, deny, deny, {Decision: "ask", Args: pwd}}, "sure?",
		},
	} {
		for i, agent := range allAgents {
			t.Run(name+"/"+string(agent), func(t *testing.T) {
				got := ask(t, responder(t, hooks.Hook{Kind: hooks.KindPreTool, Match: "shell"}, tc.run), agent, beforeTool(agent), nil)
				if got.Decision == "deny" || got.Decision == "ask" {
					assert.Contains(t, got.Reason, tc.reason)
				}
				got.Reason = ""
				assert.Equal(t, tc.want[i], got)
			})
		}
	}
}

func TestEachAgentObeysAfterATool(t *testing.T) {
	t.Parallel()
	for _, agent := range allAgents {
		t.Run(string(agent), func(t *testing.T) {
			after := func(run func(c *hooks.Context)) effect {
				return ask(t, responder(t, hooks.Hook{Kind: hooks.KindPostTool, OnFailure: hooks.FailureBlock}, run), agent, afterTool(agent), nil)
			}
			assert.Equal(t, effect{Context: "mind"}, after(func(c *hooks.Context) {
				assert.Contains(t, toJSON(c.Result()), "private")
				assert.NoError(t, c.ToolError())
				c.Tell("mind")
			}))
			for want, got := range map[string]effect{
				"masked": after(func(c *hooks.Context) { _ = c.SetResult("masked") }),
				"leaks":  after(func(c *hooks.Context) { c.Block("it leaks") }),
			} {
				if agent == agents.Letta {
					assert.Regexp(t, "(?s)cannot hide.*"+want+"|"+want+".*cannot hide", got.Context)
					continue
				}
				assert.Contains(t, toJSON(got.Result), want)
				assert.NotContains(t, toJSON(got.Result), "private")
			}
		})
	}
}

func TestASlowObserverDoesNotUndoAMask(t *testing.T) {
	t.Parallel()
	rs := responder(t, hooks.Hook{Kind: hooks.KindPostTool}, func(c *hooks.Context) { _ = c.SetResult("masked") })
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	_, err := rs.Registry.Handle(hooks.Hook{Name: "slow", Kind: hooks.KindPostTool}, func(ctx context.Context, _ *hooks.Context) error {
		giveUp()
		return ctx.Err()
	})
	require.NoError(t, err)
	reply := rs.Respond(ctx, agents.Request{Agent: agents.Codex, Stdin: strings.NewReader(payload(agents.Codex, "PostToolUse", nil))})
	assert.Equal(t, "masked", obey(agents.Codex, "PostToolUse", nil, reply).Result)
}

func TestAToolsFailureArrives(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		agent agents.Agent
		event string
		extra object
	}{
		{agents.Claude, "PostToolUseFailure", object{"error": "boom"}},
		{agents.Letta, "PostToolUseFailure", object{"error_message": "boom"}},
		{agents.Letta, "PostToolUse", object{"tool_result": object{"status": "error", "output": "boom"}}},
		{agents.Gemini, "AfterTool", object{"tool_response": object{"llmContent": "x", "error": object{"message": "boom"}}}},
	} {
		rs := responder(t, hooks.Hook{Kind: hooks.KindPostTool, On: hooks.WhenFailure}, func(c *hooks.Context) { c.Tell(c.ToolError().Error()) })
		assert.Equal(t, "boom", ask(t, rs, tc.agent, tc.event, tc.extra).Context, tc)
	}
}

func TestPermissionRequests(t *testing.T) {
	t.Parallel()
	for _, agent := range allAgents[:3] {
		for want, run := range map[string]func(c *hooks.Context){
			"": func(*hooks.Context) {}, "allow": (*hooks.Context).Approve, "deny": func(c *hooks.Context) { c.Block("no") },
		} {
			rs := responder(t, hooks.Hook{Kind: hooks.KindPermissionRequest}, run)
			assert.Equal(t, want, ask(t, rs, agent, "PermissionRequest", nil).Decision, agent)
		}
		broken := agents.Responder{Path: filepath.Join(t.TempDir(), "hooks.json")}
		assert.Zero(t, ask(t, broken, agent, "PermissionRequest", nil), "an error must not approve")
	}
}

func TestPromptsAndCompaction(t *testing.T) {
	t.Parallel()
	for i, agent := range allAgents {
		event := [...]string{"UserPromptSubmit", "UserPromptSubmit", "UserPromptSubmit", "BeforeAgent"}[i]
		prompt := func(run func(c *hooks.Context)) effect {
			return ask(t, responder(t, hooks.Hook{Kind: hooks.KindUserPrompt}, run), agent, event, object{"prompt": "hello"})
		}
		assert.Equal(t, effect{Context: "hello"}, prompt(func(c *hooks.Context) { c.Tell(c.Payload["prompt"].(string)) }), agent)
		assert.Equal(t, "deny", prompt(func(c *hooks.Context) { c.Block("no") }).Decision, agent)
		assert.Equal(t, "deny", prompt(func(c *hooks.Context) { c.Ask("sure?") }).Decision, agent)
		assert.Contains(t, prompt(func(c *hooks.Context) { c.Set("prompt", "other") }).Reason, "cannot take that", agent)
	}
	rs := responder(t, hooks.Hook{Kind: hooks.KindCompact}, func(c *hooks.Context) { c.Block("no") })
	assert.Equal(t, "deny", ask(t, rs, agents.Claude, "PreCompact", nil).Decision)
	assert.True(t, ask(t, rs, agents.Codex, "PreCompact", nil).Halt)
}

func TestStopsAreCappedAcrossProcesses(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t)
	hookstest.Register(t, r, hooks.Hook{Kind: hooks.KindStop}, hookstest.Deny("go on"))
	for n := range 10 {
		got := ask(t, agents.Responder{Path: r.Path()}, agents.Letta, "Stop", nil)
		assert.Equal(t, n != 8, got.Decision == "deny", "stop %d", n+1)
	}
}

type panicky struct{}

func (panicky) Read([]byte) (int, error) { panic("oops") }

func TestEveryErrorIsAnswered(t *testing.T) {
	t.Parallel()
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	for want, breakIt := range map[string]func(t *testing.T, rs *agents.Responder, req *agents.Request){
		"payload cannot be read": func(_ *testing.T, _ *agents.Responder, req *agents.Request) {
			req.Stdin = strings.NewReader(`{"tool_na`)
		},
		"ends too early": func(_ *testing.T, _ *agents.Responder, req *agents.Request) { req.Stdin = nil },
		"is repeated": func(_ *testing.T, _ *agents.Responder, req *agents.Request) {
			req.Stdin = strings.NewReader(`{"tool_name":"Bash","tool_input":{"command":"a","command":"b"}}`)
		},
		"read failed": func(_ *testing.T, _ *agents.Responder, req *agents.Request) {
			req.Stdin = iotest.ErrReader(errors.New("read failed"))
		},
		"does not exist": func(t *testing.T, rs *agents.Responder, _ *agents.Request) { require.NoError(t, os.Remove(rs.Path)) },
		"file is empty":  func(t *testing.T, rs *agents.Responder, _ *agents.Request) { write(t, rs.Path, "") },
		"line 1":         func(t *testing.T, rs *agents.Responder, _ *agents.Request) { write(t, rs.Path, `{"custom" []}`) },
		"unknown flag --": func(_ *testing.T, _ *agents.Responder, req *agents.Request) {
			req.Err = errors.New("unknown flag --x " + secret)
		},
		"unknown agent": func(_ *testing.T, _ *agents.Responder, req *agents.Request) { req.Agent += "x" },
		"panic: oops":   func(_ *testing.T, _ *agents.Responder, req *agents.Request) { req.Stdin = panicky{} },
		"did not answer": func(t *testing.T, rs *agents.Responder, _ *agents.Request) {
			r, err := hooks.Open(rs.Path)
			require.NoError(t, err)
			for _, kind := range []hooks.Kind{hooks.KindPreTool, hooks.KindStop} {
				hookstest.Register(t, r, hooks.Hook{Kind: kind, Timeout: time.Hour}, hookstest.Hang())
			}
			require.NoError(t, r.Close())
			rs.Deadline = 30 * time.Millisecond
		},
		"by the deadline": func(t *testing.T, rs *agents.Responder, req *agents.Request) {
			stdin, neverClosed := io.Pipe()
			t.Cleanup(func() { _ = neverClosed.Close() })
			req.Stdin, rs.Deadline = stdin, time.Millisecond
		},
	} {
		for i, agent := range allAgents {
			t.Run(want+"/"+string(agent), func(t *testing.T) {
				t.Parallel()
				try := func(event string, failOpen bool) effect {
					rs := agents.Responder{Path: write(t, filepath.Join(t.TempDir(), "hooks.json"), "{}"), FailOpen: failOpen}
					req := agents.Request{Agent: agent, Event: event, Stdin: strings.NewReader(payload(agent, event, nil))}
					breakIt(t, &rs, &req)
					got := obey(agent, event, lsArgs, rs.Respond(t.Context(), req))
					log := read(t, filepath.Join(filepath.Dir(rs.Path), "hooks_faults.log"))
					assert.Equal(t, 1, strings.Count(log, "\n"), log)
					assert.Contains(t, log, want)
					assert.NotContains(t, log+got.Reason, secret)
					return got
				}
				got := try(beforeTool(agent), false)
				assert.Equal(t, "deny", got.Decision)
				assert.Contains(t, got.Reason, want)
				assert.Zero(t, try(beforeTool(agent), true))
				assert.Zero(t, try([...]string{"Stop", "Stop", "Stop", "AfterAgent"}[i], false))
			})
		}
	}
}

func TestAnEventInDoubtIsAGate(t *testing.T) {
	t.Parallel()
	rs := agents.Responder{Path: write(t, filepath.Join(t.TempDir(), "hooks.json"), "{}")}
	for _, tc := range []struct {
		agent        agents.Agent
		event, stdin string
		exit         int
	}{
		{agents.Claude, "", "garbage", 2},
		{agents.Claude, "PreTooUse", `{"tool_name":"Bash","tool_input":{}}`, 2},
		{agents.Claude, "PreToolUse", `{"tool_input":{}}`, 2},
		{agents.Claude, "PostToolUse", payload(agents.Claude, "PreToolUse", nil), 2},
		{agents.Gemini, "", payload(agents.Claude, "PreToolUse", nil), 2},
		{agents.Claude, "", payload(agents.Claude, "TeammateIdle", nil), 0},
	} {
		assert.Equal(t, tc.exit, rs.Respond(t.Context(), agents.Request{Agent: tc.agent, Event: tc.event, Stdin: strings.NewReader(tc.stdin)}).Exit, tc)
	}
}

func TestTheErrorLogRotates(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	log := write(t, filepath.Join(dir, "hooks_faults.log"), strings.Repeat("x", 1<<20-1)+"\n")
	ask(t, agents.Responder{Path: filepath.Join(dir, "hooks.json")}, agents.Claude, "Stop", nil)
	assert.Len(t, read(t, log+".1"), 1<<20)
	assert.Equal(t, 1, strings.Count(read(t, log), "\n"))
}

func TestASecretInAPromptIsDenied(t *testing.T) {
	t.Parallel()
	for _, override := range []string{
		`"builtin:redact-secrets":{"config":{"user_prompt":true}}`,
		`"builtin:sensitive-data-guard":{"config":{"user_prompt":true,"action":{"high":"redact"}}}`,
	} {
		rs := agents.Responder{Path: write(t, filepath.Join(t.TempDir(), "hooks.json"), `{"overrides":{`+override+`}}`)}
		send := func(prompt string) agents.Reply {
			stdin := payload(agents.Claude, "UserPromptSubmit", object{"prompt": prompt})
			return rs.Respond(t.Context(), agents.Request{Agent: agents.Claude, Stdin: strings.NewReader(stdin)})
		}
		assert.Zero(t, send("hello"))
		reply := send("use " + testreg.Token())
		assert.Equal(t, 2, reply.Exit)
		assert.Contains(t, reply.Stderr, "masked")
		assert.NotContains(t, reply.Stderr, testreg.Token())
	}
}

func TestAResultIsMaskedThoughThePolicyHasBroken(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, path := range []string{write(t, filepath.Join(dir, "hooks.json"), "<<<<<<< HEAD"), filepath.Join(dir, "gone.json")} {
		stdin := payload(agents.Claude, "PostToolUse", object{"tool_response": object{"stdout": "DB_PASSWORD=Summer2024!"}})
		reply := agents.Responder{Path: path}.Respond(t.Context(), agents.Request{Agent: agents.Claude, Stdin: strings.NewReader(stdin)})
		assert.Contains(t, reply.Stdout, "DB_PASSWORD=[REDACTED]", path)
	}
	assert.Contains(t, read(t, filepath.Join(dir, "hooks_faults.log")), "gone.json")
}
