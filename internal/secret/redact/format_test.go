package redact

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// walk visits the literal bytes and the runs of a pattern in order.
func walk(pattern string, literal func(byte), each func(run)) {
	for pattern != "" {
		if pattern[0] != '{' {
			literal(pattern[0])
			pattern = pattern[1:]
			continue
		}
		var r run
		r, pattern = cutRun(pattern)
		each(r)
	}
}

func (r run) bytes() string {
	var set []byte
	for c := range byte(128) {
		if r.alphabet(c) {
			set = append(set, c)
		}
	}
	return string(set)
}

// expand fills each run of a template with as few random bytes as it takes.
func expand(random *rand.Rand, template string) string {
	var b []byte
	template = strings.ReplaceAll(template, "{uuid}", "{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}")
	walk(template, func(c byte) { b = append(b, c) }, func(r run) {
		set := r.bytes()
		for range r.least {
			b = append(b, set[random.IntN(len(set))])
		}
	})
	return string(b)
}

func TestFormatExamples(t *testing.T) {
	t.Parallel()
	var r Redactor
	random := rand.New(rand.NewPCG(1, 2))
	for _, f := range formats {
		for _, around := range []string{"*", "Use *.", `f("*")`, "12\t*\n", "/v1?q=*&n=1"} {
			in := func(s string) string { return strings.Replace(around, "*", s, 1) }
			example, lookalike := in(expand(random, f.example)), in(expand(random, f.lookalike))
			assert.Equal(t, in(Mask), r.String(example), "%s: %s", f.issuer, example)
			assert.Equal(t, lookalike, r.String(lookalike), f.issuer)
		}
	}
}

func TestEveryFormatIsFoundAtItsLeastLength(t *testing.T) {
	t.Parallel()
	for _, f := range formats {
		var token string
		walk(f.pattern, func(c byte) { token += string(c) }, func(r run) { token += strings.Repeat("7", r.least) })
		assert.GreaterOrEqual(t, len(token), shortestToken, f.pattern)
		assert.Equal(t, []span{{0, len(token), Credential}}, scan(token, nil), f.pattern)
		assert.Zero(t, match(f.pattern, token[:len(token)-1]), f.pattern)
		assert.Empty(t, scan(token[:len(token)-1], nil), f.pattern)
	}
}

func TestFormatsCanBeSearchedInLinearTime(t *testing.T) {
	t.Parallel()
	assert.True(t, slices.IsSortedFunc(formats[:], func(a, b format) int { return cmp.Compare(a.pattern, b.pattern) }))
	for _, f := range formats {
		open := false
		last := func() { assert.False(t, open, "%s goes on after an open run", f.pattern) }
		walk(f.pattern, func(byte) { last() }, func(r run) { last(); open = r.most == math.MaxInt })
	}
}
