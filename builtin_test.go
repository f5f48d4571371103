package hooks_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func withConfig(t testing.TB, id, config string, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	return testreg.OpenIn(t, t.TempDir(), `{"overrides":{"`+id+`":{"config":`+config+`}}}`, opts...)
}

func TestBuiltinsAreListedAndInactive(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t)
	var listed []string
	for _, h := range r.List() {
		listed = append(listed, fmt.Sprint(h.ID, " ", h.Kind, " ", h.Order))
		assert.False(t, h.Removable || h.Executable)
		out, err := r.Dispatch(t.Context(), testreg.Event(h.Kind))
		require.NoError(t, err)
		assert.Empty(t, out.Results)
	}
	assert.ElementsMatch(t, []string{
		"builtin:redact-secrets pre_run 10", "builtin:tool-permission-gate pre_tool 10", "builtin:sensitive-data-guard pre_tool 20",
		"builtin:audit-agent-run post_run 10", "builtin:research-memory-snapshot agent 20",
		"builtin:workflow-replay-log post_workflow 10", "builtin:pipeline-index-status post_index 10",
	}, listed)
}

func TestABuiltinCanBeReplacedAndSwitchedOff(t *testing.T) {
	t.Parallel()
	r := withConfig(t, hooks.BuiltinPermissions, `{"default":"deny"}`)
	require.NoError(t, r.Bind(hooks.BuiltinPermissions, hookstest.Allow().Run))
	hookstest.Call(t, r, "t", `{}`).WantVerdict(hooks.VerdictAllow)

	r = testreg.OpenAgain(t, r)
	for _, want := range []hooks.Verdict{hooks.VerdictDeny, hooks.VerdictPass, hooks.VerdictDeny} {
		require.NoError(t, r.SetEnabled(hooks.BuiltinPermissions, want == hooks.VerdictDeny))
		hookstest.Call(t, r, "t", `{}`).WantVerdict(want)
	}
}

func TestABadConfigIsAProblem(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ id, config, cause string }{
		{hooks.BuiltinPermissions, `{"denny":[]}`, "deny"},
		{hooks.BuiltinPermissions, `{"deny":"shell"}`, "list"},
		{hooks.BuiltinPermissions, `{"deny":["shell("]}`, "shell("},
		{hooks.BuiltinPermissions, `{"default":"maybe"}`, "default"},
		{hooks.BuiltinPermissions, `{"default":"none","deny":[null]}`, "null"},
		{hooks.BuiltinPermissions, `true`, "object"},
		{hooks.BuiltinSensitiveData, `{"action":{"high":"hide"}}`, "action.high"},
		{hooks.BuiltinRedact, `{"patterns":["("]}`, "pattern 1"},
		{hooks.BuiltinAudit, `{"keep":1}`, "rotate_bytes"},
		{hooks.BuiltinIndexStatus, `{"keep":-1}`, "positive"},
	} {
		r := withConfig(t, tc.id, tc.config)
		info := testreg.Info(t, r, tc.id)
		assert.ErrorContains(t, info.Problem, tc.cause)
		_, err := r.Dispatch(t.Context(), testreg.Event(info.Kind))
		assert.Equal(t, info.Kind.Class() == hooks.ClassGate, errors.Is(err, hooks.ErrNoVerdict), tc.config)
	}
	for _, config := range []hooks.BuiltinConfig{nil, hooks.RecordConfig{ID: hooks.BuiltinRedact}, hooks.PermissionConfig{Deny: []string{"shell("}}} {
		_, err := hooks.New(hooks.WithBuiltins(config))
		assert.ErrorContains(t, err, "WithBuiltins")
	}
}

func TestRedactSecrets(t *testing.T) {
	t.Parallel()
	r := withConfig(t, hooks.BuiltinRedact, `{"patterns":["FILE-\\d+"]}`, hooks.WithSecretPatterns(regexp.MustCompile(`HOST-\d+`)))
	type login struct{ User, Password string }
	c := &hooks.Context{Kind: hooks.KindPreRun, Payload: map[string]any{
		"apiKey": "by-key", "max_tokens": 100, "login": &login{"ann", "in-a-struct"},
		"deep": []any{map[string]string{"text": "use " + testreg.Token() + ", FILE-123 or HOST-456"}},
	}}
	_, err := r.Dispatch(t.Context(), c)
	require.NoError(t, err)
	data, err := json.Marshal(c.Payload)
	require.NoError(t, err)
	assert.NotRegexp(t, "by-key|in-a-struct|FILE-123|HOST-456|"+testreg.Token(), string(data))
	assert.Contains(t, string(data), `"max_tokens":100`)
	assert.Contains(t, string(data), `"ann"`)
	assert.NotContains(t, r.Redact("FILE-123"), "123")
}

