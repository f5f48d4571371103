package agents_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

// machine gives the test a home with a repository in it, reached through a link.
func machine(t *testing.T) (home, repo, resolved string) {
	resolved, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	home = filepath.Join(t.TempDir(), "kim lee")
	testenv.Symlink(t, resolved, home)
	t.Setenv("HOME", home)
	repo = filepath.Join(home, "app")
	write(t, filepath.Join(repo, ".git", "HEAD"), "")
	t.Chdir(repo)
	return home, repo, resolved
}

func gate(t *testing.T, deny ...string) *hooks.Registry {
	return hookstest.NewRegistry(t, hooks.WithBuiltins(hooks.PermissionConfig{Deny: deny}), hooks.WithSecretPatterns(regexp.MustCompile(`acme-\d+`)))
}

func TestARecordingIsPortableAndReplays(t *testing.T) {
	testenv.Unix(t, "paths with forward slashes, and file modes")
	home, repo, resolved := machine(t)
	dir, secret := t.TempDir(), "ghp_"+strings.Repeat("a1B2", 9)
	url := "file://" + strings.ReplaceAll(repo, " ", "%20")
	stdin := payload(agents.Claude, "PreToolUse", object{
		"cwd": filepath.Join(repo, "src"), "tool_name": "Read",
		"tool_input": object{"file_path": filepath.Join(home, ".ssh", "id"), "notes": []string{
			resolved + "/app/a", url + "/b", strings.ReplaceAll(repo, "/", `\/`), repo + "-old/c", "/mnt" + home, "in " + repo + ".", secret, "acme-123",
		}},
	})
	reply := agents.Responder{Registry: gate(t, "read(~/.ssh/**)")}.Respond(t.Context(), agents.Request{
		Agent: agents.Claude, Stdin: strings.NewReader(strings.ReplaceAll(stdin, `"`+home+"/.ssh", `"`+strings.ReplaceAll(home, "/", `\/`)+"/.ssh")),
		Env: []string{"HOOKS_RECORD=" + dir, "CLAUDE_PROJECT_DIR=" + repo, "CLAUDE_CODE_OAUTH_TOKEN=opaque", "OTHER=x"},
	})
	require.Equal(t, 2, reply.Exit)

	file := filepath.Join(dir, "claude", "PreToolUse-1.json")
	saved := strings.Join(strings.Fields(read(t, file)), " ")
	for _, want := range []string{
		`"env": { "CLAUDE_CODE_OAUTH_TOKEN": "[REDACTED]", "CLAUDE_PROJECT_DIR": "{{REPO}}" }`, `"cwd": "{{REPO}}/src"`, `"{{HOME}}/.ssh/id"`,
		`"{{REPO}}/a", "file://{{REPO}}/b", "{{REPO}}", "{{HOME}}/app-old/c", "/mnt` + home + `", "in {{REPO}}.", "[REDACTED]", "[REDACTED]"`,
		`"verdict": "deny"`,
	} {
		assert.Contains(t, saved, want)
	}
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())

	machine(t)
	hookstest.RunFixtures(t, gate(t, "read(~/.ssh/*)"), dir)
	got, err := agents.Replay(t.Context(), gate(t), file)
	require.NoError(t, err)
	assert.Equal(t, []string{"verdict: pass, expected deny"}, got.Changes)
}

func TestARecorderNeverOverwritesAndIsBounded(t *testing.T) {
	t.Parallel()
	rec := &agents.Recorder{Dir: t.TempDir(), Limit: 3}
	kept := write(t, filepath.Join(rec.Dir, "codex", "PreToolUse-1.json"), "mine")
	rs := agents.Responder{Registry: gate(t), Recorder: rec}
	for range 4 {
		rs.Respond(t.Context(), agents.Request{Agent: agents.Codex, Event: "PreToolUse", Stdin: strings.NewReader("not JSON")})
	}
	files, err := agents.Fixtures(rec.Dir)
	require.NoError(t, err)
	require.Len(t, files, 3)
	assert.Equal(t, "mine", read(t, kept))
	assert.Contains(t, read(t, files[2]), `"stdin_text": "not JSON"`)
	hookstest.RunFixtures(t, gate(t), files[2])

	for _, rs.Recorder = range []*agents.Recorder{nil, {Dir: kept}} {
		assert.Zero(t, ask(t, rs, agents.Codex, "PreToolUse", nil))
	}
}

