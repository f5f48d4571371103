package tool

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/text"
)

func TestEveryRowCanBeFound(t *testing.T) {
	rowOf := map[string]int{}
	for i := range builtin {
		row := &builtin[i]
		require.NotEmpty(t, row.Names, "row %d", i)
		for _, name := range row.Names {
			assert.Equal(t, text.Fold(name), name, "write it in lower case")
			joined := strings.ReplaceAll(name, "_", "")
			assert.NotContains(t, rowOf, joined, "%s has two rows", name)
			rowOf[joined] = i
			assert.Same(t, row, Builtin(strings.ToUpper(name)))
			assert.Equal(t, row.Names, Builtin(joined).Names)
		}
		assert.False(t, row.Fit != Related && row.Family == "", "%v fits no family", row.Names)
		assert.False(t, row.Description != nil && row.Family != Shell, "%v has no command to describe", row.Names)
		for _, name := range row.Family.Names() {
			assert.True(t, Builtin(name).Known(), "%s has no row", name)
		}
	}
}

func TestADotGoesIntoAnObject(t *testing.T) {
	t.Parallel()
	row := Tool{Command: []string{"job.steps.run"}}
	for args, want := range map[string][]string{
		`{"Job":{"steps":{"RUN":"a"}}}`:                  {`"a"`},
		`{"job":{"steps":[{"run":"a"},{},{"run":"b"}]}}`: {`"a"`, `"b"`},
		`{"job":{"steps":{"run":null}},"run":"a"}`:       nil,
		`{"job":"a"}`:           {`"a"`},
		`{"job.steps.run":"a"}`: {`"a"`},
	} {
		var got []string
		for argument := range row.Arguments(args) {
			got = append(got, argument.Value)
		}
		assert.Equal(t, want, got, args)
	}
}

func TestALookupDoesNotAllocate(t *testing.T) {
	tools, err := Table{}.With(map[string]Alias{"run": {Like: "shell"}})
	require.NoError(t, err)
	for _, name := range []string{"Run", "PowerShell", "other"} {
		assert.Zero(t, testing.AllocsPerRun(10, func() { tools.Lookup("", name).CoveredBy() }), name)
	}
}
