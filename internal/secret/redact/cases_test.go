package redact_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/secret/sensitive"
)

// draws is how many sets of random secrets each case is tried with.
const draws = 20

var blank = regexp.MustCompile(`\{([SWH])(?::(\d+))?\}`)

// fillIn replaces the blanks of a case with random secrets.
func fillIn(random *rand.Rand, template string) (text string, secrets []string) {
	const small, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	return blank.ReplaceAllStringFunc(template, func(s string) string {
		alphabet, n := small+strings.ToUpper(small)+digits, 24
		switch parts := blank.FindStringSubmatch(s); {
		case parts[1] == "W":
			alphabet, n = small, 12
		case parts[1] == "H":
			alphabet, n = digits+"abcdef", 32
		case parts[2] != "":
			n, _ = strconv.Atoi(parts[2])
		}
		secret := make([]byte, n)
		for i := range secret {
			secret[i] = alphabet[random.IntN(len(alphabet))]
		}
		secrets = append(secrets, string(secret))
		return string(secret)
	}), secrets
}

// readCases returns the cases of a file that has one on each line. A comment
// starts with # and has no secret marked in it.
func readCases(tb testing.TB, name string) (cases []string) {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(tb, err)
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && (line[0] != '#' || strings.Count(line, "«") == 1 && !strings.Contains(line, "« ")) {
			cases = append(cases, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	require.NotEmpty(tb, cases)
	return cases
}

func argument(s string) string { return `{"content":` + rawjson.Quote(s) + `}` }

func assertKept(t *testing.T, s string) {
	t.Helper()
	assert.Equal(t, s, plain.String(s))
	assert.Equal(t, argument(s), plain.JSON(argument(s)))
	assert.Empty(t, sensitive.Find(nil, argument(s)), s)
}

func TestMaskedCases(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, template := range readCases(t, "masked.txt") {
		template, needsJSON := strings.CutPrefix(template, "JSON ")
		for range draws {
			s, _ := fillIn(random, template)
			s, want := unmark(s), marked.ReplaceAllString(s, redact.Mask)
			if !needsJSON {
				assert.Equal(t, want, plain.String(s), s)
			}
			assert.Equal(t, want, plain.String(want))
			assert.Equal(t, argument(want), plain.JSON(argument(s)), s)

			var v any
			if json.Unmarshal([]byte(s), &v) == nil {
				masked, _, err := plain.Value(v)
				require.NoError(t, err)
				raw, err := rawjson.Marshal(masked)
				require.NoError(t, err)
				assert.JSONEq(t, want, raw)
			}
		}
	}
}

func TestKeptCases(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, template := range readCases(t, "kept.txt") {
		for range draws {
			s, _ := fillIn(random, template)
			assertKept(t, s)
			assert.Zero(t, testing.AllocsPerRun(1, func() { plain.String(s) }), s)
		}
	}
}

func TestAcceptanceCases(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/redaction.json")
	require.NoError(t, err)
	var cases struct{ Mask, Keep []string }
	require.NoError(t, json.Unmarshal(data, &cases))
	require.NotEmpty(t, cases.Mask)
	require.NotEmpty(t, cases.Keep)

	random := rand.New(rand.NewPCG(1, 2))
	for _, template := range cases.Mask {
		for range draws {
			s, secrets := fillIn(random, template)
			for _, secret := range secrets {
				assert.NotContains(t, plain.String(s), secret)
				assert.NotContains(t, plain.JSON(argument(s)), secret)
			}
			assert.Contains(t, sensitive.Find(nil, argument(s)), sensitive.Finding{Label: "credential", Level: sensitive.High}, s)
		}
	}
	for _, s := range cases.Keep {
		assertKept(t, s)
	}
}
