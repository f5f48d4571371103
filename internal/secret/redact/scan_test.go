package redact

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// regexes returns what a redactor with one regex for each format would run.
func regexes() []*regexp.Regexp {
	list := []*regexp.Regexp{
		regexp.MustCompile(`\beyJ[\w-]{7,}\.[\w-]*\.[\w.-]*`),
		regexp.MustCompile(`[Bb]earer [\w.~+/=-]{8,}`),
		regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?-----END[A-Z ]*-----`),
		regexp.MustCompile(`://[^\s/:]*:[^\s/]+@`),
		regexp.MustCompile(`(?i)(password|secret|token|api_?key|authorization)["']?\s*[:=]\s*["']?[\w+/=-]{8,}`),
	}
	for _, f := range formats {
		var expr strings.Builder
		walk(f.pattern, func(c byte) { expr.WriteString(regexp.QuoteMeta(string(c))) }, func(r run) {
			fmt.Fprintf(&expr, `[%s]{%d,}`, strings.ReplaceAll(r.bytes(), "-", `\-`), r.least)
		})
		// With no \b, the regexp package can skip ahead to the prefix, which is
		// the fastest that it gets.
		list = append(list, regexp.MustCompile(expr.String()))
	}
	return list
}

const (
	megabyte  = 1 << 20
	cleanText = `The request went to https://example.com/v1/items?page=2 and came back after 12 ms.
func (p *parser) next() error { token := p.lexer.Next(); return p.expect(token.Kind) }
{"id": "123e4567-e89b-12d3-a456-426614174000", "max_tokens": 4096, "author": "Kim"}
commit 9fceb02d0ae598e95dc970b74767f19372d61af8: keep the order of keys when saving
`
)

func fill(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }

func benchmarkString(s string) func(*testing.B) {
	return func(b *testing.B) {
		var r Redactor
		b.SetBytes(int64(len(s)))
		for b.Loop() {
			r.String(s)
		}
	}
}

func BenchmarkScan(b *testing.B) {
	s := fill(cleanText, megabyte)
	require.Empty(b, scan(s, nil))
	b.Run("1MB", benchmarkString(s))
	b.Run("10MB", benchmarkString(strings.Repeat(s, 10)))
	b.Run("regexes1MB", func(b *testing.B) {
		list := regexes()
		b.SetBytes(int64(len(s)))
		for b.Loop() {
			for _, re := range list {
				re.MatchString(s)
			}
		}
	})
}

// BenchmarkHostile repeats what makes the scanner look ahead. Each rate should
// be the same at both sizes.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range []string{
		"token=", "token=f(", `token="`, `token=\"`, "token:$", "cookie: a=b ", "Bearer ", "a://b:",
		"sk-", "AKIA", "eyJ-", "-----BEGIN PRIVATE KEY-----\n", `\`, "m",
		"glpat-", "sc_a", "1.", "<token ", "<token>", "token ", "token: |\n ", `token("`, `"token",`, "name=", "name: token value: ",
		"curl -u ", "mysql -x ", "a:*:", "@tcp(", "by ", ";pwd={", "password a ", "token: a\n", "key_", `key="token">`,
		"\x1b]8;;", `\x1b]8;;`, "\x1b]8;;a\a", "echo ", "echo a|", "a <<<", "${token:-", "token='a'", `["token","`,
		"\x1b[m", "PASSWORD=a b ", "login\n", `"mysql",`, "+LT" + "AIq7Zk2Mw9Xp4Rb6N",
	} {
		b.Run(unit+"/100kB", benchmarkString(fill(unit, megabyte/10)))
		b.Run(unit+"/1MB", benchmarkString(fill(unit, megabyte)))
	}
}
