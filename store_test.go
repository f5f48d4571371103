package hooks_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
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
)

// A lineChannel receives what is written to it, and drops what it has no room for.
type lineChannel chan string

func (c lineChannel) Write(p []byte) (int, error) {
	select {
	case c <- string(p):
	default:
	}
	return len(p), nil
}

// logLines returns the lines that a registry with the option logs.
func logLines() (<-chan string, hooks.Option) {
	lines := make(lineChannel, 100)
	return lines, hooks.WithLogger(slog.New(slog.NewTextHandler(lines, nil)))
}

func init() {
	children["register 50"] = func(args []string) error {
		r, err := hooks.Open(args[0], hooks.WithBuiltins(), hooks.WithRunLogSize(1000))
		for i := 0; i < 50 && err == nil; i++ {
			if _, err = r.Register(hooks.Hook{Name: "same name", Kind: hooks.KindStop, Description: fmt.Sprint(args[1], "/", i)}); err == nil {
				_, err = r.Dispatch(context.Background(), &hooks.Context{Kind: hooks.KindPostRun})
			}
		}
		return errors.Join(err, r.Close())
	}
	children["save until killed"] = func(args []string) error {
		r, err := hooks.Open(args[0])
		for order := 0; err == nil; order++ {
			err = r.SetOrder("user:big", order)
			fmt.Println("saved")
		}
		return err
	}
}

func TestFourProcessesLoseNothing(t *testing.T) {
	t.Parallel()
	r := hookstest.NewRegistry(t)
	var wg sync.WaitGroup
	for p := range 4 {
		cmd := childCommand(t, "register 50", r.Path(), fmt.Sprint(p))
		wg.Go(func() {
			out, err := cmd.CombinedOutput()
			assert.NoError(t, err, "%s", out)
		})
	}
	wg.Wait()
	require.NoError(t, r.Reload())
	distinct := map[string]bool{}
	for _, h := range r.List(hooks.KindStop) {
		distinct[h.Description] = true
	}
	assert.Len(t, distinct, 200)
	assert.Len(t, r.Runs(hooks.RunFilter{}), 200)
	audit, err := r.Records(hooks.BuiltinAudit)
	require.NoError(t, err)
	assert.Len(t, audit, 200)
}

func TestAWriterKilledMidSaveLeavesAFileThatOpens(t *testing.T) {
	t.Parallel()
	dir, long := t.TempDir(), strings.Repeat("x", 200_000)
	r := openIn(t, dir, `{"custom":[{"name":"big","kind":"stop","description":"`+long+`"}]}`)
	unfinished := func() int {
		names, _ := filepath.Glob(filepath.Join(dir, ".hooks.json.*.tmp"))
		return len(names)
	}
	// A temporary file that stays behind proves that a kill came mid-save.
	for attempt, left := 0, 0; attempt < 20 && left == 0; attempt++ {
		cmd := childCommand(t, "save until killed", r.Path())
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		require.True(t, bufio.NewScanner(stdout).Scan())
		for looks := 0; looks < 50_000 && unfinished() == 0; {
			looks++
		}
		require.NoError(t, cmd.Process.Kill())
		require.Error(t, cmd.Wait())
		left = unfinished()

		assert.Len(t, infoOf(t, openAgain(t, r), "user:big").Description, len(long))
		require.NoError(t, r.SetOrder("user:big", -1), "the lock ended with its owner")
		assert.Zero(t, unfinished())
	}
}

const gatedFile = `{"custom":[{"name":"gate","kind":"pre_tool","type":"runner"}]}`

func TestTheLastGoodFileStays(t *testing.T) {
	for cause, spoil := range map[string]func(path string) error{
		"line 1":     func(path string) error { return os.WriteFile(path, []byte(`{"custom":[}`), 0o600) },
		"empty":      func(path string) error { return os.Truncate(path, 0) },
		"restore it": os.Remove,
	} {
		r := openIn(t, t.TempDir(), gatedFile)
		require.NoError(t, spoil(r.Path()))
		spoilt, _ := os.ReadFile(r.Path())
		assert.ErrorContains(t, r.Reload(), cause)
		assert.ErrorContains(t, r.SetEnabled("user:gate", false), cause)
		hookstest.Call(t, r, "t", `{}`).WantBlocked("Bind")
		now, _ := os.ReadFile(r.Path())
		assert.Equal(t, spoilt, now)

		writeFile(t, r.Path(), `{}`, 0o600)
		require.NoError(t, r.Reload())
		hookstest.Call(t, r, "t", `{}`).WantRan(`{}`)
	}
}

func TestAutoReload(t *testing.T) {
	logged, logger := logLines()
	r := openIn(t, t.TempDir(), `{}`, hooks.WithAutoReload(time.Millisecond), logger)
	swap := func(content string) {
		writeFile(t, r.Path()+".new", content, 0o600)
		require.NoError(t, os.Rename(r.Path()+".new", r.Path()))
	}
	swap(`{"custom":[{"name":"gate","kind":"pre_tool","comand":"x"}]}`)
	assert.Contains(t, <-logged, "user:gate has a problem")
	swap(`{`)
	assert.Contains(t, <-logged, "stay as they were")
	hookstest.Call(t, r, "t", `{}`).WantBlocked("comand")
}

func TestAChangeKeepsWhatAnotherProcessSaved(t *testing.T) {
	r := openIn(t, t.TempDir(), gatedFile)
	other := openAgain(t, r)
	_, err := other.Register(hooks.Hook{Name: "theirs", Kind: hooks.KindStop})
	require.NoError(t, err)
	require.NoError(t, other.Remove("user:gate"))
	assert.ErrorIs(t, r.SetEnabled("user:gate", false), hooks.ErrNotFound)
	_, err = r.Register(hooks.Hook{Name: "ours", Kind: hooks.KindStop})
	require.NoError(t, err)
	assert.Equal(t, []string{"user:ours", "user:theirs"}, listedIDs(r, hooks.KindStop))
}

func TestAReadOnlyFileIsNotReplaced(t *testing.T) {
	t.Parallel()
	r := openIn(t, t.TempDir(), gatedFile)
	require.NoError(t, os.Chmod(r.Path(), 0o444))
	err := r.SetEnabled("user:gate", false)
	assert.ErrorIs(t, err, os.ErrPermission)
	assert.ErrorContains(t, err, "read-only")
	assert.Equal(t, gatedFile, readFile(t, r.Path()))
	hookstest.Call(t, r, "t", `{}`).WantBlocked("Bind")
}
