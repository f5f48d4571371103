package dotenv_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/secret/dotenv"
)

func TestAFileThatChangesWithinOneTickOfItsClockIsReadAgain(t *testing.T) {
	t.Parallel()
	changed := time.Now().Add(-200 * time.Millisecond).Truncate(time.Second) // as a coarse clock has it
	project := t.TempDir()
	file := filepath.Join(project, ".env")
	var finder dotenv.Finder
	for _, secret := range []string{"Zq7vXk29Lm", "Pa4Hj44kkP"} {
		require.NoError(t, os.WriteFile(file, []byte("DB_PASSWORD="+secret), 0o600))
		require.NoError(t, os.Chtimes(file, changed, changed))
		found := finder.InProject(project, project)
		if time.Since(changed) > 2*time.Second {
			t.Skip("the machine was too slow to stay within the tick")
		}
		assert.Equal(t, []string{secret}, found)
	}
}
