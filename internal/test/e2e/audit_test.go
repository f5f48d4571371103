package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/audittrail"
	"github.com/hooks/hooks/internal/test/testreg"
)

// audited returns the calls of the trail, oldest first.
func audited(t *testing.T, r *hooks.Registry, f hooks.AuditFilter) (calls []hooks.AuditEntry) {
	t.Helper()
	for call, err := range r.Audit(f) {
		require.NoError(t, err)
		calls = append(calls, call)
	}
	slices.Reverse(calls)
	return calls
}

func TestTheTrailExplainsEachCall(t *testing.T) {
	t.Parallel()
	var clock hookstest.Clock
	approver := hookstest.NewScriptedApprover(t, hooks.Answer{Approved: true, By: "kim", Reason: "checked"})
	r := testreg.OpenIn(t, t.TempDir(), `{"audit":{},`+gateConfig(`{"rules":[
		{"id":"root","action":"deny","if":"shell(sudo *)"}, {"id":"money","action":"ask","if":"refund"},
		{"id":"trial","action":"deny","if":"shell(ls *)","shadow":true}]}`)+`}`, hooks.WithClock(clock.Now), hooks.WithApprovals(approver.Answer))
	hookstest.Handle(t, r, hooks.Hook{Match: "refund"}, hookstest.Rewrite(`{"amount":100}`))
	start := clock.Now()
	for i, call := range []hooks.ToolCall{
		{Name: "shell", Args: []byte(commandArgs("ls " + testreg.Token()))}, {Name: "shell", Args: []byte(commandArgs("sudo ls"))},
		{Name: "refund", Args: []byte(`{"amount":900}`)}, {Name: "shell", Args: []byte(`{"command":`)},
	} {
		call.ID, call.SessionID = fmt.Sprint("c", i), fmt.Sprint("s", i/2)
		hookstest.CallWith(t, r, call, "", errors.New("it failed"))
		clock.Advance(time.Minute)
	}

	calls := audited(t, r, hooks.AuditFilter{})
	require.Len(t, calls, 4)
	passed, denied, approved, unsound := calls[0], calls[1], calls[2], calls[3]
	assert.Equal(t, []any{hooks.VerdictPass, true, "it failed"}, []any{passed.Verdict, passed.Inexact, passed.End.Error})
	assert.NotContains(t, string(passed.Args), testreg.Token())
	assert.True(t, slices.ContainsFunc(passed.Hooks, func(s hooks.AuditStep) bool { return s.Shadow && s.Rule == "trial" && s.Verdict == hooks.VerdictDeny }))
	assert.Equal(t, []any{hooks.VerdictDeny, hooks.BuiltinPermissions, "root", true}, []any{denied.Verdict, denied.HookID, denied.Rule, denied.End == nil})
	assert.Equal(t, []any{hooks.VerdictAllow, "money", approver.Asked()[0].Key}, []any{approved.Verdict, approved.Rule, approved.Key})
	assert.Equal(t, []string{`{"amount":900}`, `{"amount":100}`}, []string{string(approved.Args), string(approved.Rewritten)})
	assert.Equal(t, &hooks.Answer{Approved: true, By: "kim", Reason: "checked", For: hooks.ForOnce}, approved.Answer)
	assert.Equal(t, []any{hooks.VerdictNone, json.RawMessage(`"{\"command\":"`)}, []any{unsound.Verdict, unsound.Args})

	for want, f := range map[string]hooks.AuditFilter{
		"c2c3": {SessionID: "s1"}, "c1": {CallID: "c1"}, "c2": {Tool: "Refund"}, "c1c3": {Verdicts: []hooks.Verdict{hooks.VerdictDeny, hooks.VerdictNone}},
		"c1c2": {Since: start.Add(time.Minute), Until: start.Add(3 * time.Minute)}, "": {HookID: "host:other"},
	} {
		got := ""
		for _, call := range audited(t, r, f) {
			got += call.CallID
		}
		assert.Equal(t, want, got, "%+v", f)
	}
	for _, res := range r.Runs(hooks.RunFilter{CallID: "c2"}) {
		assert.Equal(t, "s1", res.SessionID)
	}
	assert.Len(t, r.Runs(hooks.RunFilter{CallID: "c2"}), len(approved.Hooks))
}

func TestReplayListsWhatThePresentRulesJudgeOtherwise(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, `{"audit":{},`+gateConfig(`{"deny":["shell(sudo *)","shell(make *)"]}`)+`}`)
	for _, command := range []string{"sudo ls", "make all", "pwd", "git push", "pwd"} {
		callShell(t, r, command)
	}
	r = testreg.OpenIn(t, dir, `{"audit":{},`+gateConfig(`{"deny":["shell(sudo *)"],"ask":["shell(git push)"],
		"rules":[{"action":"deny","if":"shell(pwd)","limit":{"calls":1,"per":"session"}}]}`)+`}`)
	changed, err := r.ReplayAudit(hooks.AuditFilter{})
	require.NoError(t, err)
	var got []string
	for _, c := range changed {
		got = append(got, fmt.Sprint(string(c.Call.Args), " ", c.Was, " ", c.Now.Verdict))
	}
	assert.Equal(t, []string{`{"command":"make all"} deny pass`, `{"command":"git push"} pass ask`, `{"command":"pwd"} pass deny`}, got)
	callShell(t, r, "pwd").WantRan(commandArgs("pwd"))
}

