package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestCommandStdin(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	project := g.at("proj")
	g.add(hooks.Hook{Name: "Guard", Shell: true, Command: "cat >pre"})
	g.add(hooks.Hook{Kind: hooks.KindPostTool, Shell: true, Command: "cat >post"})
	hookstest.CallWith(t, g.Registry, hooks.ToolCall{
		ID: "c1", Name: "shell", Source: "mcp", Args: []byte("{\n \"z\": \"a && \\u0077 <b>\\n\",\r\n \"a\": 12345678901234567890}"),
		Scope: hooks.Scope{SessionID: "s", AgentID: "a", UserEmail: "u", WorkspaceID: "w", Dir: project},
	}, "half", errors.New("it broke"))

	assert.Equal(t, `{"kind":"pre_tool","event":"tool.shell","hook_id":"user:guard","session_id":"s","agent_id":"a","user_email":"u",`+
		`"workspace_id":"w","cwd":`+rawjson.Quote(project)+`,"payload":{"tool":"shell","call_id":"c1","args":{"z":"a && w <b>\n","a":12345678901234567890},`+
		`"args_keys":["z","a"],"source":"mcp"},"metadata":{},"blocked":false,"block_reason":"","notes":[],"recheck":false}`+"\n", g.get("pre"))
	assert.Regexp(t, `"source":"mcp","status":"error","detail":"it broke","result":"half","duration_ms":\d+}`, g.get("post"))
}

func TestCommandStdinOfAnEvent(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{Kind: hooks.KindPreRun}, "cat >in")
	_, err := g.Dispatch(t.Context(), &hooks.Context{
		Kind: hooks.KindPreRun, Payload: map[string]any{"goal": "a<b", "raw": json.RawMessage("[\n1]")}, Metadata: map[string]any{"n": 1},
	})
	require.NoError(t, err)
	assert.Contains(t, g.get("in"), `"payload":{"goal":"a<b","raw":[1]},"metadata":{"n":1}`)

	for name, value := range map[string]any{"no JSON": func() {}, "too large": strings.Repeat("x", 16<<20)} {
		_, err = g.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindPreRun, Payload: map[string]any{"v": value}})
		assert.ErrorIs(t, err, hooks.ErrNoVerdict, name)
	}
}

func TestCommandEnvironment(t *testing.T) {
	for _, name := range []string{"HOST_ONLY", "AWS_REGION", "NAMED", "LC_PAPER", "XDG_DATA_HOME", "TZ", "SSL_CERT_FILE", "BOTH"} {
		t.Setenv(name, "host")
	}
	g := newRig(t)
	g.script(hooks.Hook{PassEnv: []string{"AWS_*", "NAMED", "BOTH"}, Env: map[string]string{"BOTH": "$entry", "HOOK_DEPTH": "0"}}, "env >env")
	require.True(t, g.call("only-on-stdin").Ran)

	assert.Subset(t, strings.Split(g.get("env"), "\n"), []string{
		"PATH=" + os.Getenv("PATH"), "AWS_REGION=host", "NAMED=host", "LC_PAPER=host", "XDG_DATA_HOME=host", "TZ=host", "SSL_CERT_FILE=host",
		"BOTH=$entry", "HOOK_KIND=pre_tool", "HOOK_EVENT=tool.shell", "HOOK_ID=user:hook", "HOOK_DEPTH=1",
	})
	assert.NotContains(t, g.get("env"), "HOST_ONLY")
	assert.NotContains(t, g.get("env"), "only-on-stdin")
}

func TestLatticeEnvironment(t *testing.T) {
	t.Setenv("HOST_ONLY", "host")
	t.Setenv("LATTICE_HOOK_CONTEXT", "of an outer hook")
	g, host := newRig(t), t.TempDir()
	t.Chdir(host)
	g.put("h.sh", "env >env; exit 1")
	for _, kind := range []hooks.Kind{hooks.KindPreTool, hooks.KindPostRun} {
		g.add(hooks.Hook{Kind: kind, Dialect: "lattice", Command: "sh " + filepath.ToSlash(g.at("h.sh"))})
	}

	g.call("only-on-stdin").WantVerdict(hooks.VerdictDeny)
	env := testreg.ReadFile(t, filepath.Join(host, "env"))
	assert.Subset(t, strings.Split(env, "\n"), []string{"HOST_ONLY=host", "LATTICE_HOOK_KIND=pre_tool", "LATTICE_HOOK_EVENT=tool.shell", "LATTICE_HOOK_ID=user:hook"})
	assert.Regexp(t, `LATTICE_HOOK_CONTEXT=\{.*"args_keys":\["command"\]`, env)
	assert.NotContains(t, env, "only-on-stdin")

	out, err := g.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindPostRun, Payload: map[string]any{"pad": strings.Repeat("x", 64<<10)}})
	require.NoError(t, err)
	assert.Equal(t, hooks.VerdictNone, userResults(out)[0].Verdict, "exit 1 denies only on a gate")
	assert.NotContains(t, testreg.ReadFile(t, filepath.Join(host, "env")), "LATTICE_HOOK_CONTEXT")
}

