package agents_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

func importSample(t *testing.T, agent agents.Agent, opts ...hooks.Option) (*hooks.Registry, agents.Imported) {
	testenv.Need(t, "bash", "jq")
	r := hookstest.NewRegistry(t, opts...)
	done, err := agents.Import(r, agents.ImportOptions{Agent: agent, File: "testdata/" + string(agent) + ".json", Project: t.TempDir()})
	require.NoError(t, err)
	return r, done
}

func TestSamplesGuardTheShellUnderAnyName(t *testing.T) {
	t.Parallel()
	for _, agent := range allAgents {
		t.Run(string(agent), func(t *testing.T) {
			r, _ := importSample(t, agent)
			hookstest.Call(t, r, "shell", shellArgs("ls")).WantRan(shellArgs("ls")).WantVerdict(hooks.VerdictPass)
			for tool, args := range map[string]string{
				"shell":             `{"command":"sudo ls"}`,
				"bash":              `{"Command":"sudo ls"}`,
				"exec_command":      `{"cmd":"sudo ls"}`,
				"run_shell_command": `{"command":["sudo","ls"]}`,
				"local_shell":       `{"command":["bash","-lc","sudo ls"]}`,
			} {
				assert.Equal(t, "no sudo", hookstest.Call(t, r, tool, args).WantVerdict(hooks.VerdictDeny).Reason)
			}
			hookstest.Call(t, r, "shell", `{"command":"ls","cmd":"sudo ls"}`).WantBlocked("send one")
			hookstest.Call(t, r, "shell", `{"script":"sudo ls"}`).WantBlocked(`"aliases"`)
		})
	}
}

func TestClaudeSample(t *testing.T) {
	t.Parallel()
	r, done := importSample(t, agents.Claude)
	require.Len(t, done.Notices, 2)
	assert.Contains(t, done.Notices[0], "hooks.TeammateIdle: skipped")
	assert.Contains(t, done.Notices[1], "permissions: left out")

	hookstest.Call(t, r, "shell", shellArgs("cd x && git push")).WantBlocked("push by hand")
	hookstest.Call(t, r, "Write", `{"file_path":".env"}`).WantBlocked("env files are off limits")
	hookstest.Call(t, r, "write_file", `{"path":"a/.env"}`).WantBlocked("env files are off limits")
	assert.Empty(t, hookstest.Call(t, r, "TodoWrite", `{"file_path":".env"}`).WantRan(`{"file_path":".env"}`).Results)

	_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindStop})
	require.ErrorContains(t, err, "run the tests first")
	_, err = r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindStop})
	require.NoError(t, err)

	out, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindSessionStart})
	require.NoError(t, err)
	assert.Equal(t, []string{"project: " + done.Added[0].Dir}, out.Feedback)

	require.NoError(t, r.Close())
	assert.Len(t, r.Runs(hooks.RunFilter{Kind: hooks.KindPostTool, Status: hooks.StatusOK}), 1, "Close drains the async hook")
}

func TestLettaSample(t *testing.T) {
	t.Parallel()
	var asked string
	r, _ := importSample(t, agents.Letta, hooks.WithPromptEvaluator(func(_ context.Context, model, prompt string) (string, error) {
		asked = model + ": " + prompt
		return "```json\n{\"ok\": false, \"reason\": \"not yet\"}\n```", nil
	}))
	call := hooks.ToolCall{Name: "shell", Args: []byte(shellArgs("ls"))}
	hookstest.CallWith(t, r, call, "", errors.New("boom")).WantFeedback("it failed: boom")
	assert.Empty(t, hookstest.CallWith(t, r, call, "fine", nil).Feedback)

	_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindStop})
	require.ErrorContains(t, err, "not yet")
	assert.Regexp(t, `^small: Is the task finished\? \{.*"event_type":"Stop"`, asked)
}

func TestGeminiSampleKeepsItsHookSwitchedOff(t *testing.T) {
	t.Parallel()
	r, _ := importSample(t, agents.Gemini)
	list := userHooks(r)
	require.Len(t, list, 2)
	assert.Equal(t, []bool{false, true, false}, []bool{list[0].Disabled, list[1].Disabled, list[0].Parallel})
}

