package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testenv"
)

func TestCheckEntries(t *testing.T) {
	t.Parallel()
	type problem = hooks.Problem
	for entry, want := range map[string]problem{
		`"kind":"pre_tool"`:                                                 {},
		`"kind":"pre_tool","command":"sh ok.sh"`:                            {},
		`"kind":"pre_tool","command":"./gone","enabled":false`:              {},
		`"kind":"pre_tool","command":"cd sub && ./there","shell":true`:      {},
		`"kind":"pre_tool","command":"f() { :; }; f","shell":true`:          {},
		`"kind":"pre_tool","command":"\"$UNSET_HERE\"/x","shell":true`:      {},
		`"kind":"post_run","command":"sh {workspace}/x.sh"`:                 {},
		`"kind":"post_run","command":"sh {workspace}/x.sh","shell":true`:    {},
		`"kind":"post_run","command":"./x","dir":"{workspace}"`:             {},
		`"kind":"post_run","job":{"path":"{workspace}/next"}`:               {},
		`"kind":"pre_tool","command":"sh gone.sh"`:                          {Message: "gone.sh does not exist", Blocks: true},
		`"kind":"pre_tool","command":"./gone | cat","shell":true`:           {Message: "gone does not exist", Blocks: true},
		`"kind":"pre_tool","command":"./gone","on_failure":"continue"`:      {Message: "gone does not exist"},
		`"kind":"post_run","command":"./gone {job_id}"`:                     {Message: "gone does not exist"},
		`"kind":"pre_tool","command":"a | b"`:                               {Message: "shell", Blocks: true},
		`"kind":"pre_tool","type":"runner"`:                                 {Message: "Bind", Blocks: true, NeedsHost: true},
		`"kind":"stop","prompt":"Done?"`:                                    {Message: "WithPromptEvaluator", NeedsHost: true},
		`"kind":"post_run","job":{"path":"gone"}`:                           {Message: "does not exist"},
		`"kind":"pre_tool","command":"sh open.sh"`:                          {Message: "other users can write"},
		`"kind":"pre_tool","url":"http://127.0.0.1:1","headers":{"A":"$B"}`: {Message: "pass_env"},
	} {
		t.Run(entry, func(t *testing.T) {
			if strings.Contains(entry, "open.sh") {
				testenv.Unix(t, "file modes")
			}
			g := newRig(t)
			g.put("ok.sh", ": >ran")
			g.put("open.sh", ": >ran")
			require.NoError(t, os.Chmod(g.at("open.sh"), 0o666))
			g.put("hooks.json", `{"version":1,"custom":[{"name":"h",`+entry+`}]}`)
			require.NoError(t, g.Reload())
			got := g.Check()
			assert.NoFileExists(t, g.at("ran"))
			if want.Message == "" {
				assert.Empty(t, got)
				return
			}
			require.Len(t, got, 1)
			assert.Contains(t, got[0].Message, want.Message)
			want.HookID, want.Message = "user:h", got[0].Message
			assert.Equal(t, want, got[0])
		})
	}
}

func TestCheckWhoCanWriteTheFile(t *testing.T) {
	t.Parallel()
	testenv.Unix(t, "file modes")
	g := newRig(t)
	require.NoError(t, os.Chmod(g.Path(), 0o666))
	require.NoError(t, os.Chmod(g.dir, 0o777))
	assert.Len(t, g.Check(), 2)
	require.NoError(t, os.Chmod(g.Path(), 0o644))
	require.NoError(t, os.Chmod(g.dir, 0o777|os.ModeSticky))
	assert.Empty(t, g.Check())
}

func TestCheckOfARegistryThatFailedToOpen(t *testing.T) {
	t.Parallel()
	g := newRig(t)
	g.put("broken.json", "{")
	r, err := hooks.Open(g.at("broken.json"))
	require.Error(t, err)
	problems := r.Check()
	require.Len(t, problems, 1)
	assert.True(t, problems[0].Blocks)
	assert.Contains(t, problems[0].Message, "broken.json")
}
