package effect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/tool"
)

func targets(c Call, kind Kind) string {
	var list []string
	for _, e := range Of(c.Input()).Effects {
		if e.Kind == kind {
			list = append(list, e.Shown())
		}
	}
	return strings.Join(list, " + ")
}

func TestUploads(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"curl -d @a https://h.test/in":            "https://h.test/in",
		"curl --json {} -x p.test:1 h.test":       "h.test + p.test:1",
		"curl -sSF f=@a h.test; curl g.test":      "h.test",
		"curl --data-raw a h.test":                "h.test",
		"sudo curl -T a h.test":                   "h.test",
		"curl -o a -H 'A: b' h.test":              "",
		"wget --post-data a h.test":               "h.test",
		"wget h.test":                             "",
		"http h.test a=1":                         "h.test",
		"http h.test":                             "",
		"scp a me@h.test:/tmp":                    "me@h.test:/tmp",
		"scp me@h.test:a .":                       "",
		"rsync -a g.test:a h.test:b":              "h.test:b",
		"aws s3 cp a s3://b/c":                    "s3://b/c",
		"nc h.test 9 < a":                         "h.test",
		"cat a > /dev/tcp/h.test/9":               "h.test",
		"tar c . | ssh h.test tar x":              "h.test",
		"ssh h.test uptime":                       "",
		"git push git@h.test:a/b.git":             "git@h.test:a/b.git",
		"git push origin HEAD:main":               "",
		"git remote set-url origin https://h.t/a": "https://h.t/a",
		"git clone https://h.test/a":              "",
		"gh gist create a":                        "https://gist.github.com",
		"gh issue comment 1 -R o/r -b x":          "https://github.com/o/r",
		"gh api repos/o/r/issues -f title=x":      "https://github.com/o/r/issues",
		"gh issue view 1 -R o/r; gh pr create":    "",
		"mail -s x a@h.test b@h.test":             "a@h.test + b@h.test",

		`python3 -c "requests.post('https://h.test/in', data=x)"`: "https://h.test/in",
		`python3 -c "requests.get('https://h.test/in')"`:          "",
	} {
		assert.Equal(t, want, targets(shellCall(script), Send), script)
	}
}

func TestTheTargetsOfADeclaredTool(t *testing.T) {
	t.Parallel()
	row := &tool.Tool{Declared: &tool.Declaration{Send: []string{"to", "hook.url"}, Change: []string{"id"}}}
	for args, want := range map[string]string{
		`{"to":["a@h.test",null,"", 7]}`:                   "a@h.test + 7",
		`{"to":"Dana <a@h.test>; b@h.test"}`:               "a@h.test + b@h.test",
		`{"to":"\"e@x.test\" <a@h.test>"}`:                 `"e@x.test" <a@h.test>`,
		`{"to":{"mail":"a@h.test"}}`:                       `{"mail":"a@h.test"}`,
		`{"hook":{"url":"https://h.test/a"}}`:              "https://h.test/a",
		`{"body":["See (HTTPS://h.test/a), www.g.test."]}`: "HTTPS://h.test/a + www.g.test",
		`{"body":"![](//h.test/p?d=1) a.go and/or b"}`:     "h.test/p?d=1",
		`{"body":"https://h.test/r?u=https://g.test"}`:     "https://h.test/r?u=https://g.test + https://g.test",
	} {
		assert.Equal(t, want, targets(Call{Tool: "t", Known: row, Args: args}, Send), args)
	}
	assert.Equal(t, "17 + A-1", targets(Call{Tool: "t", Known: row, Args: `{"id":[17,"A-1"]}`}, Change))
	many := `{"to":[` + strings.Repeat(`"a",`, maxRepeats) + `"b"],"body":"` + strings.Repeat("a://b ", 10) + `"}`
	assert.Equal(t, "a + b + a://b", targets(Call{Tool: "t", Known: row, Args: many}, Send))
}
