package agents_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/test/testenv"
)

// gateCommand returns the command of the first handler before a tool.
func gateCommand(t *testing.T, agent agents.Agent, file string) string {
	doc, err := jsonfile.Parse([]byte(read(t, file)))
	require.NoError(t, err)
	n := doc.Root.Get("hooks").Get(beforeTool(agent)).Items[0]
	if siblings := n.Get("hooks"); siblings != nil {
		n = siblings.Items[0]
	}
	command, _ := n.Get("command").Text()
	return command
}

func TestAGatesHandlerBlocksWhenItsProgramFails(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "sh")
	for _, agent := range append(allAgents[:4:4], agents.Copilot, agents.Cursor) {
		for program, want := range map[string]int{"/gone/it's hooks": 2, "false": 2, "true": 0} {
			binary, err := exec.LookPath(program)
			file := install(t, policy(t), agents.InstallOptions{Agent: agent, Project: t.TempDir(), Binary: cmp.Or(binary, program)}).File
			sh := exec.Command("sh", "-c", gateCommand(t, agent, file))
			out, _ := sh.CombinedOutput()
			assert.Equal(t, want, sh.ProcessState.ExitCode(), "%s: %s", agent, out)
			assert.Equal(t, err != nil, strings.Contains(string(out), "restore it, then run hooks install --agent "+string(agent)), "%s: %s", agent, out)
		}
	}
}

func TestAColleagueWhoLacksTheProgramIsToldHowToGetIt(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "sh")
	for _, agent := range append(allAgents[:4:4], agents.Copilot, agents.Cursor) {
		r := policy(t)
		opts := agents.InstallOptions{Agent: agent, Project: filepath.Dir(r.Path()), Portable: true, Binary: "absent"}
		out, err := exec.Command("sh", "-c", gateCommand(t, agent, install(t, r, opts).File)).CombinedOutput()
		require.EqualError(t, err, "exit status 2")
		assert.Regexp(t, "guards .* github.com/hooks/hooks .*go install .* PATH", string(out))
	}
}

// wantAdvice checks a part of the advice on handlers for sh, or with "" that there is none.
func wantAdvice(t *testing.T, r *hooks.Registry, opts agents.InstallOptions, want string) {
	t.Helper()
	if testenv.Windows && opts.Agent != agents.Claude { // the others run no sh there, which comes first
		want = "written for sh"
	}
	advice := wantState(t, r, opts, agents.StateInstalled).Advice
	assert.Contains(t, advice, want)
	assert.Equal(t, want == "", advice == "", advice)
}

func TestHandlersOfTheFirstReleaseAreKnownAndUpdated(t *testing.T) {
	t.Parallel()
	r, opts := policy(t), agents.InstallOptions{Agent: agents.Letta, Project: t.TempDir()}
	events := object{}
	for _, event := range []string{"PreToolUse", "PostToolUse", "PostToolUseFailure"} {
		line := shell.Join([]string{os.Args[0], "respond", "--agent", "letta", "--file", r.Path(), event})
		events[event] = []object{{"matcher": "*", "hooks": []object{{"type": "command", "command": line, "timeout": 30000}}}}
	}
	file := write(t, filepath.Join(opts.Project, ".letta", "settings.json"), toJSON(object{"hooks": events}))
	wantAdvice(t, r, opts, "stricter")

	after := string(install(t, r, opts).After)
	wantAdvice(t, r, opts, "")
	assert.Equal(t, 2, strings.Count(after, " respond "))
	assert.Equal(t, 1, strings.Count(after, "exit 2"))

	opts.FailOpen = true
	assert.NotContains(t, string(install(t, r, opts).After), "exit 2")

	write(t, file, toJSON(object{"hooks": events}))
	_, err := agents.Uninstall(r.Path(), opts)
	require.NoError(t, err)
	assert.NoFileExists(t, file)
}

func TestAPortableHandlerFindsItsProject(t *testing.T) {
	t.Parallel()
	for _, agent := range allAgents {
		project := filepath.Join(t.TempDir(), "my project")
		r, err := hooks.Open(write(t, filepath.Join(project, "policy", "hooks.json"), `{"overrides": {"builtin:tool-permission-gate": {"config": {"default": "deny"}}}}`))
		require.NoError(t, err)
		opts := agents.InstallOptions{Agent: agent, Project: project}
		install(t, r, opts)
		opts.Portable = true
		after := string(install(t, r, opts).After)
		assert.NotContains(t, after, project)
		assert.Contains(t, after, `"hooks respond --agent `+string(agent)+` --file policy/hooks.json --portable `)
		opts.Portable = false
		assert.False(t, install(t, r, opts).Changed(), "a colleague's plain install")
		require.NoError(t, r.Close())

		decoy := write(t, filepath.Join(project, "sub", "policy", "hooks.json"), "{}")
		for dir, want := range map[string]string{filepath.Dir(decoy): "tool-permission-gate", t.TempDir(): "has a portable handler"} {
			reply := agents.Responder{Path: "policy/hooks.json", Portable: true}.Respond(t.Context(), agents.Request{
				Agent: agent, Dir: dir, Stdin: strings.NewReader(payload(agent, beforeTool(agent), nil)),
			})
			assert.Contains(t, obey(agent, beforeTool(agent), lsArgs, reply).Reason, want)
		}

		edit, err := agents.Uninstall(r.Path(), opts)
		require.NoError(t, err)
		assert.NoFileExists(t, edit.File)
	}
}

