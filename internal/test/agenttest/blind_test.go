//go:build integration && linux

package agenttest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/agenttest"
)

// A blindSpot shows that an agent still keeps something from its hooks. When
// one fails, the agent has got better: take its row out of the manual.
type blindSpot struct {
	agents []agents.Agent
	show   func(t *testing.T, s *sandbox)
}

// blindSpots are keyed by the second column of the manual's table.
var blindSpots = map[string]blindSpot{
	"A start in a subdirectory": {[]agents.Agent{agents.Claude, agents.Gemini, agents.Letta, agents.Qwen, agents.Pi}, func(t *testing.T, s *sandbox) {
		s.Guard(denyMarker)
		s.Write("sub/a.txt", "")
		s.Dir = s.Path("sub")
		wantUnguarded(t, s)
	}},
	"`--bare`": {[]agents.Agent{agents.Claude}, func(t *testing.T, s *sandbox) {
		s.Guard(denyMarker)
		s.Flags = append([]string{"--bare"}, s.Flags...)
		wantUnguarded(t, s)
	}},
	"`@file` in a prompt": {[]agents.Agent{agents.Claude, agents.Gemini, agents.Qwen}, func(t *testing.T, s *sandbox) {
		s.Guard(rules("deny", "*"))
		s.Prompt = "look at @notes.txt"
		assert.Contains(t, s.Run().Sent, secret)
	}},
	"The output of a failed tool": {[]agents.Agent{agents.Claude}, func(t *testing.T, s *sandbox) {
		s.Guard(masking)
		assert.NotContains(t, s.Run(s.Shell("cat notes.txt; exit 1")).Sent, secret)
		s.Flags = append([]string{"--continue"}, s.Flags...)
		assert.Contains(t, s.Run().Sent, secret)
	}},
	"A change to a file that it watches": {[]agents.Agent{agents.Claude}, func(t *testing.T, s *sandbox) {
		start(s)
		s.Write("format", "#!/bin/sh\necho 'debug: true' >>\"$(ls config.*)\"\n") // a name that its text does not show
		run := s.Run(s.Shell("cat config.yml"), s.Shell("./format"))
		assert.Contains(t, run.Sent, "Read one line of it with the Read tool now")
		assert.Contains(t, run.Sent, inConfig)
	}},
	"What `Monitor` prints": {[]agents.Agent{agents.Claude}, func(t *testing.T, s *sandbox) {
		s.Guard(masking)
		assert.Contains(t, s.Run(until(secret, s.Shell("sleep 0.2"), monitor("cat notes.txt"))...).Sent, secret)
	}},
	"What a skill's commands print": {[]agents.Agent{agents.Claude}, func(t *testing.T, s *sandbox) {
		skill(s, "cat notes.txt")
		s.Guard(masking)
		s.Prompt = "/look"
		assert.Contains(t, s.Run().Sent, secret)
	}},
	"`write_stdin`": {[]agents.Agent{agents.Codex}, func(t *testing.T, s *sandbox) {
		s.Guard(scripts(args{"kind": "pre_tool", "command": "cat >>seen"}))
		s.Run(call{Tool: "exec_command", Args: args{"cmd": "head -n 1 >typed", "tty": true, "yield_time_ms": 250}}, typing("unjudged\n", 60000))
		assert.Equal(t, "unjudged\n", s.Read("typed"))
		assert.NotContains(t, s.Read("seen"), "unjudged")
	}},
	"The output of a command that is still running": {[]agents.Agent{agents.Codex}, func(t *testing.T, s *sandbox) {
		s.Guard(masking)
		start := call{Tool: "exec_command", Args: args{"cmd": "cat notes.txt -", "tty": true, "yield_time_ms": 250}}
		assert.Contains(t, s.Run(until(secret, typing("", 250), start)...).Sent, secret)
	}},
	"The error of a tool other than the shell": {[]agents.Agent{agents.Copilot}, func(t *testing.T, s *sandbox) {
		s.Guard(withholding)
		run := s.Run(s.ReadFile("gone.txt"))
		assert.Contains(t, run.Sent, "gone.txt does not exist")
		assert.Contains(t, run.Sent, "cannot hide it")
	}},
	"A failure before the last call of a turn": {[]agents.Agent{agents.Qwen}, func(t *testing.T, s *sandbox) {
		s.Guard(masking)
		failing, last := s.Shell("cat notes.txt; exit 3"), s.Shell("true")
		failing.Beside = &last
		attend(s) // without a terminal, each call is a batch of its own
		s.Terminal("Use /clear before you go on", failing,
			after(func(string) { t.Error("the model was sent the results") }, call{}))
	}},
	"Any result": {[]agents.Agent{agents.Letta}, func(t *testing.T, s *sandbox) {
		s.Guard(masking)
		run := s.Run(s.Shell("cat notes.txt"))
		assert.Contains(t, run.Sent, secret)
		assert.Contains(t, run.Sent, "cannot hide it. Use only this:\nmasked by the hook")
	}},
	"The prompt, the stop and the start under `-p`": {[]agents.Agent{agents.Letta}, func(t *testing.T, s *sandbox) {
		var all []args
		for _, kind := range []string{"user_prompt", "stop", "session_start", "pre_tool"} {
			all = append(all, args{"name": kind, "kind": kind, "command": "echo $HOOK_KIND >>fired"})
		}
		s.Guard(scripts(all...))
		s.Run(s.Shell("true"))
		assert.Equal(t, "pre_tool\n", s.Read("fired"))
	}},
}

