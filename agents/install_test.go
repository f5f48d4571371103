package agents_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/test/testenv"
)

func policy(t *testing.T, kinds ...hooks.Kind) *hooks.Registry {
	path := write(t, filepath.Join(t.TempDir(), "the team's policy", "hooks.json"), "{}")
	r, err := hooks.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	for _, kind := range kinds {
		hookstest.Register(t, r, hooks.Hook{Kind: kind}, hookstest.Pass())
	}
	return r
}

func install(t require.TestingT, r *hooks.Registry, opts agents.InstallOptions) agents.Edit {
	if opts.Shell == "" {
		opts.Shell = agents.Sh // on Windows too, where the test binary plays it
	}
	edit, err := agents.Install(r, opts)
	require.NoError(t, err)
	return edit
}

func wantState(t require.TestingT, r *hooks.Registry, opts agents.InstallOptions, want agents.State) agents.Status {
	status, err := agents.InstallStatus(r, opts)
	require.NoError(t, err)
	require.Equal(t, want, status.State, status.Advice)
	return status
}

func TestInstallWritesEachAgentsHandlers(t *testing.T) {
	t.Parallel()
	r := policy(t, hooks.KindStop, hooks.KindPreRun)
	binary, err := filepath.Abs("/my tools/hooks")
	require.NoError(t, err)
	for i, agent := range allAgents {
		opts := agents.InstallOptions{Agent: agent, Project: t.TempDir(), Binary: binary, DryRun: true}
		edit := install(t, r, opts)
		assert.NoFileExists(t, edit.File)
		opts.DryRun = false
		install(t, r, opts)
		assert.Equal(t, string(edit.After), read(t, edit.File))

		doc, err := jsonfile.Parse(edit.After)
		require.NoError(t, err)
		var events []string
		for _, n := range doc.Root.Get("hooks").Items {
			events = append(events, n.Key)
		}
		assert.Equal(t, [...]string{
			"PreToolUse PostToolUse PostToolUseFailure Stop PreSkillShellCommand", "PreToolUse PostToolUse Stop",
			"PreToolUse PostToolUse Stop", "BeforeTool AfterTool AfterAgent",
		}[i], strings.Join(events, " "))
		group := doc.Root.Get("hooks").Items[0].Items[0]
		assert.Equal(t, `"*"`, group.Get("matcher").JSON())
		assert.Equal(t, [...]string{"30", "30000", "30", "30000"}[i], group.Get("hooks").Items[0].Get("timeout").JSON())
		start := toJSON("'" + binary + "' respond --agent " + string(agent) + " --file '")
		assert.Contains(t, group.JSON(), strings.Trim(start, `"`))

		done, err := agents.Import(hookstest.NewRegistry(t), agents.ImportOptions{File: edit.File})
		require.NoError(t, err)
		assert.Empty(t, done.Added, "our own handlers would form a loop")

		_, err = agents.Uninstall(r.Path(), opts)
		require.NoError(t, err)
		assert.NoFileExists(t, edit.File)
	}
}

func TestOwnershipIsExact(t *testing.T) {
	t.Parallel()
	r := policy(t)
	line := " respond --agent claude --file " + `"` + r.Path() + `"`
	other := " respond --agent claude --file " + shell.Quote(policy(t).Path())
	strangers := []object{
		command("echo hooks" + line), command("hooks" + line + " | tee log"), command("/bin/echo" + line),
		command("/bin/hooks" + other), command("/bin/hooks list --file " + r.Path()),
		command(strings.Replace("/bin/hooks"+line, "claude", "codex", 1)), {"type": "prompt", "command": "/bin/hooks" + line},
	}
	moved := object{"type": "command", "command": "/gone/hooks" + line + " --fail-open", "timeout": 10}
	opts := agents.InstallOptions{Agent: agents.Claude, Settings: filepath.Join(t.TempDir(), "s.json")}
	write(t, opts.Settings, settings("PreToolUse", "*", append(strangers[:len(strangers):len(strangers)], moved)...))
	wantState(t, r, opts, agents.StateBinaryMissing)

	after := string(install(t, r, opts).After)
	wantState(t, r, opts, agents.StateInstalled)
	assert.NotContains(t, after, "/gone/")
	assert.Contains(t, after, `--deadline 6s --fail-open","timeout":10`, "the user's timeout and flag stay, and the deadline fits")

	_, err := agents.Uninstall(r.Path(), opts)
	require.NoError(t, err)
	assert.Equal(t, settings("PreToolUse", "*", strangers...), read(t, opts.Settings))
}

func TestStatus(t *testing.T) {
	newHome(t)
	r := policy(t)
	opts := agents.InstallOptions{Agent: agents.Claude, Project: t.TempDir()}
	assert.Contains(t, wantState(t, r, opts, agents.StateNotInstalled).Advice, "hooks install --agent claude")
	file := install(t, r, opts).File
	wantState(t, r, opts, agents.StateInstalled)
	whole := read(t, file)

	for want, edited := range map[agents.State]string{
		agents.StatePartial: strings.Replace(whole, `"matcher": "*"`, `"matcher": "Read"`, 1),
		agents.StateDoubled: strings.Replace(whole, `"PreToolUse": [`, `"PreToolUse": [{"hooks": [`+
			toJSON(command(shell.Join(os.Args[:1])+` respond --agent=claude -f "`+r.Path()+`"`))+`]},`, 1),
	} {
		write(t, file, edited)
		wantState(t, r, opts, want)
		install(t, r, opts)
		wantState(t, r, opts, agents.StateInstalled)
	}

	hookstest.Register(t, r, hooks.Hook{Kind: hooks.KindSessionEnd}, hookstest.Pass())
	assert.Contains(t, wantState(t, r, opts, agents.StatePartial).Advice, "SessionEnd")
	opts.Deadline = time.Minute
	assert.Contains(t, string(install(t, r, opts).After), `"timeout": 65`)
	wantState(t, r, opts, agents.StateInstalled)

	user := agents.InstallOptions{Agent: agents.Claude, Project: opts.Project, User: true}
	assert.Contains(t, wantState(t, r, opts, agents.StateInstalled).File, opts.Project)
	userFile := install(t, r, user).File
	assert.Contains(t, wantState(t, r, opts, agents.StateDoubled).Advice, userFile)
	write(t, userFile, `{"disableAllHooks": true}`)
	assert.Contains(t, wantState(t, r, opts, agents.StateSwitchedOff).Advice, "disableAllHooks in "+userFile)
}

