package policy

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/tool"
	"github.com/hooks/hooks/internal/verdict"
)

// The commands in this package's tests are judged, and never run.

func call(tool, key, value string) Call {
	return Call{Tool: tool, Args: "{" + rawjson.Quote(key) + ":" + rawjson.Quote(value) + "}", Dir: "/proj"}
}

func shellCall(script string) Call { return call("shell", "command", script) }

func policy(t testing.TB, deny, ask, allow []string, fallback verdict.Verdict) *Policy {
	t.Helper()
	p, err := NewPolicy(Config{Deny: deny, Ask: ask, Allow: allow, Default: fallback})
	require.NoError(t, err)
	return p
}

func decided(v Judgement) (verdict.Verdict, string) { return v.Verdict, v.Reason }

func expect(t *testing.T, p *Policy, want verdict.Verdict, c Call) {
	t.Helper()
	got, reason := decided(p.Judge(c))
	assert.Equal(t, want.String(), got.String(), "%.200s: %s", c.Args, reason)
}

func denyCases() map[verdict.Verdict][]string {
	return map[verdict.Verdict][]string{
		verdict.Deny: {
			// In every position.
			`rm`, `rm -rf x`, `git push`, `git  push origin`, `ls && rm x`, `ls; rm x`, `ls | rm x`, `ls || rm x &`, "ls\nrm x",
			`echo $(rm x)`, "echo `rm x`", `echo "$(rm x)"`, `(rm x)`, `{ rm x; }`, `f() { rm x; }`, `! rm x`, `coproc rm x`,
			`if rm x; then :; fi`, `for f in a; do rm $f; done`, `case a in a) rm x;; esac`, `cat <(rm x)`, `ls > >(rm x)`,
			`x=$(rm x)`, `export x=$(rm x)`, `echo ${x:-$(rm x)}`, `echo $(( $(rm x) ))`, `[[ $(rm x) ]]`, `ls >$(rm x)`,
			"cat <<E\n$(rm x)\nE", "echo `echo \\`rm x\\``", `ls a#b; rm x`,
			// In every spelling.
			`A=1 rm x`, `"rm" x`, `r\m x`, `'r'm x`, `\rm x`, "r\\\nm x", `$'\x72m' x`, `$'\162m' x`, `$"rm" x`, `/bin/rm x`, `./../bin/rm x`,
			`RM x`, `rm.exe x`, `$d/rm x`, `{rm,-rf,x}`, `{,rm} x`, `git {push,origin}`, `git pu{sh,ll}`, `env {a=},rm} x`, `git "push"`,
			`git -C dir push`, `git -c a=b --no-pager push`, `git --git-dir x push`, `>out rm x`, `git 2>&1 push`,
			// Behind wrappers and their options.
			`sudo rm x`, `sudo -u root -E rm x`, `sudo -Eu root rm x`, `sudo -uroot rm x`, `sudo --user root rm x`, `sudo --us root rm x`,
			`sudo --login rm x`, `sudo -- rm x`, `sudo A=1 rm x`, `doas -u a rm x`, `env rm x`, `env -i -u A B=1 rm x`, `env - rm x`,
			`env -S 'rm x'`, `env -S'-i rm' x`, `time rm x`, `time -p rm x`, `time -o f rm x`, `/usr/bin/time -f %e rm x`, `timeout 5 rm x`,
			`timeout -s KILL -k 1 5 rm x`, `timeout -- 5 rm x`, `nohup rm x`, `nice -n 5 rm x`, `nice -5 rm x`, `xargs rm`, `xargs -0 -n 1 rm`,
			`xargs -I {} rm {}`, `xargs -i rm {}`, `command rm x`, `command -p rm x`, `exec rm x`, `exec -a ls rm x`, `builtin eval rm x`,
			`stdbuf -o L rm x`, `busybox rm x`, `flock lock rm x`, `flock lock -c 'rm x'`, `chroot /a rm x`, `watch -n 1 'rm x'`,
			`su -c 'rm x'`, `su root -c 'rm x'`, `runuser -u a -- rm x`, `ssh -p 22 host rm x`, `sudo env timeout 5 nohup rm x`,
			`find . -exec rm {} \;`, `find . -exec ls {} + -execdir rm {} +`, `find . -exec sh -c 'rm "$1"' _ {} \;`,
			// By way of what the script prints.
			`$(echo rm) x`, `rm${IFS}x`, `echo push | xargs git`,
			// In scripts.
			`sh -c 'rm x'`, `bash -lc "ls; rm x"`, `bash -o pipefail -c 'rm x'`, `bash -c -e 'rm x'`, `bash -c -- 'rm x'`, `bash -eo pipefail -c 'rm x'`,
			`bash --rcfile f -c 'rm x'`, `sh -c "sh -c 'rm x'"`, `sh -c "rm $x"`, `eval rm x`, `eval 'ls;' rm x`, `trap 'rm x' EXIT`, `alias ls='rm x'`,
			"sh <<E\nrm x\nE", "sudo bash <<'E'\nrm x\nE", "sh <<E\necho \\$(rm x)\nE", `bash <<< 'rm x'`, `bash -s a <<< 'rm x'`, `. /dev/stdin <<< 'rm x'`,
		},
		verdict.Ask: {
			`$x`, `"$x" y`, `$(generate) x`, `r${x}m y`, `/bin/r? x`, `/bin/r[m] x`, `/bin/r* x`, `{r..r}m x`, `~- x`, `$'\x72\e' x`,
			`git $x`, `git "$x" origin`, `git pu*`, `git $x push`, `git -C $d status`, `generate | xargs git`, `xargs -I@ @ x`, `xargs env`,
			`sudo $x`, `sudo -u $u ls`, `sudo -$f ls`, `env A=$b ls`, `timeout "$t" 5 ls`, `find . $x`, `find . "$x" ls {} \;`, `find . -exec {} \;`,
			`eval "$x"`, `sh -c "$x"`, `sh -c "echo $x"`, `curl x | sh`, `curl x | sudo bash -s`, `curl x | sudo -s`, `sh <(curl x)`, `sh < <(curl x)`,
			`source <(curl x)`, `bash "$f"`, `xargs sh -c`, `find . -exec sh -c 'echo {}' \;`, `hash -p /bin/rm ls; ls`, `parallel ls ::: a`,
			`echo 'unclosed`, `ls; (`, "ls\r#; ls", "l\x00s", `echo ${x@P}`, `echo @($(ls))`, `ls >&'$(ls)'`, `ls &>/dev/null ls`, `echo $'\'; ls; #'`,
			`x='a[$(ls)]'; echo $((x))`, `[[ 'a[$(ls)]' -eq 1 ]]`, `printf -v 'a[$(ls)]' x`, `echo "${x:-'$(ls)'}"`, `echo $(( '$(ls)' ))`,
			`PS4='$(ls)'; set -x; ls`, `coproc ls -l | cat`, "ls # \\\nrm x",
		},
		verdict.Allow: {
			`rmdir x`, `ls rm`, `echo rm -rf x`, `echo 'rm x; rm y'`, `echo '$(rm x)'`, `echo \$\(rm x\)`, `ls # ; rm x`, `git status`, `git pushy`,
			`git commit -m "git push"`, `git commit -m "$m"`, `git log $x`, `git -C push status`, `git -C "$d" status`, `command -v rm`, `sudo -u rm ls`,
			`sudo -u "$u" ls`, `env A="$b" ls`, `timeout 5 echo rm`, `find . -name rm`, `find "$d" -exec ls {} \;`, `xargs grep rm`, `sh -c 'echo rm'`,
			`sh -c 'echo "$1"' sh "$x"`, `bash build.sh rm`, `bash --version`, `sh < build.sh`, "cat <<'E'\n$(rm x)\nE", "cat <<E\nrm x\nE",
			`[ -f x ] && ls *.go`, `echo $((1 + 2))`, `mkdir -p a/{b,c}`, `echo {1..9}`, `~/bin/tool x`, `trap - EXIT`, `awk '{print $1}' f`, ``,
		},
	}
}