func TestToolPermissionGate(t *testing.T) {
	t.Parallel()
	r := withConfig(t, hooks.BuiltinPermissions, `{"deny":["read(.env)"],"ask":["shell(git push *)"],"allow":["shell(git *)","read","write"]}`,
		hooks.WithBuiltins(hooks.PermissionConfig{Deny: []string{"shell(git push --force *)"}}))
	own, err := json.Marshal(r.Path())
	require.NoError(t, err)
	for _, tc := range []struct {
		tool, args string
		want       hooks.Verdict
		reason     string
	}{
		{"shell", `{"command":"git status"}`, hooks.VerdictAllow, ""},
		{"Bash", `{"cmd":"git push origin"}`, hooks.VerdictAsk, "shell(git push *)"},
		{"shell", `{"command":"ls && git push --force"}`, hooks.VerdictDeny, "shell(git push --force *)"},
		{"shell", `{"command":"git status; make"}`, hooks.VerdictAsk, ""},
		{"read_file", `{"path":"src/../.env"}`, hooks.VerdictDeny, "read(.env)"},
		{"write", `{"path":"notes.txt"}`, hooks.VerdictAllow, ""},
		{"write", `{"path":` + string(own) + `}`, hooks.VerdictAsk, "hooks.json"},
		{"other", `{}`, hooks.VerdictAsk, ""},
	} {
		assert.Contains(t, hookstest.Call(t, r, tc.tool, tc.args).WantVerdict(tc.want).Reason, tc.reason)
	}
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(`{"command":"git push --force"}`))
	hookstest.Call(t, r, "shell", `{"command":"git status"}`).WantVerdict(hooks.VerdictDeny)

	for config, want := range map[string]hooks.Verdict{
		`{}`: hooks.VerdictPass, `{"deny":["x"]}`: hooks.VerdictPass, `{"allow":[]}`: hooks.VerdictAsk,
		`{"allow":["x"],"default":"pass"}`: hooks.VerdictPass, `{"default":"allow"}`: hooks.VerdictAllow,
	} {
		hookstest.Call(t, withConfig(t, hooks.BuiltinPermissions, config), "other", `{}`).WantVerdict(want)
	}
}

func TestSensitiveDataGuard(t *testing.T) {
	t.Parallel()
	card := "4539 5787 " + "6362 1486"
	args := `{"n":12345678901234567890,"text":"card ` + card + `","to":"ann@mail.org"}`
	for action, want := range map[hooks.DataAction]hooks.Verdict{
		"": hooks.VerdictPass, hooks.DataRedact: hooks.VerdictPass, hooks.DataAsk: hooks.VerdictAsk, hooks.DataDeny: hooks.VerdictDeny,
	} {
		r := testreg.InMemory(t, hooks.WithBuiltins(hooks.SensitiveDataConfig{Action: hooks.DataActions{High: action}}))
		tr := hookstest.Call(t, r, "send", args).WantVerdict(want)
		said := fmt.Sprint(tr.Outcome, tr.Err)
		assert.Contains(t, said, "(high)")
		assert.Contains(t, said, "(low)")
		assert.NotRegexp(t, card+"|ann@", said)
		if tr.Ran {
			assert.Equal(t, action == "", strings.Contains(tr.Args, card))
			assert.Regexp(t, "12345678901234567890.*ann@mail.org", tr.Args)
		}
		assert.Empty(t, hookstest.Call(t, r, "send", `{"text":"hello"}`).WantRan(`{"text":"hello"}`).Notes)
	}
}

