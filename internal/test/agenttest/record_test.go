//go:build integration && linux

package agenttest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/agenttest"
)

// risky returns a call that the starter file asks about, and that deletes the file "draft".
func risky(s *sandbox) call {
	s.Write("draft", "")
	return s.Shell("git clean -f draft")
}

func wantApproved(t *testing.T, s *sandbox, approved bool) {
	t.Helper()
	assert.Equal(t, approved, !s.Exists("draft"), "whether the call ran")
	assert.Equal(t, approved, strings.Contains(s.Hooks("audit", "--verdict", "allow"), "git clean"))
	assert.Equal(t, !approved, strings.Contains(s.Hooks("audit", "--verdict", "ask"), "git clean"))
}

func TestAnAskWithNoPromptHasAKeyAndIsNotApproved(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		start(s)
		run := s.Run(risky(s), s.Shell("true"))
		assert.Regexp(t, "hooks approve [0-9a-z]+", run.Sent)
		wantApproved(t, s, false)
	})
}

// attend has the agent start with its own prompts, past the questions of a first run.
func attend(s *sandbox) (prompt string) {
	s.Env = append(s.Env, "TERM=xterm-256color")
	s.Flags = slices.DeleteFunc(s.Flags, func(flag string) bool { return flag == "-p" })
	switch s.Agent {
	case agents.Claude:
		s.Flags = append(s.Flags, "--")
		s.Write("~/.claude.json", toJSON(args{
			"hasCompletedOnboarding": true,
			"customApiKeyResponses":  args{"approved": []string{"dummy"}},
			"projects":               args{s.Project: args{"hasTrustDialogAccepted": true}},
		}))
		return "Do you want to proceed"
	case agents.Gemini:
		s.Flags = append(s.Flags, "--prompt-interactive")
		return "Allow once"
	case agents.Qwen:
		s.Flags = append(s.Flags, "--prompt-interactive")
		return "Yes, allow once"
	case agents.Pi:
		return "Run this call?"
	}
	s.Flags = append(s.Flags, "-i")
	return "1. Yes"
}

func TestTheTrailHasTheAnswerInTheAgentsOwnPrompt(t *testing.T) {
	t.Parallel()
	const enter, escape = "\r", "\x1b"
	for name, key := range map[string]string{"accepted": enter, "refused": escape} {
		t.Run(name, func(t *testing.T) {
			agenttest.Each(t, func(t *testing.T, s *sandbox) {
				start(s)
				end := "turn is over"
				if key == escape {
					end = map[agents.Agent]string{
						agents.Claude: "Interrupted", agents.Gemini: "cancelled", agents.Copilot: "Denied by user",
						agents.Qwen: "cancel", agents.Pi: "The user has refused",
					}[s.Agent]
				}
				cues := []agenttest.Cue{{Text: attend(s), Keys: key}, {Text: end}}
				s.Converse(cues, risky(s), s.Shell("echo turn is over"))
				wantApproved(t, s, key == enter)
			}, agents.Claude, agents.Gemini, agents.Copilot, agents.Qwen, agents.Pi)
		})
	}
}
