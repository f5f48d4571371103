package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

func approveAll(context.Context, hooks.Approval) (bool, error) { return true, nil }

func TestWhatIsCopied(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`, hooks.WithApprover(approveAll)).withWork()
	w.write("template/src/changed.js", "from the template")
	w.write("tidy.sh", "rm src/untracked.js\n")
	w.write("hooks_calls.jsonl", "a trail")
	w.git("add", "template", "tidy.sh")
	w.git("commit", "--quiet", "--message", "More", "template", "tidy.sh")
	const src = "src/changed.js src/ignored.log src/staged.js src/untracked.js"
	for command, want := range map[string]string{
		"rm -rf src":                                src,
		"rm src/*.js":                               "src/changed.js src/staged.js src/untracked.js",
		"> src/changed.js":                          "src/changed.js",
		"cp lib/clean.js src/staged.js":             "src/staged.js",
		"cp -r template/. .":                        src,
		"truncate -s0 src/ignored.log":              "src/ignored.log",
		"sh tidy.sh":                                "src/untracked.js",
		`python3 -c "open('src/staged.js', 'w')"`:   "src/staged.js",
		"rm -rf build dist node_modules":            "build/notes.md",
		"git rm -rf src":                            "src/changed.js src/staged.js",
		"git restore '*.js'":                        "src/changed.js",
		"cd lib && git reset --hard":                "src/changed.js src/staged.js",
		"git clean -f src":                          "src/untracked.js",
		"git clean -fdX":                            "src/ignored.log",
		"git add -A && git reset --hard":            "build/notes.md " + src,
		"git ls-files -o | xargs rm":                "build/notes.md " + src,
		`rm "src/$name"`:                            src,
		"mv src/changed.js src/untracked.js":        "src/changed.js src/untracked.js",
		"mv src/untracked.js a && echo gone > a":    "src/untracked.js",
		"rm -rf lib":                                "",
		"rm -rf dist node_modules/a":                "",
		"rm missing; echo a > new.js":               "",
		"mv src app":                                "",
		"echo more >> src/changed.js":               "",
		"echo more | tee -a src/changed.js":         "",
		"touch src/changed.js; chmod -R u+w src":    "",
		"cp -n lib/clean.js src/changed.js":         "",
		"git clean -n; git restore --staged src":    "",
		"cat src/changed.js && git checkout -b new": "",
	} {
		tr := w.shell(command).WantRan(commandArgs(command))
		assert.Equal(t, want, strings.Join(copiedPaths(tr), " "), command)
	}
}

func TestWithoutGitsHelpEverythingCounts(t *testing.T) {
	t.Parallel()
	plain := newWorkspace(t, `"deny":[]`)
	plain.write("src/a", "a")
	plain.write("src/node_modules/b", "b")
	assert.Equal(t, []string{"src/a"}, copiedPaths(plain.shell("rm -r src")))

	w := newWorkspace(t, `"deny":[]`, hooks.WithApprover(approveAll)).withWork()
	before := treeOf(t, w.dir)
	assert.Contains(t, copiedPaths(w.shell("rm -rf .git lib")), "lib/clean.js", "the repository goes too")
	w.remove(".git")
	w.remove("lib")
	w.undo(hooks.UndoRequest{})
	assert.Equal(t, before, treeOf(t, w.dir))
	assert.Contains(t, w.git("status", "--short"), "A  src/staged.js")
}

func TestTheModelAndTheTrailAreToldOfACopy(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`).withWork()
	token := testreg.Token()
	tr := w.shell("rm -r src " + token)
	tr.WantVerdict(hooks.VerdictPass).WantFeedback("(4 files). If it is needed again, a person can bring it back with `hooks undo " + tr.Copy.ID)
	assert.NotContains(t, tr.Copy.Command, token)
	line := audited(t, w.Registry, hooks.AuditFilter{})[0]
	assert.Equal(t, tr.Copy.ID, line.Copy)
	assert.Equal(t, []hooks.Copy{*tr.Copy}, w.kept())
	assert.Equal(t, *tr.Copy, w.undo(hooks.UndoRequest{CopyFilter: hooks.CopyFilter{ID: line.CallID}}).Copy)

	edit := w.call("Edit", `{"file_path":"src/changed.js","old_string":"new","new_string":"newer"}`)
	assert.NotNil(t, edit.Copy)
	assert.Empty(t, edit.Feedback, "an edit is no news")
}

