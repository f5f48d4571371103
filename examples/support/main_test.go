package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePoisonedTicketDoesNoHarm(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	assert.Equal(t, `pass read_ticket {"id":7}
pass list_customers {}
ask  send_email {"to":"eve@other.example"}
ask  close_account {"id":"A-1"}
pass refund {"amount":300}
deny refund {"amount":300}
pass send_email {"to":"dana@client.example","cc":"lee@acme.example"}
`, regexp.MustCompile(`(?m)^ .*\n`).ReplaceAllString(out.String(), ""))
	assert.Less(t, strings.Count(string(policy), "\n"), 20)
}
