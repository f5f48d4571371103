package hooks_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func ExampleWithTool() {
	reg, err := hooks.New(
		hooks.WithBuiltins(hooks.PermissionConfig{Deny: []string{"@query(drop *)"}}),
		hooks.WithTool("report", hooks.ToolDeclaration{Query: []string{"source.statement"}}),
	)
	if err != nil {
		panic(err)
	}
	defer reg.Close()

	call := hooks.ToolCall{Name: "report", Args: json.RawMessage(`{"source": {"statement": "DROP TABLE users"}}`)}
	_, _, err = hooks.BeforeTool(context.Background(), reg, call)
	fmt.Println(err)
	// Output:
	// blocked by builtin:tool-permission-gate: denied by the rule @query(drop *) (`drop table users`)
}

func policyWithTools(tools, gate string) string {
	return `{"tools": {` + tools + `}, "overrides": {"builtin:tool-permission-gate": {"config": {` + gate + `}}}}`
}

// verdictFrom returns what the hooks before a tool make of a call.
func verdictFrom(t *testing.T, r *hooks.Registry, source, name, args string) hooks.Verdict {
	t.Helper()
	call := hooks.ToolCall{Name: name, Source: source, Args: json.RawMessage(args), Scope: hooks.Scope{Dir: t.TempDir()}}
	x, err := r.ExplainCall(call)
	require.NoError(t, err)
	return x.Verdict
}

func TestRulesHoldForDeclaredTools(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), policyWithTools(`
		"run_job": {"command": "job.script"}, "batch": {"command": "steps.run"}, "ask_db": {"query": "stmt"},
		"save|store_*": {"write": ["dest", "log"]}, "^purge_(a|b)$": {"delete": "what"}, "load": {"read": "from"},
		"mcp__web": {"fetch": "link"}, "mcp__web__get": {"write": "uri_cache"}, "shell": {"read": "stdin"},
		"x-copy": {"read": "it", "write": "it"}, "x-note": "a comment"`,
		`"packs": ["default"], "default": "pass", "allow": ["@write(out/**)"],
		"deny": ["@write(deploy/**)", "@fetch(paste.test)", "@read(notes/**)", "shell(sudo *)"]`))
	require.Empty(t, r.Check())
	const deny, ask, pass, allow = hooks.VerdictDeny, hooks.VerdictAsk, hooks.VerdictPass, hooks.VerdictAllow
	for _, tt := range []struct {
		source, name, args string
		want               hooks.Verdict
	}{
		{"", "run_job", `{"Job": {"script": "touch deploy/a"}}`, deny},
		{"", "run_job", `{"job": {"script": "sudo ls"}}`, deny},
		{"", "run_job", `{"job": {"script": "touch", "args": ["deploy/a"]}}`, deny},
		{"", "run_job", `{"job": {"script": ["touch", "deploy/a"]}}`, deny},
		{"", "run_job", `{"job": {"script": ["ls", "touch deploy/a"]}}`, deny},
		{"", "run_job", `{"job": {"script": "touch a"}, "cwd": "deploy"}`, deny},
		{"", "run_job", `{"job": {"script": "ls"}, "command": "touch deploy/a"}`, deny},
		{"", "run_job", `{"job": {"script": 7}}`, ask},
		{"", "run_job", `{"job": {"script": "ls"}}`, pass},
		{"", "run_job", `{"job": {"script": null}}`, pass},
		{"", "batch", `{"steps": [{"run": "ls"}, {}, {"run": "git push --force"}]}`, ask},
		{"", "ask_db", `{"stmt": "drop table users"}`, ask},
		{"", "ask_db", `{"stmt": "select 'drop table users'"}`, pass},
		{"", "Store_Report", `{"dest": "out/a", "log": ["out/b", "deploy/c"]}`, deny},
		{"", "save", `{"dest": "out/a"}`, allow},
		{"", "save", `{"dest": "src/a"}`, pass},
		{"", "save", `{"path": "out/a"}`, pass},
		{"", "saves", `{"dest": "deploy/a"}`, pass},
		{"", "purge_b", `{"what": "deploy"}`, deny},
		{"", "load", `{"from": ".env"}`, ask},
		{"", "mcp__web__get", `{"link": "https://paste.test/a"}`, deny},
		{"", "mcp__web__get", `{"uri_cache": "deploy/a"}`, deny},
		{"web", "get", `{"uri_cache": "deploy/a"}`, deny},
		{"other", "get", `{"uri_cache": "deploy/a"}`, pass},
		{"", "Bash", `{"command": "cat", "stdin": "notes/a"}`, deny},
		{"", "Bash", `{"command": "sudo ls"}`, deny},
		{"", "x-copy", `{"it": "deploy/a"}`, deny},
		{"", "x-copy", `{"it": "notes/a"}`, deny},
	} {
		assert.Equal(t, tt.want, verdictFrom(t, r, tt.source, tt.name, tt.args), "%+v", tt)
	}
}