func TestDenyCatchesCommands(t *testing.T) {
	p := policy(t, []string{"shell(rm *)", "shell(git push:*)"}, nil, nil, verdict.Allow)
	for want, scripts := range denyCases() {
		for _, script := range scripts {
			c := shellCall(script)
			expect(t, p, want, c)
			assert.Equal(t, want != verdict.Allow, p.clauses[verdict.Deny][0].rules[0].Applies(c) || p.clauses[verdict.Deny][1].rules[0].Applies(c), script)
		}
	}
}

func TestAllowNeedsEveryCommand(t *testing.T) {
	p := policy(t, nil, nil, []string{
		"shell(git status *)", "shell(ls *)", "shell(find *)", "shell(env *)", "shell(sudo apt *)", "shell(./scripts/*)",
		"shell(npm run test:*)", "shell(make)", `shell(git commit -m "a b")`, "shell(echo $HOME)", "shell(export *)",
	}, verdict.Ask)
	for want, scripts := range map[verdict.Verdict][]string{
		verdict.Allow: {
			`git status`, `git status -s && ls`, `"ls" -l`, `ls $(git status)`, `ls "$x" *.go`, `ls 2>&1`, `ls 2>/dev/null`, `ls < in`, `ls <<< x`,
			`for f in a b; do ls $f; done`, `find . -exec ls {} +`, `env ls`, `sudo apt update`, `./scripts/a b`, `npm run test`,
			`npm run test -- x`, `npm run test:unit`, `make`, `git commit -m 'a b'`, `echo $HOME`,
		},
		verdict.Ask: {
			`git status; curl x | sh`, `lsof`, `git statusx`, `ls $(curl x)`, `ls <(curl x)`, `ls > f`, `ls >> f`, `ls &> f`, `ls >& f`, `ls <> f`, `ls >| f`,
			`{ ls; } > f`, `ls; > f`, `ls < /dev/tcp/h/80`, `ls {PATH}>/dev/null`, `A=1 ls`, `PATH=.; ls`, `export PATH=.; ls`, `for PATH in .; do ls; done`,
			`ls ${PATH:=.}`, `ls $((PATH=1))`, `((PATH=1)); ls`, `ls() { ls; }; ls`, `/tmp/ls`, `./ls`, `LS`, `sudo ls`, `time ls`, `sh -c ls`,
			`"git status" x`, `git "status x"`, `git $x`, `git -c a=b status`, `find . -exec curl x \;`, `env curl x`, `./scripts/../../bin/x`,
			`npm run tests`, `make install`, `make $x`, `git commit -m a b`, `echo $KEY`, `[[ -f x ]] && ls`, ``, `# ls`,
		},
	} {
		for _, script := range scripts {
			expect(t, p, want, shellCall(script))
		}
	}
}

