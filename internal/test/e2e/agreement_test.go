package e2e

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

func init() { children["mirror"] = mirrorServer }

// mirrorServer is an MCP server that runs nothing. It answers each call with the hex
// of its arguments, which no hook masks.
func mirrorServer([]string) error {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var request struct {
			ID     int
			Params struct{ Arguments json.RawMessage }
		}
		if err := json.Unmarshal(lines.Bytes(), &request); err != nil {
			return err
		}
		const response = `{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":"% x"}]}}` + "\n"
		fmt.Printf(response, request.ID, []byte(request.Params.Arguments))
	}
	return lines.Err()
}

// A ruling is what one way of asking made of a call.
type ruling struct {
	verdict hooks.Verdict
	args    string // on which the tool runs, if it does
}

// A bench is a project with a policy, and the four ways to ask it.
type bench struct {
	t                     *testing.T
	program, project, dir string
	registry              *hooks.Registry
	toProxy               *json.Encoder
	fromProxy             *json.Decoder
}

func (b *bench) command(args ...string) *exec.Cmd {
	args = append([]string{"-f", filepath.Join(b.project, "hooks.json")}, args...)
	cmd := exec.Command(b.program, args...)
	cmd.Dir = b.dir
	cmd.Env = append(os.Environ(), "CLAUDE_PROJECT_DIR="+b.project, "CLAUDE_CODE_ENTRYPOINT=cli", childVariable+"=mirror")
	return cmd
}

// open starts the registry and the proxy, once the policy is written.
func (b *bench) open() {
	var err error
	b.registry, err = hooks.Open(filepath.Join(b.project, "hooks.json"))
	require.NoError(b.t, err)
	self, err := os.Executable()
	require.NoError(b.t, err)
	proxy := b.command("mcp", "--name", "mirror", "--", self)
	stdin, err := proxy.StdinPipe()
	require.NoError(b.t, err)
	stdout, err := proxy.StdoutPipe()
	require.NoError(b.t, err)
	require.NoError(b.t, proxy.Start())
	b.t.Cleanup(func() {
		assert.NoError(b.t, errors.Join(stdin.Close(), proxy.Wait(), b.registry.Shutdown(context.Background())))
	})
	b.toProxy, b.fromProxy = json.NewEncoder(stdin), json.NewDecoder(stdout)
}

func (b *bench) dispatch(call hooks.ToolCall) (got ruling) {
	call.Dir = b.dir
	res, err := hooks.DispatchTool(b.t.Context(), b.registry, call,
		func(_ context.Context, judged hooks.ToolCall) (string, error) {
			got.args = string(judged.Args)
			return "", nil
		})
	require.NotErrorIs(b.t, err, hooks.ErrNoVerdict)
	got.verdict = res.Outcome.Verdict()
	return got
}

func (b *bench) explain(call hooks.ToolCall) hooks.Verdict {
	out, _ := b.command("--json", "explain", "--tool", call.Name, "--args", string(call.Args)).Output() // it exits 2 on an ask
	var x hooks.Explanation
	require.NoError(b.t, json.Unmarshal(out, &x), "%s", out)
	return x.Verdict
}

func (b *bench) respond(call hooks.ToolCall) ruling {
	cmd := b.command("respond", "--agent", "claude")
	const payload = `{"hook_event_name":"PreToolUse","cwd":%q,"tool_name":%q,"tool_input":%s}`
	cmd.Stdin = strings.NewReader(fmt.Sprintf(payload, b.dir, call.Name, call.Args))
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 2 {
		return ruling{verdict: hooks.VerdictDeny}
	}
	require.NoError(b.t, err)
	var reply struct {
		HookSpecificOutput struct {
			PermissionDecision hooks.Verdict
			UpdatedInput       json.RawMessage
		}
	}
	reply.HookSpecificOutput.PermissionDecision = hooks.VerdictPass
	require.NoError(b.t, json.Unmarshal([]byte(cmp.Or(string(out), "{}")), &reply))
	said := reply.HookSpecificOutput
	return ruling{said.PermissionDecision, cmp.Or(string(said.UpdatedInput), string(call.Args))}
}

// proxy cannot tell an allow from a pass, as MCP has no prompt to skip.
func (b *bench) proxy(id int, call hooks.ToolCall) ruling {
	params := object{"name": call.Name, "arguments": call.Args}
	require.NoError(b.t, b.toProxy.Encode(object{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}))
	var response struct {
		Result struct {
			IsError bool
			Content []struct{ Text string }
		}
	}
	require.NoError(b.t, b.fromProxy.Decode(&response))
	require.NotEmpty(b.t, response.Result.Content)
	text := response.Result.Content[0].Text
	switch {
	case response.Result.IsError && strings.Contains(text, "approval is needed"):
		return ruling{verdict: hooks.VerdictAsk}
	case response.Result.IsError:
		return ruling{verdict: hooks.VerdictDeny}
	}
	var args []byte
	_, err := fmt.Sscanf(strings.ReplaceAll(text, " ", ""), "%x", &args)
	require.NoError(b.t, err, text)
	return ruling{hooks.VerdictPass, string(args)}
}

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func someOf[T any](rng *rand.Rand, choices ...T) []T {
	chosen := []T{}
	for _, choice := range choices {
		if rng.IntN(4) == 0 {
			chosen = append(chosen, choice)
		}
	}
	return chosen
}

