package einohooks

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/contrib/internal/adaptertest"
)

func TestBytesInAnOlderEncodingAreShownAsBytes(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"caf\xe9 TOKEN=abc", "T\x00O\x00K\x00E\x00N\x00=\x00a\x00b\x00c\x00d\x00e\x00f\x00g\x00h\x00i\x00\xe9\x00", "\xff\xfeT\x00O\x00K\x00E\x00N\x00"} {
		result, err := json.Marshal([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, []byte(text), showText(string(result)))
	}
	for _, result := range []string{`"done"`, `"` + adaptertest.Secret + `"`} {
		assert.Equal(t, result, showText(result))
	}
}