func TestInvalidSettingsNameTheirPathAndChangeNothing(t *testing.T) {
	t.Parallel()
	handler := func(fields string) string { return `{"hooks":{"Stop":[{"hooks":[` + fields + `]}]}}` }
	for content, want := range map[string]string{
		`{"hooks":`:                                                 "line",
		`{"hooks":[]}`:                                              "hooks: must be an object",
		`{"hooks":{"Stop":{}}}`:                                     "hooks.Stop: must be a list",
		`{"hooks":{"Stop":[{"type":"x"}]}}`:                         "hooks.Stop[0]: a group must be",
		`{"PreToolUse":[]}`:                                         `PreToolUse: an event belongs inside "hooks"`,
		`{"hooks":{"Stop":[],"STOP":[]}}`:                           "repeated",
		`{"disableAllHooks":"yes"}`:                                 "disableAllHooks: must be true or false",
		handler(`"x"`):                                              "hooks.Stop[0].hooks[0]: a handler must be",
		handler(`{"command":"x"}`):                                  `hooks.Stop[0].hooks[0]: "type" must be one of`,
		handler(`{"type":"command"}`):                               `"command" must not be empty`,
		handler(`{"type":"prompt","prompt":" "}`):                   `"prompt" must not be empty`,
		handler(`{"type":"command","command":"x","timeout":-1}`):    "hooks[0].timeout: must not be negative",
		handler(`{"type":"command","command":"x","timeout":"5"}`):   "hooks[0].timeout: must be a finite number",
		handler(`{"type":"command","command":"x","timeout":1e999}`): "hooks[0].timeout: must be a finite number",
		handler(`{"type":"command","command":"x","async":1}`):       "hooks[0].async: must be true or false",
	} {
		r := hookstest.NewRegistry(t)
		_, err := agents.Import(r, agents.ImportOptions{Agent: agents.Claude, File: write(t, filepath.Join(t.TempDir(), "s.json"), content)})
		assert.ErrorContains(t, err, want, content)
		assert.NoFileExists(t, r.Path())
	}
}

func TestWhatCannotRunFailsTheImportOnAGateOnly(t *testing.T) {
	t.Parallel()
	for want, group := range map[string]struct {
		matcher string
		handler object
	}{
		`type "agent"`:    {"", object{"type": "agent", "prompt": "x"}},
		`type "mcp_tool"`: {"", object{"type": "mcp_tool", "server": "s", "tool": "t"}},
		"uses flags":      {"(?i)read", command("x")},
		"PowerShell":      {"", object{"type": "command", "command": "x", "shell": "powershell"}},
	} {
		opts := agents.ImportOptions{File: filepath.Join(t.TempDir(), ".claude", "settings.json")}
		r := hookstest.NewRegistry(t)
		write(t, opts.File, settings("PreToolUse", group.matcher, group.handler))
		_, err := agents.Import(r, opts)
		require.ErrorContains(t, err, want)

		for event, skip := range map[string]bool{"PreToolUse": true, "PostToolUse": false} {
			write(t, opts.File, settings(event, group.matcher, group.handler))
			opts.SkipUnsupported = skip
			done, err := agents.Import(r, opts)
			require.NoError(t, err)
			require.Len(t, done.Notices, 1)
			assert.Contains(t, done.Notices[0], want)
			assert.Empty(t, userHooks(r))
		}
	}
}

func TestImportingAgainKeepsTheUsersChoices(t *testing.T) {
	t.Parallel()
	r, project := imported(t, agents.Claude, settings("PreToolUse", "", command("touch a"), command("touch b"), command("touch c")))
	source := filepath.Join(project, ".claude", "settings.json")
	assert.NoFileExists(t, filepath.Join(project, "a"), "importing runs nothing")
	assert.Empty(t, agents.CheckOrigins(r))
	list := userHooks(r)
	require.NoError(t, r.SetEnabled(list[0].ID, false))
	require.NoError(t, r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: list[1].ID, Order: new(0)}))

	write(t, source, `{"model":"other",`+read(t, source)[1:])
	assert.Empty(t, agents.CheckOrigins(r), "only hooks count as a change")
	slower := object{"type": "command", "command": "touch a", "timeout": 7}
	write(t, source, settings("PreToolUse", "", command("touch new"), slower, command("touch b")))
	require.Len(t, agents.CheckOrigins(r), 1)

	before := read(t, r.Path())
	done, err := agents.Import(r, agents.ImportOptions{File: source, DryRun: true})
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, 1, 1}, []int{len(done.Added), len(done.Changed), len(done.Unchanged), len(done.Removed)})
	assert.Equal(t, before, read(t, r.Path()))

	for range 2 {
		_, err = agents.Import(r, agents.ImportOptions{File: source})
		require.NoError(t, err)
		list = userHooks(r)
		require.Len(t, list, 3)
		assert.Equal(t, []any{"touch b", 0, "touch new", "touch a", true, 7 * time.Second},
			[]any{list[0].Command, list[0].Order, list[1].Command, list[2].Command, list[2].Disabled, list[2].Timeout})
	}
	assert.Empty(t, agents.CheckOrigins(r))
	require.NoError(t, os.Remove(source))
	assert.Len(t, agents.CheckOrigins(r), 1)
}

