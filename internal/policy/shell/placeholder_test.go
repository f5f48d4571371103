package shell

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExpand(t *testing.T) {
	vars := map[string]string{"a": "{b}", "b": "2", "_e1": ""}
	out, unknown := Expand("{a}{b} {{b}} [{_e1}] ${b} {1} { b } {} {c} {c} {b", vars)
	assert.Equal(t, "{b}2 {2} [] ${b} {1} { b } {} {c} {c} {b", out)
	assert.Equal(t, []string{"c"}, unknown)

	assert.True(t, HasPlaceholder("x{a}"))
	assert.False(t, HasPlaceholder("${a} {1} {a,b} {a"))
}
