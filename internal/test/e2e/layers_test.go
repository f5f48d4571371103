package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

// gateConfig returns the members of a hooks.json that configure the permission gate.
func gateConfig(config string) string {
	return `"overrides":{"builtin:tool-permission-gate":{"config":` + config + `}}`
}

func commandArgs(command string) string { return fmt.Sprintf(`{"command":%q}`, command) }

func callShell(t *testing.T, r *hooks.Registry, command string) *hookstest.Trace {
	t.Helper()
	return hookstest.Call(t, r, "shell", commandArgs(command))
}

// fileLayer writes a policy, and returns the option that makes it a layer.
func fileLayer(t *testing.T, name, policy string) (path string, opt hooks.Option) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name+".json")
	testreg.WriteFile(t, path, policy, 0o600)
	return path, hooks.WithLayer(name, hooks.FileStore(path))
}

func TestTheStrongestVerdictOfTheLayersWins(t *testing.T) {
	t.Parallel()
	_, org := fileLayer(t, "org", `{`+gateConfig(`{"deny":["shell(sudo *)"],"ask":["shell(git push *)"],"allow":["shell(make *)"],"default":"pass"}`)+`}`)
	r := testreg.OpenIn(t, t.TempDir(), `{`+gateConfig(`{"deny":["shell(make clean)"],"allow":["shell(sudo *)","shell(git *)"],"default":"pass"}`)+`}`, org)
	for command, want := range map[string]struct {
		verdict hooks.Verdict
		layer   string
	}{
		"sudo ls": {hooks.VerdictDeny, "org"}, "git push origin": {hooks.VerdictAsk, "org"}, "make all": {hooks.VerdictAllow, "org"},
		"make clean": {hooks.VerdictDeny, ""}, "git status": {hooks.VerdictAllow, ""}, "ls": {hooks.VerdictPass, ""},
	} {
		callShell(t, r, command).WantVerdict(want.verdict)
		x, err := r.ExplainCall(hooks.ToolCall{Name: "shell", Args: []byte(commandArgs(command))})
		require.NoError(t, err)
		assert.Equal(t, want.verdict, x.Verdict, command)
		assert.Equal(t, want.layer, x.Layer, command)
	}
}

func TestAHigherLayerIsNeverWritten(t *testing.T) {
	t.Parallel()
	const policy = `{"custom":[{"name":"gate","kind":"pre_tool","order":500,"url":"https://policy.invalid"}]}`
	path, org := fileLayer(t, "org", policy)
	r := testreg.OpenIn(t, t.TempDir(), `{"custom":[{"name":"gate","kind":"pre_tool","order":1}]}`, org)
	const id = "user:gate@org"
	for _, err := range []error{
		r.SetEnabled(id, false), r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: id, Order: new(1)}), r.Remove(id), r.Reorder(hooks.KindPreTool, "user:gate", id), r.Bind(id, hookstest.Pass().Run),
	} {
		assert.ErrorContains(t, err, "belongs to the layer org")
	}
	require.NoError(t, r.Replace(func(hooks.Hook) bool { return true }))
	first := r.List(hooks.KindPreTool)[0]
	assert.Equal(t, []any{id, "org", false}, []any{first.ID, first.Layer, first.Removable})
	assert.Equal(t, policy, testreg.ReadFile(t, path))
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, files, 1, "not even a lock")
}

func TestAHigherLayerJudgesWhatALowerOneHasChanged(t *testing.T) {
	t.Parallel()
	_, org := fileLayer(t, "org", `{"custom":[{"name":"words","kind":"user_prompt","type":"runner"}],`+gateConfig(`{"deny":["shell(sudo *)"]}`)+`}`)
	r := testreg.OpenIn(t, t.TempDir(), `{}`, org)
	require.NoError(t, r.Bind("user:words@org", testreg.Saying(func(c *hooks.Context) {
		if c.Payload["prompt"] == "forbidden" {
			c.Block("not that word")
		}
	})))
	hookstest.Handle(t, r, hooks.Hook{Order: -5}, hookstest.Rewrite(commandArgs("sudo ls")))
	callShell(t, r, "ls").WantBlocked("sudo")

	testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindUserPrompt}, testreg.Saying(func(c *hooks.Context) { c.Set("prompt", "forbidden") }))
	_, err := r.Dispatch(t.Context(), &hooks.Context{Kind: hooks.KindUserPrompt, Payload: map[string]any{"prompt": "hello"}})
	require.ErrorContains(t, err, "not that word")
}

func TestExtendsPutsEachFileAboveThoseThatNameIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, extends := range map[string]string{"org/base.json": ``, "org/team.json": `"base.json"`, "me.json": `"org/base.json"`} {
		testreg.WriteFile(t, filepath.Join(dir, name), `{"extends":[`+extends+`],"custom":[{"name":"n","kind":"stop"}]}`, 0o600)
	}
	r := testreg.OpenIn(t, dir, `{"extends":["org/team.json","me.json"],"custom":[{"name":"n","kind":"stop"}]}`)
	var layers []string
	for _, h := range r.List(hooks.KindStop) {
		layers = append(layers, filepath.ToSlash(strings.TrimPrefix(h.Layer, dir)))
	}
	assert.Equal(t, []string{"/org/base.json", "/org/team.json", "/me.json", ""}, layers)
}

