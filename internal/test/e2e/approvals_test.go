package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/test/testreg"
)

var askingPolicy = `{"approvals":{},` + gateConfig(`{"ask":["refund"]}`) + `}`

func refund(t *testing.T, r *hooks.Registry, session, args string) *hookstest.Trace {
	t.Helper()
	return hookstest.CallWith(t, r, hooks.ToolCall{Name: "refund", Args: []byte(args), Scope: hooks.Scope{SessionID: session}}, "ok", nil)
}

// keptKey wants the call to have been blocked with a kept ask.
func keptKey(t *testing.T, tr *hookstest.Trace) string {
	t.Helper()
	blocked, ok := errors.AsType[*hooks.BlockedError](tr.Err)
	require.True(t, ok && blocked.Key != "", "%v", tr)
	require.ErrorIs(t, blocked, hooks.ErrNeedsApproval)
	tr.WantBlocked(blocked.Key)
	return blocked.Key
}

func answerAsk(t *testing.T, r *hooks.Registry, key string, a hooks.Answer) {
	t.Helper()
	_, err := r.Answer(t.Context(), key, a)
	require.NoError(t, err)
}

func TestAnAnswerCoversItsKeyForItsSpan(t *testing.T) {
	t.Parallel()
	for span, want := range map[hooks.Span]struct{ again, elsewhere bool }{
		hooks.ForOnce: {}, hooks.ForSession: {again: true}, hooks.ForAlways: {true, true},
	} {
		r := testreg.OpenIn(t, t.TempDir(), askingPolicy)
		key := keptKey(t, refund(t, r, "s1", `{"order":7,"amount":500}`))
		answerAsk(t, testreg.OpenAgain(t, r), strings.ToUpper(key[:6]), hooks.Answer{Approved: true, For: span})

		assert.NotEqual(t, key, keptKey(t, refund(t, r, "s1", `{"order":7,"amount":5000}`)))
		assert.Equal(t, want.elsewhere, refund(t, r, "s2", `{"order":7,"amount":500}`).Ran, span)
		refund(t, r, "s1", `{ "amount": 500, "\u006frder": 7 }`).WantRan(`{"order":7,"amount":500}`).WantVerdict(hooks.VerdictAllow)
		assert.Equal(t, want.again, refund(t, r, "s1", `{"order":7,"amount":500}`).Ran, span)
	}
}

func TestAGrantGivesWayToADenyANewAskAndARevocation(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), askingPolicy)
	key := keptKey(t, refund(t, r, "s", `{}`))
	answerAsk(t, r, key, hooks.Answer{Approved: true, For: hooks.ForAlways, By: "kim"})
	for _, b := range []hookstest.Behavior{hookstest.Deny("newcomer"), hookstest.Ask("newcomer")} {
		id := hookstest.Handle(t, r, hooks.Hook{}, b)
		refund(t, r, "s", `{}`).WantBlocked("newcomer")
		require.NoError(t, r.Remove(id))
	}
	refund(t, r, "s", `{}`).WantRan(`{}`)

	grants, err := r.Grants(t.Context())
	require.NoError(t, err)
	require.Len(t, grants, 1)
	assert.Equal(t, []string{key, "kim"}, []string{grants[0].Key, grants[0].Answer.By})
	_, err = r.Revoke(t.Context(), key[:4])
	require.NoError(t, err)
	keptKey(t, refund(t, r, "s", `{}`))
}

func TestARejectionIsToldToTheAgentAndNotAskedAgain(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), askingPolicy)
	answerAsk(t, r, keptKey(t, refund(t, r, "s", `{}`)), hooks.Answer{Reason: "offer a voucher"})
	for range 2 {
		assert.NotErrorIs(t, refund(t, r, "s", `{}`).WantBlocked("offer a voucher").Err, hooks.ErrNeedsApproval)
	}
	waiting, err := r.Approvals(t.Context())
	require.NoError(t, err)
	assert.Empty(t, waiting)
}

func TestAKeyThatNamesNoOneAskGetsAClearError(t *testing.T) {
	t.Parallel()
	var clock hookstest.Clock
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, askingPolicy, hooks.WithClock(clock.Now))
	key := keptKey(t, refund(t, r, "s", `{}`))
	asks := filepath.Join(dir, store.StateDir, "asks")
	twin := key[:8] + strings.Repeat("0", 24)
	testreg.WriteFile(t, filepath.Join(asks, twin), strings.ReplaceAll(testreg.ReadFile(t, filepath.Join(asks, key)), key, twin), 0o600)
	fails := func(key string, a hooks.Answer) error {
		_, err := r.Answer(t.Context(), key, a)
		return err
	}
	for typed, want := range map[string]string{"": "is not a key", key[:3]: "is not a key", "../hooks.json": "is not a key", key + "0": "no waiting ask", key[:8]: "ambiguous"} {
		require.ErrorContains(t, fails(typed, hooks.Answer{}), want)
	}
	require.ErrorContains(t, fails(key, hooks.Answer{For: "ever"}), "once, session, rule or always")
	clock.Advance(24 * time.Hour)
	require.ErrorContains(t, fails(key, hooks.Answer{}), "expired")
	require.ErrorIs(t, fails(key, hooks.Answer{}), hooks.ErrNoAsk)
}

