package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/testreg"
)

const onlyMasking = `{"overrides":{"builtin:redact-secrets":{"config":{}}}}`

// projectWithSecrets returns the directory of a new project.
func projectWithSecrets(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	body := strings.Repeat("MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n", 3)
	for name, content := range map[string]string{
		".env":            "PORT=5432\nDB_PASSWORD=" + dbPassword + "\n",
		"conf/app.yml":    "# TODO: tidy\nport: 80\nhost: db\nupstream: " + dbPassword + "\nretries: 3\n",
		"conf/tls.txt":    "-----BEGIN PRIVATE" + " KEY-----\n" + body + "-----END PRIVATE KEY-----\n",
		"src/main.js":     "// TODO: more\nconst password = process.env.DB_PASSWORD\n",
		"src/compose.yml": "POSTGRES_PASSWORD: postgres\n",
	} {
		testreg.WriteFile(t, filepath.Join(dir, name), content, 0o600)
	}
	return dir
}

// askUnder returns the reason of the ask about a call, or "" if it passes.
func askUnder(t *testing.T, e hooks.Exposure, r *hooks.Registry, dir, tool, args string) string {
	t.Helper()
	call := hooks.ToolCall{Name: tool, Args: json.RawMessage(args), Scope: hooks.Scope{Dir: dir}}
	_, _, err := hooks.BeforeTool(hooks.ContextWithExposure(t.Context(), e), r, call)
	if err == nil {
		return ""
	}
	require.ErrorIs(t, err, hooks.ErrNeedsApproval, args)
	assert.NotContains(t, err.Error(), dbPassword)
	return err.Error()
}

func TestACommandAsksOnlyIfItWouldShowASecretThatCannotBeHidden(t *testing.T) {
	t.Parallel()
	dir := projectWithSecrets(t)
	r := testreg.OpenIn(t, t.TempDir(), onlyMasking, hooks.WithSecretEnv([]string{"MAILER=Hj4", "MAIL_PASSWORD=Hj44kkPo91"}))
	in := func(line int, name string) string {
		return fmt.Sprintf("line %d of %s", line, filepath.Join(dir, name))
	}
	for where, commands := range map[string][]string{
		in(4, "conf/app.yml"): {
			"cat conf/app.yml", "cd conf && cat app.yml", "cat conf/*.yml", "cat < conf/app.yml", "cat conf/app.yml 2>/dev/null",
			"head conf/app.yml", "tail -2 conf/app.yml", "tail -n +4 conf/app.yml", "sed -n 3,4p conf/app.yml",
			"awk '{print $2}' conf/app.yml", "cat conf/app.yml | sort | head -1", "cat conf/app.yml | tee copy",
			`echo "$(cat conf/app.yml)"`, "sh -c 'cat conf/app.yml'", "sudo cat conf/app.yml", "cat conf/app.yml >&2",
			"grep -r upstream .", "grep -r upstream", "rg -i UPSTREAM", "git grep upstream", `grep -r 'nope\|upstream' conf`,
			"grep -rE 'nope|upstream' .", "grep -A1 host conf/app.yml", "grep -v port conf/app.yml", "grep -r -e nope -e upstream",
			"grep -r upstream . | grep conf/", "grep -o 'upstream.*' conf/app.yml", `grep "$x" conf/app.yml`,
			"find . -name '*.yml' | xargs grep upstream", "find conf -name '*.yml' -exec cat {} +",
		},
		in(2, ".env"): {
			"grep -rn PASSWORD .", "rg --hidden DB_PASS", "source .env && echo $DB_PASSWORD", ". ./.env; env | grep ^DB_PASSWORD=",
		},
		in(2, "conf/tls.txt"):        {"sed -n 2p conf/tls.txt"},
		"the variable MAIL_PASSWORD": {"env", "printenv", "set", "export -p", "env | grep MAIL", "printenv MAIL_PASSWORD", `echo "$MAIL_PASSWORD"`},
		"": {
			"grep -r TODO .", "source .env && npm start", "grep -c PORT .env", "grep PORT .env", "grep -rl PASSWORD .",
			"grep -rq upstream .", "grep -ri password src", "rg DB_PASS", "grep -r upstream --include='*.js' .",
			"grep -r upstream --exclude-dir=conf .", "rg upstream -g '!*.yml'", "grep -r 'nope|upstream' .", "grep -rw upstrea .",
			"grep -o upstream conf/app.yml", "grep -r upstream . | wc -l", "grep -v upstream conf/app.yml", "cut -d= -f1 .env",
			"head -3 conf/app.yml", "tail -n 1 conf/app.yml", "sed -n 1,3p conf/app.yml", "cat conf/app.yml | grep port",
			"cat src/*", "cat *", "cat gone.txt", "cat conf/app.yml > copy", "cp conf/app.yml copy", "wc -l conf/app.yml",
			"sed -i s/80/81/ conf/app.yml", "git add conf/app.yml", "./run conf/app.yml", "ls -la conf", "ls | grep upstream",
			"./run $(cat conf/app.yml)", "env | grep MAILER", "env | cut -d= -f1", "env A=1 ./run", "printenv MAILER", "set -e",
			"export A=1", "echo $MAIL_PASSWORD | ./login", "echo $MAILER",
		},
	} {
		for _, command := range commands {
			reason := askUnder(t, hooks.Exposure{Result: true}, r, dir, "Bash", commandArgs(command))
			if where == "" {
				assert.Empty(t, reason, command)
			} else {
				assert.Contains(t, reason, where, command)
			}
			assert.Empty(t, askUnder(t, hooks.Exposure{}, r, dir, "Bash", commandArgs(command)), command)
		}
	}
}

