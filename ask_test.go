package hooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestAnAnswerHoldsForTheCallWithAnotherDescription(t *testing.T) {
	t.Parallel()
	const first, reworded = `{"command":"make","description":"Build"}`, `{"description":"Compile","command":"make"}`
	for _, tc := range []struct {
		name, source, asked, repeated string
		runs                          bool
	}{
		{"Bash", "", first, reworded, true},
		{"Bash", "", first, `{"command":"make"}`, true},
		{"Bash", "", first, `{"command":"make clean","description":"Build"}`, false},
		{"Bash", "", first, `{"command":"make","description":"Build","timeout":1}`, false},
		{"Bash", "", first, `{"command":"make","description":{"run":"more"}}`, false},
		{"Bash", "a-server", first, reworded, false},
		{"mcp__a__bash", "", first, reworded, false},
		{"create_job", "", first, reworded, false},
		{"my_shell", "", first, reworded, false},
		{"monitor", "", `{"description":"Disk"}`, `{"description":"Memory"}`, false},
	} {
		r := testreg.OpenIn(t, t.TempDir(), `{"approvals": {}, "aliases": {"my_shell": {"like": "shell"}}}`)
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("sure?"))
		call := func(args string) error {
			_, _, err := hooks.BeforeTool(t.Context(), r, hooks.ToolCall{Name: tc.name, Source: tc.source, Args: []byte(args)})
			return err
		}
		var blocked *hooks.BlockedError
		require.ErrorAs(t, call(tc.asked), &blocked)
		_, err := r.Answer(t.Context(), blocked.Key, hooks.Answer{Approved: true})
		require.NoError(t, err)
		assert.Equal(t, tc.runs, call(tc.repeated) == nil, "%+v", tc)
	}
}

func TestAStoredKeyWithNoRulesCoversTheDescription(t *testing.T) {
	t.Parallel()
	const args = `{"command":"make","description":"Build"}`
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, `{"approvals": {}}`)
	id := hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("sure?"))
	always := digest.Of("", "", "", dir, "", "pre_tool", "tool.Bash", "Bash", "", args, id)
	answers := filepath.Join(dir, ".hooks_state", "answers")
	require.NoError(t, os.MkdirAll(answers, 0o700))
	testreg.WriteFile(t, filepath.Join(answers, always), fmt.Sprintf(`{"version": 1, "key": %q, "always_key": %q,
		"expires": "2999-01-01T00:00:00Z", "kind": "pre_tool", "tool": "Bash", "args": %s,
		"asks": [{"hook_id": %q, "reason": "sure?"}], "answer": {"approved": true, "for": "always"}}`,
		digest.Of("", always), always, args, id), 0o600)

	for args, want := range map[string]error{args: nil, `{"command":"make"}`: hooks.ErrNeedsApproval} {
		call := hooks.ToolCall{Name: "Bash", Args: []byte(args), Scope: hooks.Scope{Dir: dir}}
		_, _, err := hooks.BeforeTool(t.Context(), r, call)
		assert.ErrorIs(t, err, want, args)
	}
}
