package hooks_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

// refusedFiles have their error on line 2.
var refusedFiles = []struct{ content, cause string }{
	{"{\n\"custom\": [", "EOF"},
	{"{}\n{}", "invalid"},
	{"\n[]", "object"},
	{"\nnull", "object"},
	{"{\n\"x-note\": \"\xe9\"}", "UTF-8"},
	{"{\n\"x-dir\": \"C:\\été\"}", "invalid"},
	{"{\"custom\": [],\n\"custom\": []}", "repeated"},
	{"{\"custom\": [],\n\"Custom\": []}", "repeated"},
	{"{\n\"custon\": []}", `"custom"`},
	{"{\n\"OVERRİDES\": {}}", "unknown key"},
	{"{\n\"hooks\": {}}", "import"},
	{"{\n\"version\": 2}", "newer"},
	{"{\n\"version\": \"1\"}", "version"},
	{"{\n\"custom\": {}}", "list"},
	{"{\"custom\": [\nnull]}", "object"},
	{"{\"custom\": [\n{\"name\": \"a\"}]}", "kind"},
	{"{\"custom\": [{\n\"kind\": \"pre_tol\"}]}", "pre_tool"},
	{"{\"custom\": [{\"kind\": \"pre_tool\",\n\"KIND\": \"stop\"}]}", "repeated"},
	{"{\"custom\": [{\"kind\": \"stop\", \"id\": \"a\"},\n{\"kind\": \"stop\", \"id\": \"a\"}]}", "repeated"},
	{"{\"custom\": [\n{\"kind\": \"stop\", \"id\": \"builtin:redact-secrets\"}]}", "overrides"},
	{"{\n\"overrides\": []}", "object"},
	{"{\"overrides\": {\n\"builtin:redact-secret\": {}}}", "builtin:redact-secrets"},
	{"{\"overrides\": {\n\"user:a\": {}}}", "overridden"},
	{"{\"overrides\": {\"host:a\": {\"enabled\": true,\n\"Enabled\": false}}}", "repeated"},
	{"{\n\"aliases\": {\"x\": {\"like\": \"browser\"}}}", "browser"},
	{"{\n\"aliases\": {\"x\": {\"like\": \"read\"}, \"X\": {\"like\": \"shell\"}}}", "repeated"},
	{"{\n\"x-deep\": " + strings.Repeat("[", 2000), "levels"},
}

func TestACorruptFileIsRefusedAndItsBytesStay(t *testing.T) {
	t.Parallel()
	for _, tc := range refusedFiles {
		path := filepath.Join(t.TempDir(), "hooks.json")
		testreg.WriteFile(t, path, tc.content, 0o600)
		r, err := hooks.Open(path)
		assert.ErrorContains(t, err, path)
		assert.ErrorContains(t, err, tc.cause, tc.content)
		if tc.cause != "EOF" {
			assert.ErrorContains(t, err, "line 2", tc.content)
		}
		hookstest.Call(t, r, "t", `{}`).WantBlocked(tc.cause)
		assert.Error(t, r.SetEnabled(hooks.BuiltinAudit, false))
		assert.NoError(t, r.Close())
		assert.Equal(t, tc.content, testreg.ReadFile(t, path))
	}
}

func TestUTF16WithNoMarkIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "hooks.json")
	testreg.WriteFile(t, path, "{\x00}\x00", 0o600)
	_, err := hooks.Open(path)
	assert.ErrorContains(t, err, "UTF-16")
}

func TestAFileAbove16MiBIsRefused(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "hooks.json")
	testreg.WriteFile(t, path, "{}", 0o600)
	require.NoError(t, os.Truncate(path, 16<<20+1))
	_, err := hooks.Open(path)
	assert.ErrorContains(t, err, "16 MiB")
}

