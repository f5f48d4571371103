package redact

import "strings"

// A format is a token that its issuer marks with a prefix. The lengths are
// lower than the issuers', so that a token that was cut short is masked too.
type format struct {
	prefix   string
	alphabet func(byte) bool // of what follows the prefix
	length   int             // the least that follows
	exact    bool            // and the most, where the prefix could start a word
}

// shortestToken is the length of the shortest name that a format starts with.
const shortestToken = 15

var formats = [...]format{
	// AWS
	{"AKIA", isUpperOrDigit, 16, true},
	{"ASIA", isUpperOrDigit, 16, true},
	// GitHub
	{"ghp_", isAlnum, 20, false},
	{"gho_", isAlnum, 20, false},
	{"ghu_", isAlnum, 20, false},
	{"ghr_", isAlnum, 20, false},
	{"ghs_", isName, 20, false},
	{"github_pat_", isIdent, 30, false},
	// GitLab
	{"glpat-", isName, 20, false},
	{"gldt-", isName, 20, false},
	{"glrt-", isName, 20, false},
	{"glptt-", isName, 20, false},
	{"glcbt-", isName, 20, false},
	{"gloas-", isName, 20, false},
	// Slack
	{"xoxb-", isBase64URL, 16, false},
	{"xoxp-", isBase64URL, 16, false},
	{"xoxa-", isBase64URL, 16, false},
	{"xoxc-", isBase64URL, 16, false},
	{"xoxe-", isBase64URL, 16, false},
	{"xoxr-", isBase64URL, 16, false},
	{"xoxs-", isBase64URL, 16, false},
	{"xapp-", isBase64URL, 30, false},
	{"hooks.slack.com/services/", isPath, 30, false},
	// Stripe
	{"sk_live_", isAlnum, 16, false},
	{"sk_test_", isAlnum, 16, false},
	{"rk_live_", isAlnum, 16, false},
	{"rk_test_", isAlnum, 16, false},
	{"whsec_", isBase64, 24, false},
	// OpenAI
	{"sk-proj-", isBase64URL, 20, false},
	{"sk-svcacct-", isBase64URL, 20, false},
	{"sk-admin-", isBase64URL, 20, false},
	{"sk-", isAlnum, 20, false},
	// Anthropic
	{"sk-ant-", isBase64URL, 20, false},
	// Google
	{"AIza", isBase64URL, 30, false},
	{"GOCSPX-", isBase64URL, 20, false},
	{"ya29.", isName, 20, false},
	// npm, PyPI, Hugging Face
	{"npm_", isAlnum, 30, false},
	{"pypi-AgE", isBase64URL, 30, false},
	{"hf_", isAlnum, 30, false},
}

// match returns the length of the token that s starts with, or 0.
func (f *format) match(s string) int {
	body, ok := strings.CutPrefix(s, f.prefix)
	if !ok {
		return 0
	}
	n := skip(body, 0, f.alphabet)
	if n < f.length || f.exact && n > f.length {
		return 0
	}
	// A full stop ends the sentence, not the token.
	return len(strings.TrimRight(s[:len(f.prefix)+n], "."))
}

// tokens tries the formats at each word of the name from start to end.
func (sc *scanner) tokens(start, end int) {
	for i := start; i <= end-shortestToken; i++ {
		c := sc.s[i]
		if i < sc.tokenEnd || !isLetter(c) || !startsWord(sc.s, i) {
			continue
		}
		for f := range formats {
			if formats[f].prefix[0] != c {
				continue
			}
			if n := formats[f].match(sc.s[i:]); n > 0 {
				sc.tokenEnd = i + n
				sc.add(i, sc.tokenEnd)
				break
			}
		}
	}
}

// startsWord reports whether a word can start at i: after anything but a
// letter or digit, or after one that ends \n, %3D or a terminal's colour code.
func startsWord(s string, i int) bool {
	before := at(s, i-1)
	if !isAlnum(before) || at(s, i-2) == '\\' || at(s, i-3) == '%' {
		return true
	}
	return before == 'm' && at(s, skipBack(s, i-1, func(c byte) bool { return isDigit(c) || c == ';' })-1) == '['
}

// jwts looks for JSON Web Tokens in the name from start to end: three or more
// parts joined by dots, of which the first encodes a JSON object.
func (sc *scanner) jwts(start, end int) {
	const opening, shortestHeader = "eyJ", 10
	name := sc.s[:end]
	for i := start; ; {
		n := strings.Index(name[i:], opening)
		if n < 0 {
			return
		}
		if i += n; !startsWord(name, i) {
			i++
			continue
		}
		header := skip(name, i, isBase64URL)
		if header-i >= shortestHeader && strings.Contains(strings.TrimPrefix(name[header:], "."), ".") {
			sc.add(i, i+len(strings.TrimRight(name[i:], ".")))
			return
		}
		i = header
	}
}