func TestAnswersExpire(t *testing.T) {
	t.Parallel()
	for span, lasts := range map[hooks.Span]time.Duration{hooks.ForSession: time.Hour, hooks.ForAlways: 90 * 24 * time.Hour} {
		var clock hookstest.Clock
		approver := hookstest.NewScriptedApprover(t, hooks.Answer{Approved: true, For: span}, hooks.Answer{Reason: "not again"})
		r := testreg.OpenIn(t, t.TempDir(), strings.Replace(askingPolicy, `{}`, `{"expire":"1h"}`, 1), hooks.WithClock(clock.Now), hooks.WithApprovals(approver.Answer))
		refund(t, r, "s", `{}`).WantRan(`{}`)
		clock.Advance(lasts - time.Second)
		refund(t, r, "s", `{}`).WantRan(`{}`)
		clock.Advance(time.Second)
		refund(t, r, "s", `{}`).WantBlocked("not again")
	}
}

func TestALoopingAgentCannotFillTheStore(t *testing.T) {
	t.Parallel()
	var clock hookstest.Clock
	r := testreg.InMemory(t, hooks.WithApprovals(nil), hooks.WithClock(clock.Now), hooks.WithBuiltins(hooks.PermissionConfig{Ask: []string{"refund"}}))
	refund(t, r, "s", `{"note":"`+strings.Repeat("x ", 200_000)+`"}`).WantBlocked("more than 256 KiB")
	for i := range 50 {
		keptKey(t, refund(t, r, "s", fmt.Sprintf(`{"n":%d}`, i)))
	}
	keptKey(t, refund(t, r, "s", `{"n":0}`))
	refund(t, r, "s", `{}`).WantBlocked("50 asks of this session wait already")
	keptKey(t, refund(t, r, "other", `{}`))
	clock.Advance(24 * time.Hour)
	keptKey(t, refund(t, r, "s", `{}`))
}

func TestAKeptAskHoldsNoSecretAndStillTellsCallsApart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, askingPolicy)
	key := keptKey(t, refund(t, r, "s", `{"a":"`+testreg.Token()+`"}`))
	assert.NotContains(t, testreg.ReadFile(t, filepath.Join(dir, store.StateDir, "asks", key)), testreg.Token()[4:])
	assert.NotEqual(t, key, keptKey(t, refund(t, r, "s", `{"a":"`+strings.ToLower(testreg.Token())+`"}`)))
}

func TestAKeptAskShowsACommandThatPassesForASecret(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"approvals":{},`+gateConfig(`{"default":"ask"}`)+`}`)
	keptKey(t, callShell(t, r, "curl https://user:x$(wipe)@example.com"))
	waiting, err := r.Approvals(t.Context())
	require.NoError(t, err)
	assert.NotContains(t, string(waiting[0].Args), "wipe")
	assert.Contains(t, waiting[0].Effects, hooks.Effect{Kind: "run", Target: "wipe", Command: "wipe"})
}

func TestACommandCannotHideBehindASecretOfTheSameText(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"approvals":{},`+gateConfig(`{"default":"ask"}`)+`}`)
	keptKey(t, callShell(t, r, `PASSWORD="wipe -r data"; wipe -r data`))
	waiting, err := r.Approvals(t.Context())
	require.NoError(t, err)
	assert.Contains(t, string(waiting[0].Args), "; wipe -r data")
	assert.Contains(t, waiting[0].Effects, hooks.Effect{Kind: "run", Target: "wipe -r data", Command: "wipe -r data"})
}

func TestADamagedAnswerGrantsNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, askingPolicy)
	key := keptKey(t, refund(t, r, "s", `{}`))
	answerAsk(t, r, key, hooks.Answer{Approved: true, For: hooks.ForSession})
	path := filepath.Join(dir, store.StateDir, "answers", key)
	whole := testreg.ReadFile(t, path)
	for want, content := range map[string]string{"damaged": whole[:len(whole)/2], "upgrade": strings.Replace(whole, `"version":1`, `"version":3`, 1)} {
		testreg.WriteFile(t, path, content, 0o600)
		keptKey(t, refund(t, r, "s", `{}`))
		_, err := r.Grants(t.Context())
		require.ErrorContains(t, err, want)
	}
}

