package e2e

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
)

func TestFilesThatACommandDoesNotNameAreCopied(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`, hooks.WithApprover(approveAll)).withWork()
	const diff = "--- a/src/changed.js\t2026-01-01\n+++ b/src/changed.js\n@@ -1 +1 @@\n-new\n+newer\n"
	w.write(".git/info/exclude", "data/\ntrees/\n")
	w.write("data/set/rows.csv", "rows")
	w.write("fix.diff", diff)
	w.git("add", "fix.diff")
	w.git("commit", "--quiet", "--message", "More", "fix.diff")
	w.git("worktree", "add", "--quiet", "trees/topic")
	w.write("trees/topic/lib/clean.js", "changed there")
	const src = "src/changed.js src/ignored.log src/staged.js src/untracked.js"
	for command, want := range map[string]string{
		"git apply fix.diff":                             "src/changed.js",
		"patch -p1 < fix.diff":                           "src/changed.js",
		"patch -d src -p2 < fix.diff":                    "src/changed.js",
		"git apply <<'EOF'\n" + diff + "EOF":             "src/changed.js",
		"git diff | git apply -R":                        "build/notes.md " + src,
		"git diff > fix.diff; git apply fix.diff":        "build/notes.md " + src,
		"tar xf old.tar":                                 "build/notes.md " + src,
		"unzip -o old.zip -d src":                        src,
		"tar xf old.tar -C data":                         "data/set/rows.csv",
		"tar xf old.tar -C data/set":                     "data/set/rows.csv",
		"git worktree remove --force trees/topic":        "trees/topic/lib/clean.js",
		"git apply --check fix.diff":                     "",
		"git apply --stat missing.diff; patch --version": "",
		"tar xf old.tar -C ..":                           "",
		"git apply --cached fix.diff":                    "",
		"tar tf old.tar; tar xf old.tar -C new":          "",
		"tar xf old.tar -C node_modules/a":               "",
	} {
		tr := w.shell(command).WantRan(commandArgs(command))
		assert.Equal(t, want, strings.Join(copiedPaths(tr), " "), command)
	}
}

func TestAGuessKeepsTheSourcesBesideMuchData(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"undo":{"max_bytes":1000,"max_files":6}`).withWork()
	w.write(".git/info/exclude", "data/\n")
	w.write("data/rows.csv", strings.Repeat("a", 2000))
	w.write("dump.bin", strings.Repeat("b", 2000))
	tr := w.shell("git ls-files -o | xargs rm").WantVerdict(hooks.VerdictPass)
	assert.Equal(t, "build/notes.md src/changed.js src/ignored.log src/staged.js src/untracked.js", strings.Join(copiedPaths(tr), " "))

	w.write("lib/clean.js", "later work")
	assert.Empty(t, w.undo(hooks.UndoRequest{}).Changes, "a guess does not turn back a file that was as committed")
}

func TestATreeThatAScriptComputesIsCopied(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`).withWork()
	w.write("computed.sh", `dir=$(cat list); rm -rf "$dir"`)
	w.write("temporary.sh", `dir=$(mktemp -d); rm -rf "$dir"; rm "$file"`)
	assert.Contains(t, copiedPaths(w.shell("sh computed.sh").WantVerdict(hooks.VerdictPass)), "src/untracked.js")
	assert.Empty(t, copiedPaths(w.shell("sh temporary.sh")))
}

func TestAVersionThatOnlyTheIndexHasComesBack(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"git reset --hard", "git rm -rf src", "git checkout HEAD -- src", "git restore -SW src"} {
		w := newWorkspace(t, `"deny":[]`, hooks.WithApprover(approveAll)).withWork()
		w.write("src/clean.js", "only staged")
		w.git("add", "src/clean.js", "src/changed.js")
		w.git("add", "--intent-to-add", "src/untracked.js")
		w.write("src/clean.js", "clean")
		w.write("src/changed.js", "newest")
		w.write("src/changed.js.staged", "in the way")
		w.remove("src/staged.js")
		assert.Equal(t, []string{
			"src/changed.js", "src/changed.js.staged.staged", "src/clean.js.staged", "src/staged.js.staged", "src/untracked.js",
		}, copiedPaths(w.shell(command)), command)

		w.remove(".git")
		w.remove("src/changed.js")
		w.undo(hooks.UndoRequest{Paths: []string{"src/changed.js", "src/staged.js"}})
		assert.Equal(t, "newest", w.read("src/changed.js"))
		assert.Equal(t, "new", w.read("src/changed.js.staged.staged"))
		assert.Equal(t, "staged", w.read("src/staged.js.staged"))
	}
}

func TestUndoTakesTheLatestCallThoughGitHasItsFiles(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`).withWork()
	w.shell("echo newer > src/changed.js")
	w.write("src/changed.js", "newer")
	assert.Nil(t, w.shell("rm -r lib").Copy)
	w.remove("lib")
	w.undo(hooks.UndoRequest{})
	assert.Equal(t, "clean too", w.read("lib/clean.js"))
	assert.Equal(t, "newer", w.read("src/changed.js"))
	assert.Len(t, w.kept(), 1)
}

func TestUndoKeepsToItsProject(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`).withWork()
	own := w.shell("rm src/changed.js").Copy
	w.git("worktree", "add", "--quiet", "trees/topic")
	inner := &workspace{Registry: w.Registry, t: t, dir: w.path("trees/topic")}
	inner.write("draft", "work")
	theirs := inner.shell("rm draft").Copy
	for dir, want := range map[string]*hooks.Copy{w.path("lib"): own, inner.dir: theirs} {
		assert.Equal(t, *want, w.undo(hooks.UndoRequest{CopyFilter: hooks.CopyFilter{Dir: dir}}).Copy)
	}

	shared, err := hooks.New()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, shared.Close()) })
	_, err = shared.Undo(t.Context(), hooks.UndoRequest{DryRun: true})
	assert.ErrorContains(t, err, "may be of any project")
}

func TestACleanCheckoutIsCertainWhateverItsForm(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`)
	w.git("init", "--quiet")
	w.write(".gitattributes", "*.txt text eol=crlf\n")
	w.write("src/a.txt", "first\r\n")
	w.write("far/b", "b")
	past := time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes(w.path("src/a.txt"), past, past))
	w.commit()
	w.git("sparse-checkout", "set", "src")
	require.NoFileExists(t, w.path("far/b"))
	for _, command := range []string{"git reset --hard", "cd src && git restore a.txt"} {
		assert.Nil(t, w.shell(command).WantVerdict(hooks.VerdictPass).Copy)
	}

	w.write("src/a.txt", "other\r\n")
	if runtime.GOOS != "windows" { // there, git cannot tell either
		require.NoError(t, os.Chtimes(w.path("src/a.txt"), past, past))
	}
	w.shell("git reset --hard").WantVerdict(hooks.VerdictAsk)
}