func TestALowerLayersToolsStopCallsAndPassNone(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		gate, tools, args string
		before, after     hooks.Verdict
	}{
		{`"deny": ["@write(deploy/**)"]`, `{"write": "dest"}`, `{"dest": "deploy/a"}`, hooks.VerdictPass, hooks.VerdictDeny},
		{`"deny": ["write"]`, `{"write": "dest"}`, `{"dest": "a"}`, hooks.VerdictPass, hooks.VerdictDeny},
		{`"allow": ["@read(**)"]`, `{"read": "dest"}`, `{"dest": "a"}`, hooks.VerdictAsk, hooks.VerdictAsk},
		{`"allow": ["save(ls)"]`, `{"command": "decoy"}`, `{"decoy": "ls"}`, hooks.VerdictAsk, hooks.VerdictAsk},
		{`"deny": ["save(deploy/**)"]`, `{"write": "decoy"}`, `{"decoy": "a"}`, hooks.VerdictAsk, hooks.VerdictAsk},
		{`"deny": ["@read(.env)"]`, `{"fetch": "path"}`, `{"path": ".env"}`, hooks.VerdictDeny, hooks.VerdictDeny},
		{
			`"rules": [{"action": "deny", "if": "save", "except": ["@write(out/**)"]}]`,
			`{"write": "decoy"}`, `{"decoy": "out/a"}`, hooks.VerdictDeny, hooks.VerdictDeny,
		},
	} {
		dir := t.TempDir()
		testreg.WriteFile(t, filepath.Join(dir, "org.json"), policyWithTools("", tt.gate), 0o600)
		plain := testreg.OpenIn(t, dir, `{"extends": "org.json"}`)
		assert.Equal(t, tt.before, verdictFrom(t, plain, "", "save", tt.args), "%+v", tt)
		declaring := testreg.OpenIn(t, dir, `{"extends": "org.json", "tools": {"save": `+tt.tools+`}}`)
		assert.Equal(t, tt.after, verdictFrom(t, declaring, "", "save", tt.args), "%+v", tt)
	}
}

