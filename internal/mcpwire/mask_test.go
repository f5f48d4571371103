package mcpwire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/mcpwire"
)

func TestWhatAListSaysOfItsItemsIsMasked(t *testing.T) {
	mask := mcpwire.Masker(func(object string) string { return strings.ReplaceAll(object, "hunter2", "***") })
	// The name and the cursor come back to the server, and so must stay as they are.
	const list = `{%q:[{"name":"hunter2","title":%[2]q,"description":%[2]q}],"nextCursor":"hunter2"}`
	for _, items := range []string{"tools", "prompts", "resources", "resourceTemplates"} {
		assert.JSONEq(t, fmt.Sprintf(list, items, "as ***"), mask.Result(fmt.Sprintf(list, items, "as hunter2")))
	}
}
