package hooks_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestLifecycle(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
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
	t.Parallel()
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

func TestInfoIsACopy(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"custom":[{"name":"a","kind":"stop","command":"x","args":["1"],"timeout":"5s"}]}`)
	testreg.Info(t, r, "user:a").Args[0] = "changed"
	data, err := json.Marshal(testreg.Info(t, r, "user:a"))
	require.NoError(t, err)
	assert.JSONEq(t, `{"id":"user:a","name":"a","kind":"stop","order":100,"enabled":true,"command":"x","args":["1"],"timeout":"5s",
		"source":"user","removable":true,"executable":true,"counters":{"runs":0,"blocks":0,"failures":0,"time_ns":0}}`, string(data))
}

func TestInfoAsJSON(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	for _, h := range []hooks.Hook{
		{
			Name: "a", Kind: hooks.KindPostTool, Order: 3, Disabled: true, Timeout: time.Second, OnFailure: hooks.FailureContinue, Required: true,
			URL: "http://policy.invalid", AllowHTTP: true, PassEnv: []string{"T"}, Headers: map[string]string{"Authorization": "Bearer ${T}", "X-Team": "ops"},
			CreatedAt: time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC),
		},
		{Name: "b", Kind: hooks.KindPreTool, Type: hooks.TypeRunner},
	} {
		h, err := r.Handle(h, nil)
		require.NoError(t, err)
		info := testreg.Info(t, r, h.ID)
		for _, v := range []any{info, h} {
			data, err := json.Marshal(v)
			require.NoError(t, err)
			var back hooks.Hook
			require.NoError(t, json.Unmarshal(data, &back))
			assert.Equal(t, h, back)
		}
		data, err := json.Marshal(info)
		require.NoError(t, err)
		var back hooks.Info
		require.NoError(t, json.Unmarshal(data, &back))
		assert.Equal(t, fmt.Sprint(info), fmt.Sprint(back))
	}

	secret := hooks.Info{Hook: hooks.Hook{
		Headers: map[string]string{"Authorization": "Basic opensesame", "X-Api-Key": "opensesame", "X-Other": testreg.Token()},
		URL:     "https://ann:opensesame1@policy.invalid", Env: map[string]string{"API_TOKEN": "opensesame"}, Args: []string{testreg.Token()},
	}}
	data, err := json.Marshal(secret)
	require.NoError(t, err)
	assert.NotRegexp(t, "opensesame|"+testreg.Token(), string(data))
	assert.Equal(t, "opensesame", secret.Headers["X-Api-Key"], "the hook itself is unchanged")
}

func TestAHookInJSONMeansWhatItDoesInTheFile(t *testing.T) {
	t.Parallel()
	for fields, problem := range map[string]string{
		`"timeout":"5s"`:                      "",
		`"Timeout":"5s","enabled":false`:      "",
		`"order":1e1,"x-team":"ops"`:          "",
		`"pass_env":["A"],"args":[]`:          "",
		`"timeout":5`:                         `"30s"`,
		`"Timeout":5`:                         `"30s"`,
		`"timeout":"-5s"`:                     `"30s"`,
		`"timeuot":"5s"`:                      `did you mean "timeout"`,
		`"disabled":true`:                     "unknown field",
		`"OnFailure":"continue"`:              "unknown field",
		`"job":{"path":"a","workspase":"b"}`:  "unknown field",
		`"on_failure":"block","args":[null]`:  "must not be null",
		`"on_failure":"block","parallel":"1"`: "true or false",
	} {
		entry := `{"id":"user:a","name":"a","kind":"stop","command":"x",` + fields + `}`
		inFile := testreg.Info(t, testreg.OpenIn(t, t.TempDir(), `{"custom":[`+entry+`]}`), "user:a")
		var h hooks.Hook
		err := json.Unmarshal([]byte(entry), &h)
		if problem != "" {
			assert.ErrorContains(t, inFile.Problem, problem)
			assert.ErrorContains(t, err, problem, fields)
			continue
		}
		assert.NoError(t, err, fields)
		h.Order = cmp.Or(h.Order, 100)
		assert.Equal(t, inFile.Hook, h, fields)
	}
	assert.ErrorContains(t, json.Unmarshal([]byte(`{"kind":"stop","order":0}`), new(hooks.Hook)), "stands for 100")
}

func TestAHookIsWrittenAsInTheFile(t *testing.T) {
	t.Parallel()
	for want, h := range map[string]hooks.Hook{
		`{"name":"a","kind":"stop"}`: {Name: "a", Kind: hooks.KindStop},
		`{"kind":"stop","order":7,"enabled":false,"timeout":"5s","env":{"API_TOKEN":"opensesame"},"required":true}`: {
			Kind: hooks.KindStop, Order: 7, Disabled: true, Timeout: 5 * time.Second, Required: true,
			Env: map[string]string{"API_TOKEN": "opensesame"},
		},
	} {
		data, err := json.Marshal(h)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(data))
		var back hooks.Hook
		require.NoError(t, json.Unmarshal(data, &back))
		assert.Equal(t, h, back)
	}
}

func TestAHookThatAHostStoredWithTheFieldNamesOfGoOpensWhole(t *testing.T) {
	t.Parallel()
	var h hooks.Hook
	require.NoError(t, json.Unmarshal([]byte(testreg.ReadFile(t, "testdata/03a6112/hook.json")), &h))
	assert.Equal(t, hooks.Hook{
		Name: "a", Kind: hooks.KindPreTool, Disabled: true, Timeout: 5 * time.Second, OnFailure: hooks.FailureContinue,
		Command: "x", PassEnv: []string{"A"},
	}, h)
}
