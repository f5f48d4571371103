package bench_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testreg"
)

// BenchmarkDefaults compares the policy that "hooks init" writes with its packs alone, which
// mask nothing, copy nothing and keep no record.
// The pipeline is the one that the packs' own benchmark judges.
func BenchmarkDefaults(b *testing.B) {
	for _, policy := range []struct{ name, text string }{
		{"whole", testreg.ReadFile(b, "../../../cmd/hooks/starter.json")},
		{"packs", `{"overrides": {
			"builtin:tool-permission-gate": {"config": {"packs": ["default"], "undo": {"enabled": false}}},
			"builtin:redact-secrets": {"config": {"results": false}}}}`},
	} {
		for _, command := range []struct{ name, text string }{
			{"pipeline", "cd api && git status --short && go test ./... 2>&1 | tail -n 20 > test.log"},
			{"ls", "ls -la"},
		} {
			b.Run(command.name+"/"+policy.name, func(b *testing.B) {
				project := b.TempDir()
				testreg.WriteFile(b, filepath.Join(project, ".env"), "GITHUB_TOKEN="+testreg.Token()+"\n", 0o600)
				r := testreg.OpenIn(b, project, policy.text)
				call := hooks.ToolCall{
					ID:    "call-1",
					Name:  "shell",
					Args:  fmt.Appendf(nil, `{"command":%q}`, command.text),
					Scope: hooks.Scope{SessionID: "s", Dir: project, Project: project},
				}
				for b.Loop() {
					if _, err := hooks.DispatchTool(b.Context(), r, call, tool); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