func init() {
	// A host that makes one call through the hooks.json that it is given. With
	// a second argument it then stays until its stdin ends.
	children["one-call-host"] = func(args []string) error {
		r, _ := hooks.Open(args[0])
		defer r.Close()
		_, _, err := hooks.BeforeTool(context.Background(), r, hooks.ToolCall{Name: "shell"})
		if len(args) > 1 {
			fmt.Println("called")
			_, _ = os.Stdin.Read(make([]byte, 1))
		}
		return err
	}
}

func TestCommandRecursionEnds(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	self, err := os.Executable()
	require.NoError(t, err)
	env := childEnv("one-call-host")
	env["HOST"] = self
	// The script's own limit keeps a failure of this test finite.
	g.script(hooks.Hook{Env: env}, `echo $HOOK_DEPTH >>depths; [ $(wc -l <depths) -gt 10 ] || exec "$HOST" hooks.json`)
	g.call("ls").WantBlocked("8 levels deep")
	assert.Equal(t, "1\n2\n3\n4\n5\n6\n7\n8\n", g.get("depths"))
}

func TestCommandDirectory(t *testing.T) {
	other, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for name, tc := range map[string]struct {
		opt       hooks.Option
		dir, want string
	}{
		"that of hooks.json": {},
		"relative dir":       {dir: "sub", want: "sub"},
		"absolute dir":       {dir: other, want: other},
		"WithDir":            {opt: hooks.WithDir(other), dir: "sub", want: filepath.Join(other, "sub")},
	} {
		t.Run(name, func(t *testing.T) {
			g, agent := newRig(t, tc.opt), t.TempDir()
			if !filepath.IsAbs(tc.want) {
				tc.want = g.at(tc.want)
			}
			file, head, deny := "guard", "#!/bin/sh\n", "pwd -P >&2; exit 2"
			if testenv.Windows {
				file, head, deny = "guard.cmd", "@echo off\r\n", "cd 1>&2\r\nexit 2\r\n"
			}
			testreg.WriteFile(t, filepath.Join(tc.want, file), head+deny, 0o755)
			testreg.WriteFile(t, filepath.Join(agent, file), head, 0o755)
			g.add(hooks.Hook{Command: "./guard", Dir: tc.dir})
			t.Chdir(agent)
			tr := hookstest.CallWith(t, g.Registry, hooks.ToolCall{Name: "shell", Scope: hooks.Scope{Dir: agent}}, "", nil)
			assert.Equal(t, tc.want, tr.Reason)
		})
	}
}

func TestCommandGroupEnds(t *testing.T) {
	t.Parallel()
	for _, mode := range []hooks.Mode{"", hooks.ModePrestart, hooks.ModeWorker} {
		for name, want := range map[string]error{"timeout": context.DeadlineExceeded, "cancel": context.Canceled, "close": hooks.ErrClosed} {
			t.Run(string(mode)+" "+name, func(t *testing.T) {
				t.Parallel()
				g, h := newRig(t), hooks.Hook{Mode: mode}
				if name == "timeout" {
					h.Timeout = testenv.Slow(time.Second)
				}
				g.script(h, `trap '' TERM INT HUP; read -r line; sleep 60 & printf '%s\n' $$ $! >pids; wait`)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				done := g.begin(ctx)
				leader, child := g.pid("pids", 1), g.pid("pids", 2)
				switch name {
				case "cancel":
					cancel()
				case "close":
					require.NoError(t, g.Close())
					assert.True(t, testenv.Reaped(leader))
				}
				err := <-done
				assert.ErrorIs(t, err, hooks.ErrNoVerdict)
				assert.ErrorIs(t, err, want)
				awaitExit(t, leader)
				awaitExit(t, child)
			})
		}
	}
}

