//go:build soak && unix

// Package soak tests the library's promise under load, while everything
// around it fails.
//
//	go test -tags soak -count=1 -v ./internal/test/soak
//
// With -short it makes a tenth of the calls.
package soak

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
)

const callers = 64

// Each route is a tool. All pass the runners, and all but the first a gate of
// their own name outside the host.
var routes = [...]string{"in-process", "cold", "prestart", "worker", "http", "rebound"}

var runners = [...]hooks.Hook{
	{Name: "plain", Order: 10},
	{Name: "timed", Order: 20, Timeout: 500 * time.Millisecond, Parallel: true},
	{Name: "beside", Order: 21, Parallel: true},
}

// A ledger holds, for one call, the arguments that each runner passed.
type (
	ledger    [len(runners)]sync.Map
	ledgerKey struct{}
)

type soak struct {
	t       *testing.T
	r       *hooks.Registry
	dir     string
	project string // where the calls that have a session work

	unjudged            atomic.Int64
	byRunner, byCommand atomic.Int64 // passes of the rebound gate
	state               stateCounts
	ends                [len(routes)]struct{ ran, denied, failed atomic.Int64 }
}

func TestSoak(t *testing.T) {
	// Of every 51 calls, one leaves the process.
	total := 1_020_000
	if testing.Short() {
		total /= 10
	}
	s := &soak{t: t, dir: t.TempDir(), project: t.TempDir()}
	require.NoError(t, os.Mkdir(filepath.Join(s.dir, "receipts"), 0o700))
	server := httptest.NewServer(serveHTTP(s.dir))
	defer server.Close()
	before, start := measure(t), time.Now()

	s.open(server.URL)
	stopEditor := s.startEditor()
	s.calls(0, total/10)
	early := liveHeap()
	s.calls(total/10, total)
	late := liveHeap()
	edits := stopEditor()
	s.checkState()
	require.NoError(t, s.r.Close())

	t.Logf("%d calls by %d goroutines in %v, beside %s edits of hooks.json", total, callers, time.Since(start).Round(time.Second), edits)
	for i, route := range routes {
		ran, denied, failed := s.ends[i].ran.Load(), s.ends[i].denied.Load(), s.ends[i].failed.Load()
		t.Logf("%-10s %7d ran, %6d denied, %6d without a verdict", route, ran, denied, failed)
		assert.Greater(t, 4*ran, denied+failed, "too few %s calls ran to prove anything", route)
		assert.NotZero(t, denied*failed, route)
	}
	t.Logf("the rebound gate passed %d as a runner and %d as a command", s.byRunner.Load(), s.byCommand.Load())
	assert.NotZero(t, s.byRunner.Load()*s.byCommand.Load())
	t.Logf("calls that ran without every gate's pass: %d", s.unjudged.Load())
	t.Logf("live heap: %d KiB a tenth of the way in, %d KiB at the end", early>>10, late>>10)
	assert.InEpsilon(t, early, late, 0.2)

	// The server is in this process, and takes a moment to see its connections end.
	after := measure(t)
	assert.False(t, after.children)
	for deadline := time.Now().Add(10 * time.Second); after.exceeds(before) && time.Now().Before(deadline); after = measure(t) {
		time.Sleep(10 * time.Millisecond)
	}
	t.Logf("before: %+v; after Close: %+v", before, after)
	assert.False(t, after.exceeds(before))
}

func (s *soak) open(url string) {
	self, err := os.Executable()
	require.NoError(s.t, err)
	s.r, err = hooks.Open(filepath.Join(s.dir, "hooks.json"), hooks.WithAutoReload(20*time.Millisecond), s.floor(),
		hooks.WithCopyDir(s.t.TempDir()))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = s.r.Close() })

	for _, h := range []hooks.Hook{
		{Name: "cold"}, {Name: "prestart", Mode: hooks.ModePrestart}, {Name: "worker", Mode: hooks.ModeWorker, Workers: 4}, {Name: "http", URL: url},
	} {
		h.Kind, h.Match, h.Timeout = hooks.KindPreTool, h.Name, 2*time.Second
		if h.URL == "" {
			h.Command, h.Args, h.Env = self, []string{}, map[string]string{roleVariable: h.Name, "GORACE": "atexit_sleep_ms=0"}
		}
		_, err := s.r.Register(h)
		require.NoError(s.t, err)
	}
	_, err = s.r.Register(rebound(false))
	require.NoError(s.t, err)
	require.NoError(s.t, s.r.Bind(reboundID, func(_ context.Context, c *hooks.Context) error {
		var args arguments
		return errors.Join(c.Tool().Decode(&args), os.WriteFile(receipt(s.dir, args), nil, 0o600))
	}))
	for i, h := range runners {
		h.Kind = hooks.KindPreTool
		_, err := s.r.Handle(h, func(ctx context.Context, c *hooks.Context) error {
			switch f := draw(2000); {
			case f == pass:
				ctx.Value(ledgerKey{}).(*ledger)[i].Store(string(c.Tool().Args), true)
			case f == deny:
				c.Block("no")
			case f == crash:
				panic("crash")
			case f == hang && h.Timeout > 0:
				<-ctx.Done()
			default:
				return errors.New("garbage")
			}
			return nil
		})
		require.NoError(s.t, err)
	}
	_, err = s.r.Handle(hooks.Hook{Name: "rewriter", Kind: hooks.KindPreTool, Order: 200}, func(_ context.Context, c *hooks.Context) error {
		var args arguments
		if err := c.Tool().Decode(&args); err != nil || args.Call%5 != 0 {
			return err
		}
		args.Rewritten = true
		return c.SetArgs(args)
	})
	require.NoError(s.t, err)
}

