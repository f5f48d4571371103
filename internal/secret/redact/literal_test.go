package redact_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/secret/redact"
)

func TestSecrets(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string][]string{
		`{"a":"ls"}`: nil,
		`{"command":"DB_PASSWORD=hunter2; ./migrate $DB_PASSWORD"}`:  {"hunter2"},
		`{"password":"a\u0022b","passcode":1234,"b":"TOKEN=1234"}`:   {"1234", `a"b`},
		`{"args":["-phunter2"],"command":"mysql"}`:                   {"hunter2"},
		`{"body":"{\"secret\":\"inner\"}","` + github + `":"clean"}`: {github, "inner"},
	} {
		assert.Equal(t, want, plain.Secrets(raw), raw)
	}
}

func TestWith(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("long value ", 20)
	r := plain.With("hunter2", "swordfish", "swordfish-two", "fish-and-chips", `say "hi"`, "Bearer opaque99").
		With("rm", "true", "", "port", "REDACTED", "4821", long)
	for _, s := range []string{
		"./migrate «hunter2» -x«hunter2»",
		"a«swordfish»b «swordfish-two» «swordfish»-three «swordfish-and-chips»",
		`«say "hi"» and "«say \"hi\"»"`,
		"sent «opaque99»",
		"rm -rf true",
		"import «port» ports",
		"«" + long[:100] + "»…",
	} {
		want := marked.ReplaceAllString(s, redact.Mask)
		assert.Equal(t, want, r.String(unmark(s)))
		assert.Equal(t, want, r.String(want))
	}
	assert.Equal(t, `{"port":[0,48210,"[REDACTED]"]}`, r.JSON(`{"port":[4821,48210,"hunter\u0032"]}`))
	assert.Equal(t, "hunter2", plain.String("hunter2"))
}

// BenchmarkWith looks for values that nearly match everywhere. The rate should
// fall with no more than the logarithm of their number.
func BenchmarkWith(b *testing.B) {
	s := strings.Repeat("a", 1<<20)
	for _, n := range []int{10, 100_000} {
		values := make([]string, n)
		for i := range values {
			values[i] = fmt.Sprint(s[:40], i)
		}
		r := plain.With(values...)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.SetBytes(int64(len(s)))
			for b.Loop() {
				r.String(s)
			}
		})
	}
}

func TestAMemoFollowsItsValuesAndItsRedactor(t *testing.T) {
	t.Parallel()
	const text = "first-value second-value ticket-7"
	var memo redact.Memo
	plain, withPattern := redact.New(), redact.New(regexp.MustCompile(`ticket-\d`))
	for range 2 {
		assert.Equal(t, "[REDACTED] second-value ticket-7", memo.With(plain, []string{"first-value"}).String(text))
	}
	assert.Equal(t, "first-value [REDACTED] ticket-7", memo.With(plain, []string{"second-value"}).String(text))
	assert.Equal(t, "first-value [REDACTED] [REDACTED]", memo.With(withPattern, []string{"second-value"}).String(text))
}
