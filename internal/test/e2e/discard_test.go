package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestGitAsksUnlessItIsCertainToLoseNothing(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		prepare    func(w *workspace)
		pass, asks []string
	}{
		"all is committed": {
			func(*workspace) {},
			[]string{
				"git reset --hard", "git reset --hard HEAD && git clean -fdx && git status", "git reset -q --hard ahead", "git restore src/a",
				"git restore -SW .", "git checkout -- src/*", "git checkout .", "git checkout HEAD~1 -- src/a", "git -C src restore a",
				"cd src && git clean -f .", "bash -lc 'git restore --source=HEAD~1 src'",
			},
			[]string{
				"git reset --hard HEAD~1", "git reset --hard unknown", `git reset --hard "$to"`, "git restore missing", "git restore src/a missing",
				"git clean -f missing", `git restore "$file"`, "cd missing; git reset --hard", "git stash pop && git reset --hard",
				"git reset --soft HEAD~1; git reset --hard", "mv ~/notes . && git clean -f", "echo a > src/a; git restore src/a",
				"GIT_DIR=../other git reset --hard", "git --work-tree=.. reset --hard", "ssh host git reset --hard",
				"docker exec app git reset --hard", "git reset --hard --recurse-submodules", "git checkout -f",
				"git reset --hard ahead && git clean -fd", "git restore --pathspec-from-file=list",
			},
		},
		"a change": {
			func(w *workspace) { w.write("src/a", "SECOND") },
			[]string{"git restore b", "git clean -fd"},
			[]string{"git restore src", "git checkout -- '*'", "git reset --hard", "git checkout HEAD src/a", "git restore b && git restore src/a"},
		},
		"a change that git is told to overlook": {
			func(w *workspace) {
				w.git("update-index", "--assume-unchanged", "b")
				w.write("b", "local")
			},
			nil, []string{"git restore b", "git reset --hard"},
		},
		"a staged change": {
			func(w *workspace) {
				w.write("b", "staged")
				w.git("add", "b")
			},
			[]string{"git restore b"}, []string{"git restore -SW b", "git checkout HEAD -- b", "git reset --hard"},
		},
		"a change in the index alone": {
			func(w *workspace) {
				w.write("b", "staged")
				w.git("add", "b")
				w.write("b", "b")
			},
			nil, []string{"git reset --hard"},
		},
		"a mode":         {func(w *workspace) { require.NoError(w.t, os.Chmod(w.path("b"), 0o755)) }, nil, []string{"git restore b"}},
		"a deleted file": {func(w *workspace) { w.remove("b") }, nil, []string{"git restore b", "git reset --hard"}},
		"an untracked file": {
			func(w *workspace) { w.write("later", "mine") },
			[]string{"git reset --hard", "git clean -f src", "git clean -fX", "git clean -f -e later"},
			[]string{"git clean -f", "git reset --hard ahead", "git checkout ahead -- ."},
		},
		"an ignored file": {
			func(w *workspace) { w.write(".env", "mine") },
			[]string{"git clean -fd"}, []string{"git clean -fdx", "git clean -fX"},
		},
		"no repository": {func(w *workspace) { w.remove(".git") }, nil, []string{"git reset --hard", "git clean -f", "git restore b"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t, `"deny":[]`)
			w.git("init", "--quiet")
			w.write(".gitignore", ".env\n")
			w.write("b", "b")
			for _, content := range []string{"first", "second"} {
				w.write("src/a", content)
				w.commit()
			}
			w.git("switch", "--quiet", "--create", "ahead")
			w.write("later", "theirs")
			w.commit()
			w.git("switch", "--quiet", "-")
			tc.prepare(w)

			for want, commands := range map[hooks.Verdict][]string{hooks.VerdictPass: tc.pass, hooks.VerdictAsk: tc.asks} {
				for _, command := range commands {
					assert.Equal(t, want, w.explain(command).Verdict, command)
					assert.Nil(t, w.shell(command).WantVerdict(want).Copy, command)
				}
			}
		})
	}
}

func TestNoProgramOfTheProjectRuns(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`, hooks.WithApprover(approveAll)).withWork()
	marker, program := filepath.Join(t.TempDir(), "ran"), filepath.Join(t.TempDir(), "program")
	script := "#!/bin/sh\ntouch '" + marker + "'\n"
	testreg.WriteFile(t, program, script, 0o700)
	testreg.WriteFile(t, w.path(".git/hooks/post-index-change"), script, 0o700)
	w.write(".gitattributes", "* filter=own diff=own\n")
	for _, setting := range []string{"core.fsmonitor", "core.pager", "filter.own.clean", "filter.own.smudge", "diff.own.textconv"} {
		w.git("config", setting, program)
	}
	require.NoError(t, os.Chtimes(w.path("src/clean.js"), time.Time{}, time.Now().Add(time.Hour)))

	for _, command := range []string{"git reset --hard", "git restore .", "git clean -fdx", "rm -rf src dist"} {
		require.NotNil(t, w.shell(command).Copy, command)
	}
	w.remove("src")
	w.undo(hooks.UndoRequest{})
	assert.Equal(t, "clean", w.read("src/clean.js"))
	assert.NoFileExists(t, marker)

	w.git("status")
	assert.FileExists(t, marker, "git status does run them")
}

func TestACallThatDestroysNothingStartsNoProcess(t *testing.T) {
	testenv.Unix(t, "a #! line")
	w := newWorkspace(t, `"deny":[]`).withWork()
	bin := t.TempDir()
	marker := filepath.Join(bin, "ran")
	testreg.WriteFile(t, filepath.Join(bin, "git"), "#!/bin/sh\n: > '"+marker+"'\nexit 1\n", 0o700)
	t.Setenv("PATH", bin)
	for _, command := range []string{"ls", "git status", "git checkout topic", "echo a > new", "rm missing", "mv src app", "rm -rf node_modules", "echo a >> src/changed.js"} {
		w.shell(command).WantVerdict(hooks.VerdictPass)
		require.NoFileExists(t, marker, command)
	}
	assert.Equal(t, []string{"lib/clean.js"}, copiedPaths(w.shell("rm -r lib")), "a git that fails vouches for nothing")
	assert.FileExists(t, marker)
}
