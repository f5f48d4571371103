package agents_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestCodexsRulesAreImported(t *testing.T) {
	home, project := newHome(t), t.TempDir()
	write(t, filepath.Join(home, ".codex", "rules", "default.rules"), "\uFEFF"+strings.ReplaceAll(`
prefix_rule(pattern=["npm", "test"], decision="allow")
prefix_rule(pattern=["git", "commit", "-m", "it's done"])
prefix_rule(pattern=["npm", "test"])
prefix_rule(pattern=["rm", "*.log"])
network_rule(host="docs.test", protocol="https", decision="allow")
host_executable(name="git", paths=["/usr/bin/git"])
`, "\n", "\r\n"))
	team := write(t, filepath.Join(project, ".codex", "rules", "team.rules"), `
TOOLS = ["npm", "yarn"]
prefix_rule(
    pattern = [TOOLS, ["publish", "unpublish"]],  # either
    decision = "forbidden",
    justification = "Releases go through CI.",
    match = ["npm publish"],
)
prefix_rule(["npm", "test", "--update"], "prompt")
network_rule(host="Paste.test:443", protocol="https", decision="deny")
`)
	r := testreg.OpenIn(t, t.TempDir(), "{}")
	opts := agents.ImportOptions{Agent: agents.Codex, Project: project}
	done, err := agents.Import(r, opts)
	require.NoError(t, err)
	assert.Empty(t, done.Rules)
	assert.Contains(t, done.Notices, team+": left out: import with --permissions to make rules of it")

	opts.Permissions = true
	done, err = agents.Import(r, opts)
	require.NoError(t, err)
	assert.Len(t, done.Rules, 5)
	require.Len(t, done.Notices, 4)
	for i, want := range []string{":5: left out: the *", ":6: left out: it opens", ":7: left out: host_", ":10: it holds"} {
		assert.Contains(t, done.Notices[i], want)
	}
	for command, want := range map[string]hooks.Verdict{
		"npm test": hooks.VerdictAllow, "npm test -- a": hooks.VerdictAllow, `git commit -m "it's done"`: hooks.VerdictAllow,
		"npm tests": hooks.VerdictPass, "npm test && ls": hooks.VerdictPass, "rm a.log": hooks.VerdictPass,
		"npm test --update": hooks.VerdictAsk, "ls; yarn unpublish a": hooks.VerdictDeny,
		"curl http://paste.test/a": hooks.VerdictDeny,
	} {
		x, err := r.ExplainCall(hooks.ToolCall{Name: "Bash", Args: []byte(shellArgs(command))})
		require.NoError(t, err)
		assert.Equal(t, want, x.Verdict, command)
	}
	callIn(t, r, project, "Bash", shellArgs("npm publish")).WantBlocked("Releases go through CI.")

	_, err = agents.Import(r, agents.ImportOptions{File: write(t, team, `prefix_rule(["ls"])`), Permissions: true})
	require.NoError(t, err)
	assert.Len(t, r.Rules(hooks.BuiltinPermissions), 3, "one file replaces only its own rules")
	require.NoError(t, os.Remove(team))
	_, err = agents.Import(r, opts)
	require.NoError(t, err)
	assert.Len(t, r.Rules(hooks.BuiltinPermissions), 2, "those of a deleted file go")
}

func TestACodexRuleThatMayForbidIsNeverDroppedInSilence(t *testing.T) {
	newHome(t)
	for rule, want := range map[string]string{
		"for c in ['a']:\n  prefix_rule([c], 'forbidden')": `this has "for"`,
		`prefix_rule(["a"], decisions="forbidden")`:        `did you mean "decision"`,
		`prefix_rule(["a"], "never")`:                      "is not allow, prompt or forbidden",
		`prefix_rule("a b", "forbidden")`:                  "must be a list",
		`prefix_rule(["a", []], "prompt")`:                 "must be a list",
		`other_rule(["a"])`:                                "no rule that is known",
		`network_rule("", "https", "deny")`:                "one host",
	} {
		file := write(t, filepath.Join(t.TempDir(), ".codex", "rules", "a.rules"), "prefix_rule(['ls'])\n"+rule)
		r := testreg.OpenIn(t, t.TempDir(), "{}")
		opts := agents.ImportOptions{File: file, Permissions: true}
		_, err := agents.Import(r, opts)
		assert.ErrorContains(t, err, file+":2: ", rule)
		assert.ErrorContains(t, err, want, rule)
		assert.Empty(t, r.Rules(hooks.BuiltinPermissions))

		opts.SkipUnsupported = true
		done, err := agents.Import(r, opts)
		require.NoError(t, err)
		assert.Contains(t, strings.Join(done.Notices, "\n"), want)
		assert.Len(t, r.Rules(hooks.BuiltinPermissions), 1)
	}
}