func TestPowerShellAsksOnlyIfItWouldShowASecretThatCannotBeHidden(t *testing.T) {
	t.Parallel()
	dir := projectWithSecrets(t)
	r := testreg.OpenIn(t, t.TempDir(), onlyMasking, hooks.WithSecretEnv([]string{"MAILER=Hj4", "MAIL_PASSWORD=Hj44kkPo91"}))
	for where, commands := range map[string][]string{
		"line 4 of " + filepath.Join(dir, "conf/app.yml"): {
			`Get-Content conf\app.yml`, `cd conf; type app.yml`, `gc conf\app.yml -Tail 2`, `gc conf\app.yml | select -Skip 3`,
			`gc conf\app.yml -Raw | sls port`, `sls UPSTREAM conf\*.yml`, `sls host conf\app.yml -Context 1`, `gci conf -r | sls upstream`,
			`gci -r -Filter *.yml | Select-String upstream`, `(Get-Content conf\app.yml)[2..4]`, `$l = gc conf\app.yml; $l[3]`,
			`gc conf\app.yml | % { "> $_" }`, `Write-Host (gc conf\app.yml)`, `[IO.File]::ReadAllText('conf\app.yml')`,
			`findstr upstream conf\app.yml`, `cmd /c type conf\app.yml`, `gc conf\app.yml 2>$null`,
		},
		"line 2 of " + filepath.Join(dir, ".env"): {`Get-Content .env`, `gci -Recurse -File | Select-String DB_PASSWORD=`},
		"the variable MAIL_PASSWORD":              {`gci env:`, `$env:MAIL_PASSWORD`, `gi env:MAIL_PASSWORD`, `Write-Host "is $env:mail_password"`, `cmd /c set`},
		"": {
			`gc conf\app.yml -TotalCount 3`, `gc conf\app.yml | select -First 3`, `gc conf\app.yml | sls port`, `sls upstream conf\app.yml -Quiet`,
			`gci -r | sls TODO`, `gc conf\app.yml | Measure-Object`, `gc conf\app.yml > copy`, `gc conf\app.yml | Set-Content copy`,
			`Copy-Item conf\app.yml copy`, `Get-FileHash .env`, `gc src\main.js`, `$env:MAILER`, `if ($env:MAIL_PASSWORD) { 'set' }`,
			`(gc conf\app.yml) -replace '80', '81' | Set-Content conf\app.yml`,
		},
	} {
		for _, command := range commands {
			reason := askUnder(t, hooks.Exposure{Result: true}, r, dir, "PowerShell", commandArgs(command))
			assert.Contains(t, reason, where, command)
			assert.Equal(t, where == "", reason == "", "%s: %s", command, reason)
		}
	}
}

