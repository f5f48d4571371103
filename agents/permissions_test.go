package agents_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

const pass, allow, asked, deny = hooks.VerdictPass, hooks.VerdictAllow, hooks.VerdictAsk, hooks.VerdictDeny

func callIn(t *testing.T, r *hooks.Registry, dir, tool, args string) *hookstest.Trace {
	t.Helper()
	return hookstest.CallWith(t, r, hooks.ToolCall{Name: tool, Args: []byte(args), Scope: hooks.Scope{Dir: dir}}, "ok", nil)
}

func TestPermissionsSample(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	r, project := hookstest.NewRegistry(t), filepath.Join(t.TempDir(), "my [project]")
	write(t, filepath.Join(project, "sub", "a"), "")
	opts := agents.ImportOptions{Agent: agents.Claude, File: "testdata/claude-permissions.json", Project: project}
	done, err := agents.Import(r, opts)
	require.NoError(t, err)
	require.Len(t, done.Notices, 1)
	assert.Contains(t, done.Notices[0], "permissions: left out")
	callIn(t, r, project, "Bash", shellArgs("sudo ls")).WantVerdict(pass)

	opts.Permissions = true
	done, err = agents.Import(r, opts)
	require.NoError(t, err)
	assert.Empty(t, done.Notices)
	assert.Empty(t, r.Check())
	for _, tt := range []struct {
		tool, args string
		want       hooks.Verdict
		reason     string
	}{
		{"Bash", shellArgs("sudo ls"), deny, "Bash(sudo:*)"},
		{"Bash", shellArgs("make all"), deny, "strict mode"},
		{"Agent", `{"prompt":"x"}`, deny, "no subagents"},
		{"Task", `{"prompt":"x"}`, deny, "no subagents"},
		{"Read", `{"file_path":"private/a"}`, deny, "private"},
		{"Bash", shellArgs("cat private/a"), deny, "private"},
		{"Write", `{"file_path":"deploy/a"}`, deny, "deploy"},
		{"NotebookEdit", `{"notebook_path":"deploy/a"}`, deny, "deploy"},
		{"WebFetch", `{"url":"https://ads.test/a"}`, deny, "ads.test"},
		{"mcp__billing__charge", `{}`, deny, "mcp__billing"},
		{"Bash", shellArgs("git push"), asked, "git push"},
		{"WebFetch", `{"url":"https://docs.test/a"}`, allow, ""},
		{"Bash", shellArgs("go test ./..."), allow, ""},
		{"WebFetch", `{"url":"https://other.test/docs.test"}`, pass, ""},
		{"Bash", shellArgs("ls"), pass, ""},
		{"Read", `{"file_path":"deploy/a"}`, pass, ""},
		{"Write", `{"file_path":"sub/deploy/a"}`, pass, ""},
	} {
		assert.Contains(t, callIn(t, r, project, tt.tool, tt.args).WantVerdict(tt.want).Reason, tt.reason)
	}
	callIn(t, r, filepath.Join(project, "sub"), "Write", `{"file_path":"../deploy/a"}`).WantVerdict(deny)
}

func importRules(t *testing.T, r *hooks.Registry, project string, permissions object) (agents.Imported, error) {
	file := write(t, filepath.Join(project, ".claude", "settings.json"), toJSON(object{"permissions": permissions}))
	return agents.Import(r, agents.ImportOptions{File: file, Permissions: true})
}

func TestEachFormOfClaudesRules(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ list, rule, tool, hit, miss string }{
		{"deny", "Read(.env)", "Edit", `{"file_path":"a/.env"}`, `{"file_path":"a/env"}`},
		{"deny", "Read(//etc/shadow)", "Read", `{"file_path":"/etc/shadow"}`, `{"file_path":"etc/shadow"}`},
		{"deny", "Read(~/.ssh/**)", "Grep", `{"pattern":"x","path":"~/.ssh"}`, `{"pattern":"x","path":"src"}`},
		{"ask", "Edit(src/**)", "Write", `{"file_path":"a/src/b"}`, `{"file_path":"a/b"}`},
		{"allow", "Edit(src/**)", "Write", `{"file_path":"src/b"}`, `{"file_path":"a/src/b"}`},
		{"allow", "Read(/docs/**)", "Read", `{"file_path":"docs/a"}`, `{"file_path":"/docs/a"}`},
		{"deny", "Write(*.lock)", "Edit", `{"file_path":"a.lock"}`, `{"file_path":"a.go"}`},
		{"deny", "Task(Explore)", "Agent", `{"subagent_type":"Explore"}`, `{"prompt":"x"}`},
		{"deny", "Agent(general-purpose)", "Task", `{"prompt":"x"}`, `{"subagent_type":"Plan"}`},
		{"ask", "Agent(model:op*)", "Agent", `{"model":"opus"}`, `{"model":"haiku"}`},
		{"deny", "Bash(run_in_background:true)", "Bash", `{"command":"ls","run_in_background":true}`, `{"command":"ls"}`},
		{"allow", "Skill(review:*)", "Skill", `{"skill":"review"}`, `{"skill":"deploy"}`},
		{"allow", "WebFetch(domain:*.docs.test)", "WebFetch", `{"url":"https://a.docs.test"}`, `{"url":"https://docs.test"}`},
	} {
		t.Run(tt.list+" "+tt.rule, func(t *testing.T) {
			r, project := hookstest.NewRegistry(t), t.TempDir()
			_, err := importRules(t, r, project, object{tt.list: []string{tt.rule}})
			require.NoError(t, err)
			assert.Empty(t, r.Check())
			callIn(t, r, project, tt.tool, tt.hit).WantVerdict(map[string]hooks.Verdict{"deny": deny, "ask": asked, "allow": allow}[tt.list])
			callIn(t, r, project, tt.tool, tt.miss).WantVerdict(pass)
		})
	}
}

