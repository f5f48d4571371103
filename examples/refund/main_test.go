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
	assert.Equal(t, `agent: refunded 30 on order 7
chat:  refund {"order":7,"amount":450} needs approval under the key KEY: the rule large-refund asks for approval. A refund over 100 needs finance. (it takes 2 people with the role finance, other than the requester)
ann:   the approval does not count: the call is made for ann@acme.example, and the rule large-refund needs somebody else to approve it
kim:   approves 400, which still needs 1 person with the role finance, other than the requester
lee:   approves 400
agent: refunded 400 on order 7

A person changed the arguments of this call to {"order":7,"amount":400}
audit: {"order":7,"amount":450} allow as {"order":7,"amount":400}, by kim@acme.example, by lee@acme.example
audit: {"order":7,"amount":30} pass
`, regexp.MustCompile(`[0-9a-f]{32}`).ReplaceAllString(out.String(), "KEY"))
}