// recorded dispatches the events, in memory and on disk, and checks what the
// built-in saved of them.
func recorded(t *testing.T, config hooks.RecordConfig, events []hooks.Context, check func([]hooks.Record)) {
	onDisk := hookstest.NewRegistry(t, hooks.WithBuiltins(config))
	for _, r := range []*hooks.Registry{testreg.InMemory(t, hooks.WithBuiltins(config)), onDisk} {
		for _, c := range events {
			out, err := r.Dispatch(t.Context(), &c)
			require.NoError(t, err)
			require.Equal(t, []hooks.Status{hooks.StatusOK}, testreg.Statuses(out.Results), out.Results[0].Detail)
		}
		if r == onDisk {
			r = testreg.OpenAgain(t, r)
		}
		records, err := r.Records(config.ID)
		require.NoError(t, err)
		check(records)
	}
	dir := filepath.Dir(onDisk.Path())
	require.NoError(t, onDisk.Close())
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, file := range files {
		assert.Regexp(t, `^\.?hooks_[a-z]+\.json`, file.Name())
		assert.NotContains(t, testreg.ReadFile(t, filepath.Join(dir, file.Name())), testreg.Token())
	}
	assert.NoFileExists(t, filepath.Join(dir, "..", "escape"))
}

func TestAuditAgentRun(t *testing.T) {
	t.Parallel()
	var events []hooks.Context
	for i := range 40 {
		events = append(events, hooks.Context{Kind: hooks.KindPostRun, Scope: hooks.Scope{AgentID: fmt.Sprint(i)}, Payload: map[string]any{"log": "a\n" + testreg.Token()}})
	}
	recorded(t, hooks.RecordConfig{ID: hooks.BuiltinAudit}, events, func(records []hooks.Record) { assert.Len(t, records, 40) })
	recorded(t, hooks.RecordConfig{ID: hooks.BuiltinAudit, RotateBytes: 1000}, events, func(records []hooks.Record) {
		require.NotEmpty(t, records)
		assert.Less(t, len(records), 20)
		for i, rec := range records {
			assert.Equal(t, fmt.Sprint(40-len(records)+i), rec.AgentID)
		}
	})
}

func TestResearchMemorySnapshot(t *testing.T) {
	t.Parallel()
	event := func(session, notes string) hooks.Context {
		return hooks.Context{Kind: hooks.KindAgent, Scope: hooks.Scope{SessionID: session}, Payload: map[string]any{"notes": notes}}
	}
	events := []hooks.Context{event("oldest", ""), event("a", "old"), event("../escape", testreg.Token()+strings.Repeat(" x", 5000)), event("a", "new")}
	recorded(t, hooks.RecordConfig{ID: hooks.BuiltinMemorySnapshot, MaxBytes: 500, Keep: 2}, events, func(records []hooks.Record) {
		require.Len(t, records, 2)
		assert.Equal(t, "../escape", records[0].Key)
		assert.True(t, records[0].Cut)
		assert.LessOrEqual(t, len(records[0].Payload), 500)
		assert.JSONEq(t, `{"notes":"new"}`, string(records[1].Payload))
	})
}

func TestWorkflowReplayLog(t *testing.T) {
	t.Parallel()
	event := func(status string) hooks.Context {
		return hooks.Context{Kind: hooks.KindPostWorkflow, Payload: map[string]any{"workflow_id": 7, "status": status, "steps": []string{"fetch", "sum"}}}
	}
	recorded(t, hooks.RecordConfig{ID: hooks.BuiltinWorkflowReplay}, []hooks.Context{event("failed"), event("ok")}, func(records []hooks.Record) {
		require.Len(t, records, 2)
		assert.Equal(t, "7", records[0].Key)
		assert.Contains(t, string(records[0].Payload), "failed")
		assert.Equal(t, []json.RawMessage{[]byte(`"fetch"`), []byte(`"sum"`)}, records[1].Steps())
	})
}

func TestPipelineIndexStatus(t *testing.T) {
	t.Parallel()
	event := func(stage string, done int) hooks.Context {
		return hooks.Context{Kind: "pipeline", Event: stage, Payload: map[string]any{"done": done}}
	}
	recorded(t, hooks.RecordConfig{ID: hooks.BuiltinIndexStatus}, []hooks.Context{event("chunk", 1), event("embed", 2), event("chunk", 3)}, func(records []hooks.Record) {
		var states []string
		for _, rec := range records {
			states = append(states, rec.Key+string(rec.Payload))
		}
		assert.Equal(t, []string{`embed{"done":2}`, `chunk{"done":3}`}, states)
	})
}

