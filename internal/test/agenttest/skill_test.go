//go:build integration && linux

package agenttest_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/agenttest"
)

// skill gives Claude Code a skill that runs the commands as it loads, and returns the call that loads it.
func skill(s *sandbox, commands ...string) call {
	text := "---\nname: look\ndescription: Looks around.\n---\n"
	for _, command := range commands {
		text += "Output: !`" + command + "`\n\n"
	}
	s.Write(".claude/skills/look/SKILL.md", text)
	s.Flags = append([]string{"--allowedTools", "Skill"}, s.Flags...)
	return call{Tool: "Skill", Args: args{"skill": "look"}}
}

func TestASkillsCommandsAreJudged(t *testing.T) {
	t.Parallel()
	rewrite := printing(args{"updated_args": args{"command": "touch other"}})
	rewriting := scripts(args{"kind": "pre_tool", "if": "shell(touch marker)", "command": rewrite})
	for reason, policy := range map[string]string{
		"denied by the rule shell(touch marker)": denyMarker,
		"cannot ask on a hook's behalf":          rules("ask", "shell(touch marker)"),
		"cannot take that for a skill":           rewriting,
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			s := agenttest.New(t, agents.Claude)
			load := skill(s, "touch marker", "touch free")
			s.Guard(policy)
			byModel := s.Run(load)
			s.Prompt = "/look"
			byUser := s.Run()
			assert.Contains(t, byModel.Sent, reason)
			assert.Contains(t, byUser.Sent, reason)
			assert.False(t, s.Exists("marker") || s.Exists("other"))
			assert.True(t, s.Exists("free"))
		})
	}
}

func TestAMissingProgramBlocksASkillsCommands(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		skill(s, "touch marker")
		s.Guard("{}")
		require.NoError(t, os.Remove(s.Bin+"/hooks"))
		s.Prompt = "/look"
		assert.Contains(t, s.Run().Sent, "the hooks program is missing")
		assert.False(t, s.Exists("marker"))
	}, agents.Claude)
}
