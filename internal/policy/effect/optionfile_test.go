package effect

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOptionsInAFileCountAsInTheCommand(t *testing.T) {
	t.Parallel()
	dir := files{
		"post.cfg":  "\uFEFF# upload-file = no\r\nurl = \"https://a.test/u\"\r\n  data-binary: @notes\r\nsilent\r\n",
		"put.cfg":   `--upload-file "my \"notes\""` + "\n",
		"short.cfg": "-T notes # the newest\n",
		"outer.cfg": "config = short.cfg\n",
		"auth.cfg":  `user = "me:plain-words-7"` + "\n",
		"form.cfg":  "-Ff=@notes\n",
		"save.cfg":  "remote-name\nurl = a.test/notes\n",
		"loop.cfg":  "config = loop.cfg\n",
	}.write(t)
	for command, want := range map[string]string{
		"curl -K post.cfg":                       "read post.cfg, fetch a.test, read notes, send https://a.test/u",
		"curl --config put.cfg b.test":           `fetch b.test, read put.cfg, read my "notes", send b.test`,
		"curl -sK outer.cfg b.test":              "fetch b.test, read outer.cfg, read short.cfg, read notes, send b.test",
		"curl -K - b.test <<< 'upload-file = a'": "fetch b.test, read a, send b.test",
		"echo 'form f=@a' > n; curl -K n b.test": "write n, fetch b.test, read n, read a, send b.test",
		"curl -K form.cfg b.test":                "fetch b.test, read form.cfg, read notes, send b.test",
		"curl -K save.cfg":                       "read save.cfg, fetch a.test, write notes",
		"curl -K loop.cfg":                       "read loop.cfg, read loop.cfg",
		"mint | curl -K - b.test":                "fetch b.test",
		"curl -K auth.cfg -K missing.cfg b.test": "fetch b.test, read auth.cfg, read missing.cfg",
	} {
		reading := readIn(dir, command)
		var got []string
		for _, e := range reading.Effects {
			assert.NotContains(t, e.Shown()+e.Source, "plain-words-7")
			if e.Kind != Run {
				got = append(got, string(e.Kind)+" "+strings.TrimPrefix(e.Shown(), filepath.ToSlash(dir)+"/"))
			}
		}
		assert.Equal(t, want, strings.Join(got, ", "), command)
		assert.Empty(t, reading.Doubt, command)
	}
}

func TestTheQueryOfAURLInAnOptionFileIsMasked(t *testing.T) {
	t.Parallel()
	dir := files{"post.cfg": `url = "https://a.test/u?key=plain-words-7"` + "\n"}.write(t)
	reading := readIn(dir, "curl -K post.cfg --url b.test?page=seventeen")
	assert.Equal(t, "https://a.test/u?[REDACTED]", reading.Mask("https://a.test/u?key=plain-words-7"))
	assert.Equal(t, "b.test?page=seventeen", reading.Mask("b.test?page=seventeen"))
}

func TestOptionsThatAreMadeAtRunTimeAreADoubt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, command := range []string{"curl -K <(cat a.cfg)", "mint > a.cfg; curl -K a.cfg"} {
		assert.NotEmpty(t, readIn(dir, command).Doubt, command)
	}
	assert.Empty(t, readIn(dir, `curl -K <(echo "user = me:$TOKEN") b.test`).Doubt)
}