func TestLayersAndSwitches(t *testing.T) {
	const hook = `"Stop":[{"hooks":[{"type":"command","command":"%"}]}]`
	with := func(name, top, beside string) string {
		return `{` + top + `"hooks":{` + beside + hook[:len(hook)-6] + name + hook[len(hook)-5:] + `}}`
	}
	for name, tc := range map[string]struct {
		agent                agents.Agent
		user, project, local string
		toml                 string
		want                 []string // the commands that are on, in order
	}{
		"claude adds up":         {agent: agents.Claude, user: with("u", "", ""), project: with("p", "", ""), local: with("l", "", ""), want: []string{"u", "p", "l"}},
		"claude, highest layer":  {agent: agents.Claude, user: with("u", `"disableAllHooks":true,`, ""), local: `{"disableAllHooks":false}`, want: []string{"u"}},
		"claude off":             {agent: agents.Claude, user: with("u", "", ""), project: `{"disableAllHooks":true}`},
		"letta runs local first": {agent: agents.Letta, user: with("u", "", ""), project: with("p", "", ""), local: with("l", "", ""), want: []string{"l", "p", "u"}},
		"letta, user is final":   {agent: agents.Letta, user: with("u", "", `"disabled":false,`), local: `{"hooks":{"disabled":true}}`, want: []string{"u"}},
		"letta, either project":  {agent: agents.Letta, project: with("p", "", `"disabled":true,`), local: `{"hooks":{"disabled":false}}`},
		"codex adds up":          {agent: agents.Codex, user: with("u", "", ""), project: with("p", "", ""), toml: "[other]\nhooks = false\n", want: []string{"u", "p"}},
		"codex off":              {agent: agents.Codex, project: with("p", "", ""), toml: "[features]\nhooks = false # for now\n"},
		"gemini by command": {
			agent: agents.Gemini, user: `{"hooksConfig":{"disabled":["a"]}}`, project: settings("AfterAgent", "", command("a"), command("b")), want: []string{"b"},
		},
		"gemini off": {agent: agents.Gemini, user: settings("AfterAgent", "", command("a")), project: `{"hooksConfig":{"enabled":false}}`},
	} {
		t.Run(name, func(t *testing.T) {
			home, project, dir, file := newHome(t), t.TempDir(), "."+string(tc.agent), "settings.json"
			if tc.agent == agents.Codex {
				file = "hooks.json"
			}
			for path, content := range map[string]string{
				filepath.Join(home, dir, file): tc.user, filepath.Join(home, dir, "config.toml"): tc.toml,
				filepath.Join(project, dir, file): tc.project, filepath.Join(project, dir, "settings.local.json"): tc.local,
			} {
				if content != "" {
					write(t, path, content)
				}
			}
			r, err := hooks.New()
			require.NoError(t, err)
			defer r.Close()
			_, err = agents.Import(r, agents.ImportOptions{Agent: tc.agent, Project: project})
			require.NoError(t, err)
			require.NotEmpty(t, userHooks(r))
			var on []string
			for _, h := range userHooks(r) {
				if !h.Disabled {
					on = append(on, h.Command)
				}
			}
			assert.Equal(t, tc.want, on)
		})
	}
}

func TestARepeatedHandlerRunsOnce(t *testing.T) {
	testenv.Need(t, "bash")
	home, project := newHome(t), t.TempDir()
	count := command("echo >>count")
	write(t, filepath.Join(home, ".claude", "settings.json"), settings("PreToolUse", "Bash", count, count))
	write(t, filepath.Join(project, ".claude", "settings.json"), settings("PreToolUse", "Bash|Read", count))
	r := hookstest.NewRegistry(t)
	_, err := agents.Import(r, agents.ImportOptions{Agent: agents.Claude, Project: project})
	require.NoError(t, err)

	hookstest.Call(t, r, "shell", shellArgs("ls"))
	assert.Equal(t, "\n", read(t, filepath.Join(project, "count")))
	hookstest.Call(t, r, "read", `{"path":"a"}`)
	assert.Equal(t, "\n\n", read(t, filepath.Join(project, "count")), "the copy runs where the first does not")
}

func TestPluginsFindTheirRoot(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	for _, tc := range []struct {
		agent   agents.Agent
		handler object
	}{
		{agents.Claude, command(`test -d "$CLAUDE_PLUGIN_DATA" && sh "${CLAUDE_PLUGIN_ROOT}/guard.sh"`)},
		{agents.Claude, object{"type": "command", "command": "sh", "args": []string{"${CLAUDE_PLUGIN_ROOT}/guard.sh"}}},
		{agents.Codex, command(`sh '${PLUGIN_ROOT}/guard.sh'`)},
		{agents.Gemini, command(`sh ${extensionPath}${/}guard.sh`)},
	} {
		root := filepath.Join(t.TempDir(), "a plugin's; $(directory)")
		write(t, filepath.Join(root, "guard.sh"), "echo from the plugin >&2; exit 2")
		r := hookstest.NewRegistry(t)
		file := write(t, filepath.Join(root, "hooks", "hooks.json"), settings(beforeTool(tc.agent), "", tc.handler))
		_, err := agents.Import(r, agents.ImportOptions{Agent: tc.agent, File: file})
		require.NoError(t, err)
		hookstest.Call(t, r, "shell", shellArgs("ls")).WantBlocked("from the plugin")
	}
}

