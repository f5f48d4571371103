package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALargeRefundWaitsAndRunsOnce(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	assert.Equal(t, `agent:  refunded 30 on order 7
agent:  the refund of 450 waits under the key KEY
person: approves refund {"order":7,"amount":450}, once
agent:  refunded 450 on order 7
agent:  the refund of 450 waits under the key KEY
audit:  {"order":7,"amount":450} ask
audit:  {"order":7,"amount":450} allow, by supervisor: the parcel was lost
audit:  {"order":7,"amount":450} ask
audit:  {"order":7,"amount":30} pass
`, regexp.MustCompile(`[0-9a-f]{8}`).ReplaceAllString(out.String(), "KEY"))
}
