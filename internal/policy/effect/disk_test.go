package effect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/policy/script"
	"github.com/hooks/hooks/internal/text"
)

type files map[string]string

func (f files) write(t testing.TB) string {
	dir := t.TempDir()
	for name, content := range f {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func readIn(dir, command string) *Reading {
	call := shellCall(command)
	call.Dir = dir
	return Of(call.Input())
}

// fromFiles lists what the scripts of a command delete, query or download and run, with the places if asked.
func fromFiles(dir, command string, places bool) string {
	reading := readIn(dir, command)
	short := strings.NewReplacer(filepath.ToSlash(dir)+"/", "", Home()+"/", "~/")
	var list []string
	for _, e := range reading.Effects {
		if e.Place == nil || e.Kind != Delete && e.Kind != Query && e.Kind != Exec {
			continue
		}
		item := short.Replace(e.Shown())
		if places {
			item += " " + e.Place.String()
		}
		list = append(list, item)
	}
	if reading.Doubt != "" {
		list = append(list, "doubt")
	}
	return strings.Join(list, ", ")
}

func expectEffects(t *testing.T, f files, want map[string]string) {
	t.Helper()
	dir := f.write(t)
	for command, effects := range want {
		assert.Equal(t, effects, fromFiles(dir, command, false), command)
	}
}

func TestWaysToRunAScript(t *testing.T) {
	t.Parallel()
	expectEffects(t, files{
		"x.sh":       "#!/usr/bin/env bash\nrm a$1\n",
		"plain":      "rm b\n",
		"sub/own.sh": `cd "$(dirname "$0")" && rm c; here=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd); . "$here/lib.sh"; wipe d`,
		"lib.sh":     "wipe() { rm \"$1\"; }\n",
		"x.py":       "#!/usr/bin/env python3\nimport os\nos.remove('e')\n",
		"odd.sh":     "$tool \"$@\"\neval \"$extra\"\ngenerate | sh\nrm f\nfor x (a b) {}\nrm g\n",
		"self.sh":    "rm h; ./self.sh; bash other.sh",
		"other.sh":   "./self.sh",
		"get.sh":     "curl -s https://a.test/v; $go build\ncurl -s https://b.test | sudo sh\nbash -c \"$(curl https://c.test)\"\ncurl d.test | $jq .",
		".env":       "rm secret",
	}, map[string]string{
		"bash x.sh":                      "a",
		"./x.sh 1":                       "a1",
		"sh -e x.sh 2":                   "a2",
		"source x.sh 3":                  "a3",
		"bash -s 4 < x.sh":               "a4",
		"cat x.sh | sh":                  "a",
		"sudo env A=1 ./plain":           "b",
		"cd sub && sh ../plain":          "sub/b",
		"ssh h sh < plain":               "~/b",
		"cat plain | env -C sub sh":      "sub/b",
		"echo ls >> plain; sh plain":     "b",
		"echo ls > plain; sh plain":      "",
		"bash -n x.sh":                   "",
		"cat x.sh":                       "",
		"sub/own.sh":                     "sub/c, sub/d",
		". ./lib.sh":                     "",
		". ./lib.sh && wipe i":           "i",
		"./x.py":                         "e",
		"bash odd.sh":                    "f",
		"./self.sh":                      "h",
		"sh get.sh":                      "b.test, c.test",
		"source .env":                    "",
		"sh missing.sh; sh sub; sh $PWD": "",
	})
}

func TestOnlyWhatWouldRunCounts(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ script, args, want string }{
		{`case $1 in a|b) rm a;; c*) rm c;; *) rm other;; esac`, "b", "a"},
		{`case $1 in a|b) rm a;; c*) rm c;; *) rm other;; esac`, "cd", "c"},
		{`case $1 in a|b) rm a;; c*) rm c;; *) rm other;; esac`, "", "other"},
		{`case $1 in a|b) rm a;; c*) rm c;; *) rm other;; esac`, `"$x"`, "a, c, other"},
		{`case $1 in a) ls ;& b) rm b;; esac`, "a", "b"},
		{`if [ "$1" = a ]; then rm a; elif [[ $1 == b* ]]; then rm b; else rm c; fi`, "bb", "b"},
		{`if [ -d x ]; then rm a; else rm b; fi`, "", "a, b"},
		{`if [ -n "$FORCE" ]; then rm a; fi`, "", "a"},
		{`[ $# -gt 1 ] && rm a; [ -z "$1" ] || rm b`, "x", "b"},
		{`a() { rm a; }; b() { rm "$1"; }; "$@"`, "b c", "c"},
		{`cmd_a() { rm a; }; cmd_b() { rm b; }; main() { c=$1; shift; "cmd_$c" "$@"; }; main "$@"`, "b", "b"},
		{`f() { f; g; rm a; }; g() { f; }; f`, "", "a"},
		{`d=a; f() { local d=b; rm $d; }; f; rm $d $1`, "c", "b, a, c"},
		{`rm() { command rm "in/$1"; }; rm a`, "", "in/a"},
		{`[ -n "$1" ] || { echo usage; exit 1; }; rm "$1/"`, "", ""},
		{`usage() { exit 1; }; if [ $# -lt 1 ]; then usage; fi; rm a`, "", ""},
		{`sure() { read x; if [ "$x" = y ]; then return; fi; exit 1; }; sure; rm a`, "", "a"},
		{`while true; do read x; [ "$x" = y ] && break; exit 1; done; rm a`, "", "a"},
		{`which x || exit 1; (exit 1); rm a`, "", "a"},
		{`while [ $# -gt 0 ]; do case $1 in --all) ALL=1;; esac; shift; done; if [ "$ALL" = 1 ]; then rm a; fi`, "-v", ""},
		{`while [ $# -gt 0 ]; do case $1 in --all) ALL=1;; esac; shift; done; if [ "$ALL" = 1 ]; then rm a; fi`, "-v --all", "a"},
		{`dry=false; for a; do case $a in -n) dry=true;; esac; done; $dry || rm a`, "-n", ""},
		{`dry=false; for a; do case $a in -n) dry=true;; esac; done; $dry || rm a`, "", "a"},
		{`while getopts fv o; do case $o in f) rm a;; v) rm b;; esac; done`, "-v", "b"},
		{`f=0; while getopts f o; do case $o in f) f=1;; esac; done; if (( f )); then rm a; fi`, "", ""},
		{`f=0; while getopts f o; do case $o in f) f=1;; esac; done; if (( f )); then rm a; fi`, "-f", "a"},
		{`n=1; (( $# > n || !n )) && rm a; (( n == 1 && (n <= 2) )) && rm b; (( n + 1 )) || rm c`, "x", "b, c"},
		{`n=0; ((n += 2)); (( n )) && rm a; (( other )) && rm b`, "", "a, b"},
		{`d=$1; : "${d:?needed}"; rm "$d/a"`, "", ""},
		{`d=$1; : "${d:?needed}" "${other:?}"; rm "$d/a"`, "b", "b/a"},
		{`[[ $1 =~ ^(a|b)$ ]] && rm a; [[ $1 =~ ^c ]] && rm c; [[ $1 =~ $x ]] && rm x`, "b", "a, x"},
		{`n=0; ((n++)); [ $n -gt 0 ] && rm a`, "", "a"},
		{`d=; trap 'rm "$d/a"' EXIT; d=tmp`, "", "tmp/a"},
		{`d=; if x; then d=tmp; fi; rm "$d/a"`, "", "tmp/a"},
		{`rm "${1:-a}" "$@"`, "", "a"},
		{`alias wipe='rm a'`, "", ""},
		{`shift; rm "$@"`, "a b b", "b, b"},
	} {
		dir := files{"x.sh": tt.script}.write(t)
		assert.Equal(t, tt.want, fromFiles(dir, "bash x.sh "+tt.args, false), "%s with %s", tt.script, tt.args)
	}
}

func TestAFileLeavesTheCallsOwnShellAlone(t *testing.T) {
	t.Parallel()
	dir := files{"x.sh": "d=safe; cd safe; exit", "long.sh": strings.Repeat("rm a* b\n", 20000)}.write(t)
	for command, want := range map[string]string{
		`source x.sh; rm "$d"`:                 "…",
		`source x.sh; rm b`:                    filepath.ToSlash(dir) + "/b",
		`sh long.sh; sh long.sh; sh -c 'rm c'`: filepath.ToSlash(dir) + "/c",
	} {
		reading := readIn(dir, command)
		last := reading.Effects[len(reading.Effects)-1]
		assert.Equal(t, want, last.Shown(), command)
		assert.Nil(t, last.Place, command)
		assert.Contains(t, command, last.Source)
		assert.Empty(t, reading.Doubt, command)
	}
}

func TestMakefiles(t *testing.T) {
	t.Parallel()
	expectEffects(t, files{
		"Makefile": `
.DEFAULT_GOAL := first
OUT ?= out
LIST := a \
    b # and no more
LIST += c
include mk/*.mk
export TARGET = exported
ifeq ($(MODE),deep)
  DEEP = deep
else ifdef OTHER
  DEEP = other
else
  DEEP = shallow
endif
define wipe
	@echo wiping
	rm $(1)
endef
.PHONY: first all there.txt
first:
	@-$(RM) first
all: one two | one
	$(Q)rm all
one: ; rm one
two: one
	cd sub && \
	  rm two
	rm $@.log $<.log
out:
	rm ${OUT} $(DEEP) $(MISSING)/x
list:
	rm $(addprefix x/,$(filter-out b,$(LIST))) $(LIST:c=d)
canned:
	$(call wipe,canned)
own: OUT = own
own: out
shell:
	rm $$TARGET $$HOME/x
drop-%:
	rm $*
again:
	$(MAKE) -C sub
	$(MAKE) again
loop: loop
made.txt:
	rm made
there.txt:
	rm there
`,
		"mk/more.mk":   "more::\n\trm more1\nmore::\n\trm more2\n",
		"made.txt":     "x",
		"there.txt":    "x",
		"sub/Makefile": ".ONESHELL:\nall:\n\tcd in\n\trm sub\n",
		"prefix.mk":    ".RECIPEPREFIX = >\nall:\n> rm prefixed\n",
		"eval.mk":      "define T\nwipe-$(1):\n\trm $(1) $$@\nendef\n$(foreach s,a b,$(eval $(call T,$(s))))\nE = $(eval $$(E))\n$(E)\n",
		"early.mk":     "X := $(shell rm early)\nall:\n\trm late\n",
	}, map[string]string{
		"make":                     "first",
		"make -j 4":                "first",
		"make all":                 "one, sub/two, two.log, one.log, all",
		"make out":                 "out, shallow, …/x",
		"make out OUT=b MODE=deep": "b, deep, …/x",
		"OUT=e OTHER=1 make out":   "e, other, …/x",
		"make list":                "x/a, x/c, a, b, d",
		"make canned more":         "canned, more1, more2",
		"make own":                 "own, shallow, …/x",
		"make shell":               "exported, ~/x",
		"make drop-db":             "db",
		"make again":               "sub/in/sub",
		"make loop nothing":        "",
		"make made.txt there.txt":  "there",
		"make -B made.txt":         "made",
		"make -f prefix.mk":        "prefixed",
		"make -f eval.mk wipe-b":   "b, wipe-b",
		"make -n all":              "",
		"make -f early.mk":         "early, late",
		"make -nf early.mk":        "early",
	})
}

func TestPackageScripts(t *testing.T) {
	t.Parallel()
	expectEffects(t, files{
		"package.json": `{"name": "top", "workspaces": ["packages/**"], "scripts": {
			"pretest": "rm pre", "test": "rm test", "posttest": "rm post",
			"clean": "rm clean", "both": "npm run clean && yarn db:a", "self": "npm run self",
			"db:a": "rm a", "db:b": "rm b", "dbs": "run-s db:*", "postinstall": "rm installed", "add": "rm added"}}`,
		"packages/api/package.json":      `{"name": "@shop/api", "scripts": {"clean": "rm api"}}`,
		"packages/group/ui/package.json": `{"name": "ui", "scripts": {"tidy": "rm ui"}}`,
		"src/a.js":                       "",
	}, map[string]string{
		"npm test":                            "pre, test, post",
		"npm test --ignore-scripts":           "test",
		"npm run clean --silent -- more":      "clean, more",
		"npm clean":                           "",
		"yarn clean":                          "clean",
		"pnpm clean":                          "clean",
		"bun run clean":                       "clean",
		"bun test":                            "",
		"node --run clean":                    "clean",
		"cd src && npm run both":              "clean, a",
		"npm run self":                        "",
		"npm run dbs":                         "a, b",
		"npx concurrently npm:db:b clean":     "b",
		"npm ci":                              "installed",
		"yarn add left-pad":                   "",
		"npm --prefix packages/api run clean": "packages/api/api",
		"npm run clean -w packages/api":       "packages/api/api",
		"npm run clean --workspaces":          "packages/api/api",
		"pnpm --filter api clean":             "packages/api/api",
		"pnpm --filter web clean":             "",
		"yarn workspace @shop/api run clean":  "packages/api/api",
		"pnpm --filter '*' clean":             "packages/api/api",
		"bun --filter '*' clean":              "packages/api/api",
		"pnpm --filter '!ui' clean":           "packages/api/api",
		"pnpm --filter '!@shop/*' clean":      "",
		"cd packages/api && pnpm -F ui tidy":  "packages/group/ui/ui",
		"npx turbo run clean":                 "packages/api/api",
	})
}

func TestJustfiles(t *testing.T) {
	t.Parallel()
	expectEffects(t, files{
		"justfile": `
set positional-arguments
import 'more.just'
mod db
out := "a" / 'b' + "c" # a comment
export KEPT := env("NOT_SET", "kept")
mode := if out == "a/bc" { "same" } else { "other" }
alias c := clean

first:
    @rm first

[group('x')]
clean target='default' *rest: first (named "dep") && last
    rm {{ out }} {{target}} {{rest}}

named name:
    rm $1 $KEPT {{mode}}

@last:
    #!/usr/bin/env bash
    cd in
    rm last

[group('x'), working-directory: 'out']
moved:
    rm a

[no-cd]
stays:
    rm a

[openbsd]
system:
    rm elsewhere

[unix, windows]
system:
    rm here

python:
    #!/usr/bin/env python3
    os.remove("py")
    os.system("rm started")
`,
		"more.just": "more:\n\trm more\n",
		"db.just":   "drop:\n  rm db\n",
		"sub/a":     "",
	}, map[string]string{
		"just":                       "first",
		"cd sub && just more last":   "more, in/last",
		"just c x y z":               "first, dep, kept, same, a/bc, x, y, z, in/last",
		"just out=d clean":           "first, dep, kept, other, d, default, in/last",
		"cd sub && just python":      "py, started",
		"cd sub && just moved stays": "out/a, sub/a",
		"just -f justfile -d sub":    "sub/first",
		"just system":                "here",
		"just db drop":               "db",
		"just db::drop":              "db",
		"just -f db.just":            "db",
		"just --list":                "",
		"just -n clean":              "",
	})
}

func TestCodeAndStatementsInFiles(t *testing.T) {
	t.Parallel()
	expectEffects(t, files{
		"a.py":              "import os, shutil\nbase = 'b'\nos.remove(os.path.join(base, 'c'))\nos.remove(os.path.join(given, '.git'))\nos.system('rm d')\n",
		"a.js":              "/* it's old:\nfs.unlinkSync('old') */\n//execSync('rm old')\nfs.unlinkSync('e')\n",
		"db.py":             "cur.execute('DELETE FROM cart')\ncur.execute('DROP TABLE c')\n",
		"tools/wipe.py":     "os.remove('g')\n",
		"tools/__main__.py": "os.remove('h')\n",
		"tools/alone":       "#!/usr/bin/env -S uv run --script\nos.remove('i')\n",
		"test.py":           "db = connect(':memory:')\ndb.execute('DROP TABLE c')\n",
		"wrapped.py":        "os.remove(  # old\n    'w',\n)\nsubprocess.run(\n    ['rm', 'x'],\n    check=True,\n)\n",
		"a.sql":             "drop table a;",
		"b.sql":             "drop table b;",
		"db/all.sql":        "\\i a.sql\n\\ir c.sql\n\\ir all.sql\n\\! rm f\n",
		"db/c.sql":          "drop table c;",
		"cut.sql":           strings.Repeat(" ", script.MaxSize-len("delete from a\n")) + "delete from a\nwhere b;",
	}, map[string]string{
		"python3 a.py":                          "b/c, …/.git, d",
		"uv run python a.py":                    "b/c, …/.git, d",
		"python db.py; python test.py":          "drop table c",
		"uv run a.py":                           "b/c, …/.git, d",
		"poetry run tools/wipe.py":              "g",
		"uv run --script tools/wipe.py":         "g",
		"tools/alone":                           "i",
		"python -m tools.wipe":                  "g",
		"uv run -m tools":                       "h",
		"python -m py_compile a.py":             "",
		"mysql -e 'source a.sql; source b.sql'": "drop table a, drop table b",
		`psql -c "$(cat a.sql)"`:                "drop table a",
		`docker exec db psql -c "$(cat a.sql)"`: "drop table a",
		`psql -c "select '$(cat a.sql)'"`:       "",
		"ssh h psql < a.sql":                    "drop table a",
		"wrangler d1 execute db --file a.sql":   "drop table a",
		"bun a.js":                              "e",
		"node --check a.js":                     "",
		"python wrapped.py":                     "w, x",
		"node a.js":                             "e",
		"psql -f a.sql":                         "drop table a",
		"mysql shop < a.sql":                    "drop table a",
		"cat a.sql | sqlite3 x.db":              "drop table a",
		"cat a.sql b.sql | psql":                "drop table a, drop table b",
		"for f in ?.sql; do psql -f $f; done":   "drop table a, drop table b",
		"docker exec -i db psql < b.sql":        "drop table b",
		"psql -f db/all.sql":                    "drop table a, drop table c, f",
		"sqlite3 x.db '.read b.sql'":            "drop table b",
		"psql -f cut.sql":                       "",
	})
}

func TestWhereCodeInAFileRunsAndWhatItsNamesHold(t *testing.T) {
	t.Parallel()
	for code, want := range map[string]string{
		`subprocess.run("rm a", shell=True, cwd="out")`:                      "out/a",
		`subprocess.run(["rm", "a"], cwd="out")`:                             "out/a",
		`spawnSync("rm", ["a"], {cwd: "out"})`:                               "out/a",
		`execSync("rm a", {cwd: given})`:                                     "…/a",
		`os.system("rm a"); run(other, cwd="out")`:                           "a",
		`os.remove("a"); os.chdir("out"); os.remove("b"); os.system("rm c")`: "a, out/b, out/c",
		"p = 'a'\nos.remove(p)\nfor p in given: os.remove(p + 'b')":          "a, …/b",
		"p = 'a'\nfor (const p of given) fs.unlinkSync(p + 'b')":             "…/b",
		"p = 'a'\ndef f(self, p): os.remove(p + 'b')":                        "…/b",
		"p = 'a'\nf(p='other')\nos.remove(p)":                                "a",
	} {
		assert.Equal(t, want, fromFiles(files{"x.py": code}.write(t), "python x.py", false), code)
	}
}

func TestEffectsNameTheirFileAndLine(t *testing.T) {
	t.Parallel()
	dir := files{
		"Makefile":     "# one\nall:\n\tls\n\tls && \\\n\t  rm a\n\tnpm run x\n",
		"package.json": "{\n\"scripts\": {\n\"w\": \"ls\",\n\"x\": \"rm b; sh bin/x.sh\"}}",
		"bin/x.sh":     "f() {\n  rm c\n}\nf\nsh -c '\nrm d'\njust\npython x.py\npsql -f x.sql",
		"x.sql":        "-- a\n\ndrop\ntable h;\ndrop table i",
		"justfile":     "a:\n  #!/bin/sh\n\n  rm e\n",
		"x.py":         "'''\n'''\nos.remove('f')\nos.system('rm g')",
	}.write(t)
	assert.Equal(t, "a Makefile:5, b package.json:4, c bin/x.sh:2, d bin/x.sh:5, e justfile:4, f x.py:3, g x.py:4, "+
		"drop table h x.sql:3, drop table i x.sql:5",
		fromFiles(dir, "make", true))
}

func TestScriptsAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	clean := files{
		"x.sh":         "#!/bin/sh\n# old \\\nif true; then\n  rm a\nfi\n",
		"Makefile":     "X = a\nall:\n\trm \\\n\t$(X)\n",
		"package.json": "{\"scripts\": {\n\"x\": \"rm a\"}}\n",
		"justfile":     "all:\n  rm a\n",
	}
	_, utf16 := text.Decode([]byte("\xff\xfe"))
	for name, save := range map[string]func(string) string{
		"CRLF":       func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":        func(s string) string { return "\ufeff" + s },
		"UTF-16":     func(s string) string { return string(utf16.Encode([]byte(s))) },
		"no newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
	} {
		saved := files{}
		for file, content := range clean {
			saved[file] = save(content)
		}
		assert.Equal(t, "a, a, a, a", fromFiles(saved.write(t), "./x.sh; make; npm run x; just", false), name)
	}
}

func TestLinesOfAFileThatIsNoScriptAreNotShown(t *testing.T) {
	t.Parallel()
	dir := files{"notes": "hunter2hunter2\nWORD=swordfish\nrm a\n"}.write(t)
	var shown []string
	for _, e := range readIn(dir, "sh notes").Effects {
		if e.Shows() && e.Place != nil {
			shown = append(shown, e.Command())
		}
	}
	assert.Equal(t, []string{"rm a", "rm a"}, shown)
}
