package policy

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
)

func TestPairsRuleOutNoPathThatAGlobCatches(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pathOf := func(names ...string) string {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = names[random.IntN(len(names))]
		}
		return strings.Join(parts, "/")
	}
	caught, ruledOut := 0, 0
	for range 20_000 {
		pattern := pathOf("**", "*", ".ssh", ".SSH", "*.pem", "id_?sa", "[a-k]ey.pem", `a\*b`, "Ключ", "{key,id}*")
		target := "/" + pathOf(".ssh", "Key.PEM", "id_rsa", "a*b", "ключ", "src", ".s"+shell.Glob, shell.Unknown)
		globs, err := parseFileGlobs("**/"+pattern, false)
		require.NoError(t, err)
		d := placedEffect{Effect: &effect.Effect{Kind: effect.Read, Target: target, Tree: random.IntN(4) == 0}, place: split(target)}
		sifted := d
		sifted.lacks = pairsLacking(&d)

		for _, g := range globs {
			want := g.match(nil, &d, toCatch)
			require.Equal(t, want, g.match(nil, &sifted, toCatch), "%s on %q", pattern, target)
			if want != no {
				caught++
			} else if g.needs.meets(&sifted.lacks) {
				ruledOut++
			}
		}
	}
	assert.Greater(t, caught, 1000)
	assert.Greater(t, ruledOut, 1000)
}
