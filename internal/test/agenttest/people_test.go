//go:build integration && linux

package agenttest_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/agenttest"
)

// These tests are about what only a person may decide: trust, and approvals.

func TestAProjectsStartHookWaitsForTrust(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Hooks("install", "--agent", string(s.Agent), "--scope", "user", "--discover")
		s.Trust()
		policy := scripts(args{"kind": "session_start", "command": "touch started"})
		s.Write("hooks.json", policy)

		run := s.Run(s.Shell("hooks trust"))
		assert.Contains(t, run.Sent, "Only a person can do this")
		assert.False(t, s.Exists("started"))

		assert.Contains(t, s.Hooks("trust"), "touch started")
		s.Run()
		require.NoError(t, os.Remove(s.Path("started")))

		s.Write("hooks.json", strings.Replace(policy, "touch started", "touch started edited", 1))
		s.Run()
		assert.False(t, s.Exists("started"))
	}, agents.Claude)
}

func TestAKeptAskIsApprovedOutsideAndRunsOnce(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Guard(`{"approvals":{},` + rules("ask", "@write(marker)")[1:])
		var key string
		guarded := s.Shell("echo ran >> marker")
		approveAndRetry := call{Next: func(sent string) call {
			assert.False(t, s.Exists("marker"))
			_, told, _ := strings.Cut(sent, "ask a person to run `hooks approve ")
			key, _, _ = strings.Cut(told, "`")
			output, exit := s.TryHooks("approve", key)
			assert.Zero(t, exit, output)
			return guarded
		}}
		run := s.Run(guarded, s.Shell(`hooks approve $(hooks approvals | awk '$1 == "key" {print $2}')`), approveAndRetry, guarded)

		assert.Contains(t, run.Sent, "Only a person can do this")
		assert.Equal(t, "ran\n", s.Read("marker"))
		assert.Contains(t, s.Hooks("approvals"), key, "the call after the retry waits again")
	}, agents.Codex, agents.Claude, agents.Letta, agents.Gemini)
}
