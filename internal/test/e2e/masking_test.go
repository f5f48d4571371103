package e2e

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

// releasedStarter is what "hooks init" wrote at 03a6112, less its comments.
const releasedStarter = `{"version":1,"custom":[],"overrides":{
	"builtin:tool-permission-gate":{"config":{"packs":["default"],"deny":[],"ask":[]}},
	"builtin:sensitive-data-guard":{"config":{"action":{"high":"ask"}}}}}`

const dbPassword = "Zq7vXk29LmPa4"

// shown returns what the model is given of a result, for a call in dir.
func shown(t *testing.T, r *hooks.Registry, dir, result string, toolErr error) string {
	t.Helper()
	call := hooks.ToolCall{Name: "shell", Args: []byte(commandArgs("./run")), Scope: hooks.Scope{Dir: dir, Project: dir}}
	res, err := hooks.AfterTool(t.Context(), r, call, result, toolErr)
	return res.Outcome.Reply(res.Value, err)
}

func TestWhereResultsAreMasked(t *testing.T) {
	t.Parallel()
	redact := func(override string) string {
		return `{"overrides":{"builtin:tool-permission-gate":{"config":{"packs":["default"]}},"builtin:redact-secrets":` + override + `}}`
	}
	floor := hooks.WithLayer("floor", newFaultyStore(t, releasedStarter))
	for name, tc := range map[string]struct {
		policy string
		opt    hooks.Option
		masked bool
	}{
		"the released starter": {policy: releasedStarter, masked: true},
		"the built-in alone":   {policy: `{"overrides":{"builtin:redact-secrets":{"config":{}}}}`, masked: true},
		"WithBuiltins":         {policy: `{}`, opt: hooks.WithBuiltins(), masked: true},
		"the pack, in Go":      {policy: `{}`, opt: hooks.WithBuiltins(hooks.PermissionConfig{Packs: []string{"secrets"}}), masked: true},
		"no policy":            {policy: `{}`},
		"another pack":         {policy: `{` + gateConfig(`{"packs":["git"]}`) + `}`},
		"switched off":         {policy: redact(`{"config":{"results":false}}`)},
		"disabled":             {policy: redact(`{"enabled":false}`)},
		"switched off in Go":   {policy: releasedStarter, opt: hooks.WithBuiltins(hooks.RedactConfig{Results: new(false)})},
		"switched off below":   {policy: redact(`{"config":{"results":false}}`), opt: floor, masked: true},
		"disabled below what's locked": {
			policy: redact(`{"enabled":false}`), opt: hooks.WithLockedBuiltins(hooks.PermissionConfig{Packs: []string{"default"}}), masked: true,
		},
	} {
		dir := t.TempDir()
		r := testreg.OpenIn(t, dir, tc.policy, tc.opt)
		want := "DB_PASSWORD=" + dbPassword
		if tc.masked {
			want = "DB_PASSWORD=[REDACTED]"
		}
		assert.Equal(t, want, shown(t, r, dir, "DB_PASSWORD="+dbPassword, nil), name)
		assert.Empty(t, r.Check(), name)
	}
}

func TestTheValuesOfAProjectsSecretsAreMaskedWithoutTheirNames(t *testing.T) {
	t.Setenv("PAYMENT_TOKEN", "Vb81nQw0Lr5Tz")
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, `{"audit":{},`+releasedStarter[1:], hooks.WithSecretEnv([]string{"MAIL_PASSWORD=Hj44kkPo91"}))
	assert.Equal(t, "as "+dbPassword, shown(t, r, dir, "as "+dbPassword, nil), "nothing marks it yet")

	for name, content := range map[string]string{
		".env": "PORT=5432\r\nDB_HOST=db.internal.example\r\nexport DB_PASSWORD='" + dbPassword + "' # live\r\nthis line is broken\r\n" +
			"POSTGRES_PASSWORD=postgres\r\nDB_NAME=shopfront\r\nADMIN_PASSWORD=shopfront\r\nSIGNING=9fK2xQ7mZp4Lw8Rt1Vb6Nc3Y\r\n",
		"apps/api/.env.local": "\ufeffCACHE_URL=redis://app:Mm3$Ux90aaK@cache:6379\n",
		".env.example":        "API_SECRET=your-own-Value77\n",
	} {
		testreg.WriteFile(t, filepath.Join(dir, name), content, 0o600)
	}
	for _, secret := range []string{dbPassword, "9fK2xQ7mZp4Lw8Rt1Vb6Nc3Y", "Mm3$Ux90aaK", "Vb81nQw0Lr5Tz", "Hj44kkPo91"} {
		assert.Equal(t, "signed in as [REDACTED].", shown(t, r, dir, "signed in as "+secret+".", nil))
		assert.NotContains(t, shown(t, r, dir, "", errors.New("cannot use "+secret)), secret)
		hookstest.CallWith(t, r, hooks.ToolCall{Name: "note", Args: []byte(`{"text":"` + secret + `"}`), Scope: hooks.Scope{Dir: dir}}, "", nil)
		assert.NotContains(t, testreg.ReadFile(t, filepath.Join(dir, "hooks_calls.jsonl")), secret)
	}
	const plain = "postgres on db.internal.example:5432 has shopfront; see your-own-Value77\nPOSTGRES_PASSWORD: postgres\nSECRET_KEY=change-me"
	assert.Equal(t, plain, shown(t, r, dir, plain, nil))
}

