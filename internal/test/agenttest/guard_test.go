//go:build integration && linux

package agenttest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/agenttest"
)

// each also runs the test with Copilot as a guest in Claude Code's settings.
func each(t *testing.T, test func(t *testing.T, s *sandbox), only ...agents.Agent) {
	agenttest.Each(t, test, only...)
	t.Run("copilot through claude", func(t *testing.T) {
		t.Parallel()
		s := agenttest.New(t, agents.Copilot)
		s.Agent = agents.Claude
		test(t, s)
	})
}

func TestDeny(t *testing.T) {
	each(t, func(t *testing.T, s *sandbox) {
		s.Guard(rules("deny", "shell(touch marker)", "write(*.lock)"))
		run := s.Run(s.Shell("true && touch marker"), s.WriteFile("a.lock", "x"), s.Shell("touch allowed"), s.WriteFile("a.txt", "x"))
		assert.False(t, s.Exists("marker"))
		assert.False(t, s.Exists("a.lock"))
		assert.True(t, s.Exists("allowed"))
		assert.True(t, s.Exists("a.txt"))
		assert.Contains(t, run.Sent, "denied by the rule shell(touch marker)")
		assert.Contains(t, run.Sent, "denied by the rule write(*.lock)")
	})
}

func TestAnAskWithNobodyToAnswerIsADeny(t *testing.T) {
	each(t, func(t *testing.T, s *sandbox) {
		s.Guard(scripts(args{"kind": "pre_tool", "if": "shell(touch marker)", "command": printing(args{"decision": "ask", "reason": "are you sure"})}))
		run := s.Run(s.Shell("touch marker"), s.Shell("touch next"))
		assert.False(t, s.Exists("marker"))
		assert.True(t, s.Exists("next"), "the agent goes on")
		assert.Contains(t, run.Sent, "are you sure")
	})
}

func TestRewrite(t *testing.T) {
	each(t, func(t *testing.T, s *sandbox) {
		rewrite := printing(args{"updated_args": args{"command": "touch rewritten", "description": "a test"}})
		if s.Agent == agents.Codex {
			rewrite = printing(args{"updated_args": args{"command": "touch rewritten"}})
		}
		s.Guard(scripts(args{"kind": "pre_tool", "command": rewrite}))
		s.Run(s.Shell("touch original"))
		assert.False(t, s.Exists("original"))
		assert.True(t, s.Exists("rewritten"))
	})
}

func TestHideAResult(t *testing.T) {
	each(t, func(t *testing.T, s *sandbox) {
		s.Write("notes.txt", secret)
		for notice, policy := range map[string]string{"masked by the hook": masking, "withheld by the hook": withholding} {
			s.Guard(policy)
			run := s.Run(s.Shell("cat notes.txt"), s.ReadFile("notes.txt"))
			assert.Equal(t, 3, run.Turns)
			assert.Contains(t, run.Sent, notice)
			assert.NotContains(t, run.Sent, secret)

			run = s.Run(s.Shell("cat notes.txt; touch failed; exit 1"))
			require.NoError(t, os.Remove(s.Path("failed")))
			assert.NotContains(t, run.Sent, secret)
		}
	}, agents.Claude, agents.Codex, agents.Gemini, agents.Copilot)
}

func TestEachCallEndsOnce(t *testing.T) {
	each(t, func(t *testing.T, s *sandbox) {
		s.Guard(scripts(args{"kind": "post_tool", "command": `echo >>ends; echo "{\"feedback\": \"end number $(wc -l <ends).\"}"`}))
		run := s.Run(s.Shell("true"), s.Shell("exit 1"))
		assert.Equal(t, "\n\n", s.Read("ends"))
		assert.Equal(t, 1, strings.Count(run.Sent, "end number 2."))
	})
}

func TestStopAndPromptHooks(t *testing.T) {
	each(t, func(t *testing.T, s *sandbox) {
		s.Guard(scripts(
			args{"kind": "session_start", "command": printing(args{"feedback": "word from the start hook"})},
			args{"kind": "user_prompt", "command": "grep -q forbidden && exit 2; " + printing(args{"feedback": "word from the prompt hook"})},
			args{"kind": "stop", "command": "mkdir held 2>/dev/null || exit 0; " + printing(args{"decision": "deny", "reason": "run the tests first"})},
		))
		run := s.Run()
		assert.Equal(t, 2, run.Turns, "the first stop is held, and not the second")
		for _, text := range []string{"word from the start hook", "word from the prompt hook", "run the tests first"} {
			assert.Contains(t, run.Sent, text)
		}

		s.Prompt = "a forbidden wish"
		run = s.Run(s.Shell("touch marker"))
		assert.Zero(t, run.Turns)
		assert.NotContains(t, run.Sent, s.Prompt)
	}, agents.Claude, agents.Codex, agents.Gemini, agents.Copilot)
}

func TestABrokenFileBlocks(t *testing.T) {
	each(t, func(t *testing.T, s *sandbox) {
		s.Guard("{}")
		s.Write("hooks.json", `{"custom" []}`)
		run := s.Run(s.Shell("touch marker"))
		assert.False(t, s.Exists("marker"))
		assert.Regexp(t, "hooks could not be asked: .*hooks.json.*line 1", run.Sent)
	})
}

