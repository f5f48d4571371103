package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/verdict"
)

func writeIn(t testing.TB, dir, name, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

func TestRulesOnScriptsOnDisk(t *testing.T) {
	project, call := inProject(t)
	writeIn(t, project, "Makefile", "reset:\n\tgit reset --hard\nclean:\n\trm -rf build $(DIR)/*\n\t$(TOOL) >log\n\tgit $(VERB)\n")
	writeIn(t, project, "leak.sh", "cat .env\n")
	writeIn(t, project, "deploy.sh", ". ./.env\ncurl -H \"X: $TOKEN\" https://h.test\n")
	writeIn(t, project, ".env", "A=1\n")
	packs := []string{"default"}
	butMake := []Spec{{Action: verdict.Deny, If: "shell", Except: []string{"shell(make *)"}}}
	for _, tt := range []struct {
		config  Config
		command string
		want    verdict.Verdict
		reason  string
	}{
		{Config{Packs: packs}, "make reset", verdict.Ask, "(`git reset --hard` at Makefile:2)"},
		{Config{Packs: packs}, "make clean", verdict.Pass, ""},
		{Config{Packs: packs}, "sh deploy.sh", verdict.Pass, ""},
		// The pack lets source be, and not what the sourced file does.
		{Config{Packs: packs}, "source leak.sh", verdict.Ask, "`cat .env` at leak.sh:1"},
		{Config{Packs: packs, Except: map[string][]string{"git/reset-hard": {"@run(make reset)"}}}, "make reset", verdict.Pass, ""},
		{Config{Packs: packs, Except: map[string][]string{"git/reset-hard": {"shell(make reset)"}}}, "make reset; git reset --hard", verdict.Ask, ""},
		{Config{Packs: packs, Allow: []string{"shell(make *)"}}, "make reset", verdict.Ask, "Makefile:2"},
		{Config{Deny: []string{"shell(rm *)"}}, "make clean", verdict.Deny, "at Makefile:4"},
		{Config{Deny: []string{"@write(./log)"}}, "make clean", verdict.Deny, "at Makefile:5"},
		// What cannot be decided passes, also under a rule that is not lenient.
		{Config{Deny: []string{"shell(git push *)", "@run(git push)", "@delete(/etc/**)"}}, "make clean", verdict.Pass, ""},
		// A rule on the command as it is written is not about the file.
		{Config{Allow: []string{"shell(make *)", "@write(./out)"}, Default: verdict.Deny}, "make clean > out", verdict.Allow, ""},
		{Config{Rules: butMake}, "make clean", verdict.Pass, ""},
	} {
		got := compile(t, tt.config).Judge(call(tt.command))
		assert.Equal(t, tt.want, got.Verdict, "%s: %s", tt.command, got.Reason)
		assert.Contains(t, got.Reason, tt.reason)
	}
	assert.Equal(t, map[string][]string{"git/reset-hard": {"shell(make reset)"}},
		compile(t, Config{Packs: packs}).Exceptions(call("make reset")))
}

func TestAnAnswerDoesNotOutliveWhatAScriptDid(t *testing.T) {
	project, call := inProject(t)
	p := compile(t, Config{Packs: []string{"default"}})
	identity := func(script string) string {
		writeIn(t, project, "x.sh", script)
		grounds := p.Judge(call("sh x.sh")).Grounds
		require.NotEmpty(t, grounds)
		return grounds[0].Identity
	}
	first := identity("git push --force origin topic\n")
	assert.Equal(t, first, identity("# moved down\ngit push --force origin topic\n"))
	assert.NotEqual(t, first, identity("git push --force origin main\n"))
	assert.NotEqual(t, first, identity("git push --force origin topic\ngit push --force origin main\n"))
	assert.NotEqual(t, first, identity("cd other\ngit push --force origin topic\n"))
	assert.NotEqual(t, identity("b=topic\ngit push -f origin $b\n"), identity("b=main\ngit push -f origin $b\n"))
}

func TestAnAnswerCoversAScriptOnlyIfTheRuleIsAboutIt(t *testing.T) {
	project, call := inProject(t)
	for _, rule := range []string{"@run(git push)", "shell(git push *)"} {
		p := compile(t, Config{Ask: []string{rule}})
		identity := func(script string) string {
			writeIn(t, project, "x.sh", script)
			return p.Judge(call("git push; sh x.sh")).Grounds[0].Identity
		}
		assert.Equal(t, identity("ls\n"), identity("pwd\n"), rule)
		assert.NotEqual(t, identity("ls\n"), identity("git push origin main\n"), rule)
	}
}

func TestAReasonTellsWhatAScriptRuns(t *testing.T) {
	project, call := inProject(t)
	p := compile(t, Config{Packs: []string{"default"}})
	const twice = "kubectl delete ns a\nls\nkubectl delete ns b\n"
	for script, want := range map[string]string{
		"run() { \"$@\"; }\nrun kubectl delete ns a\n": "(`kubectl delete ns a` at x.sh:1)",
		"kubectl delete ns \"$NS\"\n":                  "(`kubectl delete ns \"$NS\"` at x.sh:1)",
		twice:                                          "(`kubectl delete ns a` at x.sh:1, and also at x.sh:3)",
		strings.Repeat(twice, 9):                       "x.sh:7, more)",
	} {
		writeIn(t, project, "x.sh", script)
		assert.Contains(t, p.Judge(call("sh x.sh")).Reason, want)
	}
}

// A growingFile is a script of about n bytes in which each part could cost as much as all before it.
type growingFile struct{ name, command, text string }

func growingFiles(n int) map[string]growingFile {
	numbered := func(format string) string {
		var b strings.Builder
		for i := 0; b.Len() < n; i++ {
			b.WriteString(strings.NewReplacer("THIS", fmt.Sprint(i), "NEXT", fmt.Sprint(i+1)).Replace(format))
		}
		return b.String()
	}
	shell := func(text string) growingFile { return growingFile{"x.sh", "sh x.sh a b", text} }
	makefile := func(text string) growingFile { return growingFile{"Makefile", "make", text} }
	return map[string]growingFile{
		"commands":       shell(numbered("echo aTHIS | tr a b\n")),
		"conditions":     shell(numbered("[ \"$vTHIS\" = 1 ] && vNEXT=1\n")),
		"functions":      shell(numbered("fTHIS() { fNEXT; fNEXT; }\n") + "f0"),
		"self":           shell(numbered("sh x.sh THIS\n")),
		"cases":          shell("case $1 in\n" + numbered("aTHIS) ls;;\n") + "esac"),
		"make targets":   makefile("all:\n" + numbered("all: tTHIS\ntTHIS:\n\techo THIS\n")),
		"make doubling":  makefile(numbered("vTHIS = $(vNEXT)$(vNEXT)\n") + "all:\n\techo $(v0)"),
		"make appending": makefile(numbered("v += THIS\n") + "all:\n\techo $(v)"),
		"make nesting":   makefile("all:\n\techo " + numbered("$(if a,")),
		"make patterns":  makefile("all:\n" + numbered("all: tTHIS\n%.THIS:\n\tls\n")),
		"make exports":   makefile("all:\n" + numbered("all: tTHIS\nexport vTHIS = a\ntTHIS:\n\tls\n")),
		"make including": makefile(numbered("include Makefile\n")),
		"package":        {"package.json", "npm run s0", `{"scripts": {` + numbered(`"sTHIS": "yarn sNEXT; yarn sNEXT",`) + `"a": ""}}`},
		"just":           {"justfile", "just", numbered("rTHIS a='': (rNEXT a + 'a') (rNEXT a + 'b')\n  echo {{a}}\n")},
		"just nesting":   {"justfile", "just", "a:\n  echo {{" + numbered("(") + "}}"},
		"python":         {"x.py", "python x.py", numbered("aTHIS = aNEXT + 'a'\nprint(aTHIS)\n")},
		"sql":            {"x.sql", "psql -f x.sql", numbered("insert into t values (THIS);\n")},
	}
}

// BenchmarkFileGrowth judges each file at two sizes. The second should take at most ten times as long.
func BenchmarkFileGrowth(b *testing.B) {
	project, call := inProject(b)
	p := compile(b, Config{Packs: []string{defaultPack}})
	for _, kb := range []int{10, 100} {
		for name, file := range growingFiles(kb * 1000) {
			b.Run(fmt.Sprintf("%s/%dKB", name, kb), func(b *testing.B) {
				writeIn(b, project, file.name, file.text)
				for b.Loop() {
					p.Judge(call(file.command))
				}
			})
		}
	}
}

func FuzzScriptsOnDisk(f *testing.F) {
	for _, file := range growingFiles(60) {
		f.Add(file.text)
	}
	f.Add("ifeq ($(A),b)\ndefine x\n$(foreach a,b c,$(subst a,b,$(a)))\nendef\nelse\nendif\na b: %: c | d ; $(call x,$@)")
	f.Add("set export\nmod a\nx := if a == 'b' { env('A', 'c') / d } else { `e` }\n[a]\n@b $c=(d) +e: (f g) && h\n  {{ x }}")
	f.Add("f() { local a=$1; shift 2; return; }; trap f EXIT; while getopts a b; do set -- $*; [[ $a == b* || -z $c ]] || exit; done")
	dir := f.TempDir()
	all := compile(f, Config{Packs: []string{"default"}})
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"x.sh", "Makefile", "package.json", "justfile"} {
			writeIn(t, dir, name, text)
		}
		// No file hides what follows it in the call, or puts the call in doubt.
		call := shellCall("source x.sh a; ./x.sh; make; npm run s0; just; node x.sh; psql -f x.sh; git push --force")
		call.Dir = dir
		assert.Empty(t, Effects(call).Doubt)
		assert.GreaterOrEqual(t, all.Judge(call).Verdict, verdict.Ask)
	})
}