// badFields maps what spoils an entry to a word of its problem.
var badFields = map[string]string{
	`"match": "("`: "match", `"match": ["shell"]`: "match", `"match": "shell(git *)"`: `"if"`, `"if": "shell("`: `"if"`,
	`"comand": "x"`: `"command"`, `"command": 7`: "command", `"command": ["x"]`: "command", `"command": " "`: "command",
	`"command": "x 'y"`: "quote", `"command": "x; y"`: "shell", `"command": "x $HOME"`: "shell", `"args": ["x"]`: "command",
	`"timeout": 5`: "unit", `"timeout": "5"`: "unit", `"timeout": "0s"`: "positive", `"enabled": "false"`: "true or false", `"order": 1.5`: "whole",
	`"on_failure": "Continue"`: "on_failure", `"async": true`: "async", `"on": "failure"`: "observers", `"type": "command"`: "type",
	`"command": "x", "detach": true`: "detach", `"dialect": "klaude", "match": "read"`: "claude", `"env": {"A": 1}`: "env.A", `"required": true`: "required",
}

func TestABadEntryLoadsAndBlocks(t *testing.T) {
	t.Parallel()
	for fields, cause := range badFields {
		t.Run(fields, func(t *testing.T) {
			r := testreg.OpenIn(t, t.TempDir(), `{"custom": [{"name": "bad", "kind": "pre_tool", `+fields+`}]}`)
			assert.ErrorContains(t, testreg.Info(t, r, "user:bad").Problem, cause)
			assert.ErrorIs(t, hookstest.Call(t, r, "shell", `{"command":"ls"}`).WantBlocked(cause).Err, hooks.ErrNoVerdict)
			require.NoError(t, r.SetEnabled("user:bad", false))
			hookstest.Call(t, r, "shell", `{}`).WantRan(`{}`)
			require.NoError(t, r.Remove("user:bad"))
		})
	}
}

func TestABadEntryBlocksOnlyWhereItMightApply(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"custom": [{"name": "bad", "kind": "pre_tool", "match": "shell", "comand": "x"}]}`)
	hookstest.Call(t, r, "shell", `{}`).WantBlocked("comand")
	hookstest.Call(t, r, "read", `{}`).WantRan(`{}`)
}

func TestABadOverrideBlocks(t *testing.T) {
	t.Parallel()
	for _, override := range []string{`false`, `{"enable": false}`, `{"enabled": 0}`, `{"config": {}}`} {
		r := testreg.OpenIn(t, t.TempDir(), `{"overrides": {"host:pass": `+override+`}}`)
		id := hookstest.Handle(t, r, hooks.Hook{}, hookstest.Pass())
		hookstest.Call(t, r, "t", `{}`).WantBlocked("overrides")
		require.NoError(t, r.SetEnabled(id, false))
		hookstest.Call(t, r, "t", `{}`).WantRan(`{}`)
	}
}

const typedByHand = `// the team's hooks
{
	"$schema": "schema.json",
	"Custom": [
		/* first */ {"NAME": "Guard", "Kind": "Pre-Tool", "Type": "runner", "x-owner": "ops",}, // why
	],
}
// end`

func TestAFileAsPeopleTypeItIsReadAndKept(t *testing.T) {
	t.Parallel()
	for name, encode := range map[string]func(string) string{
		"plain": func(s string) string { return s },
		"CRLF":  func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":   func(s string) string { return "\uFEFF" + s },
		"UTF-16": func(s string) string {
			b, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+s)))
			return string(b)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := testreg.OpenIn(t, t.TempDir(), encode(typedByHand))
			hookstest.Call(t, r, "t", `{}`).WantBlocked("Bind")
			h, err := r.Register(hooks.Hook{Name: "new", Kind: hooks.KindStop})
			require.NoError(t, err)
			testreg.Info(t, testreg.OpenAgain(t, r), h.ID)
			require.NoError(t, r.Remove(h.ID))
			assert.Equal(t, encode(strings.Replace(typedByHand, "\t],\n", "\t],\n\t\"version\": 1,\n", 1)), testreg.ReadFile(t, r.Path()))
		})
	}
}

