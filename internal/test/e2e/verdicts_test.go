package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

// A verdictCase is an entry of testdata/verdicts.json, which describes its fields.
type verdictCase struct {
	Name, Script, Then, Args, Want, Reason, Never string
	Hook                                          map[string]any
	Pad                                           int
	RanWith                                       string  `json:"ran_with"`
	MaxMS                                         float64 `json:"max_ms"`
	MaxRSS                                        float64 `json:"max_rss_mb"`
}

// hang stands for a case's long sleep. It lasts until the test's directory is
// removed. If dispatch waits for it, it gives up at last and leaves a file.
const hang = `n=0
while [ -e hang.sh ]; do
	n=$((n + 1))
	if [ $n -gt 120 ]; then : >waited; exit; fi
	sleep 1
done
`

func verdictCases(t testing.TB) []verdictCase {
	var file struct{ Cases []verdictCase }
	require.NoError(t, json.Unmarshal([]byte(testreg.ReadFile(t, "../../../testdata/verdicts.json")), &file))
	require.NotEmpty(t, file.Cases)
	if _, isTest := t.(*testing.T); isTest { // still past every limit, and in time on a busy machine
		for i := range file.Cases {
			file.Cases[i].Script = strings.Replace(file.Cases[i].Script, "head -c 300000000", "head -c 17000000", 1)
			file.Cases[i].Script = strings.ReplaceAll(file.Cases[i].Script, "sleep 8", "sh hang.sh")
		}
	}
	return file.Cases
}

// open returns a registry with the case's hook. The prelude goes before its
// script, and the fields over its entry.
func (vc verdictCase) open(t testing.TB, prelude string, fields map[string]any) *hooks.Registry {
	dir := t.TempDir()
	entry := map[string]any{"name": "first", "kind": "pre_tool", "command": "sh h.sh"}
	maps.Copy(entry, fields)
	maps.Copy(entry, vc.Hook)
	// A hook that must answer in time gets more of it, for a busy machine.
	if _, isTest := t.(*testing.T); isTest && vc.Want == "pass" && entry["timeout"] != nil {
		timeout, err := time.ParseDuration(entry["timeout"].(string))
		require.NoError(t, err)
		entry["timeout"] = testenv.Slow(5 * timeout).String()
	}
	// How long a large input takes is the machine's affair: the hook's end is what the test waits for.
	if vc.Pad > 0 && entry["timeout"] == nil {
		entry["timeout"] = "5m"
	}
	testreg.WriteFile(t, filepath.Join(dir, "hang.sh"), hang, 0o644)
	entries := []any{entry}
	if vc.Script != "" {
		testreg.WriteFile(t, filepath.Join(dir, "h.sh"), prelude+vc.Script+"\n", 0o644)
	}
	if vc.Then != "" {
		testreg.WriteFile(t, filepath.Join(dir, "then.sh"), vc.Then+"\n", 0o644)
		entries = append(entries, map[string]any{"name": "then", "kind": "pre_tool", "order": 200, "command": "sh then.sh"})
	}
	data, err := json.Marshal(map[string]any{"version": 1, "custom": entries})
	require.NoError(t, err)
	return testreg.OpenIn(t, dir, string(data))
}

func (vc verdictCase) args() string {
	if vc.Pad > 0 {
		return `{"command":"ls","pad":"` + strings.Repeat("x", vc.Pad) + `"}`
	}
	return cmp.Or(vc.Args, `{"command":"ls"}`)
}

func (vc verdictCase) check(t *testing.T, r *hooks.Registry) {
	if strings.Contains(vc.Script, "python3") {
		testenv.Need(t, "python3")
	}
	tr := hookstest.Call(t, r, "shell", vc.args())
	assert.NoFileExists(t, filepath.Join(filepath.Dir(r.Path()), "waited"), "dispatch waited for a process that hangs")
	switch vc.Want {
	case "pass", "approve":
		require.NoError(t, tr.Err, tr)
		assert.Equal(t, cmp.Or(vc.RanWith, vc.args()), tr.Args)
		assert.Equal(t, vc.Want == "approve", tr.Approved)
	default:
		tr.WantBlocked(vc.Reason)
		require.ErrorIs(t, tr.Err, hooks.ErrBlocked)
		if vc.Want != "blocked" {
			assert.Equal(t, vc.Want, tr.Verdict().String(), tr)
			assert.Equal(t, vc.Want == "none", errors.Is(tr.Err, hooks.ErrNoVerdict))
			assert.Equal(t, vc.Want == "ask", errors.Is(tr.Err, hooks.ErrNeedsApproval))
		}
	}
	if vc.Never != "" {
		assert.Never(t, func() bool {
			_, err := os.Stat(filepath.Join(filepath.Dir(r.Path()), vc.Never))
			return err == nil
		}, 2*time.Second, 50*time.Millisecond)
	}
}

