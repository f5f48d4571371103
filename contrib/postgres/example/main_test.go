package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
)

func TestRun(t *testing.T) {
	url := pgtest.New(t).URL()
	for range 2 { // the second finds what the first has left
		var out strings.Builder
		require.NoError(t, run(t.Context(), url, &out))
		assert.Equal(t, `acme, wire_money: blocked by builtin:tool-permission-gate@company: denied by the rule wire_money
acme, refund: ran
another replica changes acme's policy
acme, refund: blocked by builtin:tool-permission-gate: denied by the rule refund
globex, refund: ran
`, out.String())
	}
}
