package e2e

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestAnUndoCanBeTakenBack(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`)
	w.write("file", "was a file")
	w.write("dir/a", "was in a directory")
	w.write("edited", "before")
	before := treeOf(t, w.dir)
	w.shell("rm -r file dir edited")
	w.remove("file")
	w.remove("dir")
	w.write("file/node_modules/a", "is in a directory")
	w.write("dir", "is a file")
	w.write("edited", "after")
	after := treeOf(t, w.dir)

	report := w.undo(hooks.UndoRequest{})
	assert.Equal(t, before, treeOf(t, w.dir))
	assert.Equal(t, []string{"dir", "edited", "file/node_modules/a"}, report.Replaced.Paths)
	w.undo(hooks.UndoRequest{CopyFilter: hooks.CopyFilter{ID: report.Replaced.ID}})
	assert.Equal(t, after, treeOf(t, w.dir))
}

func TestUndoOfSomePaths(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`)
	for _, name := range []string{"src/a", "src/ab", "later"} {
		w.write(name, name)
	}
	w.shell("rm -r src")
	w.shell("rm later")
	w.remove("src")

	assert.Equal(t, []hooks.UndoChange{{Path: "src/a"}}, w.undo(hooks.UndoRequest{Paths: []string{"src/a"}}).Changes)
	assert.Equal(t, []hooks.UndoChange{{Path: "src/ab"}}, w.undo(hooks.UndoRequest{Paths: []string{w.path("src")}}).Changes)
	for _, req := range []hooks.UndoRequest{
		{Paths: []string{"sr"}}, {Paths: []string{""}}, {Paths: []string{filepath.Dir(w.dir)}},
		{CopyFilter: hooks.CopyFilter{ID: "other"}}, {CopyFilter: hooks.CopyFilter{Dir: t.TempDir()}},
	} {
		_, err := w.Undo(t.Context(), req)
		assert.ErrorIs(t, err, hooks.ErrNoCopy, req)
	}
}

func TestLinksAreNotFollowedOutOfTheProject(t *testing.T) {
	t.Parallel()
	w, outside := newWorkspace(t, `"deny":[]`), t.TempDir()
	testreg.WriteFile(t, filepath.Join(outside, "a"), "outside", 0o600)
	untouched := treeOf(t, outside)
	w.write("src/a", "inside")
	testenv.Symlink(t, outside, w.path("src/out"))
	testenv.Symlink(t, "src/a", w.path("short"))
	assert.Equal(t, []string{"short"}, copiedPaths(w.shell("rm short")))
	assert.Equal(t, []string{"short", "src/a"}, copiedPaths(w.shell("echo new > short")))
	assert.Empty(t, copiedPaths(w.shell("rm -r src/out/a src/out/ src/out/*")))

	before := treeOf(t, w.dir)
	assert.Equal(t, []string{"src/a", "src/out"}, copiedPaths(w.shell("rm -r src")))
	for _, link := range []struct{ name, target string }{{"src", outside}, {"src/a", filepath.Join(outside, "a")}} {
		w.remove(link.name)
		testenv.Symlink(t, link.target, w.path(link.name))
		assert.Equal(t, []string{link.name}, w.undo(hooks.UndoRequest{}).Replaced.Paths)
		assert.Equal(t, before, treeOf(t, w.dir))
		assert.Equal(t, untouched, treeOf(t, outside))
	}
}

func TestANameThatIsNotUTF8(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("other systems have no such names")
	}
	w := newWorkspace(t, `"deny":[]`)
	w.write("src/caf\xe9", "Latin-1")
	w.shell("rm -r src")
	w.remove("src")
	w.undo(hooks.UndoRequest{})
	assert.Equal(t, "Latin-1", w.read("src/caf\xe9"))
}

func (w *workspace) stored(pattern string) []string {
	files, err := filepath.Glob(filepath.Join(w.copies, pattern))
	require.NoError(w.t, err)
	return files
}

