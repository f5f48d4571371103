package policy

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/verdict"
)

func TestAToolPatternSeesWhatAnyProgramRuns(t *testing.T) {
	t.Parallel()
	p := policy(t, []string{"shell(rm *)"}, nil, nil, verdict.Pass)
	hookIf, err := Parse("shell(rm *)", "")
	require.NoError(t, err)
	for script, want := range map[string]verdict.Verdict{
		`fakeroot rm a`:                        verdict.Deny,
		`uv run rm a`:                          verdict.Deny,
		`docker exec c rm a`:                   verdict.Deny,
		`git -c 'alias.x=!rm a' x`:             verdict.Deny,
		`python -c "os.system('rm a')"`:        verdict.Deny,
		`echo 'rm a' > f; sh f`:                verdict.Deny,
		`EDITOR='rm a' git commit`:             verdict.Deny,
		`cross-env A=1 rm a`:                   verdict.Deny,
		`runuser rm -u root`:                   verdict.Deny,
		`source <(echo rm a) --help`:           verdict.Deny,
		`sudo -p --help rm a`:                  verdict.Deny,
		strings.Repeat("a;", 1e4) + `npx rm a`: verdict.Deny,
		`uv run $x a`:                          verdict.Ask,
		`${x:-ls} a`:                           verdict.Ask,
		`uv add rm`:                            verdict.Pass,
		`docker exec rm ls`:                    verdict.Pass,
		`command -v $x`:                        verdict.Pass,
		`IFS=, read a b`:                       verdict.Pass,
	} {
		expect(t, p, want, shellCall(script))
		assert.Equal(t, want != verdict.Pass, hookIf.Applies(shellCall(script)), "%.80s", script)
	}
}

func TestAllowTakesACommandAsWritten(t *testing.T) {
	t.Parallel()
	p := policy(t, nil, nil, []string{
		"shell(ls a)", "shell(echo *)", "shell(xargs *)", "shell(env *)", "shell(sh *)",
		"shell(uv run *)", "shell(docker exec *)",
	}, verdict.Ask)
	for want, scripts := range map[verdict.Verdict][]string{
		verdict.Allow: {`env ls a`, `sh -c 'ls a'`, `uv run pytest`, `docker exec c sh -c 'A=1 make > log'`},
		verdict.Ask: {
			`fakeroot ls a`, `ls $(echo a)`, `ls ${x:-a}`, `env ls ${x:-a}`, `$(echo ls) a`, `echo a | xargs ls`,
			`for f in a; do ls $f; done`, `echo ls a | sh`, `sh -c "ls $(echo a)"`, "sh <<E\nls $(echo a)\nE",
			`echo | xargs -I@ sh -c 'rm a'`,
		},
	} {
		for _, script := range scripts {
			expect(t, p, want, shellCall(script))
		}
	}
}

func TestARunPatternHasTheWordsOfAWrappedCommand(t *testing.T) {
	t.Parallel()
	ruleTest{"@run(sudo rm -r)", `sudo -u a rm -rf b`, ``, `rm -r b ;; sudo rm b`}.run(t, shellCall)
}

// wrappersOfTheTable returns, for each way in which programs.txt says that a
// program runs something, a function that gives it a command to run.
func wrappersOfTheTable(t *testing.T) (all []func(command string) string) {
	table, err := os.ReadFile("effect/programs.txt")
	require.NoError(t, err)
	add := func(start, role string) {
		switch strings.TrimSuffix(role, "...") {
		case "COMMAND", "JOINED":
			all = append(all, func(command string) string { return start + " " + command })
		case "SHELL":
			all = append(all, func(command string) string { return start + " " + shell.Quote(command) })
		}
	}
	var programs []string
	for row := range strings.Lines(string(table)) {
		if strings.ContainsAny(row[:1], "# \n") {
			continue
		}
		head, spec, _ := strings.Cut(row, ": ")
		subcommands := ""
		if words, continues := strings.CutPrefix(head, "&"); continues {
			for word := range strings.FieldsSeq(words) {
				subcommands += " " + strings.Split(word, "|")[0]
			}
		} else {
			programs = strings.Split(head, "|")
		}
		for _, program := range programs {
			start := program + subcommands
			for part := range strings.FieldsSeq(spec) {
				names, value, _ := strings.Cut(part, "=")
				switch {
				case part == "+shell":
					add(start+" -c", "SHELL")
				case part[0] == '-':
					add(start+" "+strings.Split(names, ",")[0], strings.Split(value, ":")[0])
				case !strings.ContainsAny(part[:1], "+<>"):
					add(start, part)
					start += " operand"
				}
			}
		}
	}
	return all
}

func TestAToolPatternSeesEachCommandThatRunSees(t *testing.T) {
	t.Parallel()
	byEffect := policy(t, []string{"@run(probe)"}, nil, nil, verdict.Pass)
	byTool := policy(t, []string{"shell(probe *)"}, nil, nil, verdict.Pass)
	wrappers := wrappersOfTheTable(t)
	random := rand.New(rand.NewPCG(24, 1))
	const rounds = 2000
	denied := 0
	for i := range rounds {
		script := wrappers[i%len(wrappers)]([]string{"probe a", "probe a", "probe $x", "$x a"}[random.IntN(4)])
		for range random.IntN(4) {
			script = wrappers[random.IntN(len(wrappers))](script)
		}
		want := byEffect.Judge(shellCall(script)).Verdict
		require.GreaterOrEqual(t, byTool.Judge(shellCall(script)).Verdict, want, script)
		if want == verdict.Deny {
			denied++
		}
	}
	assert.Greater(t, denied, rounds/2, "most of the scripts must reach the probe")
}