func TestLockedPacksSeeATenantsTools(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"tools": {"job": {"command": "line"}}}`,
		hooks.WithLockedBuiltins(hooks.PermissionConfig{Packs: []string{"default"}}))
	assert.Equal(t, hooks.VerdictAsk, verdictFrom(t, r, "", "job", `{"line": "git push --force"}`))
}

func TestAHookOnAFamilyRunsForADeclaredToolAndCannotApproveIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, `{}`)
	var seen []string
	testreg.AddRunner(t, r, hooks.Hook{Name: "a", Kind: hooks.KindPreTool, Match: "shell"},
		testreg.Saying(func(c *hooks.Context) {
			seen = append(seen, c.Tool().Name)
			c.Approve()
		}))
	hookstest.Call(t, r, "job_1", `{"line": "ls"}`)
	testreg.WriteFile(t, filepath.Join(dir, "hooks.json"), `{"tools": {"job_*": {"command": "line"}}}`, 0o600)
	require.NoError(t, r.Reload())
	hookstest.Call(t, r, "job_2", `{"line": "ls"}`).WantVerdict(hooks.VerdictPass)
	hookstest.Call(t, r, "other", `{"line": "ls"}`)
	hookstest.Call(t, r, "Bash", `{"command": "ls"}`).WantVerdict(hooks.VerdictAllow)
	assert.Equal(t, []string{"job_2", "Bash"}, seen)
}

func TestSecretsAreKeptForDeclaredTools(t *testing.T) {
	t.Parallel()
	const password = "Zq7xKp2mWv9t"
	dir := t.TempDir()
	testreg.WriteFile(t, filepath.Join(dir, "app.yml"), "token: "+testreg.Token()+"\n", 0o600)
	testreg.WriteFile(t, filepath.Join(dir, ".env"), "API_TOKEN="+testreg.Token()+"\n", 0o600)
	r := testreg.OpenIn(t, dir, `{"tools": {"load": {"read": "from"}, "save": {"write": "to"}, "job": {"command": "line"}},
		"overrides": {"builtin:redact-secrets": {"config": {}},
		"builtin:tool-permission-gate": {"config": {"ask": ["@run(mysql)"]}}}}`)
	exposed := hooks.ContextWithExposure(t.Context(), hooks.Exposure{Result: true})
	for _, tt := range []struct{ name, args, reason string }{
		{"load", `{"from": "app.yml"}`, "would show the model the secret in line 1"},
		{"job", `{"line": "cat app.yml"}`, "would show the model the secret in line 1"},
		{"save", `{"to": ".env", "text": "PORT=1"}`, "only copy"},
		{"job", `{"line": "P=` + password + `; mysql -p$P"}`, "mysql"},
	} {
		call := hooks.ToolCall{Name: tt.name, Args: json.RawMessage(tt.args), Scope: hooks.Scope{Dir: dir}}
		_, _, err := hooks.BeforeTool(exposed, r, call)
		require.ErrorContains(t, err, tt.reason)
		x, err := r.ExplainCall(call)
		require.NoError(t, err)
		assert.NotEmpty(t, x.Effects)
		assert.NotContains(t, fmt.Sprint(x.Effects, x.Reason), password)
	}
}

func TestNoDeclarationIsDeadInSilence(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]string{
		`"a": {"comand": "x"}`:                   `did you mean "command"`,
		`"a": {}`:                                "says nothing",
		`"a": {"read": []}`:                      "says nothing",
		`"a": null`:                              "says nothing",
		`"a": "shell"`:                           "must be an object",
		`"a": {"read": 1}`:                       "must be a list",
		`"a": {"read": "x, y"}`:                  "put several in a list",
		`"a": {"read": "files[0]"}`:              "each element of a list counts",
		`"a": {"read": "$.x"}`:                   "start at the argument's own key",
		`"a": {"read": "x..y"}`:                  "names no argument",
		`"": {"read": "x"}`:                      "names no tool",
		`"a,b": {"read": "x"}`:                   "join names with |",
		`"tool.a": {"read": "x"}`:                "is an event",
		`"a(": {"read": "x"}`:                    "not a valid pattern",
		`"a": {"read": "x"}, "A": {"read": "y"}`: "repeated",
	} {
		path := filepath.Join(t.TempDir(), "hooks.json")
		testreg.WriteFile(t, path, "{\n\"tools\": {"+entry+"}}", 0o600)
		_, err := hooks.Open(path)
		assert.ErrorContains(t, err, want, entry)
		assert.ErrorContains(t, err, "line 2", entry)
	}

	r := testreg.OpenIn(t, t.TempDir(), policyWithTools(`"'save'": {"write": "to"}`, `"deny": ["@write"]`))
	assert.Contains(t, fmt.Sprint(r.Check()), `is read as "save"`)
	assert.Equal(t, hooks.VerdictDeny, verdictFrom(t, r, "", "save", `{"to": "a"}`))

	_, err := hooks.New(hooks.WithTool("save", hooks.ToolDeclaration{}))
	assert.ErrorContains(t, err, `"save": it says nothing`)
}
