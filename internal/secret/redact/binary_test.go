package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/secret/redact"
)

func TestBytesAreMaskedOnlyIfTheyAreText(t *testing.T) {
	t.Parallel()
	wide := func(s string) string { return strings.Join(strings.Split(s, ""), "\x00") + "\x00" }
	for data, want := range map[string]string{
		"caf\xe9 TOKEN=abc":                        "caf\xe9 TOKEN=" + redact.Mask,
		"A=1\x00TOKEN=abc\x00":                     "A=1\x00TOKEN=" + redact.Mask + "\x00",
		wide("TOKEN=abc") + "!":                    wide("TOKEN="+redact.Mask) + "!",
		"\xe9\x00" + wide(" TOKEN=abc"):            "\xe9\x00" + wide(" TOKEN="+redact.Mask),
		"\xac\x00\x00" + wide(" TOKEN=abc") + "\n": "\xac\x00\x00" + wide(" TOKEN="+redact.Mask) + "\n",
		"%PDF-1.7\n(TOKEN=abc)":                    "%PDF-1.7\n(TOKEN=abc)",
		"\x01\xfe\x02 TOKEN=abc":                   "\x01\xfe\x02 TOKEN=abc",
		"a.env\x00\x00\x00\x00\x00 TOKEN=abc":      "a.env\x00\x00\x00\x00\x00 TOKEN=abc",
	} {
		got, _, err := plain.Value([]byte(data))
		require.NoError(t, err)
		assert.Equal(t, []byte(want), got)
		got, _, err = plain.Value(login{Body: []byte(data)})
		require.NoError(t, err)
		assert.Equal(t, login{Body: []byte(want)}, got)
	}
	got, _, err := plain.Value(login{Secret: []byte("\x01\xfe\x02")})
	require.NoError(t, err)
	assert.Equal(t, login{Secret: []byte(redact.Mask)}, got)
}

func TestADataURLOfTextIsMasked(t *testing.T) {
	t.Parallel()
	url := func(s string) string {
		return argument("data:text/plain;base64," + base64.StdEncoding.EncodeToString([]byte(s)))
	}
	assert.Equal(t, url("a "+redact.Mask), plain.JSON(url("a "+github)))
}

func TestASecretBesideBase64IsMasked(t *testing.T) {
	t.Parallel()
	data := make([]byte, 300)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	encoded := base64.StdEncoding.EncodeToString(data)
	id := "«AKIA" + strings.Repeat("Q7", 8) + "»"
	for _, s := range []string{
		encoded + " " + id,
		encoded[:64] + "\n" + encoded[64:128] + "\n" + id + "\n",
		"SECRET=«" + encoded + "»",
		"data:image/png;base64," + encoded + "\n«" + github + "»",
		strings.Repeat("/some/long/path", 20) + "/" + id + "/x",
		strings.Repeat(id+"+", 20),
	} {
		assert.Equal(t, marked.ReplaceAllString(s, redact.Mask), plain.String(unmark(s)))
	}
	assert.NotContains(t, plain.JSON(`{"data":"`+unmark(id)+`","blob":"`+unmark(id)+`"}`), "AKIA")
}

func TestAFileBesideItsEncodingIsMaskedAndKeepsItsLines(t *testing.T) {
	t.Parallel()
	file := func(password, lineBreak string) string {
		text := strings.Repeat("# settings\n", 9) + "DB_PASSWORD=" + password + "\n"
		var lines strings.Builder
		for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(text))), 60) {
			lines.WriteString(string(line) + lineBreak)
		}
		return lines.String()
	}
	for _, lineBreak := range []string{"", "\n", "\r\n"} {
		for _, name := range []string{"content", "body", "text", "data"} {
			value := map[string]any{"encoding": "base64", name: file("Zq7xKp2mWv9t", lineBreak)}
			want := map[string]any{"encoding": "base64", name: file(redact.Mask, lineBreak)}
			got, _, err := plain.Value(value)
			require.NoError(t, err)
			assert.Equal(t, want, got)

			raw, err := json.Marshal(value)
			require.NoError(t, err)
			wantRaw, err := json.Marshal(want)
			require.NoError(t, err)
			assert.Equal(t, string(wantRaw), plain.JSON(string(raw)))
		}
	}
}
