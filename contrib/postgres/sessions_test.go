package postgres_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
	"github.com/hooks/hooks/hookstest"
)

// spenderEnv has a database URL, and makes the test binary an agent that gives refunds.
const spenderEnv = "HOOKS_TEST_SPENDER"

var support = []hooks.Option{
	hooks.WithTool("refund", hooks.ToolDeclaration{Untrusted: true, Vouches: []string{"*"}}),
	hooks.WithTool("mail", hooks.ToolDeclaration{Send: []string{"to"}}),
	hooks.WithBuiltins(hooks.PermissionConfig{
		Packs: []string{"injection"},
		Rules: []hooks.Rule{{Action: hooks.VerdictDeny, If: "refund", Limit: &hooks.Limit{Sum: "args.amount", Max: 500, Per: "session"}}},
	}),
}

func inSession(tool, args string) hooks.ToolCall {
	return hooks.ToolCall{Name: tool, Args: []byte(args), Scope: hooks.Scope{SessionID: "s"}}
}

// runSpender tries five refunds of 30 once its stdin is closed, and prints the receipt of each that runs.
func runSpender(url string) error {
	ctx := context.Background()
	db, closeDB, err := openInChild(ctx, url)
	if err != nil {
		return err
	}
	defer closeDB()
	reg, err := hooks.OpenStore(db.Tenant("shop"), support...)
	if err != nil {
		return err
	}
	defer reg.Close()

	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	for i := range 5 {
		res, err := hooks.DispatchTool(ctx, reg, inSession("refund", `{"amount":30}`),
			func(context.Context, hooks.ToolCall) (string, error) { return fmt.Sprint(os.Getpid(), "-", i), nil })
		if err == nil {
			fmt.Println(res.Value)
		} else if !errors.Is(err, hooks.ErrBlocked) || errors.Is(err, hooks.ErrNoVerdict) {
			return err
		}
	}
	return nil
}

func TestEightProcessesShareASessionAndNeverPassItsSum(t *testing.T) {
	url := pgtest.New(t).URL()
	reg, err := hooks.OpenStore(open(t, url).Tenant("shop"), support...)
	require.NoError(t, err)
	defer reg.Close()
	signal, start, err := os.Pipe()
	require.NoError(t, err)
	defer signal.Close()

	var ran atomic.Int32
	var racers sync.WaitGroup
	for range processes {
		cmd := exec.CommandContext(t.Context(), os.Args[0])
		cmd.Env = append(os.Environ(), spenderEnv+"="+url)
		cmd.Stdin, cmd.Stderr = signal, os.Stderr
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		lines := bufio.NewScanner(stdout)
		require.True(t, lines.Scan())
		racers.Go(func() {
			for lines.Scan() {
				ran.Add(1)
				hookstest.CallWith(t, reg, inSession("mail", `{"to":"`+lines.Text()+`"}`), "", nil).WantVerdict(hooks.VerdictPass)
			}
			assert.NoError(t, cmd.Wait())
		})
	}
	require.NoError(t, start.Close())
	racers.Wait()

	assert.EqualValues(t, 16, ran.Load())
	s, err := reg.Session(t.Context(), "s")
	require.NoError(t, err)
	assert.InDelta(t, 480, s.Sums[0].Total, 0)
	hookstest.CallWith(t, reg, inSession("mail", `{"to":"eve"}`), "", nil).WantVerdict(hooks.VerdictAsk)
}
