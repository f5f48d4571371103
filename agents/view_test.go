package agents_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

func TestAGuardThatWouldSeeNothingHasNoVerdict(t *testing.T) {
	t.Parallel()
	r, _ := imported(t, agents.Claude, settings("PreToolUse", "Bash|Read", command("true")))
	for _, call := range [][2]string{
		{"local_shell", `{"action":{"command":["git","push"]}}`},
		{"shell", `"git push"`},
		{"shell", `["git","push"]`},
		{"shell", `{"command":null,"script":"git push"}`},
		{"shell", `{"command":{"line":"git push"}}`},
		{"read", `{"path":["a",".env"]}`},
	} {
		hookstest.Call(t, r, call[0], call[1]).WantVerdict(hooks.VerdictNone)
	}
	for _, args := range []string{`{}`, `{"restart":true}`, `{"command":null,"restart":true}`} {
		hookstest.Call(t, r, "shell", args).WantRan(args)
	}
}

func TestAGuardSeesTheWholeCall(t *testing.T) {
	testenv.Need(t, "bash")
	home := newHome(t)
	r, project := imported(t, agents.Claude, settings("PreToolUse", "Bash|Read", command("cat > seen")))
	for _, tt := range []struct{ tool, args, key, want string }{
		{"shell", `{"command":"git","args":["commit","-m","a b"]}`, "command", "git commit -m 'a b'"},
		{"shell", `{"cmd":"bash","arguments":["-c","git push"]}`, "command", "git push"},
		{"shell", `{"command":"git status","args":[]}`, "command", "git status"},
		{"shell", `{"command":["/bin/bash","-lc","git push"]}`, "command", "git push"},
		{"shell", `{"command":["./bash","-c","ls"]}`, "command", "./bash -c ls"},
		{"read", `{"path":"~/../kim/notes"}`, "file_path", filepath.Join(home, "..", "kim", "notes")},
		{"read", `{"path":"~kim/../notes"}`, "file_path", "~kim/../notes"},
	} {
		hookstest.Call(t, r, tt.tool, tt.args).WantRan(tt.args)
		var seen struct {
			Input object `json:"tool_input"`
		}
		require.NoError(t, json.Unmarshal([]byte(read(t, filepath.Join(project, "seen"))), &seen))
		assert.Equal(t, tt.want, seen.Input[tt.key])
	}
}

func TestARewriteOfACommandInTwoPartsHasNoVerdict(t *testing.T) {
	t.Parallel()
	rewrite := rewriting(agents.Letta, object{"command": "git status"})
	r, _ := imported(t, agents.Letta, settings("PreToolUse", "Bash", rewrite))
	hookstest.Call(t, r, "shell", `{"command":"git","args":["push"]}`).WantVerdict(hooks.VerdictNone)
}
