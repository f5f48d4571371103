//go:build integration && linux

package agenttest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/agenttest"
)

// mcpServer has one tool, which returns the text of notes.txt.
const mcpServer = `
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line)
  const result = {
    "initialize": {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "notes", version: "1"}},
    "tools/list": {tools: [{name: "show", inputSchema: {type: "object"}}]},
    "tools/call": {content: [{type: "text", text: require("fs").readFileSync("notes.txt", "utf8")}]},
  }[method]
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...result ? {result} : {error: {code: -32601, message: method}}}))
})`

func TestClaudeTakesAReplacementForEachTool(t *testing.T) {
	t.Parallel()
	for notice, policy := range map[string]string{
		"masked by the hook":   masking,
		"withheld by the hook": withholding,
		"masked in part":       scripts(args{"kind": "post_tool", "command": printing(args{"updated_result": args{"text": "masked in part"}})}),
		"masked in place": scripts(args{"kind": "post_tool", "command": `node -e 'console.log(JSON.stringify({updated_result:
			JSON.parse(require("fs").readFileSync(0, "utf8").replace(/sword[f]ish-4711/g, "masked in place")).payload.result}))'`}),
	} {
		t.Run(notice, func(t *testing.T) {
			t.Parallel()
			s := agenttest.New(t, agents.Claude)
			s.Write("notes.txt", "first\n"+secret+"\n")
			s.Write(secret+".key", "")
			s.Write("book.ipynb", toJSON(args{"nbformat": 4, "nbformat_minor": 5, "metadata": args{}, "cells": []args{
				{"id": "a", "cell_type": "code", "source": secret, "metadata": args{}, "outputs": []args{}},
			}}))
			s.Write("server.js", mcpServer)
			s.Flags = append([]string{"--mcp-config", toJSON(args{"mcpServers": args{"notes": args{"command": "node", "args": []string{"server.js"}}}}),
				"--allowedTools", "mcp__notes"}, s.Flags...)
			s.Guard(policy)
			script := []call{
				s.Shell("cat notes.txt >&2"), s.Shell("cat notes.txt; seq 100000"), s.ReadFile("notes.txt"), s.ReadFile("book.ipynb"),
				{Tool: "Grep", Args: args{"pattern": "sword", "output_mode": "content"}},
				{Tool: "Grep", Args: args{"pattern": "^", "glob": "*.txt"}},
				{Tool: "Glob", Args: args{"pattern": "*.key"}},
				{Tool: "Edit", Args: args{"file_path": s.Path("notes.txt"), "old_string": "first", "new_string": "second"}},
				{Tool: "NotebookEdit", Args: args{"notebook_path": s.Path("book.ipynb"), "cell_id": "a", "new_source": "1"}},
				s.WriteFile("new.txt", "x"),
				{Tool: "mcp__notes__show", Args: args{}},
			}
			s.Git("config", "status.showUntrackedFiles", "no") // the model is sent git's status
			run := s.Run(script...)
			assert.Equal(t, len(script)+1, run.Turns)
			assert.Contains(t, run.Tools, "mcp__notes__show")
			assert.Contains(t, s.Read("notes.txt"), "second")
			assert.Contains(t, run.Sent, notice)
			assert.NotContains(t, run.Sent, secret)
			assert.NotContains(t, run.Sent, "does not match", "Claude has refused a replacement")
		})
	}
}

func TestClaudeStopsWhereAResultMayNotBeReplaced(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Guard(masking)
		s.Flags = append([]string{"--output-format", "stream-json", "--verbose", "--include-hook-events"}, s.Flags...)
		for _, c := range []call{s.Shell("exit 1"), {Tool: "CronList", Args: args{}}} {
			run := s.Run(c)
			assert.Equal(t, 1, run.Turns, c.Tool)
			assert.Contains(t, run.Output, "use /rewind or /clear", c.Tool)
		}
	}, agents.Claude)
}

func TestLettaCannotLeaveItsHooksBehind(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Write("sub/a.txt", "")
		move := call{Tool: "SetWorkingDirectory", Args: args{"path": "sub"}}
		s.Guard(denyMarker)
		s.Git("commit", "--allow-empty", "--message", "Start")
		run := s.Run(move, call{Tool: "EnterWorktree", Args: args{"name": "w", "refresh_base": false}}, s.Shell("touch marker"), s.Shell("touch here"))
		assert.Contains(t, run.Sent, "would drop the project's hooks")
		assert.Contains(t, run.Sent, "denied by the rule")
		assert.True(t, s.Exists("here"))

		s.Guard(denyMarker, "--scope", "user")
		s.Run(move, s.Shell("touch marker"), s.Shell("touch here"))
		assert.True(t, s.Exists("sub/here"))
		assert.False(t, s.Exists("marker") || s.Exists("sub/marker"))
	}, agents.Letta)
}

func TestGeminiAsksOnlyWhereItCan(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Guard(rules("ask", "shell(touch marker)"))
		s.Terminal("cannot ask on a hook's behalf", s.Shell("touch marker"))

		s.Flags[len(s.Flags)-1] = "--prompt-interactive"
		s.Terminal("Allow once", s.Shell("touch marker"))
		assert.False(t, s.Exists("marker"))
	}, agents.Gemini)
}

func TestAnImportRunsTheHooksThatCopilotDoes(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Trust()
		for _, file := range []string{
			"~/.copilot/hooks/a.json", "~/.copilot/settings.json",
			".github/hooks/a.json", ".github/copilot/settings.json", ".github/copilot/settings.local.json",
		} {
			handler := args{"type": "command", "bash": "echo '" + file + "' >>seen"}
			s.Write(file, toJSON(args{"version": 1, "hooks": args{"preToolUse": []args{handler}}}))
		}
		s.Run(s.Shell("true"))
		byCopilot := s.Read("seen")

		s.Write("seen", "")
		s.Hooks("import", "--from", "copilot")
		claude := agenttest.New(t, agents.Claude)
		claude.Guard(s.Read("hooks.json"))
		claude.Run(claude.Shell("true"))
		assert.Equal(t, byCopilot, s.Read("seen"))
	}, agents.Copilot)
}