func TestRecordsSurviveADamagedLine(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t, hooks.WithBuiltins())
	testreg.WriteFile(t, filepath.Join(filepath.Dir(r.Path()), "hooks_audit.jsonl"), `{"version":1,"ti`, 0o600)
	_, err := r.Dispatch(t.Context(), testreg.Event(hooks.KindPostRun))
	require.NoError(t, err)
	records, err := r.Records(hooks.BuiltinAudit)
	assert.ErrorContains(t, err, "record 1 is damaged")
	assert.Len(t, records, 1)
	_, err = r.Records(hooks.BuiltinRedact)
	assert.ErrorIs(t, err, hooks.ErrNotFound)
}

func TestRedactResults(t *testing.T) {
	t.Parallel()
	r, secret := testreg.InMemory(t), "it is "+testreg.Token()
	_, err := r.Handle(hooks.RedactResults())
	require.NoError(t, err)
	masked := r.Redact(secret)
	require.NotContains(t, masked, testreg.Token())
	type page struct {
		Body string `json:"body"`
		Size int64
	}
	wantMasked(t, r, "clean", "clean")
	wantMasked(t, r, secret, masked)
	wantMasked(t, r, []byte(secret), []byte(masked))
	wantMasked(t, r, []string{secret}, []string{masked})
	wantMasked(t, r, json.RawMessage(`{"a":"`+secret+`"}`), json.RawMessage(`{"a":"`+masked+`"}`))
	wantMasked(t, r, &page{secret, 1<<62 + 1}, &page{masked, 1<<62 + 1})
	wantMasked[any](t, r, map[string]any{"a": secret}, map[string]any{"a": masked})
	wantMasked[any](t, r, nil, nil)

	res, err := returning(t, r, "partial", errors.New(secret))
	assert.ErrorIs(t, err, hooks.ErrWithheld)
	assert.NotContains(t, fmt.Sprint(res, err), testreg.Token())

	cycle := map[string]any{"a": secret}
	cycle["self"] = cycle
	unmaskable, err := returning(t, r, cycle, nil)
	assert.ErrorIs(t, err, hooks.ErrWithheld)
	assert.True(t, unmaskable.Value == nil)
}

func wantMasked[T any](t *testing.T, r *hooks.Registry, value, want T) {
	t.Helper()
	res, err := returning(t, r, value, nil)
	require.NoError(t, err)
	assert.Equal(t, want, res.Value)
}

func TestRotateBytesTakesLargeSizes(t *testing.T) {
	t.Parallel()
	r := withConfig(t, hooks.BuiltinAudit, `{"rotate_bytes":4294967296}`)
	if strconv.IntSize == 32 {
		assert.ErrorContains(t, testreg.Info(t, r, hooks.BuiltinAudit).Problem, "smaller")
		return
	}
	for range 3 {
		_, err := r.Dispatch(t.Context(), testreg.Event(hooks.KindPostRun))
		require.NoError(t, err)
	}
	records, err := r.Records(hooks.BuiltinAudit)
	require.NoError(t, err)
	assert.Len(t, records, 3)
}

func TestWhatIsTooLargeToMaskIsRefused(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t, hooks.WithBuiltins(hooks.RedactConfig{UserPrompt: true}, hooks.SensitiveDataConfig{PreModel: true}))
	_, err := r.Handle(hooks.RedactResults())
	require.NoError(t, err)
	large := strings.Repeat(" ", 16<<20+1)

	for _, kind := range []hooks.Kind{hooks.KindPreRun, hooks.KindUserPrompt, hooks.KindPreModel} {
		_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: kind, Payload: map[string]any{"prompt": large}})
		assert.ErrorIs(t, err, hooks.ErrNoVerdict, kind)
		assert.ErrorContains(t, err, "larger than 16 MiB")
	}
	assert.Contains(t, hookstest.Call(t, r, "write", `{"text":"`+large+`"}`).WantVerdict(hooks.VerdictNone).Reason, "larger than 16 MiB")
	for result, toolErr := range map[string]error{large: nil, "partial": errors.New(large)} {
		res, err := returning(t, r, result, toolErr)
		assert.ErrorIs(t, err, hooks.ErrWithheld)
		assert.Contains(t, res.Outcome.Reply(res.Value, err), "larger than 16 MiB")
		assert.Zero(t, len(res.Value))
	}
}

