package hooks_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// children holds the programs that the test binary can turn into, by name. A
// test file adds its own in an init function. One that returns an error prints
// it and exits with status 1.
var children = map[string]func(args []string) error{}

// childVariable names the entry of children to run in place of the tests.
const childVariable = "HOOKS_TEST_CHILD"

func TestMain(m *testing.M) {
	name := os.Getenv(childVariable)
	if name == "" {
		goleak.VerifyTestMain(m)
		return
	}
	err := fmt.Errorf("no child is named %q", name)
	if run := children[name]; run != nil {
		err = run(os.Args[1:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// childEnv returns the variables that turn the test binary into a child, as a
// hook's Env takes them.
func childEnv(name string) map[string]string {
	return map[string]string{childVariable: name, "GORACE": "atexit_sleep_ms=0"}
}

// childCommand returns a child, not yet started. It is killed when the test ends.
func childCommand(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = os.Environ()
	for key, value := range childEnv(name) {
		cmd.Env = append(cmd.Env, key+"="+value)
	}
	return cmd
}

func TestLifecycle(t *testing.T) {
	path := filepath.Join(t.TempDir(), "agent", "hooks.json")
	approver := hookstest.NewApprover(t, true)
	r, err := hooks.Open(path, hooks.WithApprover(approver.Approve))
	require.NoError(t, err)
	defer r.Close()

	hookstest.Register(t, r, hooks.Hook{Name: "No deploys", Match: "deploy"}, hookstest.Deny("not today"))
	hookstest.Register(t, r, hooks.Hook{Name: "Pushes", If: "shell(git push *)"}, hookstest.Ask("it pushes"))
	crasher := hookstest.Register(t, r, hooks.Hook{Name: "Flaky", Match: "write"}, hookstest.Crash())
	hookstest.Handle(t, r, hooks.Hook{Match: "list"}, hookstest.Rewrite(`{"all":false}`))
	var heard []string
	for _, kind := range hooks.Kinds() {
		_, err := r.Handle(hooks.Hook{Name: "ear", Kind: kind, Order: 1}, func(_ context.Context, c *hooks.Context) error {
			if !c.Recheck() {
				heard = append(heard, string(c.Kind))
			}
			return nil
		})
		require.NoError(t, err)
	}
	announce := func(kinds ...hooks.Kind) {
		for _, kind := range kinds {
			_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: kind})
			require.NoError(t, err)
		}
	}

	announce(hooks.KindSessionStart, hooks.KindUserPrompt, hooks.KindPreRun)
	hookstest.Call(t, r, "shell", `{"command":"ls"}`).WantRan(`{"command":"ls"}`).WantVerdict(hooks.VerdictPass)
	hookstest.Call(t, r, "deploy", `{}`).WantBlocked("not today")
	hookstest.Call(t, r, "list", `{"all":true}`).WantRan(`{"all":false}`)
	hookstest.Call(t, r, "shell", `{"command":"git push"}`).WantRan(`{"command":"git push"}`).WantVerdict(hooks.VerdictAllow)
	assert.ErrorIs(t, hookstest.Call(t, r, "write", `{}`).WantBlocked("no verdict").Err, hooks.ErrNoVerdict)
	announce(hooks.KindStop, hooks.KindPostRun, hooks.KindSessionEnd)

	assert.Equal(t, strings.Fields(`session_start user_prompt pre_run  pre_tool post_tool  pre_tool  pre_tool post_tool
		pre_tool permission_request post_tool  pre_tool  stop post_run session_end`), heard)
	require.Len(t, approver.Asked(), 1)
	require.NoError(t, r.SetEnabled(crasher, false))
	require.NoError(t, r.Close())
	assert.ErrorIs(t, hookstest.Call(t, r, "shell", `{}`).WantBlocked("closed").Err, hooks.ErrClosed)

	// The next start has the saved hooks and the log, and none of the runners.
	r, err = hooks.Open(path, hooks.WithRequiredFile())
	require.NoError(t, err)
	defer r.Close()
	blocks := r.Runs(hooks.RunFilter{Status: hooks.StatusBlocked})
	require.Len(t, blocks, 2)
	assert.Equal(t, []string{"user:flaky", "user:no-deploys"}, []string{blocks[0].HookID, blocks[1].HookID})
	hookstest.Call(t, r, "deploy", `{}`).WantBlocked("not today")
	hookstest.Call(t, r, "write", `{}`).WantRan(`{}`)
	hookstest.Call(t, r, "list", `{"all":true}`).WantRan(`{"all":true}`)
}

func TestKinds(t *testing.T) {
	got := map[hooks.Class][]string{}
	for _, kind := range hooks.Kinds() {
		got[kind.Class()] = append(got[kind.Class()], string(kind))
	}
	for class, want := range map[hooks.Class]string{
		hooks.ClassGate:     "pre_run pre_tool pre_model pre_workflow pre_upload pre_index",
		hooks.ClassVeto:     "user_prompt permission_request compact stop subagent_stop",
		hooks.ClassObserver: "post_run post_tool post_model post_workflow post_upload post_index agent session_start session_end notification",
	} {
		assert.ElementsMatch(t, strings.Fields(want), got[class])
	}
	assert.Len(t, got, 3)
	assert.Empty(t, hooks.Kind("later").Class())
}

func TestParseKind(t *testing.T) {
	for written, want := range map[string]hooks.Kind{
		"pre_tool": hooks.KindPreTool, " Pre-Tool\n": hooks.KindPreTool,
		"workflow": hooks.KindPostWorkflow, "PIPELINE": hooks.KindPostIndex,
		"": "", "pre tool": "", "pretool": "",
	} {
		got, err := hooks.ParseKind(written)
		assert.Equal(t, want, got, written)
		assert.Equal(t, want == "", err != nil, written)
	}
	_, err := hooks.ParseKind("pre_tol")
	assert.ErrorContains(t, err, "pre_tool")
}

func TestVerdictsAreWordsInJSON(t *testing.T) {
	all := []hooks.Verdict{hooks.VerdictNone, hooks.VerdictPass, hooks.VerdictAllow, hooks.VerdictAsk, hooks.VerdictDeny}
	assert.IsIncreasing(t, all)
	data, err := json.Marshal(all)
	require.NoError(t, err)
	assert.JSONEq(t, `["none","pass","allow","ask","deny"]`, string(data))
	var back []hooks.Verdict
	require.NoError(t, json.Unmarshal(data, &back))
	assert.Equal(t, all, back)
	assert.Error(t, json.Unmarshal([]byte(`["maybe"]`), &back))
}
