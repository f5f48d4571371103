package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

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
			err = r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: "user:big", Order: new(order)})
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
	r := testreg.OpenIn(t, dir, `{"custom":[{"name":"big","kind":"stop","description":"`+long+`"}]}`)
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

		assert.Len(t, testreg.Info(t, testreg.OpenAgain(t, r), "user:big").Description, len(long))
		require.NoError(t, r.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: "user:big", Order: new(-1)}), "the lock ended with its owner")
		assert.Zero(t, unfinished())
	}
}
