//go:build integration && linux

package agenttest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/agenttest"
)

func TestWhatAnAgentRemovesComesBack(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Write("src/committed.txt", "as committed")
		s.Git("add", "src")
		s.Git("commit", "--quiet", "-m", "Start")
		s.Write("src/draft.txt", "a day's work")
		s.Hooks("init")
		s.Guard(s.Read("hooks.json"))

		run := s.Run(s.Shell("rm -r src"), s.Shell("hooks undo"))
		require.False(t, s.Exists("src"), "the delete passes, and the agent's own undo does not")
		assert.Contains(t, run.Sent, "a person can bring it back with `hooks undo ")

		s.Hooks("undo")
		assert.Equal(t, "a day's work", s.Read("src/draft.txt"))
		assert.Equal(t, "as committed", s.Read("src/committed.txt"))
	})
}