func TestAToolAsksOnlyIfItWouldShowASecretThatCannotBeHidden(t *testing.T) {
	t.Parallel()
	dir := projectWithSecrets(t)
	r := testreg.OpenIn(t, t.TempDir(), onlyMasking)
	result, progress := hooks.Exposure{Result: true}, hooks.Exposure{Progress: true}
	watching := hooks.Exposure{Watches: func(path string) bool { return filepath.Base(path) == "app.yml" }}
	for _, tc := range []struct {
		exposure   hooks.Exposure
		tool, args string
		asks       bool
	}{
		{result, "Read", `{"file_path":"conf/app.yml"}`, true},
		{result, "Read", `{"file_path":"conf/app.yml","limit":3}`, false},
		{result, "Read", `{"file_path":"conf/app.yml","offset":5}`, false},
		{result, "Read", `{"file_path":"src/main.js"}`, false},
		{result, "read_file", `{"filePath":"conf/app.yml","startLine":1,"endLine":4}`, true},
		{result, "read_file", `{"filePath":"conf/app.yml","startLine":1,"endLine":3}`, false},
		{result, "Grep", `{"pattern":"upstream"}`, true},
		{result, "Grep", `{"pattern":"host","path":"conf","-A":1}`, true},
		{result, "Grep", `{"pattern":"TODO"}`, false},
		{result, "Grep", `{"pattern":"upstream","path":"src"}`, false},
		{result, "Grep", `{"pattern":"upstream","glob":"**/*.{js,ts}"}`, false},
		{result, "Grep", `{"pattern":"upstream","output_mode":"count"}`, false},
		{result, "grep_search", `{"query":"upstream","isRegexp":false}`, true},
		{result, "Glob", `{"pattern":"*","path":"conf"}`, false},
		{result, "Edit", `{"file_path":"conf/app.yml","old_string":"80","new_string":"81"}`, false},
		{progress, "Bash", commandArgs("cat conf/app.yml && npm test"), true},
		{progress, "Bash", commandArgs("tail -f conf/app.yml"), true},
		{progress, "Bash", commandArgs("cd conf; cat app.yml | head; env"), false},
		{progress, "Bash", commandArgs("cat src/main.js && npm test"), false},
		{watching, "Bash", commandArgs("sed -i s/80/81/ conf/app.yml"), true},
		{watching, "Bash", commandArgs("cat conf/app.yml >> src/main.js"), false},
	} {
		assert.Equal(t, tc.asks, askUnder(t, tc.exposure, r, dir, tc.tool, tc.args) != "", "%s %s", tc.tool, tc.args)
	}
}

func TestASearchStopsAtItsLimit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, t.TempDir(), onlyMasking)
	testreg.WriteFile(t, filepath.Join(dir, "big.log"), strings.Repeat("ok\n", 1<<19)+"password: "+dbPassword, 0o600)
	assert.Empty(t, askUnder(t, hooks.Exposure{Result: true}, r, dir, "Bash", commandArgs("grep -r password .")))
	assert.NotEmpty(t, askUnder(t, hooks.Exposure{Result: true}, r, dir, "Bash", commandArgs("grep password big.log")))
}

func TestRespondKnowsWhichAgentsCannotHideAResult(t *testing.T) {
	t.Parallel()
	dir := projectWithSecrets(t)
	policy := filepath.Join(dir, "hooks.json")
	testreg.WriteFile(t, policy, onlyMasking, 0o600)
	for _, tc := range []struct {
		name          string
		agent         agents.Agent
		event, fields string
		asks          bool
	}{
		{"Letta", agents.Letta, "PreToolUse", `"tool_name":"Bash"`, true},
		{"Cursor", agents.Cursor, "preToolUse", `"tool_name":"Shell"`, true},
		{"Cursor's MCP", agents.Cursor, "preToolUse", `"tool_name":"MCP:run"`, false},
		{"VS Code", agents.Copilot, "PreToolUse", `"tool_name":"run_in_terminal","tool_use_id":"1"`, true},
		{"Copilot CLI", agents.Copilot, "PreToolUse", `"tool_name":"Bash"`, false},
		{"Claude", agents.Claude, "PreToolUse", `"tool_name":"Bash"`, false},
		{"Claude's Monitor", agents.Claude, "PreToolUse", `"tool_name":"Monitor"`, true},
		{"Claude's skill", agents.Claude, "PreSkillShellCommand", `"tool_name":"Bash"`, true},
		{"Codex", agents.Codex, "PreToolUse", `"tool_name":"Bash"`, false},
		{"Gemini", agents.Gemini, "BeforeTool", `"tool_name":"run_shell_command"`, false},
	} {
		payload := fmt.Sprintf(`{"hook_event_name":%q,%s,"tool_input":%s}`,
			tc.event, tc.fields, commandArgs("printenv MAIL_PASSWORD"))
		reply := agents.Responder{Path: policy}.Respond(t.Context(), agents.Request{
			Agent: tc.agent, Stdin: strings.NewReader(payload), Dir: dir, Env: []string{"MAIL_PASSWORD=Hj44kkPo91"},
		})
		if tc.asks {
			assert.Contains(t, reply.Stdout+reply.Stderr, "the secret in the variable MAIL_PASSWORD", tc.name)
		} else {
			assert.NotContains(t, reply.Stdout+reply.Stderr, "secret", tc.name)
			assert.Zero(t, reply.Exit, tc.name)
		}
	}
}
