package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/verdict"
)

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		" ":                   "empty",
		"shell()":             "leave out the brackets",
		"shell(ls":            "does not end in )",
		"shell(ls) x":         "does not end in )",
		"git push *":          "no tool's name",
		"a,b(ls)":             "comma",
		"shell)":              "not a valid pattern",
		"shell(cd * && rm *)": "one simple command at a time",
		"shell(cd * ; rm *)":  "one simple command at a time",
		"shell(ls |)":         "nothing on one side",
		"shell(ls | | wc)":    "nothing on one side",
	} {
		_, err := Parse(text, "")
		assert.ErrorContains(t, err, want, text)
	}
}

func TestToolOfARule(t *testing.T) {
	for _, tt := range []struct {
		text, tool string
		want       bool
	}{
		{"shell", "Shell", true},
		{"shell", "shells", false},
		{"shell (ls *)", "shell", true},
		{"a|shell(ls *)", "shell", true},
		{"*(ls *)", "any", true},
		{"mcp_*(ls *)", "mcp_x", true},
		{"(a|b)(ls *)", "b", true},
		{"(a|b)(pwd)", "b", false},
		{"mcp_(a|b)", "mcp_b", true},
		{"^mcp_(a|b)_run$(ls *)", "mcp_a_run", true},
		{`^a\(b$(ls *)`, "a(b", true},
		{"Bash(ls *)", "exec_command", true},
	} {
		r, err := Parse(tt.text, "")
		require.NoError(t, err, tt.text)
		c := call(tt.tool, "command", "ls")
		assert.Equal(t, tt.want, r.Applies(c), "%+v", tt)
		assert.Equal(t, tt.text, r.String())
	}
}

func TestARuleMayNameTheSourceOfATool(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]verdict.Verdict{"mcp__db": verdict.Deny, "mcp__db__drop": verdict.Deny, "mcp__db__list": verdict.Pass, "mcp__mail": verdict.Pass} {
		expect(t, policy(t, []string{text}, nil, nil, verdict.Pass), want, Call{Tool: "drop", Source: "db", Args: "{}"})
	}
}