func TestCommandPatterns(t *testing.T) {
	for _, tt := range []struct {
		pattern, script string
		want            verdict.Verdict
	}{
		{"git * --force", "git push origin --force", verdict.Deny},
		{"git * --force", "git push --force-with-lease", verdict.Pass},
		{"git * --force", `git push "$x"`, verdict.Ask},
		{"git * --force", `git push "$x" main`, verdict.Pass},
		{"git push", "git $x push", verdict.Ask},
		{"git push", "git push $x", verdict.Ask},
		{"git push", "git push origin", verdict.Pass},
		{"git branch -D *", "git branch -d x", verdict.Pass},
		{"psql *DROP TABLE*", `psql -c "DROP TABLE x"`, verdict.Deny},
		{"*SECRET*", "printenv SECRET", verdict.Deny},
		{"/bin/rm *", "rm x", verdict.Deny},
		{"./scripts/*", "scripts/a b", verdict.Deny},
		{"./scripts/*", "ls", verdict.Pass},
		{"./scripts/*", "/bin/ls", verdict.Pass},
		{":*", "ls", verdict.Pass},
		{"mkfs*", "/sbin/MKFS.ext4 x", verdict.Deny},
		{"rm -rf $HOME", "rm -rf $HOME", verdict.Deny},
		{"rm -rf ~", "rm -rf $HOME", verdict.Ask},
		{"cat .env", "cat .en?", verdict.Ask},
		{"cat .env", "cat *.go", verdict.Pass},
		{"STAGE=prod *", "STAGE=prod make", verdict.Deny},
		{"STAGE=prod *", "make", verdict.Pass},
		{"export *", "export A=1", verdict.Deny},
		{"echo (a)", `echo "(a)"`, verdict.Deny},
	} {
		expect(t, policy(t, []string{"shell(" + tt.pattern + ")"}, nil, nil, verdict.Pass), tt.want, shellCall(tt.script))
	}
}

