package shell

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplit(t *testing.T) {
	for command, want := range map[string][]string{
		"":                         {},
		" a  b\tc\n":               {"a", "b", "c"},
		`a #b c#d "#" '#'`:         {"a", "#b", "c#d", "#", "#"},
		`a "" '' b`:                {"a", "", "", "b"},
		`grep "rm\s+" 'a\b' c\d`:   {"grep", `rm\s+`, `a\b`, "cd"},
		"\"\\$ \\` \\\" \\\\\"":    {"$ ` \" \\"},
		"a\\\nb \\\n \"c\\\nd\"":   {"ab", "cd"},
		`"a;b" 'c|d' \& "$e" f\ `:  {"a;b", "c|d", "&", "$e", "f "},
		`"it's" 'a"b' x"y"'z' é\é`: {"it's", `a"b`, "xyz", "éé"},
	} {
		got, err := Split(command)
		require.NoError(t, err, command)
		assert.Equal(t, want, got, command)
	}
}

func TestSplitRefuses(t *testing.T) {
	for _, c := range ";&|<>$`\n" {
		_, err := Split("a " + string(c) + " b")
		assert.ErrorContains(t, err, `set "shell": true`)
	}
	for command, want := range map[string]string{`a "b`: `closing "`, `a 'b`: `closing '`, `a\`: "backslash", "a\xff": "UTF-8"} {
		_, err := Split(command)
		assert.ErrorContains(t, err, want)
		_, err = SplitLenient(command)
		assert.ErrorContains(t, err, want)
	}
}

func TestSplitLenient(t *testing.T) {
	got, err := SplitLenient("a; $b | #c\n\"\\$ \\\" \\\\\" d\\\ne")
	require.NoError(t, err)
	assert.Equal(t, []string{"a;", "$b", "|", "#c", `\$ " \`, "d\ne"}, got)
}

func TestQuote(t *testing.T) {
	for word, want := range map[string]string{
		"./a-b_c": "./a-b_c", "--a=b": "--a=b", "": "''", "a b": "'a b'", "it's": `'it'\''s'`,
		"~": "'~'", "#": "'#'", "A=1": "'A=1'", "if": "'if'", "{a,b}": "'{a,b}'",
	} {
		assert.Equal(t, want, Quote(word))
	}
}

func FuzzJoinThenSplit(f *testing.F) {
	f.Add("a b", `'"\#`)
	f.Add("", "\n$x\r")
	f.Fuzz(func(t *testing.T, a, b string) {
		words := []string{string([]rune(a)), string([]rune(b))}
		got, err := Split(Join(words))
		require.NoError(t, err)
		require.Equal(t, words, got)
	})
}