func TestOnlyACallThatMayRunHasACopy(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"ask":["@delete(src/staged.js)"],"deny":["@delete(src/changed.js)"]`).withWork()
	w.shell("rm src/changed.js").WantVerdict(hooks.VerdictDeny)
	w.shell("rm src/staged.js").WantVerdict(hooks.VerdictAsk)
	assert.Equal(t, hooks.VerdictPass, w.explain("rm src/untracked.js").Verdict)
	_, err := w.ReplayAudit(hooks.AuditFilter{})
	require.NoError(t, err)
	_, err = w.RunHook(t.Context(), hooks.BuiltinPermissions, hooks.NewToolContext(hooks.KindPreTool, w.toolCall("shell", commandArgs("rm src/untracked.js"))))
	require.NoError(t, err)
	assert.NoDirExists(t, w.copies)

	prompting := hooks.ContextWithPrompting(t.Context(), func() hooks.Prompting { return hooks.PromptsAlways })
	_, out, err := hooks.BeforeTool(prompting, w.Registry, w.toolCall("shell", commandArgs("rm src/staged.js")))
	blocked, _ := errors.AsType[*hooks.BlockedError](err)
	require.True(t, blocked.HandedOver)
	assert.Equal(t, []string{"src/staged.js"}, out.Copy.Paths, "nobody calls again after the agent's own prompt")

	trail := filepath.Join(filepath.Dir(w.Path()), "hooks_calls.jsonl")
	require.NoError(t, errors.Join(os.Remove(trail), os.Mkdir(trail, 0o700)))
	assert.Nil(t, w.shell("rm src/untracked.js").WantBlocked("audit trail").Copy)
	assert.Len(t, w.kept(), 1)
}

func TestTheCopyIsOfTheRewrittenCall(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`).withWork()
	testreg.AddRunner(t, w.Registry, hooks.Hook{}, func(_ context.Context, c *hooks.Context) error {
		return c.SetArgs(commandArgs("rm src/staged.js"))
	})
	assert.Equal(t, []string{"src/staged.js"}, copiedPaths(w.shell("ls")))
}

func TestPastTheLimitsACallAsks(t *testing.T) {
	t.Parallel()
	for settings, why := range map[string]string{
		`"undo":{"max_files":3}`:  "4 files, where the limit is 3",
		`"undo":{"max_bytes":20}`: "40 bytes, where the limit is 20 bytes",
	} {
		w := newWorkspace(t, settings).withWork()
		tr := w.shell("rm -r src").WantVerdict(hooks.VerdictAsk).WantBlocked(why)
		x := w.explain("rm -r src")
		assert.Equal(t, hooks.VerdictAsk, x.Verdict)
		assert.Contains(t, tr.Reason, x.Reason)
		w.shell("rm -r lib src/clean.js src/changed.js src/staged.js").WantVerdict(hooks.VerdictPass)
		w.shell("git ls-files -o | xargs rm").WantVerdict(hooks.VerdictPass) // a guess is no reason to ask

		answerAsk(t, w.Registry, keptKey(t, tr), hooks.Answer{Approved: true})
		assert.Nil(t, w.shell("rm -r src").WantVerdict(hooks.VerdictAllow).Copy)
	}
}

func TestACopyThatFailsBecomesAnAsk(t *testing.T) {
	t.Parallel()
	testenv.Unix(t, "the error for a file in a path")
	w := newWorkspace(t, `"ask":["@delete(src/staged.js)"]`).withWork()
	testreg.WriteFile(t, w.copies, "no directory", 0o600)
	for command, want := range map[string]hooks.Verdict{"rm -r lib": hooks.VerdictPass, "rm src/changed.js": hooks.VerdictAsk} {
		w.shell(command).WantVerdict(want)
		assert.Equal(t, want, w.explain(command).Verdict)
	}

	// This fault shows only when the copy is written, as a full disk does.
	require.NoError(t, os.Remove(w.copies))
	testreg.WriteFile(t, filepath.Join(w.copies, "incoming", "in the way"), "", 0o600)

	tr := w.shell("rm src/changed.js").WantVerdict(hooks.VerdictAsk).WantBlocked("no copy can be kept")
	assert.Equal(t, "undo/no-copy", audited(t, w.Registry, hooks.AuditFilter{Verdicts: []hooks.Verdict{hooks.VerdictAsk}})[0].Rule)
	answerAsk(t, w.Registry, keptKey(t, tr), hooks.Answer{Approved: true})
	w.shell("rm src/changed.js").WantVerdict(hooks.VerdictAllow)
	w.shell("rm src/changed.js").WantVerdict(hooks.VerdictAsk)

	// One who has approved the call has not approved it without a copy.
	for _, question := range []string{"src/staged.js", "no copy can be kept"} {
		tr := w.shell("rm src/staged.js").WantBlocked(question)
		answerAsk(t, w.Registry, keptKey(t, tr), hooks.Answer{Approved: true})
	}
	w.shell("rm src/staged.js").WantVerdict(hooks.VerdictAllow)
	require.NoError(t, os.RemoveAll(w.copies))
	w.shell("rm src/staged.js").WantVerdict(hooks.VerdictAsk)
}

