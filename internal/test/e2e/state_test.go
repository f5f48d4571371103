package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/cli/trust"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/test/testreg"
)

// As in stored_test.go, the files of these tests and their expectations never change.

// openState opens a copy of a directory of testdata, at the time when it was written.
func openState(t *testing.T, name string) (*hooks.Registry, *hookstest.Clock) {
	dir, clock := t.TempDir(), &hookstest.Clock{}
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("../../../testdata", name))))
	return testreg.OpenIn(t, dir, testreg.ReadFile(t, filepath.Join(dir, "hooks.json")), hooks.WithClock(clock.Now)), clock
}

func storedCall(session, command string) hooks.ToolCall {
	return hooks.ToolCall{
		ID: command, Name: "shell", Source: "local", Args: []byte(commandArgs(command)),
		Scope: hooks.Scope{SessionID: session, AgentID: "a", UserEmail: "u", WorkspaceID: "w", Dir: "/project/sub", Project: "/project"},
	}
}

func TestV1Approvals(t *testing.T) {
	t.Parallel()
	r, _ := openState(t, "approvals-v1")
	state := filepath.Join(filepath.Dir(r.Path()), store.StateDir)
	asks, err := r.Approvals(t.Context())
	require.NoError(t, err)
	require.Len(t, asks, 1)
	assertWhole(t, json.RawMessage(testreg.ReadFile(t, filepath.Join(state, "asks", asks[0].Key))), asks[0])
	answers, err := r.Grants(t.Context())
	require.NoError(t, err)
	require.Len(t, answers, 4)
	for _, a := range answers {
		key := a.Key
		if a.Answer.For == hooks.ForAlways {
			key = a.AlwaysKey
		}
		assertWhole(t, json.RawMessage(testreg.ReadFile(t, filepath.Join(state, "answers", key))), a)
	}

	if !filepath.IsAbs("/project") {
		t.Skip("the keys are for a directory on Unix")
	}
	assert.Equal(t, asks[0].Key, keptKey(t, hookstest.CallWith(t, r, storedCall("s", "make waiting"), "", nil)))
	hookstest.CallWith(t, r, storedCall("s", "make rejected"), "", nil).WantBlocked("not today")
	for command, session := range map[string]string{"make once": "s", "make session": "s", "make always": "other"} {
		hookstest.CallWith(t, r, storedCall(session, command), "", nil).WantRan(commandArgs(command))
	}
}

func TestV1Counts(t *testing.T) {
	t.Parallel()
	r, clock := openState(t, "counts-v1")
	for _, command := range []string{"make same", "make session", "make window"} {
		hookstest.CallWith(t, r, storedCall("s", command), "", nil).WantRan(commandArgs(command))
		hookstest.CallWith(t, r, storedCall("s", command), "", nil).WantVerdict(hooks.VerdictDeny)
	}
	clock.Advance(time.Hour)
	hookstest.CallWith(t, r, storedCall("s", "make window"), "", nil).WantRan(commandArgs("make window"))
}

func TestV1AuditTrail(t *testing.T) {
	t.Parallel()
	r, _ := openState(t, "audit-v1")
	files, err := filepath.Glob(filepath.Join(filepath.Dir(r.Path()), "hooks_calls*.jsonl"))
	require.NoError(t, err)
	calls, lines := audited(t, r, hooks.AuditFilter{}), 0
	for _, file := range files {
		for line := range strings.Lines(testreg.ReadFile(t, file)) {
			var stored hooks.AuditEntry
			require.NoError(t, json.Unmarshal([]byte(line), &stored))
			i := slices.IndexFunc(calls, func(e hooks.AuditEntry) bool { return e.CallID == stored.CallID })
			require.GreaterOrEqual(t, i, 0, line)
			fields, _, _ := strings.Cut(line, `,"prev":`)
			assertWhole(t, json.RawMessage(fields+"}"), calls[i])
			lines++
		}
	}
	callShell(t, r, "sudo ls")
	report, err := r.VerifyAudit()
	require.NoError(t, err)
	assert.Equal(t, []int{4, 7, 8}, []int{len(calls), lines, report.Lines})
}

func TestV1Trust(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	r, _ := openState(t, "trust-v1")
	root, err := filepath.EvalSymlinks(filepath.Dir(r.Path()))
	require.NoError(t, err)
	testreg.WriteFile(t, filepath.Join(home, ".config/hooks/.hooks_state/trust", digest.Of(root)), testreg.ReadFile(t, filepath.Join(root, "record.json")), 0o600)
	project, err := trust.Open(t.Context(), r.Path())
	require.NoError(t, err)
	items, err := project.Items(t.Context())
	require.NoError(t, err)
	require.Len(t, items, 2)
	assert.True(t, items[0].Trusted && items[1].Trusted && project.Ignored(), fmt.Sprint(items))
}
