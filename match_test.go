package hooks_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
	"github.com/hooks/hooks/internal/tool"
)

// withHook returns a registry with one hook.
func withHook(t *testing.T, h hooks.Hook, b hookstest.Behavior) *hooks.Registry {
	t.Helper()
	r := testreg.InMemory(t)
	hookstest.Handle(t, r, h, b)
	return r
}

func withRule(t *testing.T, action hooks.Verdict, text string) *hooks.Registry {
	t.Helper()
	return testreg.InMemory(t, hooks.WithBuiltins(hooks.PermissionConfig{Rules: []hooks.Rule{{Action: action, If: text}}}))
}

func verdictOn(t *testing.T, r *hooks.Registry, name, args string) hooks.Verdict {
	t.Helper()
	_, out, _ := hooks.BeforeTool(t.Context(), r, hooks.ToolCall{Name: name, Args: []byte(args)})
	return out.Verdict()
}

func TestAMatchStopsEveryToolOfItsFamily(t *testing.T) {
	t.Parallel()
	for match, names := range map[string][]string{
		"shell":      {"PowerShell", "run_in_terminal", "Monitor", "ShellCommand", "write_stdin"},
		"write|edit": {"MultiEdit", "NotebookEdit", "delete_file", "remove_file", "append_file", "ApplyPatch", "str_replace_based_edit_tool", "memory"},
		// As the table of tools spells them.
		"power_shell|notebook_edit": {"PowerShell", "NotebookEdit"},
		"mcp__fs":                   {"mcp__fs__read_file"},
	} {
		r := withHook(t, hooks.Hook{Match: match, Required: true}, hookstest.Deny("no"))
		for _, name := range names {
			assert.Equal(t, hooks.VerdictDeny, verdictOn(t, r, name, `{}`), "%s on %s", match, name)
		}
		hookstest.Call(t, r, "Read", `{}`).WantRan(`{}`)
	}
}

func TestMatchIfAndRulesAgreeOnEveryName(t *testing.T) {
	t.Parallel()
	const args = `{"command":"ls","path":"/a"}`
	names := tool.BuiltinNames()
	for verdict, behavior := range map[hooks.Verdict]hookstest.Behavior{hooks.VerdictDeny: hookstest.Deny("no"), hooks.VerdictAllow: hookstest.Allow()} {
		for _, written := range names {
			ways := map[string]*hooks.Registry{
				"match": withHook(t, hooks.Hook{Match: written}, behavior),
				// With a wildcard, the index of names has no say.
				"match beside a wildcard": withHook(t, hooks.Hook{Match: written + "|none*"}, behavior),
				"if":                      withHook(t, hooks.Hook{If: written}, behavior),
				"rule":                    withRule(t, verdict, written),
			}
			covered := map[string][]string{}
			for way, r := range ways {
				for _, name := range names {
					if verdictOn(t, r, name, args) == verdict {
						covered[way] = append(covered[way], name)
					}
				}
			}
			for way := range ways {
				require.Equal(t, covered["rule"], covered[way], "%s %s by %s", verdict, written, way)
			}
			if verdict == hooks.VerdictDeny {
				require.Contains(t, covered["rule"], written)
			}
		}
	}
}

func TestANameApprovesOnlyTheSameTool(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		written, name, args string
		want                hooks.Verdict
	}{
		{"write", "write_file", `{"path":"a"}`, hooks.VerdictAllow},
		{"write", "create", `{"path":"a"}`, hooks.VerdictAllow},
		{"write", "create", `{"customer":"a"}`, hooks.VerdictPass},
		{"write", "delete_file", `{"path":"a"}`, hooks.VerdictPass},
		{"write|delete_file", "delete_file", `{"path":"a"}`, hooks.VerdictAllow},
		{"create", "Write", `{"path":"a"}`, hooks.VerdictPass},
		{"read", "Grep", `{"path":"a"}`, hooks.VerdictPass},
		{"shell", "Monitor", `{"command":"ls"}`, hooks.VerdictAllow},
		{"shell", "Monitor", `{"ws":{"url":"wss://a.test"}}`, hooks.VerdictPass},
		{"shell", "PowerShell", `{"command":"ls"}`, hooks.VerdictPass},
	} {
		byHook := withHook(t, hooks.Hook{Match: tc.written}, hookstest.Allow())
		assert.Equal(t, tc.want, verdictOn(t, byHook, tc.name, tc.args), "hook: %+v", tc)
		assert.Equal(t, tc.want, verdictOn(t, withRule(t, hooks.VerdictAllow, tc.written), tc.name, tc.args), "rule: %+v", tc)
	}

	r := withHook(t, hooks.Hook{}, hookstest.Ask("sure?"))
	hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindPermissionRequest, Match: "write"}, hookstest.Allow())
	hookstest.Call(t, r, "Write", `{}`).WantRan(`{}`)
	hookstest.Call(t, r, "delete_file", `{}`).WantBlocked("approval is needed")
}

func TestAnImportedHookSeesOnlyWhatItCanBeShown(t *testing.T) {
	t.Parallel()
	r := testreg.InMemory(t, hooks.WithPromptEvaluator(func(context.Context, string, string) (string, error) {
		return `{"ok":false,"reason":"seen"}`, nil
	}))
	_, err := r.Register(hooks.Hook{Name: "a", Kind: hooks.KindPreTool, Dialect: "claude", Match: "Bash|Read|Write|Edit", Prompt: "Is it safe?"})
	require.NoError(t, err)
	for _, tc := range []struct {
		name, args string
		want       hooks.Verdict
	}{
		{"Monitor", `{"command":"ls"}`, hooks.VerdictDeny},
		{"view", `{"path":"a"}`, hooks.VerdictDeny},
		{"Monitor", `{"ws":{"url":"wss://a.test"}}`, hooks.VerdictPass},
		{"PowerShell", `{"command":"ls"}`, hooks.VerdictPass},
		{"Grep", `{"pattern":"a"}`, hooks.VerdictPass},
		{"NotebookEdit", `{"notebook_path":"a"}`, hooks.VerdictPass},
		{"WriteFile", `{"destination":"a"}`, hooks.VerdictPass},
		{"view", `{"path":["a","b"]}`, hooks.VerdictPass},
	} {
		assert.Equal(t, tc.want, verdictOn(t, r, tc.name, tc.args), "%+v", tc)
	}
}

func TestAnEditorToolReadsOrWritesAsItsCommandSays(t *testing.T) {
	t.Parallel()
	for rule, stopped := range map[string]string{"@write(/a)": "create", "@read(/a)": "view"} {
		r := withRule(t, hooks.VerdictDeny, rule)
		for _, command := range []string{"create", "view"} {
			got := verdictOn(t, r, "str_replace_based_edit_tool", `{"command":"`+command+`","path":"/a"}`)
			assert.Equal(t, command == stopped, got == hooks.VerdictDeny, "%s on %s", rule, command)
		}
	}
}

func TestAnAliasTakesNoToolOutOfItsFamily(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"aliases": {"delete_file": {"like": "read"}}}`)
	hookstest.Handle(t, r, hooks.Hook{Match: "write", Required: true}, hookstest.Deny("no"))
	hookstest.Call(t, r, "delete_file", `{"path":"a"}`).WantBlocked("no")
}
