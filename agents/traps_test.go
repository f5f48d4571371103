package agents_test

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/test/testenv"
)

// These tests hold our answer wherever one handler means different things to
// different agents. Columns are Claude, Letta, Codex and Gemini.

func forAgents(t *testing.T, test func(t *testing.T, column int, agent agents.Agent)) {
	testenv.Need(t, "bash", "jq")
	for i, agent := range allAgents {
		t.Run(string(agent), func(t *testing.T) { test(t, i, agent) })
	}
}

func printing(v any) string { return "echo '" + toJSON(v) + "'" }

func specific(fields object) object { return object{"hookSpecificOutput": fields} }

func rewriting(agent agents.Agent, args object) object {
	if agent == agents.Gemini {
		return command(printing(specific(object{"tool_input": args})))
	}
	return command(printing(specific(object{"permissionDecision": "allow", "updatedInput": args})))
}

func TestTrapTimeouts(t *testing.T) {
	t.Parallel()
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		r, _ := imported(t, agent, settings(beforeTool(agent), "", object{"type": "command", "command": "sleep 60", "timeout": 30}))
		want := [...]time.Duration{30 * time.Second, 30 * time.Millisecond, 30 * time.Second, 30 * time.Millisecond}[i]
		assert.Equal(t, want, userHooks(r)[0].Timeout)
		if want < time.Second {
			hookstest.Call(t, r, "shell", "{}").WantBlocked("timed out after 30ms")
		}
		assert.Equal(t, [...]time.Duration{600, 60, 600, 60}[i]*time.Second, dialect.Lookup(string(agent)).Timeout)
	})
}

func TestTrapMatchers(t *testing.T) {
	t.Parallel()
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		for _, row := range []struct {
			matcher, tool string
			fires         [4]bool
		}{
			{"Edit", "NotebookEdit", [4]bool{false, false, false, true}},
			{"Edit.*", "NotebookEdit", [4]bool{true, false, true, true}},
			{"Edit, Write", "Edit", [4]bool{true, false, false, false}},
			{"*", "anything", [4]bool{true, true, true, true}},
			{"grep", "Grep", [4]bool{}},
			{`\u0047re[^]`, "Grep", [4]bool{true, true, true, true}},
			{"mcp__git__.*", "mcp_git_push", [4]bool{true, true, true, false}},
			{"mcp_git_.*", "mcp__git__push", [4]bool{false, false, false, true}},
		} {
			if agent == agents.Codex && strings.Contains(row.matcher, "[^]") {
				continue // which Rust refuses too
			}
			r, _ := imported(t, agent, settings(beforeTool(agent), row.matcher, command("exit 2")))
			assert.Equal(t, row.fires[i], hookstest.Call(t, r, row.tool, "{}").Blocked, "%s on %s", row.matcher, row.tool)
		}
	})
}

func TestTrapAnswers(t *testing.T) {
	t.Parallel()
	const pass, allow, ask, deny, none = hooks.VerdictPass, hooks.VerdictAllow, hooks.VerdictAsk, hooks.VerdictDeny, hooks.VerdictNone
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		own := func(decision string) string {
			if agent == agents.Gemini {
				return printing(object{"decision": decision, "reason": "r"})
			}
			return printing(specific(object{"permissionDecision": decision, "permissionDecisionReason": "r"}))
		}
		for script, want := range map[string][4]hooks.Verdict{
			"exit 2":                              {deny, deny, deny, deny},
			"./missing.sh":                        {none, none, none, deny},
			own("deny") + "; exit 1":              {deny, deny, deny, deny},
			own("deny") + " >&2":                  {pass, pass, pass, deny},
			own("allow") + "; echo e >&2; exit 2": {deny, deny, deny, deny},
			"echo plain text":                     {pass, pass, pass, pass},
			own("ask"):                            {ask, ask, ask, ask},
			own("allow"):                          {allow, pass, pass, pass},
			printing(object{"continue": false}):   {deny, deny, deny, deny},
			"[[ a == a ]]":                        {pass, pass, pass, pass},
			printing(specific(object{"permissionDecision": "deny", "permissionDecisionReason": "theirs"})): {deny, deny, deny, deny},
			printing(object{"updated_args": object{}}):                                                     {none, none, none, none},
		} {
			r, _ := imported(t, agent, settings(beforeTool(agent), "", command(script)))
			tr := hookstest.Call(t, r, "shell", shellArgs("ls")).WantVerdict(want[i])
			assert.Equal(t, want[i] == pass || want[i] == allow, tr.Ran, script)
			assert.Equal(t, strings.Contains(script, "continue"), tr.Halt, script)
		}
	})
}

