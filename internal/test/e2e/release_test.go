package e2e

import (
	"encoding/json"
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
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

// These tests open the state that the release 03a6112 wrote. They go by verdicts
// alone, so they hold however keys are made. Their expectations never change.

// copyReleased returns a copy of a directory of testdata/03a6112.
func copyReleased(t *testing.T, name string) string {
	t.Helper()
	testenv.Unix(t, "state that was written for the directory /project")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("../../../testdata/03a6112", name))))
	return dir
}

// openReleased opens dir as the host did that wrote it, a minute later.
func openReleased(t *testing.T, dir string) (*hooks.Registry, *hookstest.Clock) {
	t.Helper()
	clock := &hookstest.Clock{}
	clock.Advance(time.Minute)
	opts := []hooks.Option{
		hooks.WithClock(clock.Now),
		hooks.WithApprovals(nil),
		hooks.WithLockedBuiltins(hooks.PermissionConfig{Ask: []string{"shell(make locked *)"}}),
	}
	if floor := filepath.Join(dir, "floor.json"); fileExists(floor) {
		opts = append(opts, hooks.WithLayer("floor", hooks.FileStore(floor)))
	}
	r, err := hooks.Open(filepath.Join(dir, "hooks.json"), opts...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	for _, name := range []string{"hook", "both"} {
		h := hooks.Hook{Name: name, If: "shell(make " + name + " *)"}
		hookstest.Handle(t, r, h, hookstest.Ask("the host wants a person"))
	}
	return r, clock
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func releasedCall(t *testing.T, r *hooks.Registry, session, command string) *hookstest.Trace {
	t.Helper()
	scope := hooks.Scope{
		SessionID: session, AgentID: "a", UserEmail: "u", WorkspaceID: "w", Dir: "/project/sub", Project: "/project",
	}
	call := hooks.ToolCall{Name: "shell", Source: "local", Args: []byte(commandArgs(command)), Scope: scope}
	return hookstest.CallWith(t, r, call, "ok", nil)
}

// releasedAskers holds the start of a command for each thing that can ask. The
// command's last word says what became of its ask.
var releasedAskers = map[string]string{
	"a rule with an id":            "make named",
	"a rule of the ask list":       "make listed",
	"a rule with a condition":      "make where",
	"a rule that is undecidable":   "make doubt",
	"a rule of a pack":             "git reset --hard",
	"a plain hook":                 "make hook",
	"a hook and a rule":            "make both",
	"a layer's rule with an id":    "make floor-named",
	"a layer's rule without an id": "make floor-listed",
	"a rule that the host locked":  "make locked",
}

// askAbout returns the one ask whose call has the command.
func askAbout(t *testing.T, asks []hooks.KeptAsk, command string) hooks.KeptAsk {
	t.Helper()
	asks = slices.DeleteFunc(slices.Clone(asks), func(k hooks.KeptAsk) bool {
		return !strings.Contains(string(k.Args), `"`+command+`"`)
	})
	require.Len(t, asks, 1, command)
	return asks[0]
}

func TestReleasedAsksAndAnswersOpenWhole(t *testing.T) {
	t.Parallel()
	dir := copyReleased(t, "approvals")
	r, _ := openReleased(t, dir)
	asks, err := r.Approvals(t.Context())
	require.NoError(t, err)
	assert.Len(t, asks, len(releasedAskers))
	answers, err := r.Grants(t.Context())
	require.NoError(t, err)
	assert.Len(t, answers, 4*len(releasedAskers))

	files, err := filepath.Glob("../../../testdata/03a6112/approvals/.hooks_state/a*/*")
	require.NoError(t, err)
	require.Len(t, files, 5*len(releasedAskers))
	for _, file := range files {
		stored := json.RawMessage(testreg.ReadFile(t, file))
		var record struct{ Args struct{ Command string } }
		require.NoError(t, json.Unmarshal(stored, &record))
		assertWhole(t, stored, askAbout(t, slices.Concat(asks, answers), record.Args.Command))
	}
}

func TestReleasedAnswersHold(t *testing.T) {
	t.Parallel()
	for name, start := range releasedAskers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, clock := openReleased(t, copyReleased(t, "approvals"))
			runs := func(session, end string) {
				t.Helper()
				releasedCall(t, r, session, start+" "+end).WantRan(commandArgs(start + " " + end))
			}
			asks := func(session, end string) {
				t.Helper()
				assert.ErrorIs(t, releasedCall(t, r, session, start+" "+end).Err, hooks.ErrNeedsApproval, end)
			}

			asks("other", "once")
			runs("s", "once")
			asks("s", "once")

			runs("s", "session")
			runs("s", "session")
			asks("other", "session")

			runs("s", "always")
			runs("other", "always")

			releasedCall(t, r, "s", start+" refused").WantBlocked("not today")
			asks("other", "refused")

			clock.Advance(25 * time.Hour)
			asks("s", "session")
			runs("third", "always")

			answers, err := r.Grants(t.Context())
			require.NoError(t, err)
			_, err = r.Revoke(t.Context(), askAbout(t, answers, start+" always").Key)
			require.NoError(t, err)
			asks("s", "always")
		})
	}
}