func TestCommandDeadlineCoversWriting(t *testing.T) {
	t.Parallel()
	for _, mode := range []hooks.Mode{"", hooks.ModePrestart, hooks.ModeWorker} {
		g := newRig(t)
		g.script(hooks.Hook{Mode: mode, Timeout: 100 * time.Millisecond}, "exec sleep 60")
		g.call(strings.Repeat("x", 1<<20)).WantBlocked("timed out")
	}
}

func TestCommandLeavesABackgroundChildAlone(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{}, `(`+holdUntilGo+`; echo '{"decision":"deny"}' && echo alive >after) & echo '{"decision":"allow"}'`)
	g.call("ls").WantVerdict(hooks.VerdictAllow)
	g.put("go", "")
	g.lines("after", 1)
}

// The hook has exited 0 and its deny is still on the way when Close takes the
// pipes away.
func TestCloseCannotTurnADenyIntoSilence(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{}, `(`+holdUntilGo+`; echo '{"decision":"deny"}') & echo $$ >pid`)
	done := g.begin(t.Context())
	pid := g.pid("pid", 1)
	require.Eventually(t, func() bool { return testenv.Reaped(pid) }, 20*time.Second, time.Millisecond)
	require.NoError(t, g.Close())
	assert.ErrorIs(t, <-done, hooks.ErrBlocked)
}

func TestCommandDiagnoses(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		hook         hooks.Hook
		file, want   string
		plain, atRun bool // no run bit; not known before it is run
	}{
		"missing directory":   {hook: hooks.Hook{Command: "sh", Dir: "gone"}, want: "the directory"},
		"missing program":     {hook: hooks.Hook{Command: "./gone"}, want: "gone does not exist"},
		"not on PATH":         {hook: hooks.Hook{Command: "no-such-program"}, want: "not on PATH"},
		"no ./":               {hook: hooks.Hook{Command: "guard"}, file: "#!/bin/sh\n", want: "write ./guard"},
		". on PATH":           {hook: hooks.Hook{Command: "guard", Env: map[string]string{"PATH": ".:"}}, file: "#!/bin/sh\n", want: "not on PATH"},
		"a directory":         {hook: hooks.Hook{Command: "./"}, want: "is a directory"},
		"no run bit":          {file: "#!/bin/sh\n", plain: true, want: "chmod +x"},
		"CRLF":                {file: "#!/bin/sh\r\n", want: "CRLF"},
		"CRLF after env":      {file: "#!/usr/bin/env sh\r\n", want: "CRLF"},
		"byte-order mark":     {file: "\uFEFF#!/bin/sh\n", want: "byte-order mark"},
		"missing interpreter": {file: "#!/no/such/sh\n", want: "interpreter /no/such/sh"},
		"missing through env": {file: "#!/usr/bin/env no-such-sh\n", want: "no-such-sh"},
		"no #! line":          {file: "exit 0\n", want: "#! line", atRun: true},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.file != "" && tc.hook.Command == "" {
				testenv.Unix(t, "run bits and #! lines")
			}
			g := newRig(t)
			g.put("guard", tc.file)
			if tc.plain {
				require.NoError(t, os.Chmod(g.at("guard"), 0o644))
			}
			if tc.hook.Command == "" {
				tc.hook.Command = "./guard"
			}
			id := g.add(tc.hook)
			assert.ErrorIs(t, g.call("ls").WantBlocked(tc.want).Err, hooks.ErrNoVerdict)
			if problems := g.Check(); !tc.atRun && assert.Len(t, problems, 1) {
				assert.Contains(t, problems[0].Message, tc.want)
				assert.Equal(t, hooks.Problem{HookID: id, Message: problems[0].Message, Blocks: true}, problems[0])
			}
		})
	}
}

func TestMissingScriptDoesNotKeepTheAgentWorking(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.add(hooks.Hook{Kind: hooks.KindStop, Command: "sh gone.sh"})
	out, err := g.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindStop})
	require.NoError(t, err)
	assert.Contains(t, userResults(out)[0].Detail, "gone.sh")
}

func TestCommandThatIsStillBeingWritten(t *testing.T) {
	t.Parallel()
	testenv.Unix(t, "ETXTBSY")
	g := newRig(t)
	g.put("guard", "#!/bin/sh\nexit 2")
	g.add(hooks.Hook{Command: "./guard"})
	writer, err := os.OpenFile(g.at("guard"), os.O_WRONLY, 0)
	require.NoError(t, err)
	defer writer.Close()
	g.call("ls").WantBlocked("") // the retries end

	time.AfterFunc(10*time.Millisecond, func() { _ = writer.Close() })
	g.call("ls").WantVerdict(hooks.VerdictDeny)
}