func TestTrapRewrites(t *testing.T) {
	t.Parallel()
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		r, _ := imported(t, agent, settings(beforeTool(agent), "", rewriting(agent, object{"command": "pwd"})))
		want := [...]string{`{"cmd":"pwd"}`, `{"n":1,"cmd":"pwd"}`, `{"cmd":"pwd"}`, `{"cmd":"pwd"}`}[i]
		hookstest.Call(t, r, "shell", `{"cmd":"ls","n":1}`).WantRan(want)

		// The last in the file wins, however slow the first, which is asked again.
		first := rewriting(agent, object{"command": "first"})
		yields := command("grep -q second || { sleep 0.1; " + first["command"].(string) + "; }")
		r, _ = imported(t, agent, settings(beforeTool(agent), "", yields, rewriting(agent, object{"command": "second"})))
		hookstest.Call(t, r, "shell", shellArgs("ls")).WantRan(shellArgs("second"))
		r, _ = imported(t, agent, settings(beforeTool(agent), "", first, rewriting(agent, object{"command": "second"})))
		hookstest.Call(t, r, "shell", shellArgs("ls")).WantBlocked("change the arguments again")
	})
}

func TestTrapContentDoesNotTellTheDialect(t *testing.T) {
	t.Parallel()
	_, err := agents.Import(hookstest.NewRegistry(t), agents.ImportOptions{File: "testdata/gemini.json"})
	assert.ErrorContains(t, err, "does not say which agent")
}

func TestTrapSilenceNeverApproves(t *testing.T) {
	t.Parallel()
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		if agent == agents.Gemini {
			assert.Nil(t, dialect.Lookup("gemini").EventFor("permission_request", ""))
			return
		}
		for script, want := range map[string][3]hooks.Verdict{
			"exit 0": {hooks.VerdictAsk, hooks.VerdictAsk, hooks.VerdictAsk},
			"exit 2": {hooks.VerdictDeny, hooks.VerdictDeny, hooks.VerdictDeny},
			printing(specific(object{"decision": object{"behavior": "allow"}})): {hooks.VerdictAllow, hooks.VerdictAsk, hooks.VerdictAllow},
		} {
			r, _ := imported(t, agent, settings("PermissionRequest", "", command(script)))
			hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("sure?"))
			hookstest.Call(t, r, "shell", shellArgs("ls")).WantVerdict(want[i])
		}
	})
}

func TestTrapBlockAfterATool(t *testing.T) {
	t.Parallel()
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		r, _ := imported(t, agent, settings(afterTool(agent), "", command("echo lint failed >&2; exit 2")))
		tr := hookstest.Call(t, r, "shell", shellArgs("ls")).WantRan(shellArgs("ls"))
		if hidden := [...]bool{false, false, true, true}[i]; hidden {
			require.ErrorIs(t, tr.Err, hooks.ErrWithheld)
			assert.Empty(t, tr.Value)
		} else {
			assert.Equal(t, "ok", tr.WantFeedback("lint failed").Value)
		}
	})
}

func TestClaudeReplacesAShellsOutput(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash", "jq")
	r, _ := imported(t, agents.Claude, settings("PostToolUse", "", command(`jq -c '{hookSpecificOutput: {updatedToolOutput: (.tool_response | .stdout += "!")}}'`)))
	assert.Equal(t, "ok!", hookstest.Call(t, r, "shell", shellArgs("ls")).Value)
}

func TestTrapStopLoopsAreCapped(t *testing.T) {
	t.Parallel()
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		r, project := imported(t, agent, settings([...]string{"Stop", "Stop", "Stop", "AfterAgent"}[i], "", command("jq .stop_hook_active >>flags; exit 2")))
		for n := range 9 {
			_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindStop})
			assert.Equal(t, n < 8, err != nil, "stop %d", n+1)
		}
		assert.Equal(t, "false\n"+strings.Repeat("true\n", 8), read(t, filepath.Join(project, "flags")))
	})
}