func TestImportOptions(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	strict := object{"type": "command", "command": "exit 1", "if": "Bash(rm *)", "onFailure": "block"}
	file := write(t, filepath.Join(t.TempDir(), ".claude", "settings.json"), settings("PreToolUse", "", command("exit 1"), strict))
	r := hookstest.NewRegistry(t)
	_, err := agents.Import(r, agents.ImportOptions{File: file, FailOpen: true, Prestart: true})
	require.NoError(t, err)
	assert.Equal(t, hooks.ModePrestart, userHooks(r)[0].Mode)
	hookstest.Call(t, r, "shell", shellArgs("ls")).WantRan(shellArgs("ls"))
	hookstest.Call(t, r, "shell", shellArgs("rm x")).WantVerdict(hooks.VerdictNone)
}

func TestHTTPHandlersImport(t *testing.T) {
	var got http.Header
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { got = req.Header }))
	defer server.Close()
	t.Setenv("LISTED", "one")
	t.Setenv("UNLISTED", "two")
	handler := object{"type": "http", "url": server.URL, "headers": object{"X-A": "$LISTED-${UNLISTED}"}, "allowedEnvVars": []string{"LISTED"}}
	content := settings("PreToolUse", "", handler)

	r, _ := imported(t, agents.Claude, content)
	hookstest.Call(t, r, "shell", shellArgs("ls")).WantRan(shellArgs("ls")) // an empty body passes
	assert.Equal(t, "one-", got.Get("X-A"))

	r, _ = imported(t, agents.Claude, `{"allowedHttpHookUrls":[],`+content[1:])
	assert.True(t, userHooks(r)[0].Disabled)
}

func TestHostsAddToolNames(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash", "jq")
	rewrite := command(`jq -c '{hookSpecificOutput: {updatedInput: (.tool_input | .command += " --dry-run")}}'`)
	r, _ := imported(t, agents.Claude, settings("PreToolUse", "Bash", rewrite), hooks.WithToolAlias("run", "shell", map[string]string{"script": "command"}))
	hookstest.Call(t, r, "run", `{"script":"make","n":1}`).WantRan(`{"script":"make --dry-run","n":1}`)
	hookstest.Call(t, r, "shell", `{"cmd":["make","a b"]}`).WantRan(`{"cmd":["bash","-c","make 'a b' --dry-run"]}`)
}

// FuzzImport wants any file to be refused, or to give hooks that can be saved
// and read back with no problem of their own.
func FuzzImport(f *testing.F) {
	for i, agent := range allAgents {
		f.Add(uint8(i), read(f, "testdata/"+string(agent)+".json"))
	}
	f.Add(uint8(0), `{"hooks":{"PreToolUse":[{"matcher":"\\u0041[^]","hooks":[{"type":"http","url":"http://localhost","timeout":1e30},{"type":"command","command":"a","args":[]}]}]}}`)
	file := filepath.Join(f.TempDir(), "settings.json")
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		r, err := hooks.New(hooks.WithPromptEvaluator(func(context.Context, string, string) (string, error) { return "", nil }))
		require.NoError(t, err)
		defer r.Close()
		opts := agents.ImportOptions{Agent: allAgents[which%4], File: write(t, file, content), DryRun: true}
		planned, err := agents.Import(r, opts)
		if err != nil {
			return
		}
		opts.DryRun = false
		_, err = agents.Import(r, opts)
		require.NoError(t, err)
		require.Len(t, userHooks(r), len(planned.Added))
		for _, h := range userHooks(r) {
			require.NoError(t, h.Problem)
			require.True(t, h.Executable)
		}
		again, err := agents.Import(r, opts)
		require.NoError(t, err)
		require.Len(t, again.Unchanged, len(planned.Added))
	})
}

func TestSettingsWithNULBytesAreRefused(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{"hooks.json": "{\x00}\x00", "config.toml": "\x00#\x00\n"} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		r, err := hooks.New()
		require.NoError(t, err)
		_, err = agents.Import(r, agents.ImportOptions{Agent: agents.Codex, File: path})
		assert.ErrorContains(t, err, name+": it holds NUL bytes")
		require.NoError(t, r.Close())
	}
}
