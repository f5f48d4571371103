package effect

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// lastCommand returns the last command that a script is read to run.
func lastCommand(script string) string {
	commands := Of(shellCall(script).Input()).Commands
	return strings.Join(commands[len(commands)-1].Line, " ")
}

func TestACommandIsFoundBehindAProgramWithNoRow(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`with-env prod terraform destroy`:            "terraform destroy",
		`./bin/retry -n 3 -v git push -f`:            "git push -f",
		`as --user docker kubectl delete ns a`:       "kubectl delete ns a",
		`box run rm a`:                               "rm a",
		`box -- tee a`:                               "tee a",
		`box bin/rails db:drop`:                      "bin/rails db:drop",
		`box sh -c 'git clean -f'`:                   "git clean -f",
		`box python manage.py flush`:                 "python manage.py flush",
		`box --exec='git stash && git stash drop'`:   "git stash drop",
		`sudo --unheard-of 5 git clean -f`:           "git clean -f",
		`docker run --unheard-of 5 img git clean -f`: "git clean -f",
		`npx @railway/cli@3 down`:                    "railway down",
		`npx firebase-tools@$v use`:                  "firebase use",
		`uvx 'alembic[tz]==1.13' heads`:              "alembic heads",
	} {
		assert.Equal(t, want, lastCommand(script), script)
	}
}

func TestNamesAndProseAreNoCommand(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		`echo rm -rf ~`, `grep -r git reset --hard`, `man git push`, `git commit -m 'rm -rf ~'`, `pytest -- rm -rf a`,
		`models rm llama`, `tunnel http 3000`, `sdk install terraform 1.9`, `guard explain git reset --hard`,
		`tool completion bash`, `tool --shell bash -i`, `tool --lang python a.py`, `tool --uses git`,
		`tool --title 'git reset --hard'`, `tool -c "make it (work"`, `tool src/rm -r a`, `tool watch "$x"`,
	} {
		reading := Of(shellCall(script).Input())
		assert.Len(t, reading.Commands, 1, script)
		assert.Empty(t, reading.Listing.Unclear, script)
	}
}

func TestAnUnknownOptionIsReadBothWays(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`rsync --xx a/ b/ --yy 1 --zz 2`: "write b/?*",
		`git clone --xx 1 h.test:a`:      "fetch h.test",
		`aws --xx 1 s3 cp a s3://b`:      "read a",
		`scp --xx a h.test:`:             "read a",
		`rsync --back a b/`:              "write b/a",
		`node --xx 1 -e "rmSync('a')"`:   "delete a/",
	} {
		assert.Contains(t, strings.Split(summary(shellCall(script)), ", "), want, script)
	}
	// A letter that a full row lacks takes no value, and a copy needs a source.
	assert.Equal(t, "write a.zip, read b/", summary(shellCall(`zip -q9 a.zip b`)))
	assert.Equal(t, "read a, write b/a", summary(shellCall(`cp --xx a b/`)))
	assert.Equal(t, "read a.js, read …", summary(shellCall(`node --xx a.js -p "$port"`)))

	effects := Of(shellCall(`cp a b/ --xx c/`).Input()).Effects
	i := slices.IndexFunc(effects, func(e Effect) bool { return e.Shown() == project+"/b/a" })
	assert.True(t, effects[i].Guessed, "a second reading must not approve a call")
}

func TestCodeThatRunsWhatItDecodesIsInDoubt(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]bool{
		`python -c "exec(base64.b64decode('eA=='))"`:                       true,
		`python -c "a = bytes.fromhex('78'); b = a.decode(); exec(b)"`:     true,
		`python -c "subprocess.run(b64decode(x), shell=True)"`:             true,
		`node -e "eval(Buffer.from('eA==', 'base64').toString())"`:         true,
		`node -e "new Function(atob('eA=='))()"`:                           true,
		`perl -e 'eval decode_base64("eA==")'`:                             true,
		`python -c "print(base64.b64decode('eA==')); eval('1')"`:           false,
		`python -c "a = b64decode('eA=='); a = '1'; eval(a)"`:              false,
		`node -e "/a/.exec(atob('eA=='))"`:                                 false,
		`node -e "execSync('git tag v' + randomBytes(4).toString('hex'))"`: false,
	} {
		assert.Equal(t, want, Of(shellCall(script).Input()).Doubt != "", script)
	}
}

func BenchmarkReadersGrow(b *testing.B) {
	for name, script := range map[string]func(n int) string{
		"sought":   func(n int) string { return "box " + strings.Repeat("--a git ", n) },
		"reread":   func(n int) string { return "cp " + strings.Repeat("--a b ", n) + "c/" },
		"sed":      func(n int) string { return "sed '" + strings.Repeat("s/[/]/b/g;", n) + "' a" },
		"decoded":  func(n int) string { return "node -e '" + strings.Repeat("a = atob(b);", n) + "'" },
		"archives": func(n int) string { return strings.Repeat("tar c . | curl -T - h.test;", n) },
	} {
		for size, n := range map[string]int{"usual": 30, "tenfold": 300} {
			call := shellCall(script(n))
			b.Run(name+"/"+size, func(b *testing.B) {
				for b.Loop() {
					Of(call.Input())
				}
			})
		}
	}
}
