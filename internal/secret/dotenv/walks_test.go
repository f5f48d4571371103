package dotenv_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/secret/dotenv"
)

func TestAWalkIsMadeAnewAfterTwoSeconds(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var walks dotenv.Walks
		checkout := ""
		walk := func(string) string { return checkout }
		assert.Empty(t, walks.From("/work/api", walk))

		checkout = "/work"
		assert.Empty(t, walks.From("/work/api", walk))
		assert.Equal(t, "/work", walks.From("/work/web", walk))

		time.Sleep(2*time.Second + time.Millisecond)
		assert.Equal(t, "/work", walks.From("/work/api", walk))
	})
}