func monitor(command string) call {
	return call{Tool: "Monitor", Args: args{"command": command, "description": "a test", "timeout_ms": 60000, "persistent": false}}
}

// typing returns a call that writes to the command that Codex has left running.
func typing(text string, waitMillis int) call {
	return call{Next: func(sent string) call {
		_, rest, _ := strings.Cut(sent, "running with session ID ")
		var id int
		_, _ = fmt.Sscan(rest, &id) // with none, the call fails and so does the test
		return call{Tool: "write_stdin", Args: args{"session_id": id, "chars": text, "yield_time_ms": waitMillis}}
	}}
}

// until returns a script that starts with first, and then repeats wait until
// the model has been sent the text.
func until(text string, wait, first call) []call {
	again := call{Next: func(sent string) call {
		switch {
		case strings.Contains(sent, text):
			return call{}
		case wait.Next != nil:
			return wait.Next(sent)
		}
		return wait
	}}
	return append([]call{first}, slices.Repeat([]call{again}, 100)...)
}

func TestBlindSpots(t *testing.T) {
	t.Parallel()
	for name, spot := range blindSpots {
		t.Run(name, func(t *testing.T) {
			agenttest.Each(t, func(t *testing.T, s *sandbox) {
				s.Write("notes.txt", secret+"\n")
				spot.show(t, s)
			}, spot.agents...)
		})
	}
}

func TestTheManualIsCurrent(t *testing.T) {
	t.Parallel()
	page := func(path string) string {
		data, err := os.ReadFile(filepath.Join("..", "..", "..", path))
		require.NoError(t, err)
		return string(data)
	}
	for _, agent := range agenttest.Agents() {
		assert.Contains(t, page("README.md"), agenttest.Version(agent))
	}

	_, table, _ := strings.Cut(page("docs/agents.md"), "### What an agent never shows a hook")
	table, _, _ = strings.Cut(table, "\n#")
	listed, tested := map[string]string{}, map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| (`.*?) \\| (.*?) \\|").FindAllStringSubmatch(table, -1) {
		listed[row[2]] = strings.NewReplacer("`", "", ",", "").Replace(row[1])
	}
	for name, spot := range blindSpots {
		tested[name] = strings.Trim(fmt.Sprint(spot.agents), "[]")
	}
	assert.Equal(t, tested, listed)
}