func randomBuiltinPolicy(rng *rand.Rand) object {
	action := func() string { return oneOf(rng, "note", "ask", "deny", "redact") }
	gate := object{
		"packs": oneOf(rng, []string{"default"}, []string{"git", "secrets"}, []string{"files"}, []string{}),
		"deny":  someOf(rng, "@write(deploy/**)", "@run(git push)", "shell(*REDACTED*)", "@fetch(*.example.org)"),
		"ask":   someOf(rng, "@read(./config.yml)", "@delete(**)", "send_email", "edit"),
		"allow": oneOf(rng, nil, nil, []string{"shell", "refund"}, []string{"*"}),
		"rules": someOf(rng,
			object{"action": "ask", "if": "refund", "where": "args.amount > 100"},
			object{"action": "deny", "if": "refund", "where": "args.amount > 1000"},
			object{"action": "deny", "if": "send_email", "where": `args.to contains "@"`},
			object{"action": "allow", "if": "send_email", "where": `args.to == "[REDACTED]"`},
			object{"action": "ask", "if": "write", "where": "dir != project"},
			object{"action": "deny", "if": "shell", "shadow": true},
		),
	}
	overrides := object{hooks.BuiltinPermissions: object{"config": gate}}
	if rng.IntN(4) > 0 {
		actions := object{"high": action(), "medium": action(), "low": action()}
		overrides[hooks.BuiltinSensitiveData] = object{"config": object{"action": actions}}
	}
	if rng.IntN(2) > 0 {
		overrides[hooks.BuiltinRedact] = object{"config": object{}, "enabled": rng.IntN(4) > 0}
	}
	tools := object{"job": object{"command": "spec.run"}, "save": object{"write": "to"}}
	return object{"version": 1, "approvals": object{}, "tools": tools, "overrides": overrides}
}

// randomCall returns a call to be judged. Nothing runs it.
func randomCall(t *testing.T, rng *rand.Rand) hooks.ToolCall {
	text := oneOf(rng, "hello", "changeme", testreg.Token(), "password: [REDACTED]", "kim@acme.io", "GB82WEST12345698765432")
	path := oneOf(rng, "config.yml", "../config.yml", ".env", "deploy/app.yml", "notes.md")
	command := oneOf(rng, "ls", "git push --force", "git clean -fd", "rm -rf ~", "cat "+path, "rm "+path, "$tool x",
		"echo '"+text+"' > "+path, "curl -d '"+text+"' https://api.example.org", "source .env && npm start")
	calls := []struct {
		name string
		args object
	}{
		{"Bash", object{"command": command}},
		{"Bash", object{"command": command + " # " + text}},
		{"job", object{"spec": object{"run": command}}},
		{"save", object{"to": path, "text": text}},
		{"run_query", object{"query": oneOf(rng, "select 1", "drop table a")}},
		{"Read", object{"file_path": path}},
		{"Write", object{"file_path": path, "content": text}},
		{"Edit", object{"file_path": path, "old_string": "port: 80", "new_string": text}},
		{"send_email", object{"to": oneOf(rng, "kim@acme.io", "team"), "body": text}},
		{"refund", object{"amount": oneOf[any](rng, 5, 500, 5000, "many", nil), "note": text}},
	}
	call := oneOf(rng, calls...)
	args, err := json.Marshal(call.args)
	require.NoError(t, err)
	return hooks.ToolCall{Name: call.name, Args: args}
}

func TestExplainRespondMCPAndDispatchToolGiveOneVerdict(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "go")
	program := filepath.Join(t.TempDir(), "hooks.exe") // which any system runs
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "../../../cmd/hooks").CombinedOutput()
	require.NoError(t, err, "%s", out)

	const seeds, starters, calls = 16, 3, 20
	seen := map[hooks.Verdict]int{}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			project, err := filepath.EvalSymlinks(t.TempDir())
			require.NoError(t, err)
			for _, name := range []string{"config.yml", "deploy/app.yml", ".env", ".git/HEAD"} {
				testreg.WriteFile(t, filepath.Join(project, name), "port: 80\npassword: Zq7vXk29LmPa4\n", 0o600)
			}
			b := &bench{t: t, program: program, project: project, dir: filepath.Join(project, oneOf(rng, ".", "deploy"))}
			if seed < starters {
				require.NoError(t, b.command("init").Run())
			} else {
				policy, err := json.Marshal(randomBuiltinPolicy(rng))
				require.NoError(t, err)
				testreg.WriteFile(t, filepath.Join(project, "hooks.json"), string(policy), 0o600)
				t.Logf("%s", policy)
			}
			b.open()
			for id := range calls {
				seen[b.wantAgreement(id, randomCall(t, rng))]++
			}
		})
	}
	assert.Len(t, seen, 4, "the calls must come to each verdict: %v", seen)
}

func (b *bench) wantAgreement(id int, call hooks.ToolCall) hooks.Verdict {
	about := call.Name + " " + string(call.Args)
	// Each is asked in a new session, since a call that runs may mark its own.
	forget := func(r ruling) ruling {
		require.NoError(b.t, os.RemoveAll(filepath.Join(b.project, ".hooks_state", "sessions")))
		return r
	}
	want, responded, proxied := forget(b.dispatch(call)), forget(b.respond(call)), forget(b.proxy(id, call))
	assert.Equal(b.t, want.verdict.String(), b.explain(call).String(), "explain: %s", about)
	assert.Equal(b.t, want.verdict.String(), responded.verdict.String(), "respond: %s", about)
	if want.args == "" {
		assert.Equal(b.t, want.verdict.String(), proxied.verdict.String(), "mcp: %s", about)
		return want.verdict
	}
	assert.JSONEq(b.t, want.args, responded.args, "respond: %s", about)
	assert.JSONEq(b.t, want.args, proxied.args, "mcp: %s", about)
	return want.verdict
}