func TestReasonsHoldNoCommandLine(t *testing.T) {
	t.Parallel()
	for name, h := range map[string]hooks.Hook{
		"cannot start":       {Command: "./gone --key opensesame"},
		"timeout":            {Command: "sh -c 'sleep 60' opensesame", Timeout: 50 * time.Millisecond},
		"syntax error":       {Command: "check --key opensesame )", Shell: true},
		"on a later line":    {Command: "true\n  check --key opensesame )", Shell: true},
		"in bash -c":         {Command: "bash -c 'check --key opensesame )'"},
		"in args":            {Command: "bash", Args: []string{"-c", "check --key opensesame )"}},
		"traced":             {Command: "set -x\ntrue --key opensesame\nexit 2", Shell: true},
		"with a placeholder": {Command: `echo "$BASH_EXECUTION_STRING" >&2; exit 1 # opensesame` + "\n: {workspace}", Shell: true},
		"in node -e":         {Command: "node", Args: []string{"-e", "let a\ncheck('opensesame')"}},
	} {
		t.Run(name, func(t *testing.T) {
			if h.Command == "node" {
				testenv.Need(t, "node")
			} else if name == "traced" {
				testenv.Unix(t, "how bash writes a trace")
			}
			g := newRig(t)
			g.add(h)
			assert.NotContains(t, g.call("ls").WantBlocked("").Err.Error(), "opensesame")
		})
	}
}

func TestReasonsThatTheCommandSpellsOut(t *testing.T) {
	t.Parallel()
	const reason = "do not push to main"
	for _, h := range []hooks.Hook{
		{Command: "cat >&2 <<EOF\n" + reason + "\nEOF\nexit 2", Shell: true},
		{Command: "sh", Args: []string{"-c", `echo "$0" >&2; exit 2`, reason}},
	} {
		g := newRig(t)
		g.add(h)
		assert.Equal(t, reason, g.call("ls").Reason)
	}
}

func TestNothingOutlivesClose(t *testing.T) {
	descriptors := func() int {
		f, err := os.Open("/dev/fd")
		require.NoError(t, err)
		defer f.Close()
		names, err := f.Readdirnames(-1)
		require.NoError(t, err)
		return len(names)
	}
	g := newRig(t)
	goroutines := goleak.IgnoreCurrent()
	if !testenv.Windows { // whose handles include the runtime's threads, which come and go
		before := descriptors()
		defer func() { assert.LessOrEqual(t, descriptors(), before) }()
	}
	g.put("h.sh", "echo $$ >>pids\n"+shellWorker)
	for _, h := range []hooks.Hook{{}, {Mode: hooks.ModePrestart}, {Mode: hooks.ModeWorker, Workers: 3}, {Kind: hooks.KindPostTool, Async: true}} {
		h.Command = "sh h.sh"
		g.add(h)
	}
	g.add(hooks.Hook{Kind: hooks.KindPostTool, Command: "./gone"})
	g.add(hooks.Hook{Kind: hooks.KindPostTool, Command: "true", Detach: true})
	g.add(hooks.Hook{Kind: hooks.KindPostTool, Command: "(" + holdUntilGo + ") &", Shell: true})
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() {
			hookstest.CallWith(t, g.Registry, hooks.ToolCall{Name: "shell", Scope: hooks.Scope{Dir: g.dir}}, "", nil).WantRan("{}")
		})
	}
	calls.Wait()
	require.NoError(t, g.Close())

	for field := range strings.FieldsSeq(g.get("pids")) {
		pid, _ := strconv.Atoi(field)
		assert.True(t, testenv.Reaped(pid))
	}
	goleak.VerifyNone(t, goroutines)
}

