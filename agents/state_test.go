package agents_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/testenv"
)

var withID = object{"tool_use_id": "c1"}

func shellPolicy(t *testing.T, script string) (path string) {
	testenv.Need(t, "sh")
	return write(t, filepath.Join(t.TempDir(), "hooks.json"), toJSON(object{"custom": []object{{"kind": "pre_tool", "shell": true, "command": script}}}))
}

func respondProcess(t *testing.T, path string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), "AGENTS_TEST_RESPOND="+path, "GORACE=atexit_sleep_ms=0")
	cmd.Stdin = strings.NewReader(payload(agents.Claude, "PreToolUse", withID))
	return cmd
}

func TestTwentyProcessesRunTheHookOnce(t *testing.T) {
	path := shellPolicy(t, `echo $$ >>runs; sleep 0.2; echo "decided by $$" >&2; exit 2`)
	answers := make([]string, 20)
	var wg sync.WaitGroup
	for i := range answers {
		wg.Go(func() {
			out, err := respondProcess(t, path).Output()
			assert.EqualError(t, err, "exit status 2")
			answers[i] = string(out)
		})
	}
	wg.Wait()
	runs := strings.Fields(read(t, filepath.Join(filepath.Dir(path), "runs")))
	require.Len(t, runs, 1)
	for _, answer := range answers {
		assert.Equal(t, "blocked by user:hook: decided by "+runs[0]+"\n", answer)
	}
}

func TestAStuckOrDeadOwnerHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	// The first run waits until the test's directory is gone.
	path := shellPolicy(t, `if test ! -e first; then : >first; while test -e first; do sleep 0.05; done; fi; echo >>runs; exit 2`)
	dir := filepath.Dir(path)
	owner := respondProcess(t, path)
	require.NoError(t, owner.Start())
	require.Eventually(t, func() bool { _, err := os.Stat(filepath.Join(dir, "first")); return err == nil }, time.Minute, time.Millisecond)

	rs := agents.Responder{Path: path}
	assert.Equal(t, "deny", ask(t, rs, agents.Claude, "PreToolUse", withID).Decision)
	require.NoError(t, owner.Process.Kill())
	require.Error(t, owner.Wait())
	for range 2 {
		assert.Equal(t, "deny", ask(t, rs, agents.Claude, "PreToolUse", withID).Decision)
	}
	assert.Equal(t, "\n\n", read(t, filepath.Join(dir, "runs")), "one run alone, then one as the new owner")
}

func TestOnlyTheSameCallIsADuplicate(t *testing.T) {
	t.Parallel()
	var runs atomic.Int32
	var failing atomic.Bool
	rs := responder(t, hooks.Hook{Kind: hooks.KindPreTool}, func(*hooks.Context) {
		runs.Add(1)
		if failing.Load() {
			panic("oops")
		}
	})
	write(t, rs.Registry.Path(), "{}")
	runsFor := func(agent agents.Agent, extra object) int32 {
		runs.Store(0)
		assert.Equal(t, ask(t, rs, agent, "PreToolUse", extra), ask(t, rs, agent, "PreToolUse", extra))
		return runs.Load()
	}
	assert.EqualValues(t, 1, runsFor(agents.Claude, withID))
	assert.EqualValues(t, 0, runsFor(agents.Claude, withID))
	assert.EqualValues(t, 1, runsFor(agents.Codex, withID))
	for key, value := range (object{"tool_use_id": "c2", "session_id": "s2", "cwd": "/other", "tool_name": "Other", "tool_input": object{"command": "pwd"}}) {
		assert.EqualValues(t, 1, runsFor(agents.Claude, object{"tool_use_id": "c1", key: value}), key)
	}
	assert.EqualValues(t, 2, runsFor(agents.Claude, nil), "no call id")
	write(t, rs.Registry.Path(), "{ }")
	assert.EqualValues(t, 1, runsFor(agents.Claude, withID), "another hooks.json")

	files, err := filepath.Glob(filepath.Join(filepath.Dir(rs.Registry.Path()), ".hooks_state", "*"))
	require.NoError(t, err)
	for _, file := range files {
		require.NoError(t, os.Chtimes(file, time.Time{}, time.Now().Add(-11*time.Minute)))
	}
	assert.EqualValues(t, 1, runsFor(agents.Claude, withID), "ten minutes later")
	left, err := os.ReadDir(filepath.Dir(files[0]))
	require.NoError(t, err)
	assert.LessOrEqual(t, len(left), 3, "old entries are swept")

	failing.Store(true)
	assert.EqualValues(t, 2, runsFor(agents.Claude, object{"tool_use_id": "c3"}), "no verdict")
}
