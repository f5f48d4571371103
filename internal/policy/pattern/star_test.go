package pattern

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStarAndGlobAgreeWithARegex(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters string) string {
		b := make([]byte, random.IntN(7))
		for i := range b {
			b[i] = letters[random.IntN(len(letters))]
		}
		return string(b)
	}
	for range 5000 {
		pattern, s := word("ab?**"), word("aab?")
		star := "^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$"
		glob := strings.ReplaceAll(star, `\?`, ".")
		require.Equal(t, regexp.MustCompile(star).MatchString(s), Star(pattern, s), "Star(%q, %q)", pattern, s)
		require.Equal(t, regexp.MustCompile(glob).MatchString(s), Glob(pattern, s), "Glob(%q, %q)", pattern, s)
	}
}
