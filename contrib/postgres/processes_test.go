package postgres_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
)

// replicaEnv has a database URL, and makes the test binary a replica.
const replicaEnv = "HOOKS_TEST_REPLICA"

const (
	processes   = 8
	changesEach = 100

	// The changes go to these tenants in turn. Every process parses a whole policy
	// after each change, so one of 800 hooks would take minutes.
	sharedTenants = 20
)

// A report is a line of a replica's output. It has one of the fields.
type report struct {
	Saved  string   // the name of a hook whose Register succeeded
	Failed string   // the error of one that did not
	Has    []string // at the end, the names of all its hooks
}

// TestProcessesAcrossARestart crashes the database in the midst of the changes,
// and starts it again when every process has seen one fail.
func TestProcessesAcrossARestart(t *testing.T) {
	server := pgtest.New(t)
	reports := make(chan report, 100*processes*changesEach) // so that no replica waits for the test
	var (
		inputs  []io.WriteCloser
		readers sync.WaitGroup
		failing sync.WaitGroup
	)
	t.Cleanup(readers.Wait)
	for i := range processes {
		cmd := exec.CommandContext(t.Context(), os.Args[0], fmt.Sprint("p", i))
		cmd.Env, cmd.Stderr = append(os.Environ(), replicaEnv+"="+server.URL()), os.Stderr
		in, err := cmd.StdinPipe()
		require.NoError(t, err)
		out, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		inputs = append(inputs, in)
		failing.Add(1)
		readers.Go(func() {
			failed := sync.OnceFunc(failing.Done)
			defer failed()
			for lines := json.NewDecoder(out); ; {
				var r report
				if lines.Decode(&r) != nil {
					assert.NoError(t, cmd.Wait())
					return
				}
				reports <- r
				if r.Failed != "" {
					failed()
				}
			}
		})
	}

	var saved []string
	failures := 0
	next := func() report {
		select {
		case r := <-reports:
			if r.Saved != "" {
				saved = append(saved, r.Saved)
			} else if r.Failed != "" {
				failures++
			}
			return r
		case <-time.After(pgtest.Patience):
			t.Fatalf("the replicas fell silent after %d changes", len(saved))
			return report{}
		}
	}
	tellAll := func(line string) {
		for _, in := range inputs {
			_, err := fmt.Fprintln(in, line)
			require.NoError(t, err)
		}
	}

	for range processes {
		require.Equal(t, report{}, next(), "a replica begins by saying that it is ready")
	}
	tellAll("start")
	for len(saved) < processes*changesEach/4 {
		next()
	}
	server.Crash()
	tellAll("the database has crashed")
	failing.Wait()
	server.Start(t)
	for len(saved) < processes*changesEach {
		next()
	}

	// The replicas neither poll nor call Reload, so only notifications bring these.
	db := open(t, server.URL())
	for i := range sharedTenants {
		_, err := openRegistry(t, db.Tenant(fmt.Sprint(i))).Register(hooks.Hook{Name: fmt.Sprint("last-", i), Kind: hooks.KindPostRun})
		require.NoError(t, err)
	}
	first := next().Has
	assert.Subset(t, first, saved)
	assert.Len(t, slices.Compact(slices.Clone(first)), len(first), "a change was made twice")
	for range processes - 1 {
		assert.Equal(t, first, next().Has)
	}
	readers.Wait()
	t.Logf("%d changes acknowledged, %d failed, %d of those saved all the same", len(saved), failures, len(first)-len(saved)-sharedTenants)
}

// runReplica registers hooks until changesEach are acknowledged, and then waits for
// each tenant's last one. It keeps one change for after the crash.
func runReplica(url, name string) error {
	ctx := context.Background()
	db, closeDB, err := openInChild(ctx, url)
	if err != nil {
		return err
	}
	defer closeDB()
	var regs [sharedTenants]*hooks.Registry
	for i := range regs {
		if regs[i], err = hooks.OpenStore(db.Tenant(fmt.Sprint(i))); err != nil {
			return err
		}
		defer regs[i].Close()
	}

	in, out := bufio.NewScanner(os.Stdin), json.NewEncoder(os.Stdout)
	if err := out.Encode(report{}); err != nil || !in.Scan() {
		return errors.Join(err, io.ErrUnexpectedEOF)
	}
	for try, saved, awaitCrash := 0, 0, sync.OnceValue(in.Scan); saved < changesEach; try++ {
		if saved == changesEach-1 && !awaitCrash() {
			return io.ErrUnexpectedEOF
		}
		var r report
		if h, err := regs[saved%len(regs)].Register(hooks.Hook{Name: fmt.Sprintf("%s-%d", name, try), Kind: hooks.KindPostRun}); err != nil {
			r.Failed = err.Error()
			time.Sleep(50 * time.Millisecond)
		} else {
			r.Saved = h.Name
			saved++
		}
		if err := out.Encode(r); err != nil {
			return err
		}
	}

	var has []string
	deadline := time.Now().Add(5 * pgtest.Patience)
	for i, reg := range regs {
		for !slices.Contains(userHooks(reg), fmt.Sprint("last-", i)) {
			if time.Now().After(deadline) {
				return errors.New("the last change did not arrive")
			}
			time.Sleep(50 * time.Millisecond)
		}
		has = append(has, userHooks(reg)...)
	}
	slices.Sort(has)
	return out.Encode(report{Has: has})
}

func userHooks(reg *hooks.Registry) (names []string) {
	for _, h := range reg.List() {
		if h.Source == hooks.SourceUser {
			names = append(names, h.Name)
		}
	}
	return names
}
