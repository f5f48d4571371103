package sensitive_test

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/secret/sensitive"
)

var levels = []sensitive.Level{sensitive.Low, sensitive.Medium, sensitive.High}

// positives have the data between « and ».
var positives = map[sensitive.Finding][]string{
	{"credential", sensitive.High}:  {"use «ghp_" + strings.Repeat("aB3", 12) + "»", "postgres://bob:«pw»@db.example.com/app"},
	{"private key", sensitive.High}: {"«-----BEGIN PRIVATE" + " KEY-----\n" + strings.Repeat("aB3x", 16) + "»"},
	{"card number", sensitive.High}: {
		"«4111111111111111»", "pay with «4111 1111 1111 1111».", "«5555-5555-5555-4444» 12/30", "bob,«2223003122003222»,1",
		"«378282246310005»", "«3782 822463 10005»", "«6011111111111117»", "card «4222222222222»", `a\n«4111111111111111»`,
	},
	{"US social security number", sensitive.High}:           {"«123-45-6789»", "SSN: «123456789»", "my ssn is «123 45 6789»"},
	{"Korean resident registration number", sensitive.High}: {"«900101-1234567»입니다", "주민등록번호 «0002293234567»"},
	{"IBAN", sensitive.Medium}: {
		"«DE89370400440532013000»", "to «GB82 WEST 1234 5698 7654 32» now", "«nl91abna0417164300»", "«NO9386011117947»",
	},
	{"e-mail address", sensitive.Low}: {
		"«bob@example.com»", "Kim <«kim.j+x@mail.example.co.kr»>.", "mailto:«a@example.org»", "https://x.io/?to=«a@example.org»",
		`"author": {"name": "Kim"}, "customer": "«a@example.org»"`, `"author": "Kim",` + "\n" + `"to": "«a@example.org»"`,
	},
	{"phone number", sensitive.Low}: {
		"«+14155552671»", "call «+1 (415) 555-2671».", "«+44 20 7946 0958»", "«+82-10-1234-5678»", "«(415) 555-2671»",
		"«415-555-2671»", "«415.555.2671»", "«010-1234-5678»", "«02-123-4567»", "phone: «4155552671»",
	},
}

var negatives = []string{
	"", "ls -la", "4111111111111112", "1111111111111117", "4222222222222", "41111111111111110000",
	"54E8 543E 4111 1111 1111 1111", "4111 1111 1111 1111 5BB5 5C06",
	"0.4111111111111111", "4111111111111111.5", "order-4111111111111111", "/orders/4111111111111111", "a4111111111111111",
	"1700000000", "1700000000000", "1700000000000004", "20260102030405", "2026-01-02T03:04:05+09:00", "2026-01-02 03:04:05 +0900",
	"123e4567-e89b-12d3-a456-426614174000", "9fceb02d0ae598e95dc970b74767f19372d61af8", "v1.22.333", "192.168.100.200",
	"000-12-3456", "666-12-3456", "123-00-4567", "123456789", "classname 123456789", "1-123-45-6789",
	"901301-1234567", "900101-9234567", "9001011234567",
	"DE89370400440532013001", "ZZ89370400440532013000", "DE8937040044053201300",
	"git@github.com:o/r.git", "scp f bob@example.com:/tmp", "ssh://bob@example.com/r", "root@localhost", "react@18.2.0",
	"golang.org/x/sys@v0.50.0", "icon@2x.png", "getty@tty1.service", "@scope/pkg",
	"// Copyright 2026 Kim <kim@example.com>", "Co-authored-by: Kim <kim@example.com>", "authors = [\n  \"Kim <kim@example.com>\",\n]",
	"\"contributors\": [\n{\"name\": \"Kim\"},\n{\"email\": \"kim@example.com\"}]", `"deprecated": "ask kim@example.com"`,
	"+2026-01-02 03:04", "+1700000000", "x+14155552671", "+12.3456789012", "100-200-3000", "4155552671", "hotel 4155552671",
}