func TestAnEmptyFileIsAnEmptyRegistryWithAWarning(t *testing.T) {
	t.Parallel()
	for _, content := range []string{"", " \n", "// nothing yet"} {
		logged, logger := testreg.LogLines()
		r := testreg.OpenIn(t, t.TempDir(), content, logger)
		assert.Contains(t, <-logged, "empty")
		_, err := hooks.Open(r.Path(), hooks.WithRequiredFile())
		assert.ErrorContains(t, err, "empty")
		require.NoError(t, r.SetEnabled(hooks.BuiltinAudit, false))
		assert.True(t, testreg.Info(t, testreg.OpenAgain(t, r), hooks.BuiltinAudit).Disabled)
	}
}

func TestLatticeFilesOpenUnchanged(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "sh")
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/lattice")))
	r, err := hooks.Open(filepath.Join(dir, "hooks.json"))
	require.NoError(t, err)
	defer r.Close()
	old := r.Runs(hooks.RunFilter{})
	require.Len(t, old, 5)
	assert.Equal(t, []hooks.Status{"ok", "advisory", "blocked", "advisory", "ok"}, testreg.Statuses(old))
	assert.Equal(t, "no deploys", old[2].Detail)
	assert.Equal(t, "tool.deploy", old[2].Event)
	assert.Equal(t, 2026, old[2].StartedAt.Year())

	check := func(r *hooks.Registry) {
		assert.Equal(t, "no deploys", hookstest.Call(t, r, "deploy", `{}`).WantBlocked("no deploys").WantVerdict(hooks.VerdictDeny).Reason)
		hookstest.Call(t, r, "read_file", `{}`).WantRan(`{}`)
		assert.Equal(t, []string{"user:deny-deploys", hooks.BuiltinSensitiveData, hooks.BuiltinPermissions, "user:deny-deploys-2"}, listedIDs(r, hooks.KindPreTool))
		assert.Zero(t, testreg.Info(t, r, "user:deny-deploys").Order)
		assert.True(t, testreg.Info(t, r, hooks.BuiltinSensitiveData).Disabled)
		assert.False(t, testreg.Info(t, r, "user:résumé-check-/-검사").Executable)
		out, err := r.Dispatch(t.Context(), &hooks.Context{Kind: "workflow"})
		require.NoError(t, err)
		assert.Equal(t, "done #1", strings.TrimSpace(out.Results[0].Output))
	}
	check(r)
	assert.Equal(t, testreg.ReadFile(t, "testdata/lattice/hooks.json"), testreg.ReadFile(t, r.Path()))

	added, err := r.Register(hooks.Hook{Name: "new", Kind: hooks.KindStop})
	require.NoError(t, err)
	require.NoError(t, r.Close())
	again := testreg.OpenAgain(t, r)
	runs := again.Runs(hooks.RunFilter{})
	require.Len(t, runs, 8)
	for _, want := range old {
		assert.Condition(t, func() bool {
			for _, res := range runs {
				if res.HookID == want.HookID && res.Status == want.Status && res.StartedAt.Equal(want.StartedAt) {
					return true
				}
			}
			return false
		}, "%v", want)
	}
	check(again)
	assert.Empty(t, testreg.Info(t, again, added.ID).Dialect)
	assert.Equal(t, 4, strings.Count(testreg.ReadFile(t, r.Path()), `"binding"`))
	assert.Contains(t, testreg.ReadFile(t, filepath.Join(dir, "hooks_runs.json")), "latticeai.api.workflow_designer")
}