func TestAMissingProgramBlocks(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Guard("{}")
		require.NoError(t, os.Remove(filepath.Join(s.Bin, "hooks")))
		run := s.Run(s.Shell("touch marker"))
		assert.False(t, s.Exists("marker"))
		assert.Contains(t, run.Sent, "restore it, then run hooks install")
	})
}

func TestUninstall(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Guard(denyMarker, "--scope", "user")
		wantGuarded(t, s)
		s.Hooks("uninstall", "--agent", string(s.Agent), "--scope", "user")
		wantUnguarded(t, s)
	})
}

func TestAPortableInstallWorksInAClone(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Write("hooks.json", denyMarker)
		s.Write("sub/hooks.json", "{}") // which is not the project's
		s.Hooks("install", "--portable", "--agent", string(s.Agent))
		s.Git("add", ".")
		s.Git("commit", "--message", "Guard the agent")
		original, clone := s.Project, s.Path("../kim's clone")
		s.Git("clone", original, clone)
		require.NoError(t, os.RemoveAll(original))
		s.Project, s.Dir = clone, clone
		s.Trust()
		wantStatus(t, s, agents.StateInstalled, "")

		enter := "cd sub; "
		if s.Agent == agents.Codex || s.Agent == agents.Copilot { // the others have to start at the root
			s.Dir, enter = s.Path("sub"), ""
		}
		run := s.Run(s.Shell(enter+"touch allowed"), s.Shell("touch marker"))
		assert.True(t, s.Exists("sub/allowed"))
		assert.False(t, s.Exists("marker") || s.Exists("sub/marker"))
		assert.Contains(t, run.Sent, "denied by the rule")
	})
}

func TestStatusKnowsAnUntrustedProject(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Write("hooks.json", denyMarker)
		assert.Contains(t, s.Hooks("install", "--agent", string(s.Agent)), "not trusted")
		wantStatus(t, s, agents.StateUntrusted, s.Project)
		if s.Agent == agents.Gemini { // which would refuse to start
			s.Flags = append([]string{"--skip-trust"}, s.Flags...)
		}
		wantUnguarded(t, s)
		s.Trust()
		wantStatus(t, s, agents.StateInstalled, "")
		wantGuarded(t, s)
	}, agents.Codex, agents.Gemini, agents.Copilot)
}

func TestStatusKnowsCodexsHashes(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		var all []args
		for kind := range strings.FieldsSeq("pre_tool permission_request user_prompt stop subagent_stop compact session_start session_end") {
			all = append(all, args{"name": kind, "kind": kind, "command": "true"})
		}
		s.Guard(scripts(all...))
		s.Write(settingsFile(s), strings.Replace(s.Read(settingsFile(s)), `"type"`, `"statusMessage": "<é & \t>", "type"`, 1))
		s.Trust()
		wantStatus(t, s, agents.StateInstalled, "")

		s.Write("hooks.json", denyMarker)
		s.Hooks("install", "--agent", "codex", "--deadline", "10s")
		wantStatus(t, s, agents.StateUntrusted, "PreToolUse")
		wantUnguarded(t, s)

		s.Trust()
		s.Write("~/.codex/config.toml", strings.ReplaceAll(s.Read("~/.codex/config.toml"), "trusted_hash", "enabled = false\ntrusted_hash"))
		wantStatus(t, s, agents.StateSwitchedOff, "hooks.state")
		wantUnguarded(t, s)
	}, agents.Codex)
}

func TestStatusKnowsSettingsThatAreIgnored(t *testing.T) {
	const comment = "// a note\n"
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Guard(denyMarker)
		whole := s.Read(settingsFile(s))
		for _, insert := range map[agents.Agent][]string{
			agents.Claude: {
				comment, `"model": 5,`, `"fastMode": "yes",`, `"cleanupPeriodDays": 0,`, `"env": [],`, `"permissions": {"allow": "Bash"},`,
				`"permissions": {"defaultMode": "yolo"},`, `"fileSuggestion": {"type": "script", "command": "x"},`,
			},
			agents.Codex: {comment, `"version": 1,`}, agents.Letta: {comment}, agents.Copilot: {comment},
		}[s.Agent] {
			s.Write(settingsFile(s), "{"+insert+whole[1:])
			wantStatus(t, s, agents.StateInvalid, "ignores the whole file")
			wantUnguarded(t, s)
		}
	}, agents.Claude, agents.Codex, agents.Letta, agents.Copilot)
}

func TestStatusKnowsCopilotsSwitches(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		const off = `{"disableAllHooks": true}`
		s.Guard(denyMarker)
		s.Write(".github/copilot/settings.json", off)
		wantStatus(t, s, agents.StateSwitchedOff, ".github/copilot/settings.json")
		wantUnguarded(t, s)
		require.NoError(t, os.Remove(s.Path(".github/copilot/settings.json")))

		s.Write("~/.copilot/settings.json", off)
		wantStatus(t, s, agents.StateInstalled, "")
		wantGuarded(t, s)

		s.Write(settingsFile(s), off[:len(off)-1]+","+s.Read(settingsFile(s))[1:])
		wantStatus(t, s, agents.StateSwitchedOff, settingsFile(s))
		wantUnguarded(t, s)
	}, agents.Copilot)
}
