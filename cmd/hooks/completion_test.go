package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

// typeInto has zsh start a shell on a terminal, and type a line with a tab at its end. The line's
// hooks is then a function that prints the words it is given.
const typeInto = `zmodload zsh/zpty
zpty shell $1
zpty -w shell "$2; hooks() { printf '<%s>' \"\$@\" end; }; echo ready\$((1+1))"
zpty -r shell out '*ready2*'
zpty -w shell "$3"$'\t'
zpty -r shell out '*<end>*'
print -r -- $out
zpty -d shell`

func TestCompletionInRealShells(t *testing.T) {
	t.Parallel()
	testenv.Unix(t, "shells with completion")
	dir := t.TempDir()
	testreg.WriteFile(t, filepath.Join(dir, "hooks.json"), `{"audit": {}, "custom": [{"name": "guard", "kind": "agent"}]}`, 0o600)
	testreg.WriteFile(t, filepath.Join(dir, "settings.txt"), "", 0o600)
	run := func(t *testing.T, stdin string, argv ...string) string {
		t.Helper()
		testenv.Need(t, argv[0])
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Dir = dir
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TERM=dumb"}
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	const session = "chat;$(echo)"
	run(t, `{"session_id": "`+session+`", "tool_name": "Bash", "tool_input": {"command": "ls"}}`,
		"hooks", "respond", "--agent", "claude", "PreToolUse")

	for line, want := range map[string]string{
		"hooks disa":                "disable",
		"hooks disable user:g":      "user:guard",
		"hooks install --agent=cla": "--agent=claude",
		"hooks status --settings s": "settings.txt",
		"hooks --file=sett":         "--file=settings.txt",
		"hooks session ch":          session,
	} {
		t.Run("bash/"+line, func(t *testing.T) {
			assert.Contains(t, run(t, "", "zsh", "-fc", typeInto, "-", "bash --norc", `eval "$(hooks completion bash)"`, line),
				"<"+want+"><end>")
		})
		t.Run("zsh/"+line, func(t *testing.T) {
			const setUp = `autoload compinit; compinit -uD; eval "$(hooks completion zsh)"`
			assert.Contains(t, run(t, "", "zsh", "-fc", typeInto, "-", "zsh -f", setUp, line), "<"+want+"><end>")
		})
		t.Run("fish/"+line, func(t *testing.T) {
			offered := run(t, "", "fish", "--no-config", "-c", `hooks completion fish | source; complete -C $argv[1]`, line)
			word, _, _ := strings.Cut(strings.TrimSpace(offered), "\t")
			assert.Equal(t, want, word)
		})
	}
}
