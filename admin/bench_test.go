package admin_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// BenchmarkActivity loads what the Activity screen does, from a trail that real
// calls have written. Each line is a call: half of a usual trail is their ends,
// which are quicker to pass over.
func BenchmarkActivity(b *testing.B) {
	const lines = 100_000
	s := newSite(b, refunds)
	rare := hookstest.Handle(b, s.Registry, hooks.Hook{Match: "export"}, hookstest.Deny("not today"))
	for i := range lines {
		call := hooks.ToolCall{
			Name: "shell", Args: fmt.Appendf(nil, `{"command": "go test -run TestOrder%d ./api/...", "description": "Run the tests of orders"}`, i),
			Scope: hooks.Scope{SessionID: fmt.Sprint("session-", i/200), AgentID: "support-bot", Dir: "/srv/shop"},
		}
		if i < 10 { // so that a filter for them has to read everything
			call.Name = "export"
		}
		_, err := s.Dispatch(b.Context(), hooks.NewToolContext(hooks.KindPreTool, call))
		require.Equal(b, i < 10, err != nil)
	}
	report, err := s.VerifyAudit()
	require.NoError(b, err)
	require.Equal(b, lines, report.Lines)

	for _, bc := range []struct {
		name, query string
		matches     int
	}{
		{"first", "", lines},
		{"session", "session=session-0", 200},
		{"tool", "tool=export", 10},
		{"verdict", "verdict=deny", 10},
		{"rareHook", "hook=" + rare, 10},
		{"commonHook", "hook=" + hooks.BuiltinPermissions, lines},
	} {
		b.Run(bc.name, func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, s.Policy().Revision, s.revision())
				require.Len(b, decode[callPage](s.get("calls?"+bc.query)).Calls, min(50, bc.matches))
				require.Equal(b, bc.matches, decode[chart](s.get("chart?"+bc.query)).Total.sum())
			}
		})
	}
}