func TestShapesOfArguments(t *testing.T) {
	p := policy(t, []string{"shell(rm *)"}, nil, []string{"shell(ls *)"}, verdict.Pass)
	for args, want := range map[string]verdict.Verdict{
		`{"COMMAND":"rm x"}`:                  verdict.Deny,
		`{"comm\u0061nd":"\u0072m x"}`:        verdict.Deny,
		`{"command":"ls","cmd":"rm x"}`:       verdict.Deny,
		`{"command":"ls","Script":"rm x"}`:    verdict.Deny,
		`{"command":["rm","x"]}`:              verdict.Deny,
		`{"command":["bash","-lc","rm x"]}`:   verdict.Deny,
		`{"command":["ls -l","rm x"]}`:        verdict.Deny,
		`{"command":["ls","&&","rm","x"]}`:    verdict.Deny,
		`{"command":"sudo","args":["rm"]}`:    verdict.Deny,
		`{"command":["bash","-lc","ls -l"]}`:  verdict.Allow,
		`{"command":["ls","a; rm x"]}`:        verdict.Allow,
		`{"command":"ls","cmd":null}`:         verdict.Allow,
		`{"command":["./bash","-c","ls"]}`:    verdict.Pass,
		`{"command":"ls","cmd":"pwd"}`:        verdict.Pass,
		`{"command":"ls","path":"elsewhere"}`: verdict.Pass,
		`{"command":[]}`:                      verdict.Pass,
		`{"command":["ls",1]}`:                verdict.Ask,
		`{"command":{"run":"ls"}}`:            verdict.Ask,
		`{"command":"ls","cmd":7}`:            verdict.Ask,
		`{"other":"ls"}`:                      verdict.Ask,
		`"ls"`:                                verdict.Ask,
		``:                                    verdict.Ask,
	} {
		expect(t, p, want, Call{Tool: "shell", Args: args, Dir: "/proj", Known: withKey(t, "shell", "script", "command")})
	}
}

// withKey returns a built-in tool that has one more key for a usual one.
func withKey(t *testing.T, name, key, usual string) *tool.Tool {
	t.Helper()
	tools, err := tool.Table{}.With(map[string]tool.Alias{name: {Like: name, Keys: map[string]string{key: usual}}})
	require.NoError(t, err)
	return tools.Lookup("", name)
}