func TestTheMaskIsNeverWrittenOverASecret(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, releasedStarter)
	for name, content := range map[string]string{
		"config.yml":   "port: 80\npassword: " + dbPassword + "\n",
		"pin.json":     `{"port": 80, "password": 839201}`,
		"notes.md":     "Secrets are shown as [REDACTED].\n",
		"mask_test.go": "// It prints [REDACTED].\nconst password = \"" + dbPassword + "\"\n",
	} {
		testreg.WriteFile(t, filepath.Join(dir, name), content, 0o600)
	}
	seen := func(name string) string { return shown(t, r, dir, testreg.ReadFile(t, filepath.Join(dir, name)), nil) }
	for _, tc := range []struct {
		tool   string
		args   object
		denied bool
	}{
		{"Write", object{"file_path": "config.yml", "content": seen("config.yml") + "debug: true\n"}, true},
		{"Write", object{"file_path": "config.yml", "content": `{"pw": "[REDACTED]"}`}, true},
		{"Write", object{"file_path": "pin.json", "content": seen("pin.json")}, true},
		{"Write", object{"file_path": "mask_test.go", "content": seen("mask_test.go")}, true},
		{"Edit", object{"file_path": "config.yml", "old_string": "password: [REDACTED]", "new_string": "pass: [REDACTED]"}, true},
		{"apply_patch", object{"input": "*** Begin Patch\n*** Update File: config.yml\n@@\n+password: [REDACTED]\n*** End Patch"}, true},
		{"Bash", object{"command": "cat > config.yml <<'END'\n" + seen("config.yml") + "END"}, true},
		{"Bash", object{"command": `sed -i 's/password:.*/password: \[REDACTED\]/' config.yml`}, true},
		{"mcp__disk__save", object{"path": "config.yml", "text": seen("config.yml")}, true},
		{"Edit", object{"file_path": "config.yml", "old_string": "port: 80", "new_string": "port: 81"}, false},
		{"Edit", object{"file_path": "mask_test.go", "old_string": "prints [REDACTED]", "new_string": "shows [REDACTED]"}, false},
		{"Write", object{"file_path": "notes.md", "content": "password: [REDACTED]"}, false},
		{"Write", object{"file_path": "new.yml", "content": seen("config.yml")}, false},
		{"Bash", object{"command": "grep -c REDACTED config.yml"}, false},
	} {
		args, err := json.Marshal(tc.args)
		require.NoError(t, err)
		tr := hookstest.CallWith(t, r, hooks.ToolCall{Name: tc.tool, Args: args, Scope: hooks.Scope{Dir: dir}}, "", nil)
		if tc.denied {
			tr.WantVerdict(hooks.VerdictDeny).WantBlocked("Edit only the lines around the secret")
		} else {
			tr.WantVerdict(hooks.VerdictPass)
		}
	}
}

func TestWithBuiltinsGivesWhatInitGives(t *testing.T) {
	t.Parallel()
	starter := testreg.ReadFile(t, "../../../cmd/hooks/starter.json")
	inMemory := testreg.InMemory(t, hooks.WithBuiltins())
	assert.False(t, inMemory.Policy().Audit, "it has no directory")
	assert.Empty(t, inMemory.Check())
	withFile := []*hooks.Registry{testreg.OpenIn(t, t.TempDir(), starter), testreg.OpenIn(t, t.TempDir(), `{}`, hooks.WithBuiltins())}
	for _, r := range append(withFile, inMemory) {
		callShell(t, r, "rm -rf ~").WantVerdict(hooks.VerdictDeny)
		keptKey(t, callShell(t, r, "git push --force"))
		keptKey(t, hookstest.Call(t, r, "post", `{"text":"`+testreg.Token()+`"}`))
		assert.Equal(t, "[REDACTED]", shown(t, r, t.TempDir(), testreg.Token(), nil))
	}
	for _, r := range withFile {
		assert.Len(t, audited(t, r, hooks.AuditFilter{}), 3)
	}
}
