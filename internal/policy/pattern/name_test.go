package pattern_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/policy/pattern"
)

func TestMatch(t *testing.T) {
	shell := []string{"shell", "bash", "shell_command"}
	for _, tc := range []struct {
		written, name string
		aliases       []string
		want          bool
	}{
		{"", "any", nil, true},
		{"a|*", "any", nil, true},
		{"Read | SHELL", "shell", nil, true},
		{"task", "TAS\u212a", nil, true},
		{"shell", "shell2", nil, false},
		{"write_*", "Write_File", nil, true},
		{"write_.*", "write_", nil, true},
		{"a*b*c", "a-c-b-c", nil, true},
		{"a*b*c", "a-c", nil, false},
		{"ab*ba", "aba", nil, false},
		{"run.end", "runXend", nil, false},
		{"mcp__.+", "MCP__a\nb", nil, true},
		{"(a|b)c", "xac", nil, false},
		{"mcp__(github|jira)", "mcp__jira", nil, true},
		{"shell", "Bash", shell, true},
		{"^(shell|mcp_.+)$", "Bash", shell, true},
		{"shell_*", "Bash", shell, false},
		{"s.+", "Bash", shell, false},
		{"(shell|x)_y", "Bash", shell, false},
	} {
		m, err := pattern.Compile(tc.written)
		require.NoError(t, err, tc.written)
		assert.Equal(t, tc.want, m.Match(tc.name, tc.aliases), "%q on %q", tc.written, tc.name)
	}
}

func TestPatternsThatCouldNeverMatchAreRefused(t *testing.T) {
	for written, want := range map[string]string{
		"(shell":       "not a valid pattern",
		")(":           "not a valid pattern",
		"Edit, Write":  "join names with |",
		"|":            "names nothing",
		"shell(git *)": `under "if"`,
		"Read(.env)":   `under "if"`,
	} {
		_, err := pattern.Compile(written)
		assert.ErrorContains(t, err, want, written)
	}
}

func TestRespell(t *testing.T) {
	isTool := func(name string) bool { return name == "shell" }
	for written, want := range map[string]string{
		"shell/write": "shell|write", "shell+write": "shell|write", "deploy|shell&write": "deploy|shell|write", "shell\u00a0write": "shell|write",
		"\ufeffshell": "shell", "she\u200bll": "shell", "“shell”": "shell", `["shell", "write"]`: "shell|write", "my–tool": "my-tool",
		"shell｜write": "shell|write", "/^(a|b)$/i": "^(a|b)$", "\ufeff^(a|b)$": "^(a|b)$",
	} {
		assert.Equal(t, want, pattern.Respell(written, isTool), written)
	}
	for _, written := range []string{"", "*", " shell | write ", "shell|", "github/create_issue", "MCP:x", "mcp__.+", "(a|b)c", "검사", `shell\/write`, "\ufeff"} {
		assert.Equal(t, written, pattern.Respell(written, isTool))
	}
}

func TestIndexKeepsTheOrder(t *testing.T) {
	var x pattern.Index[int]
	x.Add(1)
	x.Add(2, "a", "b", "a")
	x.Add(3)
	x.Add(4, "b")
	for name, want := range map[string][]int{"A": {1, 2, 3}, "b": {1, 2, 3, 4}, "c": {1, 3}} {
		assert.Equal(t, want, x.Candidates(name), name)
	}
}
