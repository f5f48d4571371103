package kind_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/kind"
)

func TestEachKindKnowsItsPlace(t *testing.T) {
	for i := range kind.All {
		k, err := kind.Parse(kind.All[i].Name)
		require.NoError(t, err)
		assert.Same(t, &kind.All[i], k)
		assert.Equal(t, i, k.Index)
	}
	assert.Equal(t, []string{"pre_tool", "permission_request", "post_tool"}, []string{kind.PreTool.Name, kind.PermissionRequest.Name, kind.PostTool.Name})
}