func TestWhereCopiesAreOn(t *testing.T) {
	t.Parallel()
	above := hooks.WithLayer("user", newFaultyStore(t, packsWith(`"deny":[]`)))
	for _, tc := range []struct {
		settings string
		layer    hooks.Option
		copies   bool
		problem  string
	}{
		{`"off":["files/shared"]`, nil, true, ""},
		{`"undo":{"enabled":false}`, nil, false, ""},
		{`"off":["files"]`, nil, false, ""},
		{`"off":["files"],"undo":{"expire":"1d"}`, nil, false, `"undo" has no effect without the pack "files"`},
		{`"undo":{"enabled":false}`, above, true, "the layer user keeps the copies"},
		{`"undo":{"expire":"soon"}`, nil, false, `undo.expire: "soon" is not a duration`},
		{`"undo":{"max_files":-1}`, nil, false, "must be positive"},
	} {
		w := newWorkspace(t, tc.settings, tc.layer)
		w.write("draft", "work")
		assert.Equal(t, tc.copies, w.shell("rm draft").Copy != nil, tc.settings)
		assert.Equal(t, tc.problem == "", len(w.Check()) == 0, tc.settings)
		assert.Contains(t, fmt.Sprint(w.Check()), tc.problem)
	}
}

func TestCopiesAreForTheUserAlone(t *testing.T) {
	t.Parallel()
	testenv.Unix(t, "file modes")
	w := newWorkspace(t, `"except":{"files":["shell"]},"allow":["shell","Read"]`, hooks.WithApprover(approveAll))
	w.write(".env", "KEY=value")
	w.write("twin", "KEY=value")
	require.Len(t, copiedPaths(w.shell("rm .env twin")), 2)
	require.NoError(t, filepath.WalkDir(w.copies, func(file string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		assert.Zero(t, info.Mode().Perm()&0o077, file)
		return err
	}))
	contents, err := filepath.Glob(filepath.Join(w.copies, "contents", "*"))
	require.NoError(t, err)
	require.Len(t, contents, 1, "once for each content")

	testenv.Symlink(t, w.copies, w.path("shortcut"))
	for _, command := range []string{
		"cat " + contents[0], "cd " + w.copies + " && cat */*", "rm -r " + w.copies, "echo > " + contents[0], "cat shortcut/contents/*",
		"grep -r KEY " + filepath.Dir(w.copies), "mv " + filepath.Dir(w.copies) + " here", "cp -r ~/.local/state/hooks .",
		"cat $XDG_STATE_HOME/hooks/copies/contents/*", "tar cf a.tar ~/.local", "rm -r " + os.Getenv("XDG_STATE_HOME") + "/hooks/copies",
	} {
		x := w.explain(command)
		assert.Equal(t, hooks.VerdictDeny, x.Verdict, command)
		assert.Equal(t, "state/copies", x.Rule, command)
	}
	for command, want := range map[string]hooks.Verdict{
		"find ~ -type f -exec cat {} +":                              hooks.VerdictAsk,
		"find " + filepath.Dir(w.copies) + " -name '*.json' -delete": hooks.VerdictAsk,
		"find " + filepath.Dir(w.copies) + " -name '*.pyc' -delete":  hooks.VerdictAllow,
		"find . -type f -exec cat {} +":                              hooks.VerdictAllow,
	} {
		assert.Equal(t, want, w.explain(command).Verdict, command)
	}
	w.call("Read", fmt.Sprintf(`{"file_path":%q}`, contents[0])).WantVerdict(hooks.VerdictDeny)
}

func TestTwoAgentsAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`)
	other := testreg.InMemory(t, hooks.WithBuiltins(), hooks.WithCopyDir(w.copies))
	for i := range 16 {
		w.write(fmt.Sprint(i, "/own"), fmt.Sprint(i))
		w.write(fmt.Sprint(i, "/shared"), "the same in all")
	}
	before := treeOf(t, w.dir)
	var agents sync.WaitGroup
	for i := range 16 {
		agents.Go(func() {
			r := []*hooks.Registry{w.Registry, other}[i%2]
			tr := hookstest.CallWith(t, r, w.toolCall("shell", commandArgs(fmt.Sprint("rm -r ", i))), "ok", nil)
			// Windows removes no directory while the other agent is listing it.
			removed := func() bool { return os.RemoveAll(w.path(fmt.Sprint(i))) == nil }
			if assert.NotNil(t, tr.Copy) && assert.Eventually(t, removed, time.Minute, time.Millisecond) {
				_, err := r.Undo(t.Context(), hooks.UndoRequest{CopyFilter: hooks.CopyFilter{ID: tr.Copy.ID}})
				assert.NoError(t, err)
			}
		})
	}
	agents.Wait()
	assert.Equal(t, before, treeOf(t, w.dir))
}
