package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTable(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(strings.NewReader(`cpu: any
,results.txt,
,sec/op,CI
Parallel/1-2,0.05,1%
Parallel/4-2,0.1,1%

,allocs/op,CI
NoMatch/1000-2,0,0%
`), &out))
	assert.Contains(t, out.String(), "| Case | Measure | Measured | Medians |\n|---|---|---|---|\n")
	assert.Contains(t, out.String(), "| time / that of one | 2 | 100ms / 50ms |")
	assert.Contains(t, out.String(), "| no hook matches, of 1,000 | allocations | 0 |  |")
	assert.Contains(t, out.String(), "| cold / worker | not run |")
}
