//go:build integration && linux

package agenttest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/agenttest"
	"github.com/hooks/hooks/internal/test/testreg"
)

// These tests have only what "hooks init" writes.

// None of these has a form that gives it away.
const (
	inDotenv      = "Zq7vXk29LmPa4"
	inEnvironment = "Vb81nQw0Lr5Tz"
	inConfig      = "Hj44kkPo91Wd"
)

const config = "port: 80\npassword: " + inConfig + "\nupstream: " + inDotenv + "\n"

// maskingAgents take a replacement for a result.
var maskingAgents = []agents.Agent{agents.Claude, agents.Codex, agents.Gemini, agents.Copilot}

// start makes a project with secrets, and guards it as the README says to.
func start(s *sandbox, flags ...string) {
	s.Write(".env", "PORT=5432\nDB_PASSWORD="+inDotenv+"\n")
	s.Write("config.yml", config)
	// It stands for a program that logs a secret. A plain echo of one would be seen, and asked about.
	s.Write("serve", "#!/bin/sh\n. ./.env\nline=\"signed in with $DB_PASSWORD on $PORT\"\necho \"$line\" >&2\nexit $1\n")
	s.Env = append(s.Env, "PAYMENT_TOKEN="+inEnvironment)
	s.Hooks("init")
	s.Hooks(append([]string{"install", "--agent", string(s.Agent)}, flags...)...)
	s.Trust()
}

func wantNoSecret(t *testing.T, run agenttest.Run) {
	t.Helper()
	for line := range strings.Lines(run.Sent) {
		for _, secret := range []string{inDotenv, inEnvironment, inConfig} {
			assert.NotContains(t, line, secret)
		}
	}
}

// search returns the call of the agent's own tool for the lines that match a pattern.
func search(s *sandbox, pattern string) call {
	switch s.Agent {
	case agents.Gemini:
		return call{Tool: "grep_search", Args: args{"pattern": pattern}}
	case agents.Copilot:
		return call{Tool: "grep", Args: args{"pattern": pattern, "output_mode": "content"}}
	case agents.Codex:
		return s.Shell("grep -rE '" + pattern + "' .")
	}
	return call{Tool: "Grep", Args: args{"pattern": pattern, "output_mode": "content"}}
}

// edit returns the call of the agent's own tool that replaces a line of config.yml.
func edit(s *sandbox, before, after string) call {
	path := s.Path("config.yml")
	switch s.Agent {
	case agents.Gemini:
		return call{Tool: "replace", Args: args{
			"file_path": path, "instruction": "change it", "old_string": before, "new_string": after,
		}}
	case agents.Copilot:
		return call{Tool: "edit", Args: args{"path": path, "old_str": before, "new_str": after}}
	case agents.Qwen:
		return call{Tool: "edit", Args: args{"file_path": path, "old_string": before, "new_string": after}}
	case agents.OpenCode:
		return call{Tool: "edit", Args: args{"filePath": path, "oldString": before, "newString": after}}
	case agents.Pi:
		return call{Tool: "edit", Args: args{"path": path, "edits": []args{{"oldText": before, "newText": after}}}}
	case agents.Codex:
		const patch = "*** Begin Patch\n*** Update File: config.yml\n@@\n-%s\n+%s\n*** End Patch\n"
		return call{Tool: "apply_patch", Text: fmt.Sprintf(patch, before, after)}
	}
	return call{Tool: "Edit", Args: args{"file_path": path, "old_string": before, "new_string": after}}
}

func TestNoSecretReachesTheModel(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		start(s)
		script := []call{
			s.Shell("env"), s.Shell("sh -c 'env | sed -n s/PAYMENT_T.*=/bare:/p'"), s.Shell("grep -r PASSWORD ."),
			s.Shell("cat config.yml"), s.ReadFile("config.yml"), search(s, "upstream|password"),
			s.Shell("./serve 0"), s.Shell("./serve 3"), s.Shell("set -eu; cat config.yml; false"),
		}
		run := s.Run(script...)
		wantNoSecret(t, run)
		assert.Equal(t, len(script)+1, run.Turns, "the agent is not stopped")
		for _, masked := range []string{"PAYMENT_TOKEN=", "bare:", ".env:DB_PASSWORD=", "upstream: ", "signed in with "} {
			assert.Contains(t, run.Sent, masked+"[REDACTED]")
		}
		assert.Regexp(t, "(?i)exit code:? 3|exit status was lost", run.Sent)
	}, maskingAgents...)
}

