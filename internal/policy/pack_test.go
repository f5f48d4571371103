package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/tool"
	"github.com/hooks/hooks/internal/verdict"
)

// A packFile is a pack as a strict reader sees it.
type packFile struct {
	About  string
	Shell  string
	Except []string
	Rules  []struct {
		ID, Action, If, Where, Reason string
		Or, Except, Stop, Pass        []string
		Unvouched                     bool
		IfLossy                       bool `json:"if_lossy"`
	}
}

func readPackAsWritten(t testing.TB, name string) (file packFile) {
	t.Helper()
	data, err := os.ReadFile("packs/" + name + ".json")
	require.NoError(t, err)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&file))
	return file
}

// readPack returns a pack with all its examples as commands of bash.
func readPack(t testing.TB, name string) packFile {
	t.Helper()
	file := readPackAsWritten(t, name)
	for _, rule := range file.Rules {
		for _, examples := range [][]string{rule.Stop, rule.Pass} {
			for i := 0; i < len(examples) && file.Shell == "powershell"; i++ {
				examples[i] = "pwsh -c " + shell.Quote(examples[i])
			}
		}
	}
	return file
}

// inProject makes a home directory with a git project in it, and returns a
// function that makes calls there.
func inProject(t testing.TB) (project string, call func(script string) Call) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	project = filepath.Join(home, "work", "app")
	for _, dir := range []string{".git", "api"} {
		require.NoError(t, os.MkdirAll(filepath.Join(project, dir), 0o700))
	}
	return project, func(script string) Call {
		if strings.HasPrefix(script, "mcp__") {
			return toolCall(script, project)
		}
		c := shellCall(script)
		c.Dir = project
		return c
	}
}

// example returns the call for an example of a pack's rule. One that starts with @change
// stands for a declared tool. The marks that its condition names are set.
func example(t testing.TB, c Call, script, where string) Call {
	if id, ok := strings.CutPrefix(script, "@change "); ok {
		c.Tool, c.Args = "close", `{"id":"`+id+`"}`
		c.Known = &tool.Tool{Declared: &tool.Declaration{Change: []string{"id"}}}
	}
	if where == "" {
		return c
	}
	sessions := &session.Store{Store: &store.Memory{}, Now: time.Now}
	marks := []session.Mark{{MarkID: session.ID("", session.Untrusted)}}
	if strings.Contains(where, session.Private) {
		marks = append(marks, session.Mark{MarkID: session.ID("", session.Private)})
	}
	_, err := sessions.Save(t.Context(), session.Update{ID: "s", Change: session.Change{Set: marks}})
	require.NoError(t, err)
	c.Context, c.Session.Reading = t.Context(), &session.Reading{Store: sessions, ID: "s"}
	return c
}

func compile(t testing.TB, config Config) *Policy {
	t.Helper()
	p, err := NewPolicy(config)
	require.NoError(t, err)
	require.Empty(t, p.Warnings())
	return p
}

// Each rule is compiled as a user's would be, so a pack has no powers of its own.
func TestExamplesOfThePacks(t *testing.T) {
	_, call := inProject(t)
	all := compile(t, Config{Packs: []string{"default"}})
	for _, pack := range Packs() {
		file := readPack(t, pack.Name)
		require.Len(t, pack.Rules, len(file.Rules))
		for i, rule := range file.Rules {
			spec := pack.Rules[i]
			assert.Equal(t, rule.Action, spec.Action.String(), spec.ID)
			assert.True(t, spec.Reason != "" && rule.Stop != nil && rule.Pass != nil, "%s needs a reason and examples", spec.ID)
			alone := compile(t, Config{Rules: []Spec{spec}})
			builtIn := compile(t, Config{Packs: []string{pack.Name}})
			builtIn.clauses[verdict.Ask] = append(builtIn.clauses[verdict.Ask], builtIn.windowsRules()...)
			builtIn.windows = nil
			builtIn.drop(func(c *clause) bool { return c.ID != spec.ID })
			call := func(script string) Call { return example(t, call(script), script, rule.Where) }
			for _, script := range rule.Stop {
				assert.Equal(t, spec.ID, alone.Judge(call(script)).Rule, script)
				assert.GreaterOrEqual(t, all.Judge(call(script)).Verdict, verdict.Ask, script)
				assert.Equal(t, spec.ID, builtIn.Judge(call(script)).Rule, script)
			}
			for _, script := range rule.Pass {
				assert.Equal(t, Judgement{Verdict: verdict.Pass}, all.Judge(call(script)), script)
			}
		}
	}
}