func TestRulesWithNoEqualAreListed(t *testing.T) {
	t.Parallel()
	r, project := hookstest.NewRegistry(t), t.TempDir()
	done, err := importRules(t, r, project, object{"allow": []string{"*", "Write(a)", "Bash(a | b)", "Agent(model:opus)", "WebSearch(go)"}, "defaultMode": "plan"})
	require.NoError(t, err)
	assert.Empty(t, done.Rules)
	assert.Len(t, done.Notices, 6)

	_, err = importRules(t, r, project, object{"deny": []string{"Bash(sudo *)", "WebSearch(go)"}})
	require.ErrorContains(t, err, "permissions.deny[1]: WebSearch(go): it has no equal here")
	_, err = importRules(t, r, project, object{"deny": "Bash"})
	require.ErrorContains(t, err, "permissions.deny: must be a list")
	assert.Empty(t, r.Rules(hooks.BuiltinPermissions))
}

func TestImportingRulesAgainReplacesOnlyThem(t *testing.T) {
	t.Parallel()
	r, project := hookstest.NewRegistry(t), t.TempDir()
	none := func(hooks.Rule) bool { return false }
	require.NoError(t, r.ReplaceRules(none, hooks.Rule{Action: deny, If: "mine"}))
	require.ErrorContains(t, r.ReplaceRules(none, hooks.Rule{Action: deny, If: "shell("}), "does not end in )")
	for _, rules := range [][]string{{"a", "b"}, {"b", "b", "c"}, {}} {
		_, err := importRules(t, r, project, object{"deny": rules})
		require.NoError(t, err)
		var got []string
		for _, rule := range r.Rules(hooks.BuiltinPermissions) {
			got = append(got, rule.If)
		}
		assert.Equal(t, append([]string{"mine"}, slices.Compact(rules)...), got)
	}
}

func TestAnIfNamesAServerOrASubagent(t *testing.T) {
	t.Parallel()
	only := func(rule string) object { return object{"type": "command", "if": rule, "command": "exit 2"} }
	r, _ := imported(t, agents.Claude, settings("PreToolUse", "", only("mcp__billing"), only("Task(Explore)")))
	hookstest.Call(t, r, "mcp__billing__charge", "{}").WantVerdict(deny)
	hookstest.Call(t, r, "mcp__billings__charge", "{}").WantVerdict(pass)
	hookstest.Call(t, r, "Agent", `{"subagent_type":"Explore"}`).WantVerdict(deny)
	hookstest.Call(t, r, "Agent", `{"subagent_type":"Plan"}`).WantVerdict(pass)
}

func TestAStraySpaceInARuleLocksNobodyOut(t *testing.T) {
	t.Parallel()
	for rule, hit := range map[string]string{
		"Read( ** /*vault*)": "a/my-vault.txt", "Edit(** /*.lock)": "a/b.lock",
		"Read(~/ .ssh)": "~/.ssh/id", "Read(./ *.pem)": "a.pem",
	} {
		r, project := hookstest.NewRegistry(t), t.TempDir()
		content := toJSON(object{"permissions": object{"deny": []string{rule}}})
		file := write(t, filepath.Join(project, ".claude", "settings.json"), content)
		for _, dryRun := range []bool{true, false} {
			done, err := agents.Import(r, agents.ImportOptions{File: file, Permissions: true, DryRun: dryRun})
			require.NoError(t, err)
			assert.Contains(t, strings.Join(done.Notices, "\n"), "is read without its spaces", rule)
		}
		assert.Empty(t, r.Check(), rule)
		for path, want := range map[string]hooks.Verdict{hit: deny, "main.go": pass, "~/notes": pass} {
			got := callIn(t, r, project, "Edit", toJSON(object{"file_path": path}))
			assert.Equal(t, want, got.Verdict(), "%s on %s", rule, path)
		}
	}
}

func TestARuleThatWouldStopEveryCallByMistakeIsNotImported(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{"Read(**/*,v)", "Read(* *)", "Edit(*|*)", "Bash(*; rm *)"} {
		for _, list := range []string{"deny", "ask"} {
			_, err := importRules(t, hookstest.NewRegistry(t), t.TempDir(), object{list: []string{rule}})
			assert.ErrorContains(t, err, "would stop ordinary calls", rule)
		}
	}
}

func TestAnImportWarnsOfAMistypedRule(t *testing.T) {
	t.Parallel()
	r, project := hookstest.NewRegistry(t), t.TempDir()
	done, err := importRules(t, r, project, object{"deny": []string{"Read(.env *.pem)", "Read(my notes/*)", "Edit(**)"}})
	require.NoError(t, err)
	require.Len(t, done.Notices, 1)
	assert.Contains(t, done.Notices[0], "permissions.deny[0]")
	assert.Contains(t, done.Notices[0], "holds several paths")
	for _, path := range []string{".env", "a.pem", "my notes/a"} {
		callIn(t, r, project, "Read", toJSON(object{"file_path": path})).WantVerdict(deny)
	}
}

func TestAProjectsNameIsNoListOfPaths(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"app, old", "app;old", "app .old"} {
		r, parent := hookstest.NewRegistry(t), t.TempDir()
		project := filepath.Join(parent, name)
		done, err := importRules(t, r, project, object{"deny": []string{"Read(/private/**)"}})
		require.NoError(t, err)
		assert.Empty(t, done.Notices, name)
		for path, want := range map[string]hooks.Verdict{name + "/private/a": deny, "app/a": pass} {
			assert.Equal(t, want, callIn(t, r, parent, "Read", toJSON(object{"file_path": path})).Verdict(), path)
		}
	}
}
