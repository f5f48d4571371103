// Package digest gives short names to calls, rules and hooks.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// Of returns 32 hex digits that stand for exactly these parts, in this order.
func Of(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(part), part) // a hash takes all
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// Canonical returns one spelling for all JSON texts that differ from raw only in
// spacing, escapes and key order. Numbers stay as they are written.
func Canonical(raw string) string {
	var v any
	if rawjson.Unmarshal(raw, &v) != nil {
		return raw
	}
	sorted, err := rawjson.Marshal(v)
	if err != nil || strings.ContainsRune(sorted, '\uFFFD') { // it stands for any half of a surrogate pair
		return raw
	}
	return sorted
}
