package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

// shellWorker has no objection, unless the call's command names a failure. It
// serves a cold or prestarted call too.
const shellWorker = `while read -r line; do
id=0; case $line in '{"id":'*) id=${line#*:}; id=${id%%,*};; esac
case $line in
*do-deny*)     echo "{\"id\":$id,\"decision\":\"deny\",\"reason\":\"denied\"}";;
*do-crash*)    echo 'last words' >&2; exit 1;;
*do-quit*)     exit 0;;
*do-hang*)     sleep 60;;
*do-wrong-id*) echo "{\"id\":1$id}";;
*do-no-id*)    echo '{"decision":"allow"}';;
*do-banner*)   printf 'hello\n{"id":%s}\n' $id;;
*do-blank*)    printf '\n{"id":%s}\n' $id;;
*do-two*)      printf '{"id":%s}\n{"id":%s,"decision":"deny"}\n' $id $id | cat;;
*do-echo*)     printf '%s\n' "$line"; sleep 60;;
*do-log*)      echo "{\"msg\":\"checking\",\"id\":$id}"; sleep 60;;
*do-error*)    echo "{\"id\":$id,\"error\":\"no policy\"}";;
*do-half*)     printf '{"id":%s}' $id; exit 0;;
*do-trailer*)  echo "{\"id\":$id} {\"decision\":\"deny\"}";;
*do-shut*)     exec >&-; sleep 60;;
*do-flood*)    head -c 17000000 /dev/zero;;
*do-again*)    echo "{\"id\":$id}"; ` + holdUntilGo + `; echo "{\"id\":$id,\"decision\":\"allow\"}"; echo >again;;
*'"args":{}'*) [ ! -e hold ] || { echo $$ >>busy; ` + holdUntilGo + `; }; echo "{\"id\":$id}";;
*)             echo "{\"id\":$id}";;
esac
done`

// servedBy makes a call that must pass, and returns the process that judged it.
func (g *rig) servedBy() int {
	g.t.Helper()
	tr := g.call("ls")
	require.NoError(g.t, tr.Err)
	return userResults(tr.Outcome)[0].Process.PID
}

func TestWorkerStaysAlive(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{Mode: hooks.ModeWorker}, "echo $$ >>pids\n"+shellWorker)
	assert.NoFileExists(t, g.at("pids"), "it starts on first use")
	pid := g.servedBy()
	g.call("do-deny").WantBlocked("denied")
	hookstest.Call(t, g.Registry, "another_tool", `{"a":1}`).WantRan(`{"a":1}`)
	g.add(hooks.Hook{Name: "unrelated", Kind: hooks.KindPostRun})
	require.NoError(t, g.Reload())
	assert.Equal(t, pid, g.servedBy())
	require.NoError(t, g.Close())
	assert.True(t, testenv.Reaped(pid))
}

func TestWorkerFailures(t *testing.T) {
	t.Parallel()
	for failure, want := range map[string]string{
		"crash": "last words", "quit": "without an answer", "hang": "timed out", "wrong-id": `"id"`, "no-id": `"id"`,
		"banner": "stderr", "blank": "stderr", "two": "more than one line", "half": "without an answer", "trailer": "one JSON object",
		"shut": "without an answer", "flood": "16 MiB", "echo": `"kind" and no "decision"`, "log": `"msg" and no "decision"`, "error": "no policy",
	} {
		t.Run(failure, func(t *testing.T) {
			t.Parallel()
			g, h := newRig(t), hooks.Hook{Mode: hooks.ModeWorker}
			if failure == "hang" {
				h.Timeout = testenv.Slow(time.Second)
			}
			g.script(h, shellWorker)
			first := g.servedBy()
			assert.ErrorIs(t, g.call("do-"+failure).WantBlocked(want).Err, hooks.ErrNoVerdict)
			awaitExit(t, first)
			assert.NotEqual(t, first, g.servedBy())
		})
	}
}

func TestWorkerLateAnswerIsNotTheNextCalls(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{Mode: hooks.ModeWorker}, shellWorker)
	require.True(t, g.call("do-again").Ran)
	g.put("go", "")
	g.lines("again", 1)
	g.call("do-deny").WantBlocked("")
	g.servedBy()
}

