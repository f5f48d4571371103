package agents_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
)

func TestASkillsCommandIsGatedAsATool(t *testing.T) {
	t.Parallel()
	stdin := payload(agents.Claude, "PreSkillShellCommand", object{"tool_name": "Bash", "tool_input": lsArgs})
	for want, run := range map[string]func(*hooks.Context){
		"":                             (*hooks.Context).Approve,
		"not here":                     func(c *hooks.Context) { c.Block("not here") },
		"cannot ask":                   func(c *hooks.Context) { c.Ask("sure?") },
		"cannot take that for a skill": func(c *hooks.Context) { _ = c.SetArgs(`{"command":"pwd"}`) },
		"oops":                         func(*hooks.Context) { panic("oops") },
	} {
		rs := responder(t, hooks.Hook{Kind: hooks.KindPreTool, Match: "shell"}, run)
		reply := rs.Respond(t.Context(), agents.Request{Agent: agents.Claude, Stdin: strings.NewReader(stdin)})
		assert.Contains(t, reply.Stderr, want)
		assert.Equal(t, want != "", reply.Exit == 2, want)
		assert.Empty(t, reply.Stdout, want)
	}
}