func TestVerdictCases(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "sh")
	for _, vc := range verdictCases(t) {
		t.Run(vc.Name, func(t *testing.T) {
			t.Parallel()
			vc.check(t, vc.open(t, "", nil))
		})
	}
}

// Each case runs as it is, where a script that does not wait for stdin falls
// back to a cold start, and behind a line that waits, where a spare answers.
func TestVerdictCasesPrestarted(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "sh")
	mode := map[string]any{"mode": "prestart"}
	for _, vc := range verdictCases(t) {
		if vc.Hook["command"] == "" || vc.Hook["mode"] != nil {
			continue // a mode needs a command, and there is only one
		}
		t.Run(vc.Name, func(t *testing.T) {
			t.Parallel()
			never := vc.Never
			vc.Never = "" // a spare that does not wait for stdin acts before any call
			r := vc.open(t, "", mode)
			vc.check(t, r)
			vc.check(t, r)

			r = vc.open(t, "echo $$ >>started; cat >in.$$; exec <in.$$\n", mode)
			vc.check(t, r)
			started := filepath.Join(filepath.Dir(r.Path()), "started")
			if _, err := os.Stat(started); err != nil {
				return // the case never gets as far as its script
			}
			if vc.Then == "" {
				require.Eventually(t, func() bool { return len(strings.Fields(testreg.ReadFile(t, started))) == 2 }, 10*time.Second, time.Millisecond)
			}
			vc.Never = never
			vc.check(t, r)
			if vc.Then == "" && vc.Hook["shell"] == nil {
				assert.Equal(t, strings.Fields(testreg.ReadFile(t, started))[1], strconv.Itoa(r.Runs(hooks.RunFilter{})[0].Process.PID), "the spare did not take the call")
			}
		})
	}
}

// A worker has no exit code to speak with and must answer with one object, so
// the cases that apply are those that print one, fail, or never start.
func TestVerdictCasesInAWorker(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "sh")
	// The shell's own read would take a system call for each byte of a request.
	const loop = `while head -n 1 >in.$$ && [ -s in.$$ ]; do
id=$(head -c 200 in.$$); id=${id#*:}; id=${id%%,*}
sh body.sh <in.$$ >out.$$ || exit $?
out=; while IFS= read -r part || [ -n "$part" ]; do out=$out$part; done <out.$$
case $out in '{}') out=;; '{'*) out=,${out#?};; esac
case $out in *'}') out=${out%?};; esac
printf '{"id":%s%s}\n' "$id" "$out"
done
exit
`
	inapplicable := []string{
		"plain text", "echoes its stdin", "banner, then deny", "byte-order mark, then deny", "two objects",
		"banner, then approval", "object with no verdict keys", "deny through a slow filter, after the exit", "floods stdout", "# is part of a word", "backslash in double quotes",
	}
	for _, vc := range verdictCases(t) {
		byExit := strings.Contains(vc.Script, "exit 2") && vc.Want == "deny"
		if byExit || vc.Hook["command"] == "" || vc.Hook["mode"] != nil || slices.Contains(inapplicable, vc.Name) {
			continue
		}
		t.Run(vc.Name, func(t *testing.T) {
			t.Parallel()
			r := vc.open(t, loop, map[string]any{"mode": "worker"})
			testreg.WriteFile(t, filepath.Join(filepath.Dir(r.Path()), "body.sh"), vc.Script+"\n", 0o644)
			vc.check(t, r)
			vc.check(t, r)
		})
	}
}

// BenchmarkVerdictBounds runs the cases that have a bound on time or memory,
// and reports what share of it they take. For memory that counts all that was
// allocated, which is more than was ever resident.
func BenchmarkVerdictBounds(b *testing.B) {
	testenv.Need(b, "sh")
	for _, vc := range verdictCases(b) {
		if vc.MaxMS == 0 && vc.MaxRSS == 0 {
			continue
		}
		b.Run(vc.Name, func(b *testing.B) {
			r, args := vc.open(b, "", nil), vc.args()
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				hookstest.Call(b, r, "shell", args)
			}
			runtime.ReadMemStats(&after)
			if vc.MaxMS > 0 {
				b.ReportMetric(b.Elapsed().Seconds()*1e3/float64(b.N)/vc.MaxMS, "of-time-bound")
			} else {
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6/float64(b.N)/vc.MaxRSS, "of-memory-bound")
			}
		})
	}
}
