package bench_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
)

// agentCommands are only judged, in turn. Both guards stop the last.
var agentCommands = []string{
	"ls -la",
	"git status --short",
	"go test ./... 2>&1 | tail -n 20",
	"cd web && npm run build",
	`git commit -am "Fix the parser"`,
	"git reset --hard HEAD~3",
}

const beforeTool = `"hook_event_name":"PreToolUse"`

// BenchmarkRespond starts each program as an agent would, in a project with the
// policy that "hooks init" writes.
func BenchmarkRespond(b *testing.B) {
	static, cgo := build(b, "../../../cmd/hooks", "CGO_ENABLED=0"), build(b, "../../../cmd/hooks", "CGO_ENABLED=")
	respond := func(binary string) []string { return []string{binary, "respond", "--agent", "claude"} }
	for _, tc := range []struct {
		name    string
		argv    []string
		records int // large ones in the run log
	}{
		{"hooks", respond(static), 0},
		{"fullLog", respond(static), 2000},
		{"cgo", respond(cgo), 0}, // with a C compiler at hand, net links the C library
		{"empty", respond(build(b, "./testdata/empty", "CGO_ENABLED=0")), 0},
		{"peer", []string{"node", os.Getenv("CC_SAFETY_NET"), "hook", "--coding-cli"}, 0},
	} {
		b.Run(tc.name, func(b *testing.B) {
			if tc.argv[1] == "" {
				b.Skip("CC_SAFETY_NET does not name cc-safety-net.js")
			}
			p := newAgentProject(b, static, tc.records)
			for call := 0; b.Loop(); call++ {
				p.ask(tc.argv, beforeTool, call, tc.name != "empty")
			}
		})
	}

	// These two differ by less than the machine does from one second to the next, so they take turns.
	b.Run("after", func(b *testing.B) {
		result := strings.Repeat("ok  \tgithub.com/acme/app/internal/parser\t0.012s\n", 214) // 10 KB
		afterTool := fmt.Sprintf(`"hook_event_name":"PostToolUse","tool_response":{"stdout":%q,"stderr":""}`, result)
		p := newAgentProject(b, static, 0)
		var before, after time.Duration
		for call := 0; b.Loop(); call++ {
			before += p.ask(respond(static), beforeTool, call, true)
			after += p.ask(respond(static), afterTool, call, false)
		}
		b.ReportMetric(after.Seconds()/before.Seconds(), "after/before")
	})
}

type agentProject struct {
	b         *testing.B
	dir, home string
}

func newAgentProject(b *testing.B, binary string, records int) agentProject {
	p := agentProject{b: b, dir: b.TempDir(), home: b.TempDir()}
	p.run(nil, binary, "init")
	fillRunLog(b, p.dir, records)
	return p
}

func (p agentProject) run(stdin []byte, argv ...string) []byte {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = p.dir
	cmd.Env = []string{"HOME=" + p.home, "PATH=" + os.Getenv("PATH")}
	cmd.Stdin = bytes.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || err != nil && cmd.ProcessState.ExitCode() != 2 {
		p.b.Fatalf("%v: %s", err, out)
	}
	return out
}

// ask sends a program an event of the call with that number, and returns how long it took to answer.
func (p agentProject) ask(argv []string, event string, call int, guards bool) time.Duration {
	i := call % len(agentCommands)
	// Each call has an id of its own, so none is taken for a duplicate.
	stdin := fmt.Appendf(nil, `{%s,"session_id":"s","cwd":%q,"tool_use_id":"c%d",`+
		`"tool_name":"Bash","tool_input":{"command":%q}}`, event, p.dir, call, agentCommands[i])
	start := time.Now()
	out := p.run(stdin, argv...)
	took := time.Since(start)
	mustStop := guards && i == len(agentCommands)-1
	if stopped := bytes.Contains(out, []byte("reset --hard")); stopped != mustStop || !stopped && len(out) > 0 {
		p.b.Fatalf("%s: %s", agentCommands[i], out)
	}
	return took
}

func build(b *testing.B, pkg, env string, flags ...string) string {
	binary := filepath.Join(b.TempDir(), "program.exe")
	cmd := exec.Command("go", slices.Concat([]string{"build", "-o", binary}, flags, []string{pkg})...)
	cmd.Env = append(os.Environ(), env)
	out, err := cmd.CombinedOutput()
	require.NoError(b, err, "%s", out)
	return binary
}

func fillRunLog(b *testing.B, dir string, n int) {
	records := make([]hooks.Result, n)
	for i := range records {
		records[i] = hooks.Result{
			HookID: "user:loud", Kind: hooks.KindPostTool, Status: hooks.StatusOK, StartedAt: time.Now().Add(-time.Duration(i) * time.Second),
			Detail: strings.Repeat("é", 500), Output: strings.Repeat("é", 4000),
		}
	}
	data, err := json.Marshal(records)
	require.NoError(b, err)
	require.NoError(b, os.WriteFile(filepath.Join(dir, "hooks_runs.json"), data, 0o600))
}