func TestAChildThatHoldsAGatesOutput(t *testing.T) {
	t.Parallel()
	const lateDeny = `(sleep 0.4; echo '{"decision":"deny"}') &`
	for name, tc := range map[string]struct {
		hook    hooks.Hook
		script  string
		want    hooks.Verdict
		warning string
	}{
		"denies late":               {script: lateDeny, want: hooks.VerdictDeny},
		"after a log line":          {script: `echo '{"msg":"checking"}'; ` + lateDeny, want: hooks.VerdictDeny},
		"after a warn-only crash":   {hook: hooks.Hook{OnFailure: hooks.FailureContinue}, script: lateDeny + " exit 1", want: hooks.VerdictDeny},
		"on a veto":                 {hook: hooks.Hook{Kind: hooks.KindUserPrompt}, script: lateDeny, want: hooks.VerdictDeny},
		"on stderr, as Gemini does": {hook: hooks.Hook{Dialect: "gemini"}, script: "exec >&2; " + lateDeny, want: hooks.VerdictDeny},
		"stays silent":              {hook: hooks.Hook{Timeout: testenv.Slow(time.Second)}, script: "(" + holdUntilGo + ") &", want: hooks.VerdictPass, warning: "held its output"},
		"leaves half an answer":     {hook: hooks.Hook{Timeout: testenv.Slow(time.Second)}, script: `(printf '{"deci'; ` + holdUntilGo + ") &", warning: "held its output"},
		"holds only stderr":         {hook: hooks.Hook{Timeout: time.Hour}, script: "(" + holdUntilGo + ") >/dev/null &", want: hooks.VerdictPass},
		"after a crash":             {hook: hooks.Hook{Timeout: time.Hour}, script: "(" + holdUntilGo + ") & exit 1"},
		"on an observer":            {hook: hooks.Hook{Kind: hooks.KindPostRun, Timeout: time.Hour}, script: "(" + holdUntilGo + ") &", want: hooks.VerdictPass},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newRig(t)
			g.script(tc.hook, tc.script)
			out, _ := g.Dispatch(t.Context(), testreg.Event(cmp.Or(tc.hook.Kind, hooks.KindPreTool)))
			assert.Equal(t, tc.want, out.Verdict())
			assert.Equal(t, tc.warning != "", strings.Contains(g.get("warnings"), "held its output"))
			if tc.warning != "" && runtime.GOOS == "linux" {
				assert.Regexp(t, `sh \(pid \d+\)`, out.Results[0].Output)
			}
		})
	}
}

func TestACallerThatGivesUpOnAHeldOutputGetsNoVerdict(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{Kind: hooks.KindUserPrompt, OnFailure: hooks.FailureBlock}, "("+holdUntilGo+") &")
	ctx, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
	defer cancel()
	_, err := g.Dispatch(ctx, testreg.Event(hooks.KindUserPrompt))
	assert.ErrorIs(t, err, hooks.ErrNoVerdict)
}

func TestAHungHookEndsWithItsHost(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" && !testenv.Windows {
		t.Skip("this system does not tell a process of its parent's death")
	}
	for _, mode := range []hooks.Mode{"", hooks.ModeWorker} {
		g := newRig(t)
		g.script(hooks.Hook{Mode: mode}, `exec 3>&1; read -r line; sleep 60 & printf '%s\n' $$ $! >pids; wait`)
		host := childCommand(t, "one-call-host", g.Path())
		require.NoError(t, host.Start())
		leader, child := g.pid("pids", 1), g.pid("pids", 2)
		require.NoError(t, host.Process.Kill())
		require.Error(t, host.Wait())
		awaitExit(t, leader)
		awaitExit(t, child)
	}
}

func TestTheDefaultTimeoutHoldsForImportedHooks(t *testing.T) {
	t.Parallel()
	g := newRig(t, hooks.WithDefaultTimeout(50*time.Millisecond))
	g.script(hooks.Hook{Dialect: "claude"}, "exec sleep 60")
	g.call("ls").WantBlocked("timed out after 50ms")
}

func TestSetKeepsTheTypesThatItDoesNotTouch(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{Kind: hooks.KindPreRun}, `echo '{"set":{"n":1,"tags":["a","b"],"deep":{"d":2,"list":[3,"new"],"s":"new"},"added":4}}'`)
	c := &hooks.Context{Kind: hooks.KindPreRun, Payload: map[string]any{
		"n": 1, "tags": []string{"a"}, "other": int8(5), "deep": map[string]any{"d": time.Duration(2), "list": []any{uint(3)}, "s": "old", "gone": 1},
	}}
	_, err := g.Dispatch(t.Context(), c)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{
		"n": 1, "tags": []string{"a", "b"}, "other": int8(5), "added": json.Number("4"),
		"deep": map[string]any{"d": time.Duration(2), "list": []any{uint(3), "new"}, "s": "new"},
	}, c.Payload)
}