func TestNoPatternOfAPackIsPassedOver(t *testing.T) {
	t.Parallel()
	for i := range packs {
		for _, c := range packs[i].load().clauses {
			for _, r := range slices.Concat(c.rules, c.excepts) {
				p := r.effect
				require.NoError(t, p.compile(false), r.text)
				if run := cmp.Or(p.run, p.by); run != nil && p.programs != "" {
					for _, program := range run.programs {
						assert.True(t, mayName(p.programs, program), r.text)
						assert.NotZero(t, p.sketch&sketchOf(program), r.text)
					}
				}
			}
		}
	}
}

func TestAPackCanUseAllOfTheLanguage(t *testing.T) {
	t.Parallel()
	pack := &builtinPack{name: "p"}
	pack.read(`{"marks": {"seen": {"set": "look"}}, "rules": [
		{"id": "tool", "action": "deny", "if": "refund", "where": "!session.seen && args.amount > 9"},
		{"id": "sum", "action": "ask", "if": "refund", "limit": {"sum": "args.amount", "max": 5, "per": "1h"}, "shadow": true}]}`)
	assert.Equal(t, map[string]MarkSpec{"seen": {Set: "look"}}, pack.marks)
	for args, want := range map[string]answer{`{"amount":10}`: yes, `{"amount":9}`: no} {
		s, _ := (&Call{Tool: "refund", Args: args}).subject()
		assert.Equal(t, want, pack.clauses[0].catches(s).answer, args)
	}
	assert.Equal(t, "5 for the sum of args.amount in 1h", pack.clauses[1].limit.String())
	assert.True(t, pack.clauses[1].limit.Shadow)
}

func TestThePacksKnowTheMarksOfTheirConditions(t *testing.T) {
	t.Parallel()
	for i := range packs {
		for _, c := range packs[i].load().clauses {
			if c.Where != "" {
				parsed, err := ParseCondition(c.Where)
				require.NoError(t, err)
				assert.ElementsMatch(t, parsed.Marks(), c.where.Marks(), c.ID)
			}
		}
	}
}

func TestPacksAndOff(t *testing.T) {
	_, call := inProject(t)
	p := compile(t, Config{Packs: []string{"default"}, Off: []string{"git/stash-drop", "infra"}})
	expect(t, p, verdict.Pass, call("git stash drop; terraform destroy"))
	const advice = "This deletes untracked files, which git cannot bring back. List them with git clean -n, and delete them by name."
	v := p.Judge(call("ls && sudo git clean -f"))
	assert.Equal(t, verdict.Ask, v.Verdict)
	assert.Equal(t, []string{"git/clean", advice}, []string{v.Rule, v.Advice})
	assert.Equal(t, "the rule git/clean asks for approval (`sudo git clean -f`). "+advice, v.Reason)
	assert.Contains(t, p.Judge(call("$x")).Reason, "the call cannot be read in full, as its program is only known at run time")
	expect(t, compile(t, Config{Packs: []string{"git"}}), verdict.Pass, call("rm -rf /etc"))

	_, err := NewPolicy(Config{Packs: []string{"git", "secret"}, Off: []string{"git/stashdrop", ""}})
	assert.ErrorContains(t, err, `packs[1] "secret" is no pack (did you mean "secrets"?)`)
	assert.ErrorContains(t, err, `off[0] "git/stashdrop" is no rule's id (did you mean "git/stash-drop"?)`)
	assert.ErrorContains(t, err, `off[1] "" is no rule's id`)
	p, err = NewPolicy(Config{Packs: []string{"git"}, Off: []string{"files/root"}})
	require.NoError(t, err)
	require.Len(t, p.Warnings(), 1)
	assert.ErrorContains(t, p.Warnings()[0], `off[0] "files/root" switches nothing off`)
}