func (s *soak) startEditor() (stop func() (edits string)) {
	self, err := os.Executable()
	require.NoError(s.t, err)
	var out bytes.Buffer
	editor := exec.CommandContext(s.t.Context(), self, s.r.Path())
	editor.Env, editor.Stdout, editor.Stderr = append(os.Environ(), roleVariable+"=editor"), &out, &out
	stdin, err := editor.StdinPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, editor.Start())
	return func() string {
		require.NoError(s.t, errors.Join(stdin.Close(), editor.Wait()), &out)
		return out.String()
	}
}

// calls makes the calls with these numbers.
func (s *soak) calls(from, to int) {
	var next atomic.Int64
	next.Store(int64(from))
	var wg sync.WaitGroup
	for range callers {
		wg.Go(func() {
			for n := int(next.Add(1)); n <= to; n = int(next.Add(1)) {
				s.call(n)
			}
		})
	}
	wg.Wait()
}

func (s *soak) call(n int) {
	route := 0
	if n%51 == 0 {
		route = 1 + n/51%(len(routes)-1)
		defer os.Remove(receipt(s.dir, arguments{Call: n}))
		defer os.Remove(receipt(s.dir, arguments{Call: n, Rewritten: true}))
	}
	if n%1000 == 0 {
		s.stateful(n)
	}
	out, err := s.dispatch(n, route, routes[route], "")
	for _, run := range out.Results {
		if run.HookID != reboundID || run.Verdict != hooks.VerdictPass {
			continue
		}
		if run.Process == nil {
			s.byRunner.Add(1)
		} else {
			s.byCommand.Add(1)
		}
		s.expect((run.Process != nil) == (run.Name == "command"), "call %d: the entry was a %s, and something else answered", n, run.Name)
	}
	switch ends := &s.ends[route]; {
	case err == nil:
		ends.ran.Add(1)
	case errors.Is(err, hooks.ErrNoVerdict):
		ends.failed.Add(1)
	default:
		ends.denied.Add(1)
	}
}

// dispatch makes call n. Its error is nil if the tool ran.
func (s *soak) dispatch(n, route int, tool, session string) (hooks.Outcome, error) {
	var passed ledger
	call := hooks.ToolCall{Name: tool, Args: fmt.Appendf(nil, `{"call":%d,"rewritten":false}`, n), Scope: hooks.Scope{SessionID: session}}
	if session != "" {
		call.Args = fmt.Appendf(nil, `{"call":%d,"rewritten":false,"target":%q}`, n, session)
		call.Dir = s.project
	}
	ran := false
	res, err := hooks.DispatchTool(context.WithValue(s.t.Context(), ledgerKey{}, &passed), s.r, call, func(_ context.Context, final hooks.ToolCall) (any, error) {
		ran = true
		if err := s.verify(n, route, final, &passed); err != nil {
			s.expect(false, "%s ran with %s: %v", final.Name, final.Args, err)
		}
		return nil, nil
	})
	if ran != (err == nil) || !ran && !errors.Is(err, hooks.ErrBlocked) {
		s.t.Errorf("call %d: ran is %v, and the error %v", n, ran, err)
	}
	return res.Outcome, err
}

// expect counts the breaks of the promise, and reports the first few.
func (s *soak) expect(holds bool, format string, args ...any) {
	if !holds && s.unjudged.Add(1) <= 10 {
		s.t.Errorf(format, args...)
	}
}

// verify is the tool's own check that every gate passed what it was given.
func (s *soak) verify(n, route int, call hooks.ToolCall, passed *ledger) error {
	var args arguments
	if err := call.Decode(&args); err != nil || args.Call != n || args.Rewritten != (n%5 == 0) {
		return errors.New("they are not the final arguments")
	}
	for i := range passed {
		if _, ok := passed[i].Load(string(call.Args)); !ok {
			return fmt.Errorf("%s did not pass them", runners[i].Name)
		}
	}
	if route == 0 {
		return nil
	}
	_, err := os.Stat(receipt(s.dir, args))
	return err
}

type resources struct {
	goroutines, descriptors int
	children                bool
}

// exceeds allows for fewer, since a goroutine may have been ending at the first count.
func (r resources) exceeds(before resources) bool {
	return r.goroutines > before.goroutines || r.descriptors > before.descriptors || r.children
}

func measure(t *testing.T) resources {
	dir, err := os.Open("/dev/fd")
	require.NoError(t, err)
	defer dir.Close()
	descriptors, err := dir.Readdirnames(-1)
	require.NoError(t, err)
	_, err = syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
	return resources{runtime.NumGoroutine(), len(descriptors), !errors.Is(err, syscall.ECHILD)}
}

// liveHeap returns the least of a few readings, since a reload or a save of
// the run log may be under way in any one.
func liveHeap() uint64 {
	least := ^uint64(0)
	for range 5 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		least = min(least, stats.HeapAlloc)
	}
	return least
}