func TestAnEmbeddedRegistryRecords(t *testing.T) {
	t.Parallel()
	rec := &agents.Recorder{Dir: t.TempDir()}
	open := func(opts ...hooks.Option) *hooks.Registry {
		r := hookstest.NewRegistry(t, append(opts, hooks.WithSecretPatterns(regexp.MustCompile(`acme-\d+`)))...)
		hookstest.Handle(t, r, hooks.Hook{Match: "shell"}, hookstest.Rewrite(shellArgs("pwd")))
		return r
	}
	r := open(hooks.WithRecorder(rec.Record))
	hookstest.Call(t, r, "shell", shellArgs("ls acme-123"))
	hookstest.Call(t, r, "shell", `{"a":1,"a":2}`)
	hookstest.Call(t, r, "unguarded", "{}")
	_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindPostRun, Payload: object{"status": "ok"}})
	require.NoError(t, err)

	files, err := agents.Fixtures(rec.Dir)
	require.NoError(t, err)
	assert.Len(t, files, 6)
	first := filepath.Join(rec.Dir, "embedded", "pre_tool-1.json")
	assert.Contains(t, read(t, first), `"ls [REDACTED]"`)
	hookstest.RunFixtures(t, open(), rec.Dir)
	got, err := agents.Replay(t.Context(), gate(t), first)
	require.NoError(t, err)
	assert.Equal(t, []string{`args: unchanged, expected {"command":"pwd"}`}, got.Changes)

	hookstest.Call(t, open(hooks.WithRecorder((*agents.Recorder)(nil).Record)), "shell", "{}").WantRan(shellArgs("pwd"))
}

func TestFixtures(t *testing.T) {
	r, path := gate(t, "shell(sudo *)"), filepath.Join(t.TempDir(), "f.json")
	const call = `"version": 1, "tool": "shell", "args": {"command": "sudo ls"}`
	for content, want := range map[string]string{
		``:                                   `needs "version"`,
		`{"version": 2}`:                     "has version 2",
		`{"version": 1, "kind": "pre_tol"}`:  `did you mean "pre_tool"`,
		`{"version": 1, "kind": "pre_tool"}`: `needs a "tool"`,
		`{` + call + `, "outcom": {}}`:       `unknown field "outcom"`,
		`{` + call + `, "outcome": {}}`:      `needs a "verdict"`,
		`{` + call + `, "outcome": {"verdict": "no"}}`: "is not one of",
		`{` + call + `, "vars": []}`:                   `"vars" cannot be a JSON array`,
	} {
		_, err := agents.Replay(t.Context(), r, write(t, path, content))
		assert.ErrorContains(t, err, want, content)
	}
	for outcome, want := range map[string]string{
		`null`:                                    `no "outcome" yet`,
		`{"verdict": "pass"}`:                     "verdict: deny, expected pass",
		`{"verdict": "deny", "reason": "other"}`:  `expected it to contain "other"`,
		`{"verdict": "deny", "feedback": ["hi"]}`: `expected some to contain "hi"`,
		`{"verdict": "deny", "halt": true}`:       "halt: false, expected true",
	} {
		got, err := agents.Replay(t.Context(), r, write(t, path, "// why\n{"+call+`, "outcome": `+outcome+"}"))
		require.NoError(t, err)
		require.Len(t, got.Changes, 1)
		assert.Contains(t, got.Changes[0], want)

		t.Setenv("HOOKS_UPDATE", "1")
		hookstest.RunFixtures(t, r, path)
		got, err = agents.Replay(t.Context(), r, path)
		require.NoError(t, err)
		assert.Empty(t, got.Changes)
		assert.True(t, strings.HasPrefix(read(t, path), "// why\n{"+call))
	}
}

func TestFixturesAreFoundThroughLinks(t *testing.T) {
	t.Parallel()
	dir, shared := t.TempDir(), t.TempDir()
	write(t, filepath.Join(dir, "own.json"), "{}")
	write(t, filepath.Join(shared, "sudo.json"), "{}")
	testenv.Symlink(t, shared, filepath.Join(dir, "shared"))
	testenv.Symlink(t, dir, filepath.Join(shared, "back"))
	paths, err := agents.Fixtures(dir)
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(dir, "own.json"), filepath.Join(dir, "shared", "sudo.json")}, paths)
}

func TestARecordingHoldsNoCustomHeaders(t *testing.T) {
	t.Parallel()
	rec := &agents.Recorder{Dir: t.TempDir()}
	agents.Responder{Registry: gate(t), Recorder: rec}.Respond(t.Context(), agents.Request{
		Agent: agents.Gemini, Env: []string{"GEMINI_CLI_CUSTOM_HEADERS=X-Team: sesame"},
		Stdin: strings.NewReader(payload(agents.Gemini, "BeforeTool", nil)),
	})
	assert.NotContains(t, read(t, filepath.Join(rec.Dir, "gemini", "BeforeTool-1.json")), "sesame")
}

func TestRecordingsOfMaskedAndWithheldResultsReplay(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t, hooks.WithBuiltins(hooks.RedactConfig{}))
	rs := agents.Responder{Registry: r, Recorder: &agents.Recorder{Dir: t.TempDir()}}
	sound := payload(agents.Codex, "PostToolUse", object{"tool_response": "ghp_" + strings.Repeat("a1B2", 9)})
	payloads := unreadable(sound)
	payloads["sound"] = sound
	for name, stdin := range payloads {
		reply := rs.Respond(t.Context(), agents.Request{Agent: agents.Codex, Event: "PostToolUse", Stdin: strings.NewReader(stdin)})
		require.NotZero(t, reply, name)
	}
	hookstest.RunFixtures(t, r, rs.Recorder.Dir)
}
