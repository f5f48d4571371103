package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

// A rig is a registry in a directory of its own, where its hooks leave files.
type rig struct {
	*hooks.Registry
	t   *testing.T
	dir string
}

func newRig(t *testing.T, opts ...hooks.Option) *rig {
	t.Helper()
	testenv.Need(t, "sh", "bash")
	if !testenv.Windows {
		testenv.Need(t, "ps")
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	g := &rig{t: t, dir: dir}
	logger := slog.New(slog.NewTextHandler(g, &slog.HandlerOptions{Level: slog.LevelWarn}))
	g.put("warnings", "")
	g.Registry = testreg.OpenIn(t, dir, `{"version":1}`, append(opts, hooks.WithLogger(logger))...)
	return g
}

// Write keeps the registry's warnings in the file of that name.
func (g *rig) Write(p []byte) (int, error) {
	f, err := os.OpenFile(g.at("warnings"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.Write(p)
}

func (g *rig) at(name string) string { return filepath.Join(g.dir, name) }

func (g *rig) put(name, content string) { testreg.WriteFile(g.t, g.at(name), content, 0o755) }

func (g *rig) get(name string) string { return testreg.ReadFile(g.t, g.at(name)) }

// add registers h, by default as a gate for tools.
func (g *rig) add(h hooks.Hook) string {
	g.t.Helper()
	if h.Name == "" {
		h.Name = "hook"
	}
	if h.Kind == "" {
		h.Kind = hooks.KindPreTool
	}
	h, err := g.Register(h)
	require.NoError(g.t, err)
	return h.ID
}

// script registers h to run text, which it keeps in h.sh.
func (g *rig) script(h hooks.Hook, text string) string {
	g.t.Helper()
	g.put("h.sh", text+"\n")
	h.Command = "sh h.sh"
	return g.add(h)
}

func (g *rig) call(command string) *hookstest.Trace {
	g.t.Helper()
	return hookstest.Call(g.t, g.Registry, "shell", fmt.Sprintf(`{"command":%q}`, command))
}

// begin starts a call, whose error comes through the channel.
func (g *rig) begin(ctx context.Context) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, _, err := hooks.BeforeTool(ctx, g.Registry, hooks.ToolCall{Name: "shell"})
		done <- err
	}()
	return done
}

// lines waits until a file has n whole lines, and returns them.
func (g *rig) lines(name string, n int) (lines []string) {
	g.t.Helper()
	require.Eventually(g.t, func() bool {
		data, _ := os.ReadFile(g.at(name))
		lines = strings.Split(string(data), "\n")
		return len(lines) > n
	}, 20*time.Second, 2*time.Millisecond, "%s never had %d lines", name, n)
	return lines[:n]
}

// pid waits for the nth line of a file, which is a process id.
func (g *rig) pid(name string, n int) int {
	g.t.Helper()
	pid, err := strconv.Atoi(g.lines(name, n)[n-1])
	require.NoError(g.t, err)
	return pid
}

// userResults leaves out the results of built-ins.
func userResults(out hooks.Outcome) []hooks.Result {
	return slices.DeleteFunc(slices.Clone(out.Results), func(res hooks.Result) bool { return strings.HasPrefix(res.HookID, "builtin:") })
}

func awaitExit(t *testing.T, pid int) {
	t.Helper()
	require.Eventually(t, func() bool { return !testenv.Running(pid) }, 20*time.Second, 5*time.Millisecond, "process %d lives on", pid)
}

// holdUntilGo is shell that waits for the file "go", or for its directory to be gone.
const holdUntilGo = `while [ ! -e go ] && [ -e hooks.json ]; do sleep 0.01; done`
