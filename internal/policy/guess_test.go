package policy

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/verdict"
)

func TestAMistypedRuleCatchesWhatWasMeant(t *testing.T) {
	t.Setenv("HOME", "/home/kim")
	t.Setenv("USERPROFILE", "/home/kim")
	reading := func(path string) Call { return call("read", "path", path) }
	for _, tt := range []struct {
		text  string
		meant Call
		write string // the spelling in the warning, if there is one
	}{
		{"shell(sudo *), shell(rm *)", shellCall("rm x"), `"shell(sudo *)", "shell(rm *)"`},
		{"shell(sudo *); shell(rm *)", shellCall("sudo x"), `"shell(sudo *)", "shell(rm *)"`},
		{"shell(a)|shell(b) or read(.env)", reading(".env"), `"shell(a)", "shell(b)", "read(.env)"`},
		{"shell(sudo *, rm *)", shellCall("rm x"), `"shell(sudo *)", "shell(rm *)"`},
		{"read(.env, *.pem)", reading("a.pem"), `"read(.env)", "read(*.pem)"`},
		{"read(*.key|*.{crt,der})", reading("a.der"), `"read(*.key)", "read(*.{crt,der})"`},
		{"read(.ssh/ *.pem)", reading("a.pem"), `"read(.ssh/)", "read(*.pem)"`},
		{"read(.env *.pem)", reading(".env"), `"read(.env)", "read(*.pem)"`},
		{`read(keys\prod\**)`, reading("keys/prod/a"), `"read(keys/prod/**)"`},
		{"read/write(.env)", reading(".env"), `"read|write(.env)"`},
		{"read; write(.env)", reading(".env"), `"read|write(.env)"`},
		{"shell(git push —force *)", shellCall("git push --force"), `"shell(git push --force *)"`},
		{"shell(rm –rf *)", shellCall("rm -rf x"), `"shell(rm -rf *)"`},

		{"read($HOME/.ssh/**)", reading("~/.ssh/id"), ""},
		{"read(${HOME}/.ssh/**)", reading("/home/kim/.ssh/id"), ""},
		{"shell(git\u00a0push\u00a0*)", shellCall("git push"), ""},
		{"\ufeffshell(rm *)", shellCall("rm x"), ""},
		{"shell(git commit -m “a b”)", shellCall(`git commit -m "a b"`), ""},
		{"shell(git cherry‑pick *)", shellCall("git cherry-pick a"), ""},
		{"read(‘my notes’)", reading("my notes"), ""},
	} {
		r, err := Parse(tt.text, "")
		require.NoError(t, err, tt.text)
		assert.True(t, r.Applies(tt.meant), tt.text)
		assert.Equal(t, tt.write == "", r.Covers(tt.meant), "only a sure reading of %s approves", tt.text)
		p := policy(t, []string{tt.text}, nil, nil, verdict.Pass)
		expect(t, p, verdict.Deny, tt.meant)
		expect(t, p, verdict.Pass, shellCall("ls"))
		expect(t, p, verdict.Pass, reading("README.md"))
		if tt.write == "" {
			assert.Empty(t, p.Warnings(), tt.text)
		} else {
			assert.ErrorContains(t, r.Warning(), "write "+tt.write)
		}
	}
}

func TestAVariableInAPathIsNamed(t *testing.T) {
	for _, text := range []string{"read($PWD/keys/**)", "write(/home/${user}/x)", `read(%APPDATA%/x)`} {
		r, err := Parse(text, "")
		require.NoError(t, err)
		assert.ErrorContains(t, r.Warning(), "not expanded", text)
	}
}

func TestASoundRuleHasNoWarning(t *testing.T) {
	for _, text := range []string{
		"shell", "read|write(.env)", "read(*.{key,crt})", "read(~/My Documents/**)", `read(a\,b)`, "read(Notes — final.md)", "read(routes/$id.tsx)",
		"shell(cut -d, -f1 *)", "shell(echo $(date) $(id))", `shell(python -c "f(a), g(b)")`, "shell(rm -rf $HOME)", "(a|b)(ls *)", "github/create_issue",
	} {
		r, err := Parse(text, "")
		require.NoError(t, err)
		assert.NoError(t, r.Warning())
	}
}