func TestInstallRefuses(t *testing.T) {
	t.Parallel()
	opts := agents.InstallOptions{Agent: agents.Claude, Settings: filepath.Join(t.TempDir(), "s.json")}
	for content, want := range map[string]string{`{"a": }`: "line 1", `{"hooks": []}`: "must be an object", `{"hooks": {"PostToolUse": 1}}`: "must be a list"} {
		write(t, opts.Settings, content)
		_, err := agents.Install(policy(t), opts)
		require.ErrorContains(t, err, want)
		assert.Equal(t, content, read(t, opts.Settings))
	}
	write(t, opts.Settings, "{}")
	for _, gate := range []hooks.Hook{{Command: "./gone.sh"}, {Type: hooks.TypeRunner}, {Prompt: "safe?"}} {
		r := policy(t)
		gate.Name, gate.Kind = "gate", hooks.KindPreTool
		_, err := r.Register(gate)
		require.NoError(t, err)
		_, err = agents.Install(r, opts)
		require.ErrorContains(t, err, "would lock Claude Code out")
		assert.Equal(t, "{}", read(t, opts.Settings))
	}
}

func TestInstallKeepsModeAndLink(t *testing.T) {
	t.Parallel()
	target, link := write(t, filepath.Join(t.TempDir(), "real.json"), "{}"), filepath.Join(t.TempDir(), "link.json")
	require.NoError(t, os.Chmod(target, 0o640))
	testenv.Symlink(t, target, link)
	install(t, policy(t), agents.InstallOptions{Agent: agents.Codex, Settings: link})
	assert.Contains(t, read(t, target), "respond")
	testenv.Unix(t, "file modes")
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o640), info.Mode())
}

// anySettings draws a settings file in any layout.
func anySettings(t *rapid.T, agent agents.Agent) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
	gaps := []string{"", " ", "\n", "\n  ", "\n\t\t", "\n\n    ", " \n"}
	if rapid.Bool().Draw(t, "comments") {
		gaps = append(gaps, " // a note \n", "/* [b] */", "\n  // {\n  ", " /* // */ ")
	}
	container := func(brackets string, items ...func() string) string {
		var parts []string
		for _, item := range rapid.Permutation(items).Draw(t, "order") {
			if rapid.IntRange(0, 2).Draw(t, "present") > 0 {
				parts = append(parts, pick(gaps...)+item()+pick("", "", " ", pick(gaps...)))
			}
		}
		trailing := ""
		if len(parts) > 0 {
			trailing = pick("", "", ",")
		}
		return brackets[:1] + strings.Join(parts, ",") + trailing + pick(gaps...) + brackets[1:]
	}
	text := func(s string) func() string { return func() string { return s } }
	group := func() string {
		return `{"hooks":` + container("[]", text(`{"type":"command","command":"echo hooks respond"}`), text(`{"type": "future"}`)) + "}"
	}
	event := func(name string) func() string {
		return func() string { return `"` + name + `"` + pick(":", ": ", " :\n") + container("[]", group, group) }
	}
	stop := "Stop"
	if agent == agents.Cursor {
		stop = "stop"
	}
	events := func() string {
		return `"hooks": ` + container("{}", event(beforeTool(agent)), event(afterTool(agent)), event(stop), event("Future"))
	}
	file := pick(gaps...)
	if rapid.IntRange(0, 9).Draw(t, "blank") > 0 {
		file += container("{}", events, text(`"é": 1.50`), text(`"version": 1`), text(`"env": {"A": "\u0041"}`)) + pick("", "\n", "\n\n", " // end")
	}
	return pick("", "", "\uFEFF") + strings.ReplaceAll(file, "\n", pick("\n", "\r\n"))
}

func TestInstallRoundTripIsExact(t *testing.T) {
	t.Parallel()
	for name, value := range map[string]string{"rapid.seed": "20261225", "rapid.checks": "400"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(value))
		}
	}
	few, more, file := policy(t), policy(t, hooks.KindStop, hooks.KindSessionStart), filepath.Join(t.TempDir(), "s.json")
	rapid.Check(t, func(rt *rapid.T) {
		opts := agents.InstallOptions{Agent: rapid.SampledFrom(append(allAgents[:4:4], agents.Copilot, agents.Cursor)).Draw(rt, "agent"), Settings: file}
		r := []*hooks.Registry{few, more}[rapid.IntRange(0, 1).Draw(rt, "policy")]
		original := anySettings(rt, opts.Agent)
		write(t, file, original)

		require.True(rt, install(rt, r, opts).Changed())
		wantState(rt, r, opts, agents.StateInstalled)
		require.False(rt, install(rt, r, opts).Changed())
		_, err := agents.Uninstall(r.Path(), opts)
		require.NoError(rt, err)
		require.Equal(rt, original, read(rt, file))
	})
}
