package e2e

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestTheGuardAsksOnlyAboutARealValueThatACallAdds(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, releasedStarter)
	write := func(content string) object { return object{"file_path": "a.txt", "content": content} }
	patch := func(lines string) object {
		return object{"input": "*** Begin Patch\n*** Update File: a.txt\n@@\n" + lines + "\n*** End Patch"}
	}
	const leaky, safe = `password = "` + dbPassword + `"`, `password = os.Getenv("DB_PASSWORD")`
	for _, tc := range []struct {
		tool  string
		args  object
		field string // that is asked about
	}{
		{"Bash", object{"command": "MYSQL_PWD=root mysql -u root -proot; export API_KEY=test-key-123"}, ""},
		{"Write", write("DB=postgres://postgres:postgres@localhost/app\nSECRET_KEY=changeme\nADMIN_PASSWORD=password123"), ""},
		{"Write", write("4111 1111 1111 1111, 5555555555554444, 5105105105105100, 4000000000009995, 378282246310005, 123-45-6789"), ""},
		{"Write", write("aws_access_key_id = AKIA" + "IOSFODNN7EXAMPLE"), ""},
		{"Edit", object{"file_path": "a.txt", "old_string": leaky, "new_string": safe}, ""},
		{"MultiEdit", object{"file_path": "a.txt", "edits": []object{{"old_string": leaky, "new_string": safe}}}, ""},
		{"apply_patch", patch("-" + leaky + "\n+" + safe), ""},

		{"Write", write("DB=postgres://postgres:" + dbPassword + "@localhost/app"), "content"},
		{"Write", write("ADMIN_PASSWORD=admin2031"), "content"},
		{"Write", write("4242424242424242 and 4539 5787 6362 1486"), "content"},
		{"Edit", object{"file_path": "a.txt", "old_string": safe, "new_string": leaky}, "new_string"},
		{"apply_patch", patch("-" + safe + "\n+" + leaky), "input"},
		{"post", object{"old_string": leaky}, "old_string"},
	} {
		args, err := json.Marshal(tc.args)
		require.NoError(t, err)
		call := hooks.ToolCall{Name: tc.tool, Args: args, Scope: hooks.Scope{Dir: dir}}
		tr := hookstest.CallWith(t, r, call, "", nil)
		if tc.field == "" {
			tr.WantVerdict(hooks.VerdictPass)
		} else {
			tr.WantVerdict(hooks.VerdictAsk).WantBlocked(`in "` + tc.field + `". Leave the value out`)
		}
		x, err := r.ExplainCall(call)
		require.NoError(t, err)
		assert.Equal(t, tr.Verdict(), x.Verdict, string(args))
	}
}

func TestMaskingForTheModelLeavesAToolsArgumentsAlone(t *testing.T) {
	t.Parallel()
	const args = `{"to":"kim@customer.example"}`
	config := hooks.SensitiveDataConfig{Action: hooks.DataActions{Low: hooks.DataRedact, High: hooks.DataRedact}, PreModel: true}
	r := testreg.InMemory(t, hooks.WithBuiltins(config))
	hookstest.Call(t, r, "send_email", args).WantRan(args)
	hookstest.Call(t, r, "send_email", `{"text":"`+testreg.Token()+`"}`).WantVerdict(hooks.VerdictAsk)
	event := &hooks.Context{Kind: hooks.KindPreModel, Payload: object{"text": "write to kim@customer.example"}}
	_, err := r.Dispatch(t.Context(), event)
	require.NoError(t, err)
	assert.Equal(t, "write to [REDACTED]", event.Payload["text"])

	config.MaskArgs = true
	hookstest.Call(t, testreg.InMemory(t, hooks.WithBuiltins(config)), "send_email", args).WantRan(`{"to":"[REDACTED]"}`)
}

func TestAFileIsExplainedWithoutASlash(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testreg.WriteFile(t, filepath.Join(dir, "src", "a.txt"), "", 0o600)
	call := hooks.ToolCall{Name: "shell", Args: []byte(commandArgs("rm -r src/a.txt src")), Scope: hooks.Scope{Dir: dir}}
	x, err := testreg.InMemory(t).ExplainCall(call)
	require.NoError(t, err)
	require.Len(t, x.Effects, 3)
	assert.Regexp(t, `/src/a\.txt$`, x.Effects[1].Target)
	assert.Regexp(t, `/src/$`, x.Effects[2].Target)
}

func TestTheTrailSaysWhereRotationHasLeftItsStart(t *testing.T) {
	t.Parallel()
	var clock hookstest.Clock
	r := testreg.OpenIn(t, t.TempDir(), `{"audit":{"rotate_bytes":2000,"keep":1}}`, hooks.WithClock(clock.Now))
	for i := range 30 {
		callShell(t, r, "ls")
		calls := audited(t, r, hooks.AuditFilter{})
		start, err := r.AuditStart()
		require.NoError(t, err)
		if len(calls) == i+1 {
			assert.Zero(t, start)
		} else {
			assert.Equal(t, calls[0].Time, start)
		}
		clock.Advance(time.Minute)
	}
	assert.Less(t, len(audited(t, r, hooks.AuditFilter{})), 30)
}
