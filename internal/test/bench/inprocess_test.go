package bench_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

// Every registry here has a file, so its run log is on and saved to disk.

var (
	output    = "README.md\ngo.mod\n"
	smallCall = hooks.ToolCall{
		ID: "call-1", Name: "shell", Args: json.RawMessage(`{"command":"ls -la","timeout":30}`),
		Scope: hooks.Scope{SessionID: "session-1", Dir: "/project"},
	}
)

func tool(context.Context, hooks.ToolCall) (string, error) { return output, nil }

func pass(context.Context, *hooks.Context) error { return nil }

// engines returns both engines with the same hooks, each for one exact name.
func engines(b *testing.B, before, after []string) (*hooks.Registry, *baseline) {
	r, base := hookstest.NewRegistry(b), &baseline{}
	add := func(kind hooks.Kind, names []string, list *[]baselineHook) {
		for i, name := range names {
			_, err := r.Handle(hooks.Hook{Name: fmt.Sprint(kind, i), Kind: kind, Match: name}, pass)
			require.NoError(b, err)
			*list = append(*list, newBaselineHook(name))
		}
	}
	add(hooks.KindPreTool, before, &base.before)
	add(hooks.KindPostTool, after, &base.after)
	return r, base
}

// names returns so many hooks for the call's tool among so many for others.
func names(matching, others int) (all []string) {
	for i := range others {
		all = append(all, fmt.Sprintf("t%04d", i)) // as long as the tool's: a regex refuses a shorter text unread
	}
	for range matching {
		all = append(all, smallCall.Name)
	}
	return all
}

// dispatch fails unless the tool ran after this many results.
func dispatch(b *testing.B, r *hooks.Registry, call hooks.ToolCall, results int) {
	if res, err := hooks.DispatchTool(context.Background(), r, call, tool); err != nil || len(res.Outcome.Results) != results {
		b.Fatalf("%d results, want %d; error: %v", len(res.Outcome.Results), results, err)
	}
}

func BenchmarkNoMatch(b *testing.B) {
	for _, n := range []int{1, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r, _ := engines(b, names(0, n), nil)
			for b.Loop() {
				dispatch(b, r, smallCall, 0)
			}
		})
	}
}

func BenchmarkAmong(b *testing.B) {
	for _, n := range []int{1, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r, _ := engines(b, names(1, n-1), nil)
			for b.Loop() {
				dispatch(b, r, smallCall, 1)
			}
		})
	}
}

func BenchmarkRunners(b *testing.B) {
	for _, tc := range []struct {
		name          string
		before, after []string
		results       int
	}{
		{"1+1", names(1, 0), names(1, 0), 2},
		{"10+10", names(10, 0), names(10, 0), 20},
	} {
		b.Run(tc.name+"/hooks", func(b *testing.B) {
			r, _ := engines(b, tc.before, tc.after)
			for b.Loop() {
				dispatch(b, r, smallCall, tc.results)
			}
		})
		b.Run(tc.name+"/baseline", func(b *testing.B) {
			_, base := engines(b, tc.before, tc.after)
			event := baselineEvent{SessionID: smallCall.SessionID, Cwd: smallCall.Dir, ToolName: smallCall.Name, ToolUseID: smallCall.ID}
			require.NoError(b, json.Unmarshal(smallCall.Args, &event.ToolInput))
			for b.Loop() {
				if err := base.call(context.Background(), event); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkLayers has the same nine gates in one file, and spread over three.
func BenchmarkLayers(b *testing.B) {
	for _, files := range []int{1, 3} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			dir, extends := b.TempDir(), ""
			var r *hooks.Registry
			for file := range files {
				var gates []string
				for gate := range 9 / files {
					gates = append(gates, fmt.Sprintf(`{"name":"g%d","kind":"pre_tool","match":"shell","type":"runner"}`, gate))
				}
				r = testreg.OpenIn(b, filepath.Join(dir, fmt.Sprint(file)), `{"extends":[`+extends+`],"custom":[`+strings.Join(gates, ",")+`]}`)
				extends = strconv.Quote(r.Path())
			}
			for _, h := range r.List() {
				if h.Type == hooks.TypeRunner {
					require.NoError(b, r.Bind(h.ID, pass))
				}
			}
			for b.Loop() {
				dispatch(b, r, smallCall, 9)
			}
		})
	}
}

// BenchmarkFeatures has a call that passes the permission gate, with each thing
// that hooks.json can add to it.
func BenchmarkFeatures(b *testing.B) {
	for _, tc := range []struct {
		name, top, rule string
		results         int
	}{
		{"off", "", "", 1},
		{"approvals", `"approvals":{},`, "", 2},
		{"audit", `"audit":{},`, "", 1},
		{"limit", "", `{"action":"deny","if":"shell","limit":{"calls":1000000000,"per":"session"}}`, 1},
	} {
		b.Run(tc.name, func(b *testing.B) {
			r := testreg.OpenIn(b, b.TempDir(), `{`+tc.top+`"overrides":{"builtin:tool-permission-gate":{"config":{"deny":["@run(sudo)"],"rules":[`+tc.rule+`]}}}}`)
			for b.Loop() {
				dispatch(b, r, smallCall, tc.results)
			}
		})
	}
}

// In a process that holds nothing else the collector runs every few
// milliseconds, so this is measured beside a host's worth of live heap too.
func BenchmarkCores(b *testing.B) {
	for _, tc := range []struct {
		name        string
		cores, heap int
	}{{"bare/1", 1, 0}, {"bare/2", 2, 0}, {"32MB/1", 1, 32e6}, {"32MB/2", 2, 32e6}} {
		b.Run(tc.name, func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(tc.cores))
			defer runtime.KeepAlive(make([]byte, tc.heap))
			r, _ := engines(b, names(1, 0), names(1, 0))
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					dispatch(b, r, smallCall, 2)
				}
			})
			b.StopTimer()
		})
	}
}

// BenchmarkIfs has so many hooks with an "if" pass over one long command. If
// each read it for itself, 200 would take 200 times as long as one.
func BenchmarkIfs(b *testing.B) {
	args, err := json.Marshal(map[string]string{"command": strings.Repeat("go test -run 'A|B' ./... 2>&1 | tail -n 20 && ", 200) + "ls"})
	require.NoError(b, err)
	call := hooks.ToolCall{Name: "shell", Args: args, Scope: smallCall.Scope}
	for _, n := range []int{1, 200} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r := hookstest.NewRegistry(b)
			for i := range n {
				_, err := r.Handle(hooks.Hook{Name: fmt.Sprint("if", i), Kind: hooks.KindPreTool, If: fmt.Sprintf("shell(tool%d *)", i)},
					func(context.Context, *hooks.Context) error { return errors.New("the hook ran") })
				require.NoError(b, err)
			}
			for b.Loop() {
				if _, err := hooks.DispatchTool(b.Context(), r, call, tool); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