// Whatever a file holds, it is refused and untouched, or a change to it
// leaves every other hook as it was. No hook is run.
func FuzzOpen(f *testing.F) {
	f.Add(typedByHand)
	f.Add(testreg.ReadFile(f, "testdata/lattice/hooks.json"))
	f.Add(`{"custom":[{"name":"a","kind":"stop"},{"name":"a","kind":"stop","id":7}],"overrides":{"builtin:tool-permission-gate":{"config":{"deny":["shell(rm *)"]}}}}`)
	for _, tc := range refusedFiles {
		f.Add(tc.content)
	}
	for fields := range badFields {
		f.Add(`{"custom": [{"kind": "pre_tool", ` + fields + `}]}`)
	}
	path := filepath.Join(f.TempDir(), "hooks.json")
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(strings.ToLower(content), "prestart") {
			t.Skip("it could start a process")
		}
		testreg.WriteFile(t, path, content, 0o600)
		r, err := hooks.Open(path)
		if err != nil {
			require.ErrorContains(t, err, path)
			require.Equal(t, content, testreg.ReadFile(t, path))
			return
		}
		defer r.Close()
		before := r.List()
		h, err := r.Register(hooks.Hook{Name: "a", Kind: hooks.KindStop})
		require.NoError(t, err)
		require.NoError(t, r.Remove(h.ID))
		after := testreg.OpenAgain(t, r).List()
		require.Len(t, after, len(before))
		for i := range before {
			require.Equal(t, before[i].Hook, after[i].Hook)
			require.Equal(t, before[i].Executable, after[i].Executable)
		}
	})
}

func TestCreatedAtAsProgramsWriteIt(t *testing.T) {
	t.Parallel()
	want := time.Date(2026, 12, 25, 9, 0, 28, 0, time.UTC)
	for _, written := range []string{"2026-12-25T09:00:28Z", "2026-12-25 09:00:28Z", "2026-12-25T14:30:28+0530", want.Local().Format(time.DateTime)} {
		r := testreg.OpenIn(t, t.TempDir(), `{"custom":[{"name":"a","kind":"agent","created_at":"`+written+`"}]}`)
		h, err := r.Get("user:a")
		require.NoError(t, err)
		assert.True(t, want.Equal(h.CreatedAt), "%s was read as %v", written, h.CreatedAt)
	}
}

func TestNothingIsDeadInSilence(t *testing.T) {
	t.Parallel()
	logged, logger := testreg.LogLines()
	r := testreg.OpenIn(t, t.TempDir(), `{"custom": [
		{"name": "empty", "kind": "pre_tool", "command": ""},
		{"name": "joined", "kind": "pre_tool", "match": "deploy|shell/write", "type": "runner"},
		{"name": "listed", "kind": "pre_tool", "if": "read(a, b)", "type": "runner"},
		{"name": "marked", "kind": "pre_run", "match": "\ufeffstart", "type": "runner"},
		{"name": "unset", "kind": "post_run", "command": ""}],
		"overrides": {"builtin:tool-permission-gate": {"config": {"deny": ["Bash(sudo *), Bash(rm *)"], "ask": ["read(*.key|*.crt)"]}}}}`, logger)
	for _, name := range []string{"joined", "listed", "marked"} {
		require.NoError(t, r.Bind("user:"+name, hookstest.Deny(name).Run))
	}
	want := []string{`"Bash(sudo *)", "Bash(rm *)"`, `"read(*.key)", "read(*.crt)"`, `"command" is empty`, `"deploy|shell|write"`, `"read(a)", "read(b)"`, `"start"`}
	problems := r.Check()
	require.Len(t, problems, len(want))
	for i, p := range problems {
		assert.Contains(t, p.Message, want[i])
		assert.False(t, p.Blocks)
		assert.Contains(t, <-logged, p.HookID+" has a problem")
	}

	hookstest.Call(t, r, "read", `{"path":"c"}`).WantRan(`{"path":"c"}`)
	hookstest.Call(t, r, "read", `{"path":"b"}`).WantBlocked("listed")
	hookstest.Call(t, r, "read", `{"path":"a.crt"}`).WantVerdict(hooks.VerdictAsk)
	hookstest.Call(t, r, "shell", `{"command":"rm x"}`).WantBlocked("Bash(rm *)")
	hookstest.Call(t, r, "write", `{"path":"c"}`).WantBlocked("joined")
	_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindPreRun, Event: "start"})
	assert.ErrorContains(t, err, "marked")
}

