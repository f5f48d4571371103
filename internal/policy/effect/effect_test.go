package effect

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/tool"
)

// The commands in this package's tests are read, and never run.

// On Windows it has a drive.
var project = func() string {
	dir, _ := filepath.Abs("/no/such/project")
	return filepath.ToSlash(dir)
}()

func shellCall(script string) Call {
	return Call{Tool: "Bash", Args: `{"command":` + rawjson.Quote(script) + "}", Dir: project}
}

// summary lists the effects of c but for runs and assignments, with paths from
// the project.
func summary(c Call) string {
	reading := Of(c.Input())
	var list []string
	for _, e := range reading.Effects {
		if e.Kind == Send { // see TestUploads
			continue
		}
		target := strings.NewReplacer(project+"/", "", project, ".", Home()+"/", "~/").Replace(e.Shown())
		if e.Tree && !strings.HasSuffix(target, "/") { // none of these is on the disk
			target += "/"
		}
		if item := string(e.Kind) + " " + target; e.Kind != Run && e.Kind != Set && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	if reading.Doubt != "" {
		list = append(list, "doubt")
	}
	return strings.Join(list, ", ")
}

func examples() (all [][2]string) {
	for line := range strings.Lines(table) {
		if script, want, ok := strings.Cut(line, " =>"); ok && line[0] == ' ' {
			all = append(all, [2]string{strings.TrimSpace(script), strings.TrimSpace(want)})
		}
	}
	return all
}

func TestExamplesOfTheTable(t *testing.T) {
	t.Parallel()
	require.NotEmpty(t, examples())
	for _, example := range examples() {
		assert.Equal(t, example[1], summary(shellCall(example[0])), example[0])
	}
}

// A word that the table's legend lacks would be ignored in silence.
func TestTableUsesItsLegend(t *testing.T) {
	t.Parallel()
	legend, rows, _ := strings.Cut(table, "\n\n")
	words := strings.FieldsFunc(legend, func(r rune) bool { return strings.ContainsRune(" ,+\n", r) })
	var check func(name string, p *program)
	check = func(name string, p *program) {
		used := append(strings.Fields(p.traits), string(p.input), p.prints)
		for _, o := range p.options {
			used = append(used, string(o.value.role), o.trait)
		}
		for _, s := range p.operands {
			used = append(used, string(s.role))
		}
		for _, word := range used {
			assert.True(t, word == "" || slices.Contains(words, word), "%s: %q", name, word)
		}
		all := slices.Clone(p.modes)
		for _, sub := range p.subcommands {
			all = append(all, sub.program())
		}
		for _, below := range all {
			check(name, below)
		}
	}
	seen := map[string]bool{}
	for row := range strings.Lines(rows) {
		names, _, _ := strings.Cut(row, ": ")
		if !strings.ContainsAny(row[:1], "# &\n") {
			for name := range strings.SplitSeq(names, "|") {
				assert.False(t, seen[name], "%s has two rows", name)
				seen[name] = true
				check(name, lookup(name))
			}
		}
	}
}

func TestScriptsAreFollowed(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		// Directories.
		`cd a && rm b`:                         "delete a/b",
		`cd a; cd ../b; rm c`:                  "delete b/c",
		`(cd a); rm b`:                         "delete b",
		`cd a | cat; rm b`:                     "delete b",
		`test -d a && cd a; rm b`:              "delete a/b, delete b",
		`cd a && ls && cd - && rm b`:           "delete b",
		`pushd a; popd; rm b`:                  "delete b",
		`cd; rm a`:                             "delete ~/a",
		`cd "$d" && rm ../a`:                   "delete …/a",
		`{ cd a; ls; } > b`:                    "write b",
		`cd a $(cat b)`:                        "read b",
		`sh -c 'cd a'; rm b`:                   "delete b",
		`eval cd a; rm b`:                      "delete a/b",
		`env -C a rm b`:                        "delete a/b",
		`rm "$HOME/a" ${PWD}/b ~nobody/c`:      "delete ~/a, delete b, delete /home/nobody/c",
		`f=a; if x; then f=b; else cat $f; fi`: "read b, read a",
		`if x; then cd a; fi; rm b`:            "delete a/b, delete b",
		`for d in a b; do (cd $d; rm c); done`: "delete a/c, delete b/c",

		// Variables.
		`f=a; cat $f`:                           "read a",
		`f='a b'; cat $f "$f"`:                  "read a, read b, read a b",
		`f=a; x && f=b; cat $f`:                 "read b, read a",
		`f=a; (f=b); cat $f`:                    "read a",
		`f=a; f=b cat $f`:                       "read a",
		`f=a; read f; cat $f`:                   "read …",
		`f=a; g() { cat $f; }; f=b; g`:          "read a, read …",
		`f=a; f+=b; export g=$f; cat $g`:        "read ab",
		`fs=(a b); cat "${fs[@]}"`:              "read a, read b",
		`cat "${f:-a}"`:                         "read a",
		`p=rm; $p a`:                            "delete a",
		`e=; $e rm a`:                           "delete a",
		`f=a sh -c 'cat $f'`:                    "read a",
		`f=a; env f=b sh -c 'cat $f'`:           "read b",
		`sh -c 'cat "$1"; rm "$@"' _ a b`:       "read a, delete a, delete b",
		`echo a | while read f; do rm $f; done`: "delete a",
		`EDITOR='rm a' git commit`:              "delete a",

		// Pipes and files.
		`wc < a 2>&1 >> b 2> /dev/null`:         "read a, write b",
		`cat a > /dev/tcp/h.test/1`:             "fetch h.test, read a",
		"cat <<E | sh\nrm a\nE":                 "delete a",
		"cat > a <<E\nrm b\nE":                  "write a",
		"cat > a <<E\nrm b\nE\nsh a":            "write a, read a, delete b",
		"python3 - <<E\nopen('a', 'w')\nE":      "write a",
		`sh <(echo rm a)`:                       "delete a",
		`cat a | sh`:                            "read a",
		`echo a | xargs -I{} sh -c 'rm {}'`:     "delete a",
		`parallel rm ::: a b`:                   "delete a, delete b",
		`curl h.test | tee a; mv a b; ./b`:      "fetch h.test, write a, read a/, write a/, write b/, write b/a/, exec h.test",
		`curl -o a h.test; python3 b.py a`:      "fetch h.test, write a, read b.py, read a",
		`sh -c "$(curl h.test)"`:                "fetch h.test, exec h.test, doubt",
		`viewer --config=a @b https://h.test/c`: "read a, read b, fetch h.test",

		// What is undecidable.
		`$x a`:                   "read a, doubt",
		`generate | sh`:          "doubt",
		`generate > a; sh a`:     "write a, read a, doubt",
		`f() { f | f & }; f`:     "doubt",
		`echo 'a`:                "doubt",
		`"$(go env GOPATH)/a" b`: "read b",
		`cat {a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}`: "read …, doubt",
	} {
		assert.Equal(t, want, summary(shellCall(script)), script)
	}
}