func TestACallThatCannotBeAuditedDoesNotRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, audittrail.Name), 0o700))
	callShell(t, testreg.OpenIn(t, dir, `{"audit":{}}`), "ls").WantBlocked("audit trail")
}

func TestFeaturesThatAreOffLeaveNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, `{`+gateConfig(`{"ask":["refund"]}`)+`}`)
	refund(t, r, "s", `{}`).WantVerdict(hooks.VerdictAsk)
	callShell(t, r, "ls").WantRan(commandArgs("ls"))
	_, unread := r.Approvals(t.Context())
	_, broken := r.VerifyAudit()
	require.NoError(t, errors.Join(unread, broken, r.Close()))
	assert.Empty(t, audited(t, r, hooks.AuditFilter{}))
	files, err := fs.Glob(os.DirFS(dir), "*")
	require.NoError(t, err)
	assert.Equal(t, []string{"hooks.json", "hooks_runs.json"}, slices.DeleteFunc(files, func(name string) bool { return strings.Contains(name, "hooks_runs.json.lock") }))
}

func init() {
	children["call until killed"] = func(args []string) error {
		r, err := hooks.Open(args[0])
		for n := 0; err == nil; n++ {
			call := hooks.ToolCall{ID: fmt.Sprint(args[1], "/", n), Name: "shell", Args: []byte(commandArgs(strings.Repeat("ls ", 1+n%7*300)))}
			if _, err = hooks.DispatchTool(context.Background(), r, call, func(context.Context, hooks.ToolCall) (string, error) { return "ok", nil }); err == nil {
				fmt.Println(call.ID)
			}
		}
		return err
	}
}

func TestTheChainHoldsThroughSixteenWritersAndAHundredKills(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, `{"audit":{"rotate_bytes":100000,"keep":10000}}`)
	lives := make(chan int, 100)
	for life := range cap(lives) {
		lives <- life
	}
	close(lives)
	var returned sync.Map
	var writers sync.WaitGroup
	for range 16 {
		writers.Go(func() {
			for life := range lives {
				cmd := childCommand(t, "call until killed", r.Path(), fmt.Sprint(life))
				cmd.Stderr = os.Stderr
				stdout, err := cmd.StdoutPipe()
				if !assert.NoError(t, errors.Join(err, cmd.Start())) {
					return
				}
				calls := 0
				for lines := bufio.NewScanner(stdout); lines.Scan(); calls++ {
					returned.Store(lines.Text(), true)
					if calls == life%5 {
						assert.NoError(t, cmd.Process.Kill())
					}
				}
				assert.Error(t, cmd.Wait())
				assert.Greater(t, calls, life%5, "it ended by itself")
			}
		})
	}
	writers.Wait()

	report, err := r.VerifyAudit()
	require.NoError(t, err)
	assert.GreaterOrEqual(t, report.Lines, 600)
	for _, call := range audited(t, r, hooks.AuditFilter{}) {
		if call.End != nil {
			returned.Delete(call.CallID)
		}
	}
	for id := range returned.Range {
		t.Errorf("the call %s returned, and has no line", id)
	}

	middle := filepath.Join(dir, "hooks_calls.2.jsonl")
	require.NoError(t, os.WriteFile(middle, bytes.Replace([]byte(testreg.ReadFile(t, middle)), []byte(`"ls `), []byte(`"ln `), 1), 0o600))
	_, err = r.VerifyAudit()
	require.ErrorContains(t, err, "does not follow")
}

func TestTheTrailKeepsAllThatFitsOfALongCall(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"audit":{},`+gateConfig(`{"deny":["shell(sudo *)"]}`)+`}`)
	for _, before := range []int{10_000, 33_000} { // the second lies in the middle, which must go
		command := "echo " + strings.Repeat("a", before) + "; sudo ls; echo " + strings.Repeat("b", 66_000-before)
		callShell(t, r, command).WantVerdict(hooks.VerdictDeny)
	}
	hookstest.Call(t, r, "shell", `{"command": "`+strings.Repeat("c", 66_000)).WantBlocked("cannot be judged")
	for _, call := range audited(t, r, hooks.AuditFilter{}) {
		assert.InDelta(t, 64<<10-500, len(call.Args), 500)
		assert.True(t, call.Inexact)
	}
	changed, err := r.ReplayAudit(hooks.AuditFilter{})
	require.NoError(t, err)
	assert.Empty(t, changed)
}

func TestAWaitForTheTrailEndsWithTheCall(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, `{"audit":{}}`)
	other := flock.New(filepath.Join(dir, ".hooks_calls.jsonl.lock"))
	require.NoError(t, other.Lock())
	defer other.Close()
	var calls sync.WaitGroup
	for range 3 {
		calls.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			defer cancel()
			_, _, err := hooks.BeforeTool(ctx, r, hooks.ToolCall{Name: "t"})
			assert.ErrorIs(t, err, hooks.ErrNoVerdict)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		})
	}
	calls.Wait()
}
