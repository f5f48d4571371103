package sensitive_test

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/secret/sensitive"
)

func TestMaskingHidesTheHighClassesAlone(t *testing.T) {
	t.Parallel()
	r := sensitive.Masking(nil).With("unrelated").Under(redact.NewWatch(t.Context()))
	for finding, texts := range positives {
		for _, s := range texts {
			want := unmark(s)
			if finding.Level == sensitive.High {
				want = marked.ReplaceAllString(s, redact.Mask)
			}
			assert.Equal(t, want, r.String(unmark(s)))
			assert.Equal(t, args(want), r.JSON(args(unmark(s))))
		}
	}
}

func TestMaskingReadsNumbersAndKeys(t *testing.T) {
	t.Parallel()
	const (
		raw  = `{"n":4111111111111111,"id":123456789,"ssn":[123456789,"123456789"],"123-45-6789":"acme-1"}`
		want = `{"n":0,"id":123456789,"ssn":[0,"[REDACTED]"],"[REDACTED]":"[REDACTED]"}`
	)
	base := redact.New(regexp.MustCompile(`acme-\d`))
	r := sensitive.Masking(base)
	assert.Equal(t, want, r.JSON(raw))
	assert.Equal(t, args(want), r.JSON(args(raw)))
	assert.Equal(t, []string{"123-45-6789", "123456789", "4111111111111111", "acme-1"}, r.Secrets(raw))
	assert.Contains(t, base.JSON(raw), "4111111111111111")

	var v any
	require.NoError(t, json.Unmarshal([]byte(raw), &v))
	masked, _, err := r.Value(v)
	require.NoError(t, err)
	encoded, err := rawjson.Marshal(masked)
	require.NoError(t, err)
	assert.JSONEq(t, want, encoded)
}

func TestMaskingLeavesCleanTextForFree(t *testing.T) {
	r := sensitive.Masking(nil)
	for _, s := range negatives {
		assert.Equal(t, s, r.String(s))
		assert.Zero(t, testing.AllocsPerRun(10, func() { r.String(s) }), s)
	}
}