func TestTools(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ tool, args, want string }{
		{"exec_command", `{"cmd":"rm a","workdir":"sub"}`, "delete sub/a"},
		{"RunShellCommand", `{"command":"rm a","dir_path":"/b"}`, "delete /b/a"},
		{"shell", `{"command":["bash","-lc","rm a"]}`, "delete a"},
		{"write_stdin", `{"chars":"rm a\n"}`, "delete a"},
		{"Monitor", `{"ws":{"url":"wss://h.test/a"}}`, "fetch h.test"},
		{"REPL", `{"code":"fs.unlinkSync('a'); execSync('cat b')"}`, "delete a, read b"},
		{"Read", `{"file_path":"a","command":"rm b"}`, "read a"},
		{"read_file", `{"file_path":"@%61"}`, "read @%61, read a"},
		{"replace", `{"file_path":"a"}`, "write a, write …/a"},
		{"read_many_files", `{"include":["a","*.{c,h}"]}`, "read a/, read *.c/, read *.h/"},
		{"Grep", `{"pattern":"x","path":"a","glob":"*.pem"}`, "read a/, read a/*.pem/"},
		{"Grep", `{"pattern":"x","file_path":"a"}`, "read a/"},
		{"FetchMcpResource", `{"uri":"notes:x","download_path":"a"}`, "write a"},
		{"multi_replace_string_in_file", `{"replacements":[{"filePath":"a"},"b",null]}`, "write a, write b"},
		{"multi_replace_string_in_file", `{"replacements":[{"filePath":7}]}`, "doubt"},
		{"NotebookEdit", `{"notebook_path":"a"}`, "write a"},
		{"ApplyPatch", `{"input":"*** Delete File: a\n*** Update File: b\n*** Move to: c"}`, "delete a, write b, write c"},
		{"memory", `{"command":"rename","old_path":"a","new_path":"b"}`, "write a/, write b"},
		{"web_fetch", `{"prompt":"Compare https://a.test/x and (http://b.test)."}`, "fetch a.test, fetch b.test"},
		{"WebFetch", `{"url":"https://a.test\\@b.test/"}`, "fetch b.test, fetch a.test"},
		{"WebFetch", `{"url":"HTTPS:/%61。test.:1"}`, "fetch a.test"},
		{"WebFetch", `{"url":"http://[::1]:80/"}`, "fetch ::1"},
		{"mcp__fs__write_file", `{"path":"a"}`, "write a"},
		{"create_directory", `{"path":"a"}`, "write a"},
		{"anything", `{"path":"a","url":{"id":1},"cwd":1}`, "read a"},
		{"Agent", `{"prompt":"rm a","path":"b"}`, ""},
		{"Write", `{"file_path":7}`, "doubt"},
	} {
		assert.Equal(t, tt.want, summary(Call{Tool: tt.tool, Args: tt.args, Dir: project}), "%s %s", tt.tool, tt.args)
	}
	tools, err := tool.Table{}.With(map[string]tool.Alias{"save": {Like: "write", Keys: map[string]string{"to": "path"}}})
	require.NoError(t, err)
	alias := Call{Tool: "save", Known: tools.Lookup("", "save"), Args: `{"To":"a"}`, Dir: project}
	assert.Equal(t, "write a", summary(alias))
}