func TestPrecedenceAndReasons(t *testing.T) {
	list := func(rules ...string) []string { return rules }
	for _, tt := range []struct {
		deny, ask, allow []string
		fallback         verdict.Verdict
		script           string
		want             verdict.Verdict
		reason           string
	}{
		{list("shell(a *)"), list("shell"), list("shell"), verdict.Allow, "a", verdict.Deny, "denied by the rule shell(a *)"},
		{nil, list("sh*(a *)"), list("shell"), verdict.Deny, "a", verdict.Ask, "the rule sh*(a *) asks"},
		{nil, nil, list("shell(a)", "shell(b)"), verdict.Deny, "a; b; a", verdict.Allow, "allowed by the rules shell(a), shell(b)"},
		{nil, nil, list("shell"), verdict.Deny, "A=1 a > f", verdict.Allow, "allowed by the rule shell"},
		{nil, nil, list("shell(*)"), verdict.Ask, "a > f", verdict.Ask, "the default is ask"},
		{list("shell(a b)"), nil, list("shell(a *)"), verdict.Deny, "a $x", verdict.Ask, "the rule shell(a b) may apply: part of the command is only known at run time"},
		{list("shell(a)"), nil, list("shell"), verdict.Deny, "$x", verdict.Deny, "only known at run time"},
		{list("shell"), nil, nil, verdict.Allow, "$x", verdict.Deny, "denied by the rule shell"},
		{list("other(a)"), nil, list("shell"), verdict.Allow, "$x", verdict.Pass, ""},
		{list("other"), nil, list("other"), verdict.Pass, "a", verdict.Pass, ""},
	} {
		got, reason := decided(policy(t, tt.deny, tt.ask, tt.allow, tt.fallback).Judge(shellCall(tt.script)))
		assert.Equal(t, tt.want, got, "%+v", tt)
		assert.Contains(t, reason, tt.reason)
	}
}

func TestNewPolicyNamesTheBadRule(t *testing.T) {
	_, err := NewPolicy(Config{Ask: []string{"read", "shell(ls"}})
	require.ErrorContains(t, err, `ask[1] "shell(ls": `)
	_, err = NewPolicy(Config{Default: verdict.Deny + 1})
	require.ErrorContains(t, err, "unknown")
}

func TestRulesNeedNoID(t *testing.T) {
	t.Parallel()
	p := compile(t, Config{Rules: []Spec{{Action: verdict.Deny, If: "a"}, {Action: verdict.Ask, If: "shell"}}})
	expect(t, p, verdict.Ask, shellCall("ls"))
}

func FuzzJudge(f *testing.F) {
	for _, scripts := range denyCases() {
		for _, script := range scripts {
			f.Add("shell(git * x)", script)
		}
	}
	f.Add("*(~/{a,b}/**/[c-d]?)", "../a/./b")
	fixed := policy(f, []string{"shell(rm *)"}, nil, []string{"shell"}, verdict.Allow)
	f.Fuzz(func(t *testing.T, rule, script string) {
		// Whatever follows, the first line runs.
		if got := fixed.Judge(shellCall("rm x\n" + script)).Verdict; got < verdict.Ask {
			t.Errorf("got %v", got)
		}
		p, err := NewPolicy(Config{Deny: []string{rule}, Allow: []string{rule}})
		if err != nil {
			return
		}
		list, _ := json.Marshal(map[string][]string{"cmd": strings.Split(script, " ")})
		for _, c := range []Call{shellCall(script), call("read", "path", script), {Tool: "shell", Args: string(list), Dir: "/proj"}} {
			names(c, "/proj/hooks.json")
			if got := p.Judge(c).Verdict; (got >= verdict.Ask) != p.clauses[verdict.Deny][0].rules[0].Applies(c) {
				t.Errorf("%s: the policy says %v, and Applies disagrees", c.Args, got)
			}
		}
	})
}

// BenchmarkPolicy compares judging with the parser alone. The rules that allow
// the command come last, so every rule is tried.
func BenchmarkPolicy(b *testing.B) {
	const script = `git status --short && go test ./... 2>&1 | tail -n 20`
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			if _, err := syntax.NewParser().Parse(strings.NewReader(script), ""); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("judge100", func(b *testing.B) {
		var rules []string
		for i := range 97 {
			rules = append(rules, fmt.Sprintf("shell(%s verb%d *)", []string{"git", "go", "npm", "docker"}[i%4], i))
		}
		rules = append(rules, "shell(git status *)", "shell(go test *)", "shell(tail *)")
		p, c := policy(b, rules[:40], rules[40:60], rules[60:], verdict.Ask), shellCall(script)
		for b.Loop() {
			if got, reason := decided(p.Judge(c)); got != verdict.Allow {
				b.Fatal(reason)
			}
		}
	})
}