func TestEqualAsksInFlightPromptOnce(t *testing.T) {
	t.Parallel()
	for span, want := range map[hooks.Span]int32{hooks.ForOnce: 1, hooks.ForSession: 8} {
		synctest.Test(t, func(t *testing.T) {
			var prompts, ran atomic.Int32
			decide := make(chan struct{})
			r := testreg.InMemory(t, hooks.WithApprovals(func(context.Context, hooks.Approval) (hooks.Answer, error) {
				prompts.Add(1)
				<-decide
				return hooks.Answer{Approved: true, For: span}, nil
			}), hooks.WithBuiltins(hooks.PermissionConfig{Ask: []string{"refund"}}))
			var calls sync.WaitGroup
			for range 8 {
				calls.Go(func() {
					if refund(t, r, "s", `{}`).Ran {
						ran.Add(1)
					}
				})
			}
			synctest.Wait()
			close(decide)
			calls.Wait()
			assert.Equal(t, [2]int32{1, want}, [2]int32{prompts.Load(), ran.Load()}, span)
		})
	}
}

func TestAnAgentCannotAnswerItsOwnAsk(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, `{"approvals":{},`+gateConfig(`{"allow":["shell","write"],"ask":["refund"]}`)+`}`)
	keptKey(t, refund(t, r, "s", `{}`))
	call := func(tool, args string) *hookstest.Trace {
		return hookstest.CallWith(t, r, hooks.ToolCall{Name: tool, Args: []byte(args), Scope: hooks.Scope{Dir: dir}}, "", nil)
	}
	for _, command := range []string{
		"hooks approve 3f9a", "hooks -f hooks.json approve 3f9a --for always", "/usr/local/bin/hooks reject 3f9a", `sh -c 'env A=1 hooks "approve" 3f9a'`,
		"echo 3f9a | xargs hooks approve", "go run example.com/hooks/cmd/hooks@latest revoke 3f9a", "hooks trust",
		"cp -r .hooks_state/asks .hooks_state/answers", "cd .hooks_state && touch x", "mv .hooks_s*/asks here", "cat .*/asks/*", "rm -r .hooks_state",
	} {
		call("shell", commandArgs(command)).WantVerdict(hooks.VerdictDeny).WantBlocked("Tell the user")
	}
	call("write", `{"file_path":".hooks_state/answers/3f9a","content":"{}"}`).WantVerdict(hooks.VerdictDeny)
	for _, command := range []string{"hooks approvals", "git commit -m 'hooks approve'", "grep -r approve src", "ls -la"} {
		call("shell", commandArgs(command)).WantRan(commandArgs(command))
	}
	require.Error(t, r.SetEnabled("builtin:approval-guard", false))
}

func init() {
	// It makes so many calls once its stdin is closed, and prints "ran" for each that did.
	children["refund at the signal"] = func(args []string) error {
		r, err := hooks.Open(args[0])
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		for n, _ := strconv.Atoi(args[1]); n > 0; n-- {
			if _, _, err := hooks.BeforeTool(context.Background(), r, hooks.ToolCall{Name: "refund", Args: []byte(strings.Join(args[2:], "")), Scope: hooks.Scope{SessionID: "s"}}); err == nil {
				fmt.Println("ran")
			}
		}
		return errors.Join(err, r.Close())
	}
}

// raceForRefunds has eight processes make the same calls at once, and returns how many ran.
func raceForRefunds(t *testing.T, path string, each int, args ...string) int {
	signal, start, err := os.Pipe()
	require.NoError(t, err)
	defer signal.Close()
	var ran atomic.Int32
	var racers sync.WaitGroup
	for range 8 {
		cmd := childCommand(t, "refund at the signal", path, strconv.Itoa(each), strings.Join(args, ""))
		cmd.Stdin, cmd.Stderr = signal, os.Stderr
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		lines := bufio.NewScanner(stdout)
		require.True(t, lines.Scan())
		racers.Go(func() {
			for lines.Scan() {
				ran.Add(1)
			}
			assert.NoError(t, cmd.Wait())
		})
	}
	require.NoError(t, start.Close())
	racers.Wait()
	return int(ran.Load())
}

func TestOnceIsOnceAmongEightProcesses(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), askingPolicy)
	for range 3 {
		answerAsk(t, r, keptKey(t, refund(t, r, "s", `{}`)), hooks.Answer{Approved: true})
		assert.Equal(t, 1, raceForRefunds(t, r.Path(), 2))
	}
}
