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

// BenchmarkRespond starts each program as an agent would, in a project with the
// policy that "hooks init" writes.
func BenchmarkRespond(b *testing.B) {
	static, cgo := build(b, "../../../cmd/hooks", "CGO_ENABLED=0"), build(b, "../../../cmd/hooks", "CGO_ENABLED=")
	respond := func(binary string) []string { return []string{binary, "respond", "--agent", "claude"} }
	const before = `"hook_event_name":"PreToolUse"`
	result := strings.Repeat("ok  \tgithub.com/acme/app/internal/parser\t0.012s\n", 214) // 10 KB
	after := fmt.Sprintf(`"hook_event_name":"PostToolUse","tool_response":{"stdout":%q,"stderr":""}`, result)
	for _, tc := range []struct {
		name    string
		argv    []string
		event   string
		records int // large ones in the run log
	}{
		{"hooks", respond(static), before, 0},
		{"after", respond(static), after, 0},
		{"fullLog", respond(static), before, 2000},
		{"cgo", respond(cgo), before, 0}, // with a C compiler at hand, net links the C library
		{"empty", respond(build(b, "./testdata/empty", "CGO_ENABLED=0")), before, 0},
		{"peer", []string{"node", os.Getenv("CC_SAFETY_NET"), "hook", "--coding-cli"}, before, 0},
	} {
		b.Run(tc.name, func(b *testing.B) {
			if tc.argv[1] == "" {
				b.Skip("CC_SAFETY_NET does not name cc-safety-net.js")
			}
			project, home := b.TempDir(), b.TempDir()
			run := func(stdin []byte, argv ...string) []byte {
				cmd := exec.Command(argv[0], argv[1:]...)
				cmd.Dir, cmd.Env, cmd.Stdin = project, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, bytes.NewReader(stdin)
				out, err := cmd.CombinedOutput()
				if cmd.ProcessState == nil || err != nil && cmd.ProcessState.ExitCode() != 2 {
					b.Fatalf("%v: %s", err, out)
				}
				return out
			}
			run(nil, static, "init")
			fillRunLog(b, project, tc.records)
			for call := 0; b.Loop(); call++ {
				i := call % len(agentCommands)
				// Each call has an id of its own, so none is taken for a duplicate.
				out := run(fmt.Appendf(nil, `{%s,"session_id":"s","cwd":%q,"tool_use_id":"c%d",`+
					`"tool_name":"Bash","tool_input":{"command":%q}}`, tc.event, project, call, agentCommands[i]), tc.argv...)
				mustStop := tc.name != "empty" && tc.event == before && i == len(agentCommands)-1
				if stopped := bytes.Contains(out, []byte("reset --hard")); stopped != mustStop || !stopped && len(out) > 0 {
					b.Fatalf("%s: %s", agentCommands[i], out)
				}
			}
		})
	}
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
