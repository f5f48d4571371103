package bench_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

func commands(b *testing.B, n int, h hooks.Hook) *hooks.Registry {
	testenv.Need(b, h.Command)
	r := hookstest.NewRegistry(b)
	h.Name, h.Kind = "bench", hooks.KindPreTool
	for range n {
		_, err := r.Register(h)
		require.NoError(b, err)
	}
	return r
}

func callOfSize(n int) hooks.ToolCall {
	call := smallCall
	call.Args = json.RawMessage(`{"command":"` + strings.Repeat("x", n-len(`{"command":""}`)) + `"}`)
	return call
}

// The command reads all its input and prints a line.
func BenchmarkCommand(b *testing.B) {
	for _, size := range []struct {
		name  string
		bytes int
	}{{"1KB", 1e3}, {"1MB", 1e6}, {"10MB", 1e7}} {
		b.Run(size.name, func(b *testing.B) {
			r, call := commands(b, 1, hooks.Hook{Command: "wc", Args: []string{"-c"}}), callOfSize(size.bytes)
			for b.Loop() {
				dispatch(b, r, call, 1)
			}
		})
		if size.name != "1KB" {
			continue
		}
		b.Run("exec", func(b *testing.B) {
			input := callOfSize(size.bytes).Args
			for b.Loop() {
				var stdout, stderr bytes.Buffer
				cmd := exec.Command("wc", "-c")
				cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
				if err := cmd.Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// interpreters runs a benchmark for each of the shipped workers, in each mode.
func interpreters(b *testing.B, mode hooks.Mode, run func(b *testing.B, r *hooks.Registry)) {
	for _, lang := range [][]string{
		{"python", "worker.py", "python3", "-c", "import sys; print(sys.executable)"},
		{"node", "worker.js", "node", "-p", "process.execPath"},
	} {
		for _, mode := range []hooks.Mode{"", mode} {
			b.Run(lang[0]+"/"+cmp.Or(string(mode), "cold"), func(b *testing.B) {
				// A version manager's wrapper would add to the cold start.
				testenv.Need(b, lang[2])
				program, err := exec.Command(lang[2], lang[3:]...).Output()
				require.NoError(b, err)
				script, err := filepath.Abs("../../../examples/workers/" + lang[1])
				require.NoError(b, err)
				r := commands(b, 1, hooks.Hook{Command: strings.TrimSpace(string(program)), Args: []string{script}, Mode: mode})
				dispatch(b, r, smallCall, 1)
				run(b, r)
			})
		}
	}
}

func BenchmarkWorker(b *testing.B) {
	interpreters(b, hooks.ModeWorker, func(b *testing.B, r *hooks.Registry) {
		for b.Loop() {
			dispatch(b, r, smallCall, 1)
		}
	})
}

// Run it with -benchtime 3x: the pauses are not counted, and would add up.
func BenchmarkPrestart(b *testing.B) {
	interpreters(b, hooks.ModePrestart, func(b *testing.B, r *hooks.Registry) {
		var total time.Duration
		for b.Loop() {
			time.Sleep(300 * time.Millisecond)
			start := time.Now()
			dispatch(b, r, smallCall, 1)
			total += time.Since(start)
		}
		b.ReportMetric(float64(total)/float64(b.N), "ns/op")
	})
}

func BenchmarkParallel(b *testing.B) {
	for _, n := range []int{1, 4} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r := commands(b, n, hooks.Hook{Command: "sleep", Args: []string{"0.05"}, Parallel: true})
			for b.Loop() {
				dispatch(b, r, smallCall, n)
			}
		})
	}
}