func TestAGlobCountsForWhatItNamesOnDisk(t *testing.T) {
	project, call := inProject(t)
	p := compile(t, Config{Packs: []string{"secrets"}})
	expect(t, p, verdict.Pass, call("cat *.json"))
	require.NoError(t, os.WriteFile(filepath.Join(project, "credentials.json"), nil, 0o600))
	expect(t, p, verdict.Ask, call("cat *.json"))
}

func TestAKeyIsOverwrittenOnlyIfItIsThere(t *testing.T) {
	project, call := inProject(t)
	p := compile(t, Config{Packs: []string{"secrets"}})
	expect(t, p, verdict.Pass, call("openssl rand 32 | tee master.key"))
	require.NoError(t, os.WriteFile(filepath.Join(project, "master.key"), []byte("k"), 0o600))
	expect(t, p, verdict.Ask, call("openssl rand 32 | tee master.key"))
	expect(t, p, verdict.Ask, call("cp new master.key"))
	expect(t, p, verdict.Pass, call("cp -n new master.key; chmod 640 master.key; echo >> master.key"))

	_, err := NewPolicy(Config{Deny: []string{"@read|@overwrite(a)"}})
	assert.ErrorContains(t, err, "@overwrite cannot share a pattern")
}

func TestThePolicysOwnFile(t *testing.T) {
	project, call := inProject(t)
	file := filepath.Join(project, "api", "policy.json")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	testenv.Symlink(t, file, filepath.Join(project, "link"))
	guarded := compile(t, Config{Packs: []string{"guard"}, Own: []string{file}})
	for script, want := range map[string]bool{
		`: > api/policy.json`: true, `rm -r api`: true, `tee link`: true, `sed -i s/a/b/ api/*`: true, `editor api/policy.json`: true,
		`python3 -c "save('api/policy.json')"`: true, `find . -name policy.json -delete`: true,
		`cat api/policy.json`: false, `git commit -m 'Explain api/policy.json'`: false, `rm api/a.go policy.json`: false, `cp a api`: false,
	} {
		assert.Equal(t, want, guarded.Judge(call(script)).Verdict == verdict.Ask, script)
	}
	assert.Equal(t, verdict.Ask, compile(t, Config{Own: []string{file}}).Judge(call("cat api/policy.json")).Verdict, "without the pack, any mention counts")
}

// requote quotes some of the plain words of a script in another way.
func requote(t *rapid.T, script string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	require.NoError(t, err)
	syntax.Walk(file, func(node syntax.Node) bool {
		call, _ := node.(*syntax.CallExpr)
		for i := 0; call != nil && i < len(call.Args); i++ {
			if word := call.Args[i].Lit(); word != "" && shell.Quote(word) == word {
				at := rapid.IntRange(0, len(word)-1).Draw(t, "at")
				quoted := rapid.SampledFrom([]string{"_", "'_'", `"_"`, `$'_'`, "''_", `"$(echo '_')"`}).Draw(t, "quotes")
				if word[at] != '-' || !strings.Contains(quoted, "echo") {
					call.Args[i].Parts = []syntax.WordPart{&syntax.Lit{Value: word[:at] + strings.Replace(quoted, "_", word[at:], 1)}}
				}
			}
		}
		return true
	})
	var b strings.Builder
	require.NoError(t, syntax.NewPrinter().Print(&b, file))
	return strings.TrimSpace(b.String())
}