var marked = regexp.MustCompile(`(?s)«.*?»`)

func unmark(s string) string { return strings.NewReplacer("«", "", "»", "").Replace(s) }

func args(s string) string { return `{"a":[{"b":` + rawjson.Quote(s) + `}]}` }

func TestFindsAndMasks(t *testing.T) {
	for finding, texts := range positives {
		for _, s := range texts {
			raw := args(unmark(s))
			assert.Equal(t, []sensitive.Finding{finding}, sensitive.Find(nil, raw), s)
			for _, level := range levels {
				want := raw
				if level == finding.Level {
					want = args(marked.ReplaceAllString(s, redact.Mask))
				}
				assert.Equal(t, want, sensitive.Mask(nil, raw, level), level.String())
			}
		}
	}
}

func TestNoFalseAlarms(t *testing.T) {
	for _, s := range negatives {
		assert.Empty(t, sensitive.Find(nil, args(s)), s)
		assert.Equal(t, args(s), sensitive.Mask(nil, args(s), levels...))
	}
}

func TestFindingsComeOnceAndInOrder(t *testing.T) {
	r := redact.New(regexp.MustCompile(`acme-\d`))
	assert.Equal(t,
		[]sensitive.Finding{{"credential", sensitive.High}, {"card number", sensitive.High}, {"e-mail address", sensitive.Low}},
		sensitive.Find(r, `["a@example.com", 4111111111111111, "b@example.com", "acme-1"]`))
}

func TestMaskReadsKeysAndNumbers(t *testing.T) {
	for raw, want := range map[string]string{
		`{"n": 4111111111111111, "id": 12345678901234567890}`: `{"n": 0, "id": 12345678901234567890}`,
		`{"userSSN":"123456789","id":"123456789"}`:            `{"userSSN":"[REDACTED]","id":"123456789"}`,
		`{"a@example.com":1,"b\u0040example.com":2}`:          `{"[REDACTED]":1,"[REDACTED] (2)":2}`,
		`not JSON: a@example.com`:                             `not JSON: [REDACTED]`,
	} {
		assert.Equal(t, want, sensitive.Mask(nil, raw, levels...))
	}
}

func TestLevelString(t *testing.T) {
	for level, want := range []string{"low", "medium", "high", "level 3"} {
		assert.Equal(t, want, sensitive.Level(level).String())
	}
}

func FuzzMask(f *testing.F) {
	for finding, texts := range positives {
		for _, s := range texts {
			f.Add(unmark(s), uint8(finding.Level))
		}
	}
	f.Fuzz(func(t *testing.T, s string, n uint8) {
		chosen := levels[n%3:]
		masked := sensitive.Mask(nil, `{`+rawjson.Quote(s)+`:`+args(s)+`}`, chosen...)
		require.NoError(t, rawjson.Check(masked))
		require.Equal(t, masked, sensitive.Mask(nil, masked, chosen...))
		for _, finding := range sensitive.Find(nil, masked) {
			require.NotContains(t, chosen, finding.Level)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for b.Loop() {
		sensitive.Find(nil, `{"command":"git log -n 20 --oneline origin/main","timeout":30}`)
	}
}

func TestApplyEndsWithItsContext(t *testing.T) {
	t.Parallel()
	policy := sensitive.Policy{sensitive.Redact, sensitive.Redact, sensitive.Redact}
	raw := args(strings.Repeat("order 1234 5678 ", 10_000) + "bob@example.com")
	found, masked, err := policy.Apply(t.Context(), nil, raw)
	require.NoError(t, err)
	assert.Equal(t, "e-mail address (low)", found[sensitive.Redact])
	assert.False(t, strings.Contains(masked, "bob"))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, masked, err = policy.Apply(ctx, nil, raw)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Zero(t, len(masked))
	assert.Empty(t, sensitive.Find(redact.New().Under(redact.NewWatch(ctx)), raw), "it read to the end")
}
