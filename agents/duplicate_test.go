package agents_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
)

// A reusedID is a project in which Codex gives every call the same id.
type reusedID struct {
	t       *testing.T
	r       *hooks.Registry
	project string
}

// newReusedID installs none, one or two handlers for each event.
func newReusedID(t *testing.T, gate object, handlers int) reusedID {
	newHome(t)
	project := t.TempDir()
	overrides := object{hooks.BuiltinPermissions: object{"config": gate}}
	policy := object{"approvals": object{}, "audit": object{}, "overrides": overrides}
	r, err := hooks.Open(write(t, filepath.Join(project, "hooks.json"), toJSON(policy)))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	for i := range handlers {
		install(t, r, agents.InstallOptions{Agent: agents.Codex, Project: project, User: i > 0})
	}
	return reusedID{t, r, project}
}

// passes makes one handler's call.
func (c reusedID) passes(event string) bool {
	stdin := payload(agents.Codex, event, object{"tool_use_id": "c1", "cwd": c.project})
	req := agents.Request{Agent: agents.Codex, Dir: c.project, Stdin: strings.NewReader(stdin)}
	return agents.Responder{Path: c.r.Path()}.Respond(c.t.Context(), req).Exit == 0
}

// runs returns how many of five calls every handler lets through.
func (c reusedID) runs(handlers int, ends bool) (runs int) {
	for range 5 {
		passed := true
		for range max(handlers, 1) {
			passed = c.passes("PreToolUse") && passed
		}
		if passed {
			runs++
		}
		for i := 0; passed && ends && i < max(handlers, 1); i++ {
			c.passes("PostToolUse")
		}
	}
	return runs
}

func (c reusedID) audited() (lines int) {
	for _, err := range c.r.Audit(hooks.AuditFilter{}) {
		require.NoError(c.t, err)
		lines++
	}
	return lines
}

func TestAReusedIDIsANewCall(t *testing.T) {
	for handlers, installed := range []string{"no handler", "one handler", "two handlers"} {
		for ending, ends := range map[string]bool{"with an end": true, "with no end": false} {
			name := installed + "/" + ending
			t.Run(name+"/grant", func(t *testing.T) {
				c := newReusedID(t, object{"ask": []string{"shell(ls)"}}, handlers)
				require.False(t, c.passes("PreToolUse"))
				asks, err := c.r.Approvals(t.Context())
				require.NoError(t, err)
				require.Len(t, asks, 1)
				_, err = c.r.Answer(t.Context(), asks[0].Key, hooks.Answer{Approved: true})
				require.NoError(t, err)
				assert.Equal(t, 1, c.runs(handlers, ends))
			})
			t.Run(name+"/limit", func(t *testing.T) {
				rule := object{"action": "deny", "if": "shell", "limit": object{"calls": 2, "per": "session"}}
				c := newReusedID(t, object{"rules": []object{rule}}, handlers)
				assert.Equal(t, 2, c.runs(handlers, ends))
			})
			t.Run(name+"/audit", func(t *testing.T) {
				c := newReusedID(t, object{"deny": []string{"shell(pwd)"}}, handlers)
				assert.Equal(t, 5, c.runs(handlers, ends))
				assert.Equal(t, 5, c.audited())
			})
		}
	}
}

func TestACallsEndAndItsNextStartEachRunTheHooks(t *testing.T) {
	t.Parallel()
	for _, kind := range []hooks.Kind{hooks.KindPreTool, hooks.KindPostTool} {
		runs := 0
		rs := responder(t, hooks.Hook{Kind: kind}, func(*hooks.Context) { runs++ })
		write(t, rs.Registry.Path(), "{}")
		for range 3 {
			ask(t, rs, agents.Codex, "PreToolUse", withID)
			ask(t, rs, agents.Codex, "PostToolUse", withID)
		}
		assert.Equal(t, 3, runs, kind)
	}
}

func TestAnotherResultIsNoDuplicate(t *testing.T) {
	t.Parallel()
	var seen []any
	rs := responder(t, hooks.Hook{Kind: hooks.KindPostTool}, func(c *hooks.Context) { seen = append(seen, c.Result()) })
	write(t, rs.Registry.Path(), "{}")
	for _, result := range []string{"public", "private", "private"} {
		ask(t, rs, agents.Codex, "PostToolUse", object{"tool_use_id": "c1", "tool_response": result})
	}
	assert.Equal(t, []any{"public", "private"}, seen)
}
