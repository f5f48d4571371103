package mcpproxy_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy"
	"github.com/hooks/hooks/internal/mcpwire"
	"github.com/hooks/hooks/internal/rawjson"
)

func TestCallsThatWaitForAPersonHoldUpNoOthers(t *testing.T) {
	t.Parallel()
	const calls = 70 // more than are judged at once
	r := start(t, `{"approvals":{"wait":"1h"},"overrides":{"builtin:tool-permission-gate":{"config":{"ask":["refund"]}}}}`)
	for i := range calls {
		r.client.say(call(100+i, "refund", fmt.Sprintf(`{"amount":%d}`, 100+i)))
	}
	var waiting []hooks.KeptAsk
	require.Eventually(t, func() bool {
		waiting, _ = r.reg.Approvals(t.Context())
		return len(waiting) == calls
	}, time.Minute, 20*time.Millisecond)
	assert.Equal(t, answer(1, textResult("hello")), r.roundTrip(textResult("hello")))

	_, err := r.reg.Answer(t.Context(), waiting[0].Key, hooks.Answer{Approved: true, Args: []byte(`{"amount":5}`)})
	require.NoError(t, err)
	var id int
	_, err = fmt.Sscanf(string(waiting[0].Args), `{"amount":%d}`, &id)
	require.NoError(t, err)
	assert.JSONEq(t, call(id, "refund", `{"amount":5}`), r.server.hear())
	r.server.say(answer(id, textResult("paid")))
	assert.Contains(t, r.client.hear(), "A person changed the arguments")
}

func TestAKeptAskNamesAPolicyThatIsElsewhere(t *testing.T) {
	t.Parallel()
	const policy = `{"approvals":{},"overrides":{"builtin:tool-permission-gate":{"config":{"ask":["refund"]}}}}`
	assert.NotContains(t, start(t, policy).blocked("refund"), "needs -f")

	r := start(t, policy, func(c *mcpproxy.Config) { c.Scope.Dir = t.TempDir() })
	text := mcpwire.OnlyText(rawjson.Field(r.blocked("refund"), "result"))
	assert.Contains(t, text, "needs -f and the file "+r.reg.Path())
}