func TestTheLastGoodFileStays(t *testing.T) {
	t.Parallel()
	for cause, spoil := range map[string]func(path string) error{
		"line 1":     func(path string) error { return os.WriteFile(path, []byte(`{"custom":[}`), 0o600) },
		"empty":      func(path string) error { return os.Truncate(path, 0) },
		"restore it": os.Remove,
	} {
		r := testreg.OpenIn(t, t.TempDir(), testreg.GatedFile)
		require.NoError(t, spoil(r.Path()))
		spoilt, _ := os.ReadFile(r.Path())
		assert.ErrorContains(t, r.Reload(), cause)
		assert.ErrorContains(t, r.SetEnabled("user:gate", false), cause)
		hookstest.Call(t, r, "t", `{}`).WantBlocked("Bind")
		now, _ := os.ReadFile(r.Path())
		assert.Equal(t, spoilt, now)

		testreg.WriteFile(t, r.Path(), `{}`, 0o600)
		require.NoError(t, r.Reload())
		hookstest.Call(t, r, "t", `{}`).WantRan(`{}`)
	}
}

func TestAChangeKeepsWhatAnotherProcessSaved(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), testreg.GatedFile)
	other := testreg.OpenAgain(t, r)
	_, err := other.Register(hooks.Hook{Name: "theirs", Kind: hooks.KindStop})
	require.NoError(t, err)
	require.NoError(t, other.Remove("user:gate"))
	assert.ErrorIs(t, r.SetEnabled("user:gate", false), hooks.ErrNotFound)
	_, err = r.Register(hooks.Hook{Name: "ours", Kind: hooks.KindStop})
	require.NoError(t, err)
	assert.Equal(t, []string{"user:ours", "user:theirs"}, listedIDs(r, hooks.KindStop))
}

func TestAReadOnlyFileIsNotReplaced(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), testreg.GatedFile)
	require.NoError(t, os.Chmod(r.Path(), 0o444))
	err := r.SetEnabled("user:gate", false)
	assert.ErrorIs(t, err, os.ErrPermission)
	assert.ErrorContains(t, err, "read-only")
	assert.Equal(t, testreg.GatedFile, testreg.ReadFile(t, r.Path()))
	hookstest.Call(t, r, "t", `{}`).WantBlocked("Bind")
}

func TestAdjustRefusesWhatWasDecidedOnAnOlderPolicy(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"audit": {}, "custom": [{"name": "a", "kind": "agent"}, {"name": "b", "kind": "agent"}]}`)
	other, seen := testreg.OpenAgain(t, r), r.Policy()
	assert.Equal(t, hooks.Policy{Revision: other.Policy().Revision, Text: testreg.ReadFile(t, r.Path()), Audit: true}, seen)
	changes := []hooks.Adjustment{{ID: "user:a", Enabled: new(false)}, {ID: "user:b", Order: new(5)}}

	require.NoError(t, other.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: "user:a", Order: new(7)}))
	before := testreg.ReadFile(t, r.Path())
	assert.ErrorIs(t, r.Adjust(seen.Revision, changes...), hooks.ErrStale, "the registry has not noticed yet")
	require.NoError(t, r.Reload())
	assert.ErrorIs(t, r.Adjust(seen.Revision, changes...), hooks.ErrStale)
	assert.ErrorIs(t, r.Adjust(r.Policy().Revision, changes[0], hooks.Adjustment{ID: "user:c", Order: new(1)}), hooks.ErrNotFound)
	assert.Equal(t, before, testreg.ReadFile(t, r.Path()))

	require.NoError(t, r.Adjust(r.Policy().Revision, changes...))
	a, b := testreg.Info(t, r, "user:a"), testreg.Info(t, r, "user:b")
	assert.Equal(t, []any{true, 7, false, 5}, []any{a.Disabled, a.Order, b.Disabled, b.Order})
	require.NoError(t, r.Close())
	assert.Zero(t, r.Policy())
}