func TestWorkerKilledWhileIdle(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{Mode: hooks.ModeWorker}, shellWorker)
	pid := g.servedBy()
	worker, err := os.FindProcess(pid)
	require.NoError(t, err)
	require.NoError(t, errors.Join(worker.Kill(), worker.Release()))
	awaitExit(t, pid)
	g.call("do-deny").WantBlocked("")
	assert.NotEqual(t, pid, g.servedBy())
}

func TestWorkerCount(t *testing.T) {
	t.Parallel()
	for workers, want := range map[int]int{0: 1, 3: 3} {
		g := newRig(t)
		g.script(hooks.Hook{Mode: hooks.ModeWorker, Workers: workers}, "echo $$ >>pids\n"+shellWorker)
		g.put("hold", "")
		var calls []<-chan error
		for range want + 2 {
			calls = append(calls, g.begin(t.Context()))
		}
		g.lines("busy", want)

		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		assert.ErrorIs(t, <-g.begin(ctx), hooks.ErrNoVerdict, "waiting counts against the deadline")
		cancel()
		g.put("go", "")
		for _, done := range calls {
			assert.NoError(t, <-done)
		}
		assert.Len(t, strings.Fields(g.get("pids")), want)
	}
}

func TestWorkerBacksOffAndRecovers(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{Mode: hooks.ModeWorker, Timeout: testenv.Slow(200 * time.Millisecond)}, "exit 1")
	require.Eventually(t, func() bool { return strings.Contains(g.call("ls").WantBlocked("").Reason, "keeps dying") }, 20*time.Second, time.Millisecond)
	g.put("h.sh", shellWorker)
	require.Eventually(t, func() bool { return g.call("ls").Ran }, 20*time.Second, time.Millisecond)
}

func TestWaitingProcessIsReplaced(t *testing.T) {
	for _, mode := range []hooks.Mode{hooks.ModeWorker, hooks.ModePrestart} {
		for name, change := range map[string]func(g *rig){
			"script": func(g *rig) { g.put("h.sh", "STRICT=1\n"+g.get("h.sh")) },
			"entry": func(g *rig) {
				g.put("hooks.json", strings.Replace(g.get("hooks.json"), `"sh h.sh"`, `"env STRICT=1 sh h.sh"`, 1))
				require.NoError(g.t, g.Reload())
			},
			"environment": func(g *rig) { g.t.Setenv("STRICT", "1") },
		} {
			if mode == hooks.ModeWorker && name == "environment" {
				continue // a worker keeps the one that it started with
			}
			t.Run(string(mode)+" "+name, func(t *testing.T) {
				g := newRig(t)
				g.script(hooks.Hook{Mode: mode, PassEnv: []string{"STRICT"}}, "echo $$ >>pids\n"+strings.Replace(shellWorker, "case $line in\n", "case $line${STRICT:+do-deny} in\n", 1))
				old := g.servedBy()
				if mode == hooks.ModePrestart {
					old = g.pid("pids", 2)
				}
				change(g)
				g.call("ls").WantBlocked("denied")
				awaitExit(t, old)
			})
		}
	}
}

func TestWaitingProcessEndsWithItsHookOrHost(t *testing.T) {
	t.Parallel()
	for mode, nth := range map[hooks.Mode]int{hooks.ModeWorker: 1, hooks.ModePrestart: 2} {
		for _, end := range []string{"disable", "remove", "kill the host"} {
			t.Run(string(mode)+" "+end, func(t *testing.T) {
				g := newRig(t)
				id := g.script(hooks.Hook{Mode: mode}, "echo $$ >>pids\n"+shellWorker)
				stop := func() error { return g.Remove(id) }
				switch end {
				case "kill the host":
					host := childCommand(t, "one-call-host", g.Path(), "stay")
					_, err := host.StdinPipe()
					require.NoError(t, err)
					out, err := host.StdoutPipe()
					require.NoError(t, err)
					require.NoError(t, host.Start())
					defer func() { _ = host.Wait() }()
					require.True(t, bufio.NewScanner(out).Scan())
					stop = host.Process.Kill
				case "disable":
					stop = func() error { return g.SetEnabled(id, false) }
					fallthrough
				default:
					g.servedBy()
				}
				pid := g.pid("pids", nth)
				require.NoError(t, stop())
				awaitExit(t, pid)
			})
		}
	}
}