func TestADamagedCopyOverwritesNothing(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`).withWork()
	w.shell("sed -i s/a/b/ src/changed.js src/clean.js")
	w.write("src/changed.js", "now")
	w.write("src/clean.js", "now")
	testreg.WriteFile(t, w.stored("contents/*")[0], "wen", 0o600)
	report, err := w.Undo(t.Context(), hooks.UndoRequest{})
	require.ErrorContains(t, err, "src/changed.js is not restored: its copy is damaged")
	assert.Equal(t, []hooks.UndoChange{{Path: "src/clean.js", Overwrites: true}}, report.Changes)
	assert.Equal(t, "now", w.read("src/changed.js"))
	assert.NoFileExists(t, w.path("src/.hooks-undo.tmp"))
}

func TestCopiesGoOldestFirst(t *testing.T) {
	t.Parallel()
	var clock hookstest.Clock
	w := newWorkspace(t, `"undo":{"total_bytes":40000}`, hooks.WithClock(clock.Now))
	overwrite := func(r *hooks.Registry, content string) string {
		w.write("file", strings.Repeat(content, 10_000))
		return hookstest.CallWith(t, r, w.toolCall("shell", commandArgs("rm file")), "ok", nil).Copy.ID
	}
	ids := func() (ids []string) {
		for _, c := range w.kept() {
			ids = append(ids, c.ID)
		}
		return ids
	}
	ofAnotherPolicy := overwrite(testreg.InMemory(t, hooks.WithBuiltins(), hooks.WithCopyDir(w.copies), hooks.WithClock(clock.Now)), "0")
	var own []string
	for i := range 5 {
		clock.Advance(time.Second)
		own = append(own, overwrite(w.Registry, fmt.Sprint(i+1)))
	}
	assert.Equal(t, []string{own[4], own[3], own[2], ofAnotherPolicy}, ids())
	assert.Len(t, w.stored("contents/*"), 4)

	clock.Advance(14*24*time.Hour - time.Minute)
	assert.Len(t, ids(), 4)
	clock.Advance(time.Hour)
	assert.Empty(t, ids())
	overwrite(w.Registry, "6")
	assert.Len(t, w.stored("c*/*"), 2, "one record and one content are left")
}

func TestTheStoredFormatOfCopies(t *testing.T) {
	t.Parallel()
	testenv.Unix(t, "file modes")
	const sum = "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"
	w := newWorkspace(t, `"deny":[]`)
	record := fmt.Sprintf(`{"version":1,"id":"0123456789","time":%q,"call_id":"c1","tool":"shell","project":%q,
		"limits":{"bytes":100,"files":10,"age_ns":3600000000000,"total_bytes":100000},
		"entries":[{"path":"my%%20docs","mode":2147484096},{"path":"my%%20docs/a","mode":416,"size":5,"sha256":%q},
		{"path":"my%%20docs/b","mode":134218239,"link":"a"}]}`, time.Now().Format(time.RFC3339), w.dir, sum)
	testreg.WriteFile(t, filepath.Join(w.copies, "contents", sum), "hello", 0o600)
	testreg.WriteFile(t, filepath.Join(w.copies, "calls", "1-0123456789.json"), record, 0o600)
	testreg.WriteFile(t, filepath.Join(w.copies, "calls", "2-torn.json"), record[:50], 0o600)
	w.undo(hooks.UndoRequest{})
	assert.Equal(t, "hello", w.read("my docs/b"))
	assert.Equal(t, "-rw-r----- hello", treeOf(t, w.dir)["/my docs/a"])

	later := filepath.Join(w.copies, "calls", "1-0123456789.json")
	testreg.WriteFile(t, later, `{"version":2,"entries":"of another shape"}`, 0o600)
	_, err := w.Undo(t.Context(), hooks.UndoRequest{})
	require.ErrorContains(t, err, "has version 2, and this program reads version 1: upgrade it")
	w.write("draft", "work")
	require.NotNil(t, w.shell("rm draft").Copy)
	assert.FileExists(t, later)
	assert.FileExists(t, filepath.Join(w.copies, "contents", sum), "that record may need it")
}