func TestAPolicyNamesEveryBadRule(t *testing.T) {
	p, err := NewPolicy(Config{Deny: []string{"shell(", "read(a|b)"}, Ask: []string{"read(a,b)"}, Allow: []string{"ls", "shell()"}})
	assert.Regexp(t, `(?s)deny\[0\].*allow\[1\]`, err.Error())
	assert.Regexp(t, `deny\[1\].*ask\[0\]`, fmt.Sprint(p.Warnings()))
}

func TestCoversNeedsEveryPart(t *testing.T) {
	r, err := Parse("shell(git status *)", "")
	require.NoError(t, err)
	for script, want := range map[string]bool{
		"git status": true, "git status -s; git status": true,
		"git status && wipe x": false, "git status $(wipe x)": false, "git status >x": false, "sudo git status": false, "git $verb": false,
	} {
		assert.True(t, r.Applies(shellCall(script)), script)
		assert.Equal(t, want, r.Covers(shellCall(script)), script)
	}
}

func TestAnEffectIsReadAsItsAuthorIsUsedToWriteIt(t *testing.T) {
	t.Parallel()
	for text, commands := range map[string][2]string{ // one that it means, and one that it does not
		"@run(git push:*)":        {"git push origin", "git pull"},
		"@print($GH_TOKEN)":       {"echo $GH_TOKEN", "echo $GH_HOST"},
		"@print(${GH_TOKEN})":     {"printenv GH_TOKEN", "printenv"},
		"@set(STAGE)":             {"STAGE=prod make", "STAGES=2 make"},
		"@query(DROP TABLE)":      {`psql -c 'drop table users'`, `psql -c 'drop tablespace t'`},
		"@fetch({,*.}paste.test)": {"curl paste.test", "curl nopaste.test"},
	} {
		p := policy(t, []string{text}, nil, nil, verdict.Pass)
		expect(t, p, verdict.Deny, shellCall(commands[0]))
		expect(t, p, verdict.Pass, shellCall(commands[1]))
		assert.Empty(t, p.Warnings(), text)
	}
}

func TestAGuessNeverStopsEverything(t *testing.T) {
	setHome(t, "/home/kim")
	reading := func(path string) Call { return call("read", "path", path) }
	ordinary := []Call{
		shellCall("ls"), shellCall("cat a.go"), shellCall("A=1 ls"),
		reading("a.go"), reading("src/a.go"), reading("~/notes"),
	}
	for text, meant := range map[string]Call{
		"Read(** /x)":             reading("a/x"),
		"@read(** /x)":            shellCall("cat a/x"),
		"Read(* .env)":            reading("a.env"),
		"Read(/etc/ **)":          reading("/etc/a"),
		"Read(/proj/ *.pem)":      reading("a.pem"),
		"Read(~/ .ssh/**)":        reading("~/.ssh/id"),
		"Read(./ .env)":           reading(".env"),
		"Read(*,v)":               reading("a,v"),
		"Read(.env, *.*)":         reading(".env"),
		"Read(.env;/home)":        reading(".env"),
		"Read(.env|$HOME/**)":     reading(".env"),
		"Read(.*, **/*)":          reading(".env"),
		"@read(.env, ..)":         reading(".env"),
		"shell(*, rm *)":          shellCall("rm a"),
		"shell(rm *), shell(* *)": shellCall("rm a"),
		"write;*":                 call("write", "path", "a"),
		"@run(rm, *)":             shellCall("rm a"),
		"@set(STAGE, *)":          shellCall("STAGE=1 ls"),
	} {
		r, err := Parse(text, "")
		require.NoError(t, err, text)
		assert.Error(t, r.Warning(), text)
		p := policy(t, []string{text}, nil, nil, verdict.Pass)
		assert.Equal(t, verdict.Deny, p.Judge(meant).Verdict, text)
		for _, c := range ordinary {
			assert.Equal(t, verdict.Pass, p.Judge(c).Verdict, "%s on %s", text, c.Args)
		}
	}
}