func TestPrestartGivesEachCallAFreshSpare(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.script(hooks.Hook{Mode: hooks.ModePrestart}, `echo $$ >>pids; read -r line || echo $$ >>starved; echo "$HOOK_EVENT" >event`)
	g.servedBy()
	for n := 2; n <= 4; n++ {
		assert.Equal(t, g.pid("pids", n), g.servedBy())
	}

	wrong := g.pid("pids", 5)
	hookstest.Call(t, g.Registry, "other", `{}`).WantRan(`{}`)
	assert.Equal(t, "tool.other\n", g.get("event"))
	awaitExit(t, wrong)

	last := g.pid("pids", 7)
	require.NoError(t, g.Close())
	assert.True(t, testenv.Reaped(last))
	assert.NoFileExists(t, g.at("starved"), "a spare is killed, not given end of file")
}

func TestPrestartFallsBackToCold(t *testing.T) {
	t.Parallel()
	for name, early := range map[string]string{
		"exits":            `echo $$ >>pids; exit 0`,
		"prints":           `printf '%200000s' ''; echo $$ >>pids; cat >/dev/null`,
		"prints to stderr": `head -c 200000 /dev/zero >&2; echo $$ >>pids; cat >/dev/null`,
	} {
		t.Run(name, func(t *testing.T) {
			g := newRig(t)
			g.script(hooks.Hook{Mode: hooks.ModePrestart}, `[ ! -e locked ] || { echo $$ >>pids; exit 2; }; `+early)
			g.servedBy()
			spare := g.pid("pids", 2)
			if name == "exits" {
				awaitExit(t, spare)
			}
			g.put("locked", "")
			for range 3 {
				g.call("ls").WantVerdict(hooks.VerdictDeny)
			}
			require.NoError(t, g.Close())
			assert.Len(t, strings.Fields(g.get("pids")), 5)
			assert.Equal(t, 1, strings.Count(g.get("warnings"), "runs cold"))
		})
	}
}

func TestParallelCommands(t *testing.T) {
	t.Parallel()
	const deny, rewrite = `echo "$HOOK_ID" >&2; exit 2`, `echo '{"updated_args":{"command":"new"}}'`
	const denyNew = `case $in in *'"new"'*) echo saw it >&2; exit 2; esac`
	for name, tc := range map[string]struct{ first, second, blocked string }{
		"the first deny is named":       {deny, deny, "user:0"},
		"a failure beside an approval":  {`echo '{"decision":"allow"}'`, "exit 1", "no verdict"},
		"a later gate sees a rewrite":   {rewrite, denyNew, "saw it"},
		"an earlier gate sees one":      {denyNew, rewrite, "saw it"},
		"a gate fails on the recheck":   {rewrite, `case $in in *'"recheck":true'*) exit 1; esac`, "no verdict"},
		"two rewrites that differ":      {rewrite, `echo '{"updated_args":{"command":"other"}}'`, "again"},
		"a rewrite that all agree with": {rewrite, "true", ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := newRig(t)
			// The first can only finish if the second runs beside it, and does so last.
			for i, meet := range []string{holdUntilGo, `trap ': >go' EXIT`} {
				g.put(strconv.Itoa(i), "in=$(cat); "+meet+"\n"+[]string{tc.first, tc.second}[i])
				g.add(hooks.Hook{Name: strconv.Itoa(i), Command: fmt.Sprint("sh ", i), Parallel: true})
			}
			tr := g.call("old")
			if tc.blocked == "" {
				tr.WantRan(`{"command":"new"}`)
			} else {
				tr.WantBlocked(tc.blocked)
			}
			results := userResults(tr.Outcome)
			assert.Equal(t, []string{"user:0", "user:1"}, []string{results[0].HookID, results[1].HookID})
		})
	}
}
