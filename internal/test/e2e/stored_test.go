package e2e

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
)

// These tests hold the promise that what a release stored opens whole in every
// later one. Their files and their expectations never change.

// openV1 opens a copy of testdata/v1, and returns a reader of its files.
func openV1(t *testing.T, opts ...hooks.Option) (*hooks.Registry, func(name string) string) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("../../../testdata/v1")))
	r, err := hooks.Open(filepath.Join(dir, "hooks.json"), opts...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r, func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(data)
	}
}

// assertWhole wants v, encoded, to have every field of the stored object.
func assertWhole(t *testing.T, stored json.RawMessage, v any) {
	t.Helper()
	data, err := json.Marshal(v)
	require.NoError(t, err)
	var want, got map[string]any
	require.NoError(t, json.Unmarshal(stored, &want))
	require.NoError(t, json.Unmarshal(data, &got))
	for key, value := range want {
		assert.Equal(t, value, got[key], "%q of %s", key, stored)
	}
}

func TestV1Hooks(t *testing.T) {
	t.Parallel()
	r, _ := openV1(t)
	for _, want := range []hooks.Hook{
		{
			Name: "Command", Description: "Every field of a command.", Kind: hooks.KindPostTool, Order: 5, Disabled: true,
			Match: "shell", If: "shell(make *)", On: hooks.WhenFailure, Timeout: 1500 * time.Millisecond, OnFailure: hooks.FailureContinue,
			Async: true, Parallel: true, Command: "guard", Args: []string{"--strict"}, Dir: "sub", Env: map[string]string{"A": "1"},
			PassEnv: []string{"AWS_*"}, Mode: hooks.ModeWorker, Workers: 2, Dialect: "claude",
			Origin: &hooks.Origin{File: "settings.json", Digest: "0123456789abcdef", Order: 101, Disabled: true},
		},
		{Name: "Detached", Kind: hooks.KindSessionEnd, Order: 100, Command: "echo done | cat", Shell: true, Detach: true},
		{
			Name: "Endpoint", Kind: hooks.KindPreUpload, Order: 100, Disabled: true,
			URL: "http://policy.invalid/check", Headers: map[string]string{"X-Team": "ops"}, AllowHTTP: true,
		},
		{Name: "Prompt", Kind: hooks.KindStop, Order: 100, Prompt: "Is it done?", Model: "small"},
		{Name: "Job", Kind: hooks.KindPostModel, Order: 100, Disabled: true, Job: &hooks.Job{Path: "next.job", Workspace: "work", Fresh: true}},
		{Name: "Runner", Kind: hooks.KindPreIndex, Order: 100, Type: hooks.TypeRunner},
		{Name: "Advisory", Kind: hooks.KindNotification, Order: 100},
	} {
		want.ID, want.CreatedAt = "user:"+strings.ToLower(want.Name), time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC)
		got, err := r.Get(want.ID)
		require.NoError(t, err)
		assert.Equal(t, want, got.Hook)
		assert.Equal(t, want.Name == "Prompt" || want.Name == "Runner", got.Problem != nil, "%s: %v", want.ID, got.Problem)
	}
	for _, p := range r.Check() {
		assert.True(t, p.NeedsHost || p.HookID == "", p.Message)
	}
}

func TestV1Settings(t *testing.T) {
	t.Parallel()
	r, read := openV1(t)
	off, err := r.Get(hookstest.Handle(t, r, hooks.Hook{Name: "off"}, hookstest.Crash()))
	require.NoError(t, err)
	assert.True(t, off.Disabled)
	assert.Equal(t, 7, off.Order)
	assert.NotContains(t, r.Redact("TICKET-12"), "12")

	for args, want := range map[string]hooks.Verdict{
		`{"line":"sudo ls"}`: hooks.VerdictDeny, `{"line":"git push"}`: hooks.VerdictAsk, `{"line":"ls"}`: hooks.VerdictAllow, `{"line":"pwd"}`: hooks.VerdictPass,
		`{"line":"pay 4111` + strings.Repeat(" 1111", 3) + `"}`: hooks.VerdictDeny, `{"line":"pay DE89 3704 0044 0532 0130 00"}`: hooks.VerdictAsk,
	} {
		hookstest.Call(t, r, "run", args).WantVerdict(want)
	}
	hookstest.Call(t, r, "run", `{"line":"mail ann@mail.org"}`).WantRan(`{"line":"mail [REDACTED]"}`)

	for _, session := range []string{"s2", "s3"} {
		for _, kind := range []hooks.Kind{hooks.KindAgent, hooks.KindPostRun} {
			_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: kind, Scope: hooks.Scope{SessionID: session}, Payload: map[string]any{"s": strings.Repeat("x ", 200)}})
			require.NoError(t, err)
		}
	}
	assert.Equal(t, 2, strings.Count(read("hooks_snapshots.jsonl"), `"cut":true`), "keep and max_bytes")
	assert.NotContains(t, read("hooks_audit.jsonl")+read("hooks_audit.jsonl.1"), `"run":0`, "rotate_bytes")
}

func TestV1RunLog(t *testing.T) {
	t.Parallel()
	r, read := openV1(t)
	var stored []json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(read("hooks_runs.json")), &stored))
	runs := r.Runs(hooks.RunFilter{})
	require.NotEmpty(t, stored)
	require.Len(t, runs, len(stored))
	for i, res := range runs {
		assertWhole(t, stored[i], res)
	}
}

func TestV1Records(t *testing.T) {
	t.Parallel()
	r, read := openV1(t)
	for id, stored := range map[string]string{
		hooks.BuiltinAudit:          read("hooks_audit.jsonl.1") + read("hooks_audit.jsonl"),
		hooks.BuiltinMemorySnapshot: read("hooks_snapshots.jsonl"),
		hooks.BuiltinWorkflowReplay: read("hooks_replays.jsonl"),
		hooks.BuiltinIndexStatus:    read("hooks_index.jsonl"),
	} {
		records, err := r.Records(id)
		require.NoError(t, err)
		lines := strings.Split(strings.TrimSpace(stored), "\n")
		require.Len(t, records, len(lines))
		for i, rec := range records {
			assertWhole(t, json.RawMessage(lines[i]), rec)
		}
	}
}

func TestV1Fixtures(t *testing.T) {
	t.Parallel()
	again := &agents.Recorder{Dir: t.TempDir()}
	r, read := openV1(t, hooks.WithRecorder(func(ctx context.Context, d hooks.Dispatched) { again.Record(ctx, d) }))
	dir := filepath.Dir(r.Path())
	for from, count := range map[string]int{"embedded": 7, "claude": 2} {
		paths, err := agents.Fixtures(filepath.Join(dir, "fixtures", from))
		require.NoError(t, err)
		require.Len(t, paths, count)
		for _, path := range paths {
			again.Dir = t.TempDir()
			got, err := agents.Replay(t.Context(), r, path)
			require.NoError(t, err)
			assert.Empty(t, got.Changes, path)
			if from != "embedded" {
				continue
			}
			// Recorded again, the event shows that each of its fields was read.
			var stored map[string]json.RawMessage
			require.NoError(t, json.Unmarshal([]byte(read(strings.TrimPrefix(path, dir))), &stored))
			delete(stored, "recorded_at")
			delete(stored, "outcome")
			event, err := json.Marshal(stored)
			require.NoError(t, err)
			recorded, err := agents.Fixtures(again.Dir)
			require.NoError(t, err)
			data, err := os.ReadFile(recorded[0])
			require.NoError(t, err)
			assertWhole(t, event, json.RawMessage(data))
		}
	}
}
