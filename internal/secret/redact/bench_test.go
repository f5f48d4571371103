package redact_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkDocument(b *testing.B) {
	const row = `{"id":12345,"title":"Keep the order","labels":["bug","ui"],"user":{"login":"kim"},"data":"none"}`
	raw := "[" + strings.Repeat(row+",", 1000) + row + "]"
	var decoded any
	require.NoError(b, json.Unmarshal([]byte(raw), &decoded))
	b.Run("JSON", func(b *testing.B) {
		for b.Loop() {
			plain.JSON(raw)
		}
	})
	b.Run("Value", func(b *testing.B) {
		for b.Loop() {
			_, _, _ = plain.Value(decoded)
		}
	})
	b.Run("Arguments", func(b *testing.B) {
		for b.Loop() {
			plain.JSON(`{"command":"go test ./... -run X","description":"Run the tests"}`)
		}
	})
}
