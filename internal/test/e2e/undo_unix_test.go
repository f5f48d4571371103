//go:build unix

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
)

// The child "copier" takes a project, a directory of copies and what to do.
func init() {
	children["copier"] = func(args []string) error {
		ctx := context.Background()
		r, err := hooks.New(hooks.WithBuiltins(), hooks.WithCopyDir(args[1]))
		if err != nil {
			return err
		}
		keep := func() error {
			call := hooks.ToolCall{Name: "shell", Args: []byte(commandArgs("rm -r src")), Scope: hooks.Scope{Dir: args[0]}}
			_, _, err := hooks.BeforeTool(ctx, r, call)
			return err
		}
		undo := func() error {
			_, err := r.Undo(ctx, hooks.UndoRequest{})
			return err
		}
		if args[3] == "on a full disk" { // which is as good as one that takes no large file
			if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 50_000, Max: 50_000}); err != nil {
				return err
			}
		}
		fmt.Println("ready")
		return map[string]func() error{"keep": keep, "undo": undo}[args[2]]()
	}
}

// fill gives each of 40 files in src a content of its own.
func (w *workspace) fill(mark string, size int) map[string]string {
	for i := range 40 {
		w.write(fmt.Sprint("src/", i), fmt.Sprint(i, strings.Repeat(mark, size*i)))
	}
	return treeOf(w.t, w.dir)
}

func TestAKillDamagesNothing(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`)
	kill := func(job string, after time.Duration) {
		cmd := childCommand(t, "copier", w.dir, w.copies, job, "to be killed")
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		require.True(t, bufio.NewScanner(stdout).Scan())
		time.Sleep(after) // any moment must do
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	for round := range 6 {
		pause := time.Duration(round*round) * time.Millisecond
		old := w.fill(fmt.Sprint(round), 3000)
		kill("keep", pause)
		require.NotNil(t, w.shell("rm -r src").Copy)

		present := w.fill("x", 3000)
		kill("undo", pause)
		for name, now := range treeOf(t, w.dir) {
			assert.True(t, now == old[name] || now == present[name] || strings.HasSuffix(name, ".hooks-undo.tmp"), name)
		}
		w.undo(hooks.UndoRequest{})
		require.True(t, assert.ObjectsAreEqual(old, treeOf(t, w.dir)), "a second undo finishes the first")
	}
}

func TestAFullDiskDamagesNothing(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `"deny":[]`)
	fail := func(job string) string {
		out, err := childCommand(t, "copier", w.dir, w.copies, job, "on a full disk").CombinedOutput()
		require.Error(t, err)
		return string(out)
	}
	old := w.fill("a", 2000)
	assert.Regexp(t, "approval is needed.*no copy can be kept.*file too large", fail("keep"))
	assert.Empty(t, w.stored("c*/*"), "the room is given back")

	w.shell("rm -r src")
	large := w.fill("b", 2000)
	assert.Contains(t, fail("undo"), "nothing was restored")
	assert.True(t, assert.ObjectsAreEqual(large, treeOf(t, w.dir)))

	small := w.fill("c", 1)
	assert.Contains(t, fail("undo"), "src/30 is not restored")
	now := treeOf(t, w.dir)
	assert.Len(t, now, len(old))
	assert.Equal(t, old["/src/1"], now["/src/1"])
	assert.Equal(t, small["/src/30"], now["/src/30"])
}

func TestAFileThatChangesIsCopiedWholeOrAskedAbout(t *testing.T) {
	t.Parallel()
	const size = 1 << 20
	w := newWorkspace(t, `"deny":[]`)
	w.write("src/log", strings.Repeat("a", size))
	require.NoError(t, syscall.Mkfifo(w.path("src/pipe"), 0o600))
	log, err := os.OpenFile(w.path("src/log"), os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	defer log.Close()

	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for ctx.Err() == nil {
			_, _ = log.WriteString("b")
		}
	})
	tr := w.shell("rm -r src")
	stop()
	writer.Wait()
	if !tr.Ran {
		tr.WantBlocked("src/log: it keeps changing while it is copied")
		return
	}
	whole := w.read("src/log")
	w.remove("src")
	w.undo(hooks.UndoRequest{})
	assert.True(t, len(w.read("src/log")) >= size && strings.HasPrefix(whole, w.read("src/log")))
}
