package redact_test

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/test/testenv"
)

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

func TestColourHidesNoSecret(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "grep", "jq")
	grep := func(pattern string) []string { return []string{"grep", "--color=always", "-n", pattern} }
	jq := []string{"jq", "-C", "."}
	for _, c := range []struct {
		command     []string
		input       string
		keepsColour bool
	}{
		{grep("PASS"), "DB_PASSWORD=«hunter2»", true},
		{grep("="), "DB_PASSWORD=«hunter2»", true},
		{grep("password"), "  password: «swordfish»", true},
		{grep("ghp_"), "use «" + github + "» here", true},
		{grep("xK"), "use «" + github + "» here", true},
		{grep("app"), "postgres://app:«hunter2»@db/app", true},
		{grep("max"), "max_tokens=4096", true},
		{jq, `{"password":"«hunter2»","n":1}`, true},
		{jq, `{"token":{"symbol":"USDC","decimals":6}}`, true},
		{jq, `{"token":{"value":"«hunter2»"}}`, false},
	} {
		run := func(input string) string {
			cmd := exec.CommandContext(t.Context(), c.command[0], c.command[1:]...)
			cmd.Stdin = strings.NewReader(input + "\n")
			out, err := cmd.Output()
			require.NoError(t, err)
			return string(out)
		}
		out := run(unmark(c.input))
		want := colourCode.ReplaceAllString(out, "")
		if secret := unmark(marked.FindString(c.input)); secret != "" {
			want = strings.ReplaceAll(want, secret, redact.Mask)
			assert.Equal(t, []string{secret}, plain.Secrets(argument(out)))
			assert.Contains(t, plain.JSON(argument(out)), redact.Mask)
		}
		got := plain.String(out)
		assert.Equal(t, want, colourCode.ReplaceAllString(got, ""))
		assert.Equal(t, got, plain.String(got))
		if c.keepsColour {
			assert.Equal(t, colourCode.FindAllString(out, -1), colourCode.FindAllString(got, -1), c.input)
		}
		if c.command[0] == "grep" {
			assert.Equal(t, strconv.Quote(got), plain.String(strconv.Quote(out)))
		}
	}
	assert.Equal(t, "a\x1b[1m"+redact.Mask, plain.String("a\x1b[1m"+github))
}

func TestAHyperlinkHidesNoSecret(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"\x1b\\", "\a"} {
		link := func(target, text string) string { return "\x1b]8;;" + target + end + text + "\x1b]8;;" + end }
		for _, s := range []string{
			link("file:///app/.env", "DB_PASSWORD") + "=«hunter2»",
			link("file:///app/a.yml", "\x1b[35ma.yml\x1b[0m:3") + ":  password: «swordfish»",
			link("https://app:«hunter2»@db.test/?token=«Zq7xKp2mWv9t»", "open"),
			"\x1b]0;TOKEN=«hunter2»" + end + "$ ls",
			"\x1b]8;;cut off TOKEN=«hunter2»",
			link("file:///app/password", "password") + "  notes",
		} {
			s, want := unmark(s), marked.ReplaceAllString(s, redact.Mask)
			assert.Equal(t, want, plain.String(s))
			assert.Equal(t, strconv.Quote(want), plain.String(strconv.Quote(s)))
			assert.Equal(t, argument(want), plain.String(argument(s)))
			assert.Equal(t, argument(want), plain.JSON(argument(s)))
		}
	}
}