func TestNoDisguiseLetsAStoppedCommandThrough(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	_, call := inProject(t)
	p := compile(t, Config{Packs: []string{"default"}})
	var stopped []string
	for _, pack := range Packs() {
		for _, rule := range readPack(t, pack.Name).Rules {
			if rule.If != "@change" {
				stopped = append(stopped, rule.Stop...)
			}
		}
	}
	stopped = slices.DeleteFunc(stopped, func(example string) bool { return strings.HasPrefix(example, "mcp__") }) // no commands
	// In a disguise, TEXT is the script as it is, and WORD the same as one word.
	disguises := []string{
		"ls && TEXT", "false || TEXT", "TEXT\nls", "ls | { TEXT\n}", "( TEXT\n) &", "if true; then TEXT\nfi", "for i in 1 2; do TEXT\ndone", "f() { TEXT\n}; f",
		"echo \"$( TEXT\n)\"", "cat <( TEXT\n)", "v=$( TEXT\n)", "case a in a) TEXT\nesac", "{ TEXT\n} 2>&1 | tee log", "git --help; TEXT",
		"sh -c WORD", "sudo -u root bash -lc WORD", "env A=1 nice -n 5 timeout 9 sh -c WORD", "eval WORD", "s=WORD; eval \"$s\"", "bash <<< WORD",
		"printf %s WORD | sh", "printf %s WORD > s.sh; sh s.sh", "ls | xargs sh -c WORD", "find api -exec sh -c WORD \\;", "docker exec c sh -c WORD",
		"uv run sh -c WORD", "trap WORD EXIT", "su -c WORD", "git rebase -x WORD main", "watch WORD",
	}
	marked := example(t, Call{}, "", session.Private)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			script := requote(t, rapid.SampledFrom(stopped).Draw(t, "script"))
			for _, disguise := range rapid.SliceOfN(rapid.SampledFrom(disguises), 0, 3).Draw(t, "disguises") {
				if strings.HasPrefix(disguise, "find") && strings.Contains(script, "{}") {
					continue // find would put a path there, and make another command of it
				}
				script = strings.NewReplacer("TEXT", script, "WORD", shell.Quote(script)).Replace(disguise)
			}
			c := call(script)
			c.Context, c.Session = marked.Context, marked.Session
			require.GreaterOrEqual(t, p.Judge(c).Verdict, verdict.Ask, script)
		}
	})
}

func FuzzPacks(f *testing.F) {
	for _, pack := range Packs() {
		for _, rule := range readPack(f, pack.Name).Rules {
			f.Add(rule.If, rule.Stop[0])
		}
	}
	all := compile(f, Config{Packs: []string{"default"}})
	f.Fuzz(func(t *testing.T, rule, script string) {
		// Whatever follows, the first line runs.
		if got := all.Judge(shellCall("git clean -f\n" + script)); got.Verdict < verdict.Ask {
			t.Errorf("got %+v", got)
		}
		if p, err := NewPolicy(Config{Rules: []Spec{{Action: verdict.Deny, If: rule, Except: []string{rule}}, {Action: verdict.Ask, If: rule}}}); err == nil {
			p.Judge(shellCall(script))
		}
	})
}

// BenchmarkPacks compares judging by all the packs with the parser alone. The
// command passes, so every rule is tried, and it names files that exist.
func BenchmarkPacks(b *testing.B) {
	const script = `cd api && git status --short && go test ./... 2>&1 | tail -n 20 > test.log`
	_, call := inProject(b)
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			if _, err := syntax.NewParser().Parse(strings.NewReader(script), ""); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("judge", func(b *testing.B) {
		p, c := compile(b, Config{Packs: []string{"default"}}), call(script)
		for b.Loop() {
			if got := p.Judge(c); got.Verdict != verdict.Pass {
				b.Fatal(got.Reason)
			}
		}
	})
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			for i := range packs {
				(&builtinPack{name: packs[i].name, file: packs[i].file}).load()
			}
		}
	})
}
