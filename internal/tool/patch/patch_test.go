package patch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/tool/patch"
)

func TestParse(t *testing.T) {
	assert.Equal(t, []patch.File{
		{Op: patch.Update, Path: "a b.go", Removed: "old\n", Added: "new\n*** Add File: quoted\n"},
		{Op: patch.MoveTo, Path: `C:\c.go`},
		{Op: patch.Delete, Path: "d.go"},
		{Op: "Copy File", Path: "e.go"},
	}, patch.Parse("*** Begin Patch\n*** Update File: a b.go\r\n@@\n same\n-old\n+new\n+*** Add File: quoted\n"+
		"***move TO:C:\\c.go\n  *** Delete File: d.go\n*** Copy File: e.go\n*** End Patch"))
	assert.Empty(t, patch.Parse("+no header"))
}

func TestStringIsReadBack(t *testing.T) {
	for _, f := range []patch.File{
		{Op: patch.Add, Path: "a", Added: "one\n*** Delete File: b\n"},
		{Op: patch.Update, Path: "a", Removed: "-x\n", Added: "+y\n"},
	} {
		assert.Equal(t, []patch.File{f}, patch.Parse(f.String()))
	}
}