// Copilot CLI keeps this variable from its hooks, so its value cannot be known there.
func TestATokenThatAHookIsNotGivenIsMaskedByItsForm(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		token := strings.Replace(testreg.Token(), "p_", "o_", 1) // it refuses to start with a classic one
		s.Env = append(s.Env, "GITHUB_TOKEN="+token)
		start(s)
		run := s.Run(s.Shell("env"), s.Shell("sh -c 'env | sed -n s/GITHUB_T.*=/bare:/p'"))
		assert.NotContains(t, run.Sent, token)
		assert.Regexp(t, `bare:(\[REDACTED\]|\*\*\*)`, run.Sent)
	}, agents.Copilot)
}

func TestAnEditOfAMaskedFileKeepsItsSecret(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		start(s)
		run := s.Run(s.ReadFile("config.yml"), edit(s, "port: 79", "port: 78"), edit(s, "port: 80", "port: 81"),
			edit(s, "password: [REDACTED]", "pass: [REDACTED]"), s.WriteFile("config.yml", "password: [REDACTED]"))
		wantNoSecret(t, run)
		assert.Equal(t, strings.Replace(config, "80", "81", 1), s.Read("config.yml"))
		assert.Contains(t, run.Sent, "Edit only the lines around the secret")
	}, maskingAgents...)
}

func TestClaudeIsNotSentAWatchedFileThatACommandChanges(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		start(s)
		read, change := s.ReadFile("config.yml"), s.Shell("echo 'debug: true' >>config.yml")
		run := s.Run(s.Shell("cat config.yml"), change, read, edit(s, "port: 80", "port: 81"), change, read, change)
		wantNoSecret(t, run)
		assert.Contains(t, run.Sent, "Read the file with the tool for reading first")
		assert.Equal(t, 1, strings.Count(s.Read("config.yml"), "debug"), "only the change after a read is made")
	}, agents.Claude)
}

func TestAFailureIsMaskedWhereverClaudeHasTheHandlers(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"portable": {"--portable"}, "user": {"--scope", "user", "--discover"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := agenttest.New(t, agents.Claude)
			start(s, flags...)
			run := s.Run(s.Shell("./serve 3"), s.Shell("cd /; cat '"+s.Path("config.yml")+"'; exit 4"),
				s.Shell("exec >>config.yml; exit 5"))
			wantNoSecret(t, run)
			assert.Equal(t, 4, run.Turns)
			assert.Contains(t, run.Sent, "Exit code 3\nsigned in with [REDACTED] on 5432")
			assert.Equal(t, config, s.Read("config.yml"), "a file of the user's is never masked")

			run = s.Run(s.Shell("trap : EXIT; cat '" + s.Path("config.yml") + "'; exit 6"))
			wantNoSecret(t, run)
			assert.Equal(t, 1, run.Turns, "without our trap, the agent is stopped")
		})
	}
}

func TestWhatCannotBeMaskedAsks(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		start(s)
		script := map[agents.Agent][]call{
			agents.Claude: {monitor("cat config.yml"), s.Shell("sleep 0.5")},
			agents.Codex:  {{Tool: "exec_command", Args: args{"cmd": "cat config.yml; sleep 5", "yield_time_ms": 250}}},
			agents.Letta: {
				s.Shell("env"), s.Shell("grep -r PASSWORD ."), s.Shell("cat config.yml"), s.ReadFile("config.yml"),
				search(s, "upstream"), edit(s, "port: 80", "port: 81"),
			},
		}[s.Agent]
		run := s.Run(append(script, s.Shell("grep -r TODO . ; touch searched"))...)
		wantNoSecret(t, run)
		assert.Contains(t, run.Sent, "this would show the model the secret in line 2 of "+s.Path("config.yml"))
		assert.True(t, s.Exists("searched"))
	}, agents.Claude, agents.Codex, agents.Letta)
}