func TestWhatCannotBePortableIsRefused(t *testing.T) {
	t.Parallel()
	_, err := agents.Install(policy(t), agents.InstallOptions{Agent: agents.Claude, Project: t.TempDir(), Portable: true})
	require.ErrorContains(t, err, "is outside the project")
	_, err = agents.Install(policy(t), agents.InstallOptions{Agent: agents.Claude, User: true, Portable: true})
	require.ErrorContains(t, err, "belongs in a project's .claude/settings.json")
}

func TestFlatFilesGetAVersion(t *testing.T) {
	t.Parallel()
	for agent, want := range map[agents.Agent]string{agents.Cursor: `"failClosed": true`, agents.Copilot: `"timeout": 30`} {
		edit := install(t, policy(t), agents.InstallOptions{Agent: agent, Project: t.TempDir()})
		assert.Contains(t, string(edit.After), want)
		assert.Contains(t, string(edit.After), `"version": 1`)
		done, err := agents.Import(hookstest.NewRegistry(t), agents.ImportOptions{File: edit.File})
		require.NoError(t, err)
		assert.Empty(t, done.Added, "our own handlers would form a loop")
	}
}

func TestGeminisTrust(t *testing.T) {
	dir := filepath.Join(newHome(t), ".gemini")
	r, opts := policy(t), agents.InstallOptions{Agent: agents.Gemini, Project: t.TempDir()}
	install(t, r, opts)
	parent := filepath.Dir(opts.Project)
	for _, tt := range []struct {
		rules object
		want  agents.State
	}{
		{object{parent: "TRUST_FOLDER"}, agents.StateInstalled},
		{object{filepath.Join(parent, "other"): "TRUST_PARENT"}, agents.StateInstalled},
		{object{opts.Project + "x": "TRUST_FOLDER"}, agents.StateUntrusted},
		{object{parent: "TRUST_FOLDER", opts.Project: "DO_NOT_TRUST"}, agents.StateUntrusted},
	} {
		write(t, filepath.Join(dir, "trustedFolders.json"), toJSON(tt.rules))
		wantState(t, r, opts, tt.want)
	}
	write(t, filepath.Join(dir, "settings.json"), `{"security": {"folderTrust": {"enabled": false}}}`)
	wantState(t, r, opts, agents.StateInstalled)
}

func TestStatusNamesAnInvalidValue(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		`{"model": 5}`: "settings.json:1: model: must be a string",
		`{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "x", "timeout": "5"}]}]}}`: "hooks[0].timeout",
		`{"a": 1,}`: "trailing comma",
		`{"hooks": {"Stop": [{"hooks": [{"type": "future"}]}]}, "Model": 5}`: "",
	} {
		r, opts := policy(t), agents.InstallOptions{Agent: agents.Claude, Project: t.TempDir()}
		write(t, filepath.Join(opts.Project, ".claude", "settings.json"), content)
		notice := install(t, r, opts).Notice
		if want == "" {
			wantState(t, r, opts, agents.StateInstalled)
		} else {
			assert.Contains(t, notice, want)
			assert.Contains(t, wantState(t, r, opts, agents.StateInvalid).Advice, want)
		}
	}
}

func TestAHandlerGetsAPayloadThatCursorAppends(t *testing.T) {
	t.Parallel()
	testenv.Unix(t, "#! lines")
	testenv.Need(t, "sh")
	program := write(t, filepath.Join(t.TempDir(), "it's hooks"), "#!/bin/sh\ncat\n")
	require.NoError(t, os.Chmod(program, 0o700))
	for _, agent := range []agents.Agent{agents.Cursor, agents.Claude} {
		file := install(t, policy(t), agents.InstallOptions{Agent: agent, Project: t.TempDir(), Binary: program}).File
		out, err := exec.Command("sh", "-c", gateCommand(t, agent, file)+" <<'END'\npayload\nEND").Output()
		require.NoError(t, err)
		assert.Equal(t, "payload\n", string(out), agent)
	}
}

func TestHandlersThatEndInTheirFallbackAreKnownAndRepaired(t *testing.T) {
	t.Parallel()
	for agent, advice := range map[agents.Agent]string{agents.Cursor: "here-document", agents.Claude: "a skill"} {
		r, opts := policy(t), agents.InstallOptions{Agent: agent, Project: t.TempDir()}
		file := install(t, r, opts).File
		current := gateCommand(t, agent, file)

		events := object{}
		for _, event := range []string{beforeTool(agent), afterTool(agent), afterTool(agent) + "Failure"} {
			words := []string{os.Args[0], "respond", "--agent", string(agent), "--file", r.Path(), event}
			line := "HOOKS_RECORD=dir " + shell.Join(words)
			if event == beforeTool(agent) {
				line += " && exit 0; command -v " + shell.Quote(os.Args[0])
				line += " >/dev/null || echo 'it is missing' >&2; exit 2"
			}
			handler := object{"type": "command", "command": line, "timeout": 30}
			if agent == agents.Claude {
				handler = object{"matcher": "*", "hooks": []object{handler}}
			}
			events[event] = []object{handler}
		}
		old := toJSON(object{"hooks": events})

		write(t, file, old)
		wantAdvice(t, r, opts, advice)
		install(t, r, opts)
		assert.Equal(t, "HOOKS_RECORD=dir "+current, gateCommand(t, agent, file))
		wantAdvice(t, r, opts, "")
		assert.False(t, install(t, r, opts).Changed())

		for _, content := range []string{read(t, file), old} {
			write(t, file, content)
			_, err := agents.Uninstall(r.Path(), opts)
			require.NoError(t, err)
			assert.NoFileExists(t, file)
		}
	}
}