func TestTrapFieldNames(t *testing.T) {
	t.Parallel()
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		event := [...]string{"PostToolUseFailure", "PostToolUse", "PostToolUse", "AfterTool"}[i]
		r, project := imported(t, agent, settings(event, "", command("cat >stdin")))
		call := hooks.ToolCall{ID: "c1", Name: "shell", Args: json.RawMessage(`{"cmd":"ls"}`), Scope: hooks.Scope{SessionID: "s1"}}
		hookstest.CallWith(t, r, call, "", errors.New("boom"))

		var got object
		require.NoError(t, json.Unmarshal([]byte(read(t, filepath.Join(project, "stdin"))), &got))
		assert.Subset(t, got, object{"hook_event_name": event, "cwd": project, "session_id": "s1", "tool_use_id": "c1", "tool_input": object{"command": "ls"}})
		assert.Subset(t, got, [...]object{
			{"tool_name": "Bash", "error": "boom"},
			{"tool_name": "Bash", "event_type": event, "working_directory": project, "tool_call_id": "c1", "tool_result": object{"status": "error", "output": "boom"}},
			{"tool_name": "Bash", "tool_response": "boom"},
			{"tool_name": "run_shell_command", "tool_response": object{"llmContent": "boom", "returnDisplay": "boom", "error": object{"message": "boom"}}},
		}[i])
	})
}

func TestTrapFileTools(t *testing.T) {
	t.Parallel()
	const patch = "*** Begin Patch\n*** Add File: a/.env\n+KEY=1\n*** End Patch"
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		matcher := [...]string{"Edit|Write", "Edit|Write", "Edit|Write", "write_file|replace"}[i]
		r, project := imported(t, agent, settings(beforeTool(agent), matcher, command("jq -j '.tool_name, \" \", .tool_input.file_path // \"\", \" \", .tool_input.command // \"\"' >&2; exit 2")))
		absolute := filepath.Join(project, "a", ".env")
		assert.Equal(t, [...]string{"Write " + absolute, "Write a/.env", "apply_patch a/.env " + patch, "write_file a/.env"}[i],
			hookstest.Call(t, r, "write_file", `{"path":"a/.env","content":"KEY=1"}`).Reason)
		assert.Equal(t, [...]string{"Edit " + absolute, "Edit " + absolute, "apply_patch ", "replace " + absolute}[i]+" "+patch,
			hookstest.Call(t, r, "apply_patch", toJSON(object{"input": patch})).Reason)
		if agent != agents.Codex {
			hookstest.Call(t, r, "apply_patch", toJSON(object{"input": patch + "\n*** Delete File: b"})).WantBlocked("one file at a time")
			hookstest.Call(t, r, "apply_patch", toJSON(object{"input": patch + "\n***Delete File: b"})).WantBlocked("one file at a time")
		}
	})
}

func TestTrapEnvironment(t *testing.T) {
	t.Setenv("INHERITED", "yes")
	t.Setenv("CLAUDE_PROJECT_DIR", "")
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		script := `echo "$INHERITED|$PWD|$CLAUDE_PROJECT_DIR" >&2; exit 2`
		if agent == agents.Gemini {
			script = `test -d $GEMINI_PROJECT_DIR/.gemini && test -d "$CLAUDE_PROJECT_DIR"/.gemini && ` + script
		}
		r, project := imported(t, agent, settings(beforeTool(agent), "", command(script)))
		resolved, err := filepath.EvalSymlinks(project)
		require.NoError(t, err)
		moved := hooks.ToolCall{Name: "shell", Scope: hooks.Scope{Dir: t.TempDir()}}
		assert.Equal(t, "yes|"+resolved+"|"+[...]string{project, "", "", project}[i], hookstest.CallWith(t, r, moved, "", nil).Reason)
	})
}

