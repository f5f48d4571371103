package mcpproxy_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/test/testreg"
)

// startServing starts a proxy with the default packs, whose client has named a root outside its directory.
func startServing(t *testing.T) (r *rig, root string) {
	t.Helper()
	root = t.TempDir()
	r = start(t, `{}`, func(c *mcpproxy.Config) {
		c.Registry = testreg.OpenIn(t, c.Scope.Dir, gate(`{"packs":["default"]}`), hooks.WithCopyDir(t.TempDir()))
	})
	r.client.relays(answer(`"r"`, `{"roots":[{"uri":`+rawjson.Quote(fileURI(root))+`}]}`), r.server)
	return r, root
}

func TestAFileInARootIsCopiedBeforeItIsOverwritten(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ isAbsolute, hasTwin bool }{
		"an absolute path":               {isAbsolute: true},
		"a relative path":                {},
		"one that is in the project too": {hasTwin: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, root := startServing(t)
			files := []string{filepath.Join(root, "draft.txt")}
			if tt.hasTwin {
				files = append(files, filepath.Join(r.dir, "draft.txt"))
			}
			writeAll := func(text string) {
				for _, file := range files {
					require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
				}
			}
			path := "draft.txt"
			if tt.isAbsolute {
				path = files[0]
			}
			writeAll("a week of work")
			r.passes("write_file", `{"path":`+rawjson.Quote(path)+`,"content":"gone"}`)
			writeAll("gone")

			_, err := r.reg.Undo(t.Context(), hooks.UndoRequest{CopyFilter: hooks.CopyFilter{Dir: root}})
			require.NoError(t, err)
			for _, file := range files {
				text, err := os.ReadFile(file)
				require.NoError(t, err)
				assert.Equal(t, "a week of work", string(text))
			}
		})
	}
}

func TestTheSecretsOfARootAreKnownByValue(t *testing.T) {
	t.Parallel()
	const secret = "tulip7harbor9quilt"
	r, root := startServing(t)
	require.NoError(t, os.WriteFile(filepath.Join(root, ".env"), []byte("DB_PASSWORD="+secret+"\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(root, "log.txt"), []byte("tried "+secret+"\n"), 0o600))

	assert.Equal(t, answer(1, textResult("tried [REDACTED]")), r.roundTrip(textResult("tried "+secret)))

	r.server.say(`{"method":"notifications/message","params":{"data":"tried ` + secret + `"}}`)
	assert.Contains(t, r.client.hear(), "tried [REDACTED]")

	r.client.say(call(2, "write_file", `{"path":"log.txt","content":"tried [REDACTED]\nand more\n"}`))
	assert.Contains(t, r.client.hear(), "blocked by builtin:redact-secrets")
}
