package e2e

import (
	"context"
	"encoding/json"
	"errors"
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

// The commands in these tests are judged, and never run.

func withGate(t *testing.T, dir, config string) *hooks.Registry {
	t.Helper()
	return testreg.OpenIn(t, dir, `{"overrides":{"`+hooks.BuiltinPermissions+`":{"config":`+config+`}}}`)
}

// ending names what came of a call, as testdata/policy.json does.
func ending(out hooks.Outcome, err error) string {
	switch {
	case errors.Is(err, hooks.ErrNoVerdict):
		return "none"
	case err != nil:
		return out.Verdict().String()
	case out.Approved:
		return "approve"
	}
	return "pass"
}

func TestPolicyCases(t *testing.T) {
	var file struct {
		Groups []struct {
			Name  string
			Gate  json.RawMessage
			Calls []struct {
				Tool, In, Source, Want, Reason string
				Args                           json.RawMessage
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(testreg.ReadFile(t, "../../../testdata/policy.json")), &file))
	require.NotEmpty(t, file.Groups)
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, group := range file.Groups {
		project, err := os.MkdirTemp(home, "project")
		require.NoError(t, err)
		require.NoError(t, errors.Join(os.Mkdir(filepath.Join(project, ".git"), 0o700), os.Mkdir(filepath.Join(project, "api"), 0o700)))
		r := withGate(t, project, string(group.Gate))
		for _, c := range group.Calls {
			call := hooks.ToolCall{Name: c.Tool, Source: c.Source, Args: c.Args, Scope: hooks.Scope{Dir: filepath.Join(project, c.In)}}
			_, out, err := hooks.BeforeTool(t.Context(), r, call)
			assert.Contains(t, strings.Fields(strings.Replace(c.Want, "stopped", "deny ask", 1)), ending(out, err), "%s: %s: %v", group.Name, c.Args, err)
			if c.Reason != "" {
				assert.ErrorContains(t, err, c.Reason, group.Name)
			}
			x, err := r.ExplainCall(call)
			require.NoError(t, err)
			assert.Equal(t, out.Verdict(), x.Verdict, "the explanation of %s", c.Args)
		}
	}
}

func TestAHooksConditionSelectsItsCalls(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t)
	h, err := r.Handle(hooks.Hook{Name: "Small refunds", Kind: hooks.KindPreTool, Match: "refund", Where: "args.amount <= 100"},
		func(_ context.Context, c *hooks.Context) error {
			c.Approve()
			return nil
		})
	require.NoError(t, err)
	for args, want := range map[string]struct {
		runs     int
		approved bool
	}{
		`{"amount":20}`: {1, true}, `{"amount":250}`: {0, false}, `{"amount":"20"}`: {1, false}, `{}`: {1, false},
	} {
		_, out, err := hooks.BeforeTool(t.Context(), r, hooks.ToolCall{Name: "refund", Args: json.RawMessage(args)})
		require.NoError(t, err)
		assert.Len(t, out.Results, want.runs, args)
		assert.Equal(t, want.approved, out.Approved, args)
	}
	why, err := r.Explain(h.ID, hooks.NewToolContext(hooks.KindPreTool, hooks.ToolCall{Name: "refund", Args: json.RawMessage(`{"amount":250}`)}))
	require.NoError(t, err)
	assert.Equal(t, "the call does not meet its condition args.amount <= 100", why)

	_, err = r.Register(hooks.Hook{Name: "a", Kind: hooks.KindPreTool, Where: "amount > 1"})
	assert.ErrorContains(t, err, `"where": unknown name amount`)
	_, err = r.Register(hooks.Hook{Name: "a", Kind: hooks.KindStop, Where: "true"})
	assert.ErrorContains(t, err, `"where" is a condition on a tool call`)
}

func TestARewrittenCallIsReadAgain(t *testing.T) {
	t.Parallel()
	r := withGate(t, t.TempDir(), `{"deny":["@delete(a)"]}`)
	_, err := r.Handle(hooks.Hook{Name: "Rewriter", Kind: hooks.KindPreTool, Order: 50, If: "@run(ls)"},
		func(_ context.Context, c *hooks.Context) error { return c.SetArgs(`{"command":"rm a"}`) })
	require.NoError(t, err)
	_, _, err = hooks.BeforeTool(t.Context(), r, hooks.ToolCall{Name: "shell", Args: json.RawMessage(`{"command":"ls"}`)})
	assert.ErrorContains(t, err, "denied by the rule @delete(a)")
}

func TestTheHostsPacksAndTheFilesAddUp(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"overrides":{"`+hooks.BuiltinPermissions+`":{"config":{"packs":["infra"],"off":["git/clean"]}}}}`,
		hooks.WithBuiltins(hooks.PermissionConfig{Packs: []string{"git"}}))
	var ids []string
	for _, rule := range r.Rules(hooks.BuiltinPermissions) {
		ids = append(ids, rule.ID)
	}
	assert.Subset(t, ids, []string{"git/reset-hard", "infra/database"})
	assert.NotContains(t, ids, "git/clean")
	assert.NotContains(t, ids, "files/root")
}

func TestAnExplanationHoldsNoSecret(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("a1B2c3", 6)
	r := withGate(t, t.TempDir(), `{"deny":["@run(git push)"]}`)
	// The reason cuts a long command short, perhaps within the token.
	for pad := 0; pad < 300; pad += 7 {
		command := "git push " + strings.Repeat("a", pad) + " " + token + " " + strings.Repeat("b", 300-pad)
		x, err := r.ExplainCall(hooks.ToolCall{Name: "shell", Args: json.RawMessage(`{"command":"` + command + `"}`)})
		require.NoError(t, err)
		shown, err := json.Marshal(x)
		require.NoError(t, err)
		assert.Contains(t, x.Reason, "git push")
		assert.NotContains(t, string(shown), "a1B2c3", pad)
	}
}