func TestTrapRegexFlavours(t *testing.T) {
	t.Parallel()
	for _, matcher := range []string{`(?!Read)\A`, "(?i)bash", `\ABash\z`, `\p{L}+`, "[[:alpha:]]+"} {
		file := write(t, filepath.Join(t.TempDir(), "s.json"), settings("PreToolUse", matcher, command("x")))
		for _, agent := range []agents.Agent{agents.Claude, agents.Letta} {
			_, err := agents.Import(hookstest.NewRegistry(t), agents.ImportOptions{Agent: agent, File: file})
			assert.ErrorContains(t, err, "the matcher", "%s: %s", agent, matcher)
		}
	}
	_, err := agents.Import(hookstest.NewRegistry(t), agents.ImportOptions{
		File: write(t, filepath.Join(t.TempDir(), ".codex", "hooks.json"), settings("PreToolUse", "^(?!Read)", command("x"))),
	})
	require.ErrorContains(t, err, "lookahead", "which Codex lacks too")
	r, _ := imported(t, agents.Codex, settings("PreToolUse", "(?i)^grep$", command("exit 2")))
	assert.False(t, hookstest.Call(t, r, "Grep", "{}").Ran)
	r, _ = imported(t, agents.Letta, settings("PreToolUse", "a(b", command("exit 2")))
	assert.False(t, hookstest.Call(t, r, "a(b", "{}").Ran, "an invalid regex is a literal")
}

func TestMatchersThatBacktrack(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		agent                   agents.Agent
		matcher, fires, ignores string
	}{
		{agents.Claude, "^(?!Grep$|Glob$)", "Lookup", "Grep"},
		{agents.Claude, "(?<=To)do", "Todo", "Undo"},
		{agents.Gemini, `(o)\1`, "Lookup", "Todo"},
		{agents.Letta, "(?!Grep)G.*", "Glob", "MyGlob"},
		{agents.Claude, "^a{1001}$", strings.Repeat("a", 1001), "a"},
		{agents.Claude, `^(?=a)(a|aa)+\1b$`, strings.Repeat("a", 100) + "cb", "c"}, // it runs out of time
	} {
		r, _ := imported(t, tt.agent, settings(beforeTool(tt.agent), tt.matcher, command("exit 2")))
		assert.True(t, hookstest.Call(t, r, tt.fires, "{}").Blocked, tt.matcher)
		assert.False(t, hookstest.Call(t, r, tt.ignores, "{}").Blocked, tt.matcher)
	}
}

func TestTrapLifecycleMatchersAndPlainText(t *testing.T) {
	t.Parallel()
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		start := func(matcher, source string) hooks.Outcome {
			r, _ := imported(t, agent, settings("SessionStart", matcher, command("echo hello; echo '{ a: 1 }'")))
			out, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindSessionStart, Payload: object{"source": source}})
			require.NoError(t, err)
			return out
		}
		assert.Len(t, start("startup|resume", "resume").Results, [...]int{1, 1, 1, 0}[i])
		assert.Len(t, start("startup|resume", "clear").Results, [...]int{0, 1, 0, 0}[i])
		context := []string{"hello\n{ a: 1 }"}
		assert.Equal(t, [...][]string{context, context, context, nil}[i], start("resume", "resume").Feedback)
	})
}

func TestTrapOnlyLettaStopsAtTheFirstBlock(t *testing.T) {
	t.Parallel()
	forAgents(t, func(t *testing.T, i int, agent agents.Agent) {
		r, _ := imported(t, agent, settings(beforeTool(agent), "", command("exit 2"), command("true")))
		assert.Len(t, hookstest.Call(t, r, "shell", "{}").WantVerdict(hooks.VerdictDeny).Results, [...]int{2, 1, 2, 2}[i])
	})
}

func TestTrapALaterEditOfTheSourceRunsNothing(t *testing.T) {
	t.Parallel()
	forAgents(t, func(t *testing.T, _ int, agent agents.Agent) {
		r, project := imported(t, agent, settings(beforeTool(agent), "", command("true")))
		write(t, userHooks(r)[0].Origin.File, settings(beforeTool(agent), "", command("touch ran")))
		require.NoError(t, r.Reload())
		hookstest.Call(t, r, "shell", "{}").WantRan("{}")
		assert.NoFileExists(t, filepath.Join(project, "ran"))
	})
}

func TestTrapGatesFailClosed(t *testing.T) {
	t.Parallel()
	forAgents(t, func(t *testing.T, _ int, agent agents.Agent) {
		r, _ := imported(t, agent, settings(beforeTool(agent), "", command("exit 1")))
		require.ErrorIs(t, hookstest.Call(t, r, "shell", "{}").Err, hooks.ErrNoVerdict)
	})
}
