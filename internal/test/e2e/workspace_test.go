package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

// A workspace is a project with a registry that keeps copies of it. Its commands are only
// judged: a test does in Go what they would do.
type workspace struct {
	*hooks.Registry
	t      *testing.T
	dir    string
	copies string
}

// newWorkspace returns an empty project. The settings join the default packs in the gate's config.
func newWorkspace(t *testing.T, settings string, opts ...hooks.Option) *workspace {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	w := &workspace{t: t, dir: dir, copies: filepath.Join(t.TempDir(), "copies")}
	policy := `{"audit":{},"approvals":{},` + gateConfig(`{"packs":["default"],`+settings+`}`) + `}`
	w.Registry = testreg.OpenIn(t, t.TempDir(), policy, append(opts, hooks.WithCopyDir(w.copies))...)
	return w
}

// withWork makes the project a repository with a file of each kind.
func (w *workspace) withWork() *workspace {
	w.git("init", "--quiet")
	w.write(".gitignore", ".env\n*.log\ndist/\nnode_modules/\n")
	w.write("src/clean.js", "clean")
	w.write("src/changed.js", "old")
	w.write("lib/clean.js", "clean too")
	w.commit()
	w.write("src/changed.js", "new")
	w.write("src/staged.js", "staged")
	w.git("add", "src/staged.js")
	for _, name := range []string{"src/untracked.js", "src/ignored.log", "dist/app.js", "node_modules/a/index.js", "build/notes.md"} {
		w.write(name, name)
	}
	return w
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) write(name, content string) { testreg.WriteFile(w.t, w.path(name), content, 0o644) }

func (w *workspace) read(name string) string { return testreg.ReadFile(w.t, w.path(name)) }

func (w *workspace) remove(name string) { require.NoError(w.t, os.RemoveAll(w.path(name))) }

func (w *workspace) git(args ...string) string { return testenv.Git(w.t, w.dir, args...) }

func (w *workspace) commit() {
	w.git("add", "--all")
	w.git("commit", "--quiet", "--message", "Work")
}

func (w *workspace) toolCall(tool, args string) hooks.ToolCall {
	return hooks.ToolCall{Name: tool, Args: []byte(args), Scope: hooks.Scope{Dir: w.dir, Project: w.dir, SessionID: "s"}}
}

func (w *workspace) call(tool, args string) *hookstest.Trace {
	w.t.Helper()
	return hookstest.CallWith(w.t, w.Registry, w.toolCall(tool, args), "ok", nil)
}

func (w *workspace) shell(command string) *hookstest.Trace {
	w.t.Helper()
	return w.call("shell", commandArgs(command))
}

func (w *workspace) explain(command string) hooks.Explanation {
	w.t.Helper()
	x, err := w.ExplainCall(w.toolCall("shell", commandArgs(command)))
	require.NoError(w.t, err)
	return x
}

func (w *workspace) undo(req hooks.UndoRequest) hooks.UndoReport {
	w.t.Helper()
	report, err := w.Undo(w.t.Context(), req)
	require.NoError(w.t, err)
	return report
}

func (w *workspace) kept() (all []hooks.Copy) {
	w.t.Helper()
	for c, err := range w.Copies(hooks.CopyFilter{}) {
		require.NoError(w.t, err)
		all = append(all, c)
	}
	return all
}

func copiedPaths(tr *hookstest.Trace) []string {
	if tr.Copy == nil {
		return nil
	}
	return tr.Copy.Paths
}

// treeOf returns the mode and the content of all that is below dir, except the repository.
func treeOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		if entry.Name() == ".git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		require.NoError(t, err)
		content, _ := os.Readlink(file)
		if info.Mode().IsRegular() {
			content = testreg.ReadFile(t, file)
		}
		tree[filepath.ToSlash(file[len(dir):])] = info.Mode().String() + " " + content
		return nil
	}))
	return tree
}