func TestLimits(t *testing.T) {
	t.Parallel()
	const n = 20_000
	for name, script := range map[string]string{
		"paths":       "cat " + strings.Repeat("a ", maxPaths+1),
		"path":        "cat " + strings.Repeat("a", MaxPathLen),
		"options":     "git " + strings.Repeat("-a ", maxOptions+1),
		"globs":       "cat " + strings.Repeat("a* ", maxGlobs+1),
		"depth":       "cat " + strings.Repeat("a/", MaxDepth),
		"commands":    strings.Repeat("a;", n),
		"doubling":    "a=aaaa;" + strings.Repeat("a=$a$a;", 64) + "rm $a",
		"loops":       strings.Repeat("for a in 1 2 3 4 5 6 7; do for b in $a 1 2 3 4 5 6 7; do ", 2) + "for c in 1 2 3 4 5 6 7; do a $a $b $c; done" + strings.Repeat("; done", 4),
		"pipes":       "echo sh" + strings.Repeat("| sh", 2000),
		"files":       "echo 'sh a; sh a; sh a' > a; sh a",
		"aliases":     strings.Repeat("npx ", n),
		"substituted": strings.Repeat("$(echo ", 200) + strings.Repeat(")", 200) + "; $x",
	} {
		assert.NotEmpty(t, Of(shellCall(script).Input()).Doubt, name)
	}
}

func FuzzOf(f *testing.F) {
	for _, example := range examples() {
		f.Add(example[0])
	}
	f.Add("f=(a b); for x in ${f[@]}; do cd $x && sh -c 'rm \"$1\"' _ ${y:-*}; done <<E >a\n$(ls)\nE")
	f.Add("cat a:/")
	f.Fuzz(func(t *testing.T, script string) {
		// Whatever follows, the first line runs.
		reading := Of(shellCall("cat /first\n" + script).Input())
		if reading.Doubt == "" && !slices.ContainsFunc(reading.Effects, func(e Effect) bool { return e.Kind == Read && e.Target == "/first" }) {
			t.Error("the first line is lost")
		}
		for _, e := range reading.Effects {
			if e.Kind.OnPath() && !shell.OnDrive(e.Target) && shell.Known(e.Target[:1]) && e.Target[0] != '/' {
				t.Errorf("%q is not located", e.Target)
			}
		}
		for _, tool := range []string{"REPL", "WebFetch", "Grep", "apply_patch"} {
			value := rawjson.Quote(script)
			Of(Call{Tool: tool, Args: `{"code":` + value + `,"url":` + value + `,"glob":` + value + `,"input":` + value + "}", Dir: project}.Input())
		}
	})
}
