package agents_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
)

func TestAHaltBesideAFailedGateIsADeny(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t)
	hookstest.Register(t, r, hooks.Hook{Name: "a", Parallel: true}, hookstest.Crash())
	_, err := r.Register(hooks.Hook{Name: "b", Kind: hooks.KindPreTool, Parallel: true, Shell: true, Command: printing(object{"halt": true})})
	require.NoError(t, err)
	reply := agents.Responder{Registry: r}.Respond(t.Context(), agents.Request{
		Agent: agents.Claude, Stdin: strings.NewReader(payload(agents.Claude, "PreToolUse", nil)),
	})
	assert.Contains(t, reply.Stdout, `"permissionDecision":"deny"`)
}
