package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheck(t *testing.T) {
	for statement, want := range map[string]int{
		"if v, ok := m[k]; ok {}":         0,
		"if s.err = f(); s.err != nil {}": 0,
		"a, b = b, a":                     0,
		"a, b, c := f()":                  0,
		"if s.on = true; f != nil {}":     1,
		"if f(); ok {}":                   1,
		"if a, b := f(), g(); a {}":       1,
		"a, b, c = 1, 2, 3":               1,
	} {
		findings, err := check("f.go", "package p; func f() {"+statement+"}")
		require.NoError(t, err)
		assert.Len(t, findings, want, statement)
	}
}
