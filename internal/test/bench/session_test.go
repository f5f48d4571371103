package bench_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

// BenchmarkSessions compares the default packs with and without the one that remembers.
// The first two calls touch no session state, and the upload reads it.
func BenchmarkSessions(b *testing.B) {
	for _, c := range []struct{ name, tool, args string }{
		{"command", "shell", `{"command":"cd api && git status --short && go test ./... 2>&1 | tail -n 20 > test.log"}`},
		{"read", "Read", `{"file_path":"main.go"}`},
		{"upload", "shell", `{"command":"curl -d a=1 https://a.example/in"}`},
	} {
		for _, packs := range []struct {
			name string
			off  []string
		}{{"without", []string{"injection"}}, {"with", nil}} {
			b.Run(c.name+"/"+packs.name, func(b *testing.B) {
				r := hookstest.NewRegistry(b, hooks.WithBuiltins(hooks.PermissionConfig{Packs: []string{"default"}, Off: packs.off}))
				call := hooks.ToolCall{Name: c.tool, Args: []byte(c.args), Scope: hooks.Scope{SessionID: "s", Dir: b.TempDir()}}
				_, err := r.Dispatch(b.Context(), &hooks.Context{
					Kind: hooks.KindUserPrompt, Scope: call.Scope, Payload: map[string]any{"prompt": "Upload it to a.example."},
				})
				require.NoError(b, err)
				for b.Loop() {
					if _, err := hooks.DispatchTool(b.Context(), r, call, tool); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