func TestReleasedAsksCanBeAnswered(t *testing.T) {
	t.Parallel()
	for _, answer := range []hooks.Answer{
		{Approved: true, For: hooks.ForOnce},
		{Approved: true, For: hooks.ForSession},
		{Approved: true, For: hooks.ForAlways},
		{Reason: "not today"},
	} {
		r, _ := openReleased(t, copyReleased(t, "approvals"))
		asks, err := r.Approvals(t.Context())
		require.NoError(t, err)
		for name, start := range releasedAskers {
			command := start + " waiting"
			_, err := r.Answer(t.Context(), askAbout(t, asks, command).Key, answer)
			require.NoError(t, err, name)
			if !answer.Approved {
				releasedCall(t, r, "s", command).WantBlocked("not today")
				continue
			}
			releasedCall(t, r, "s", command).WantRan(commandArgs(command))
			assert.Equal(t, answer.For != hooks.ForOnce, releasedCall(t, r, "s", command).Ran, "%s, again", name)
			assert.Equal(t, answer.For == hooks.ForAlways, releasedCall(t, r, "other", command).Ran, "%s, elsewhere", name)
		}
	}
}

// An agent that was told a key may repeat its call before anybody answers.
func TestAReleasedAskCanBeAnsweredAfterItsCallIsRepeated(t *testing.T) {
	t.Parallel()
	r, _ := openReleased(t, copyReleased(t, "approvals"))
	asks, err := r.Approvals(t.Context())
	require.NoError(t, err)
	for name, start := range releasedAskers {
		command := start + " waiting"
		require.ErrorIs(t, releasedCall(t, r, "s", command).Err, hooks.ErrNeedsApproval, name)
		_, err := r.Answer(t.Context(), askAbout(t, asks, command).Key, hooks.Answer{Approved: true})
		require.NoError(t, err, name)
		releasedCall(t, r, "s", command).WantRan(commandArgs(command))
	}
}

// Each limit is for three calls and has had two, in a session named as its target.
func TestReleasedCountsGoOn(t *testing.T) {
	t.Parallel()
	for _, target := range []string{
		"session", "window", "same", "unnamed-session", "unnamed-window", "unnamed-same", "floor-session", "floor-window",
	} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			dir, command := copyReleased(t, "counts"), "make "+target
			r, _ := openReleased(t, dir)
			releasedCall(t, r, target, command).WantRan(commandArgs(command))
			releasedCall(t, r, target, command).WantVerdict(hooks.VerdictDeny)

			r, clock := openReleased(t, dir)
			releasedCall(t, r, target, command).WantVerdict(hooks.VerdictDeny)
			assert.Equal(t, !strings.HasSuffix(target, "window"), releasedCall(t, r, "other", command).Ran, "elsewhere")

			clock.Advance(time.Hour)
			assert.Equal(t, strings.HasSuffix(target, "window"), releasedCall(t, r, target, command).Ran, "later")
			releasedCall(t, r, target, "ls").WantRan(commandArgs("ls"))
			assert.Equal(t, !strings.HasSuffix(target, "session"), releasedCall(t, r, target, command).Ran, "after another call")
		})
	}
}

func TestAReleasedTrailOpensWholeAndGoesOn(t *testing.T) {
	t.Parallel()
	dir := copyReleased(t, "audit")
	r, _ := openReleased(t, dir)
	calls := audited(t, r, hooks.AuditFilter{})
	require.Len(t, calls, 9)
	files, err := filepath.Glob(filepath.Join(dir, "hooks_calls*.jsonl"))
	require.NoError(t, err)
	require.Greater(t, len(files), 2, "it was rotated")
	for _, file := range files {
		for line := range strings.Lines(testreg.ReadFile(t, file)) {
			var stored hooks.AuditEntry
			require.NoError(t, json.Unmarshal([]byte(line), &stored))
			i := slices.IndexFunc(calls, func(e hooks.AuditEntry) bool { return e.CallID == stored.CallID })
			require.GreaterOrEqual(t, i, 0, line)
			fields, _, _ := strings.Cut(line, `,"prev":`)
			assertWhole(t, json.RawMessage(fields+"}"), calls[i])
		}
	}
	report, err := r.VerifyAudit()
	require.NoError(t, err)
	assert.Equal(t, 12, report.Lines)
	changed, err := r.ReplayAudit(hooks.AuditFilter{})
	require.NoError(t, err)
	assert.Empty(t, changed)

	for range 10 {
		releasedCall(t, r, "s", "sudo ls").WantVerdict(hooks.VerdictDeny)
	}
	report, err = r.VerifyAudit()
	require.NoError(t, err)
	assert.Equal(t, 22, report.Lines)
	assert.Empty(t, report.Notes)
	assert.Len(t, audited(t, r, hooks.AuditFilter{}), 19)

	oldest := filepath.Join(dir, "hooks_calls.1.jsonl")
	testreg.WriteFile(t, oldest, strings.Replace(testreg.ReadFile(t, oldest), "sudo ls", "sudo id", 1), 0o600)
	_, err = r.VerifyAudit()
	assert.Error(t, err, "a released line was changed")
}
