package hooks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestADestructiveToolAsksUnlessItsEffectsAreKnown(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), `{"audit": {},
		"tools": {"close_ticket": {"change": "id"}, "mcp__crm__merge*": {"untrusted": true}},
		"overrides": {"builtin:tool-permission-gate": {"config": {
			"packs": ["default"], "allow": ["mcp__crm"], "except": {"infra/destructive": ["mcp__crm__archive"]}}}}}`)
	for _, tt := range []struct {
		tool, args        string
		destructive, asks bool
	}{
		{"merge", `{}`, false, false},
		{"merge", `{}`, true, true},
		{"merge", `{"path": "a", "command": "ls"}`, true, true},
		{"edit", `{"contact": 7}`, true, true},
		{"write_file", `{"path": "a", "content": ""}`, true, false},
		{"close_ticket", `{"id": 7}`, true, false},
		{"archive", `{}`, true, false},
	} {
		call := hooks.ToolCall{
			Name: tt.tool, Source: "crm", Args: []byte(tt.args), Destructive: tt.destructive, Scope: hooks.Scope{Dir: t.TempDir()},
		}
		_, _, err := hooks.BeforeTool(t.Context(), r, call)
		if tt.asks {
			assert.ErrorContains(t, err, "infra/destructive", tt)
		} else {
			assert.NoError(t, err, tt)
		}
	}
	changed, err := r.ReplayAudit(hooks.AuditFilter{})
	require.NoError(t, err)
	assert.Empty(t, changed, "the trail must keep the hint")
}