func TestBuiltinsCoverPromptsWhenAsked(t *testing.T) {
	t.Parallel()
	secret := "use " + testreg.Token()
	for id, tc := range map[string]struct {
		file string
		host hooks.BuiltinConfig
	}{
		hooks.BuiltinRedact: {`{"user_prompt":true,"pre_model":true}`, hooks.RedactConfig{UserPrompt: true, PreModel: true}},
		hooks.BuiltinSensitiveData: {
			`{"user_prompt":true,"pre_model":true,"action":{"high":"redact"}}`,
			hooks.SensitiveDataConfig{UserPrompt: true, PreModel: true, Action: hooks.DataActions{High: hooks.DataRedact}},
		},
	} {
		off := `{"overrides":{"` + id + `":{"enabled":false,"config":{"user_prompt":false}}}}`
		above := withConfig(t, id, tc.file)
		for source, r := range map[string]*hooks.Registry{
			"file":   above,
			"host":   testreg.InMemory(t, hooks.WithBuiltins(tc.host)),
			"locked": testreg.OpenIn(t, t.TempDir(), off, hooks.WithLockedBuiltins(tc.host)),
			"layer":  testreg.OpenIn(t, t.TempDir(), off, hooks.WithLayer("org", hooks.FileStore(above.Path()))),
			"not":    withConfig(t, id, `{"user_prompt":false}`, hooks.WithBuiltins()),
		} {
			want := "use [REDACTED]"
			if source == "not" {
				want = secret
			}
			for _, kind := range []hooks.Kind{hooks.KindUserPrompt, hooks.KindPreModel} {
				payload := map[string]any{"prompt": secret, "turn": 3}
				c := &hooks.Context{Kind: kind, Payload: payload}
				_, err := r.Dispatch(t.Context(), c)
				require.NoError(t, err)
				assert.Equal(t, map[string]any{"prompt": want, "turn": 3}, c.Payload, "%s %s %s", id, source, kind)
				assert.Equal(t, secret, payload["prompt"], "the caller's own map")
			}
		}

		assert.ErrorContains(t, above.SetEnabled(id+"/user_prompt", false), "follows "+id)
		require.NoError(t, above.SetEnabled(id, false))
		assert.True(t, testreg.Info(t, above, id+"/user_prompt").Disabled)
	}
}

func TestTheGuardJudgesPromptsAndMessages(t *testing.T) {
	t.Parallel()
	r := withConfig(t, hooks.BuiltinSensitiveData, `{"user_prompt":true,"pre_model":true,"action":{"high":"deny","medium":"ask","low":"redact"}}`)
	type message struct{ Role, Text string }
	for _, tc := range []struct {
		kind          hooks.Kind
		payload, want map[string]any
		err           string
	}{
		{kind: hooks.KindUserPrompt, payload: map[string]any{"prompt": testreg.Token()}, err: "the prompt holds sensitive data: credential (high)"},
		{kind: hooks.KindUserPrompt, payload: map[string]any{"text": testreg.Token()}, err: "the payload holds sensitive data: credential (high)"},
		{kind: hooks.KindUserPrompt, payload: map[string]any{"prompt": "pay DE89370400440532013000"}, err: "IBAN (medium)"},
		{kind: hooks.KindPreModel, payload: map[string]any{"f": func() {}}, err: "the payload cannot be judged"},
		{
			kind:    hooks.KindUserPrompt,
			payload: map[string]any{"prompt": "ask bob@example.com", "user_email": "ann@example.com"},
			want:    map[string]any{"prompt": "ask [REDACTED]", "user_email": "ann@example.com"},
		},
		{
			kind:    hooks.KindPreModel,
			payload: map[string]any{"messages": []message{{"user", "ask bob@example.com"}}},
			want:    map[string]any{"messages": []message{{"user", "ask [REDACTED]"}}},
		},
	} {
		c := &hooks.Context{Kind: tc.kind, Payload: tc.payload}
		if _, err := r.Dispatch(t.Context(), c); tc.err != "" {
			assert.ErrorIs(t, err, hooks.ErrBlocked)
			assert.ErrorContains(t, err, tc.err)
		} else if assert.NoError(t, err) {
			assert.Equal(t, tc.want, c.Payload)
		}
	}
	for _, config := range []string{`{"user_prompt":"yes"}`, `{"user_prompt":true,"post_model":true}`} {
		_, err := withConfig(t, hooks.BuiltinSensitiveData, config).Dispatch(t.Context(), testreg.Event(hooks.KindUserPrompt))
		assert.ErrorIs(t, err, hooks.ErrNoVerdict, config)
	}
}