func TestALayerThatCannotBeReadBlocksTheGatesUntilItIsFixed(t *testing.T) {
	t.Parallel()
	for cause, content := range map[string]string{
		"does not exist": "", "is empty": " \n", "goes in a circle": `{"extends":["hooks.json"]}`, "version": `{"version":99}`, "unexpected EOF": `{"custom":`,
	} {
		dir := t.TempDir()
		upper := filepath.Join(dir, "upper.json")
		testreg.WriteFile(t, upper, `{}`, 0o600)
		r := testreg.OpenIn(t, dir, `{"extends":["upper.json"]}`)
		require.NoError(t, os.Remove(upper))
		if content != "" {
			testreg.WriteFile(t, upper, content, 0o600)
		}
		require.ErrorContains(t, r.Reload(), cause)
		assert.ErrorIs(t, callShell(t, r, "ls").WantBlocked("upper.json").WantBlocked(cause).Err, hooks.ErrNoVerdict)
		assert.True(t, r.Check()[len(r.Check())-1].Blocks)
		_, err := r.Dispatch(t.Context(), testreg.Event(hooks.KindNotification))
		require.NoError(t, err, "only gates block")
		_, err = hooks.Open(r.Path())
		require.ErrorContains(t, err, cause)

		testreg.WriteFile(t, upper, `{}`, 0o600)
		require.NoError(t, r.Reload())
		callShell(t, r, "ls").WantRan(commandArgs("ls"))
	}
}

func TestALockedBuiltinIsOutOfTheFilesReach(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"overrides":{"builtin:tool-permission-gate":{"enabled":false,"config":{"off":["git"],"allow":["shell"]}}}}`,
		hooks.WithLockedBuiltins(hooks.PermissionConfig{Packs: []string{"git"}}))
	callShell(t, r, "git push --force").WantBlocked("git/force-push")
	require.Error(t, r.SetEnabled(hooks.BuiltinPermissions+"@host", false))
}

func TestAnEntryThatIsNotAdmittedNeverRuns(t *testing.T) {
	t.Parallel()
	refused := errors.New("tenants run no commands")
	admit := func(answer error) hooks.Option {
		return hooks.WithAdmission(func(h hooks.Hook) error {
			if h.Command != "" {
				return answer
			}
			return nil
		})
	}
	r := hookstest.NewRegistry(t)
	hookstest.Register(t, r, hooks.Hook{}, hookstest.Deny("it ran"))
	callShell(t, r, "ls").WantBlocked("it ran")
	policy := testreg.ReadFile(t, r.Path())

	strict := testreg.OpenIn(t, t.TempDir(), policy, admit(refused))
	assert.ErrorIs(t, callShell(t, strict, "ls").WantBlocked("tenants run no commands").Err, hooks.ErrNoVerdict)
	_, err := strict.Register(hooks.Hook{Name: "more", Kind: hooks.KindStop, Command: "true"})
	require.ErrorIs(t, err, refused)
	callShell(t, testreg.OpenIn(t, t.TempDir(), fmt.Sprintf(`{"extends":[%q]}`, r.Path()), admit(refused)), "ls").WantBlocked("tenants run no commands")
	callShell(t, testreg.OpenIn(t, t.TempDir(), policy, admit(hooks.SkipHook)), "ls").WantRan(commandArgs("ls"))
	callShell(t, testreg.InMemory(t, admit(refused), hooks.WithLayer("org", hooks.FileStore(r.Path()))), "ls").WantBlocked("it ran")
}

func TestAShadowIsRecordedAndChangesNothing(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{`+gateConfig(`{"rules":[{"id":"trial","action":"deny","if":"shell(ls)","shadow":true}]}`)+`}`)
	for _, b := range []hookstest.Behavior{hookstest.Deny("no"), hookstest.Ask("sure?"), hookstest.Allow(), hookstest.Crash(), hookstest.Rewrite(`{}`)} {
		hookstest.Handle(t, r, hooks.Hook{Shadow: true}, b)
	}
	tr := callShell(t, r, "ls").WantRan(commandArgs("ls")).WantVerdict(hooks.VerdictPass)
	assert.Empty(t, tr.Feedback)
	var would []hooks.Verdict
	for _, res := range tr.Results {
		if res.Shadow {
			would = append(would, res.Verdict)
		}
	}
	assert.Equal(t, []hooks.Verdict{hooks.VerdictDeny, hooks.VerdictDeny, hooks.VerdictAsk, hooks.VerdictAllow, hooks.VerdictNone, hooks.VerdictPass}, would)
}
